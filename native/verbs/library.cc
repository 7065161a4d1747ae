#include "verbs/library.h"

#include <cerrno>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <system_error>

#include "verbs/shared_library.h"

namespace verbslab::library {
namespace {

// struct ibv_gid_entry, which the headers of older distributions lack.
struct GidEntry {
  ibv_gid gid;
  uint32_t index, port, type, interface;
};

struct Library {
  VerbsTable table{};
  ibv_device** (*get_device_list)(int*);
  void (*free_device_list)(ibv_device**);
  const char* (*get_device_name)(ibv_device*);
  ibv_context* (*open_device)(ibv_device*);
  int (*query_port)(ibv_context*, uint8_t, ibv_port_attr*);
  int (*query_gid_ex)(ibv_context*, uint32_t, uint32_t, GidEntry*, uint32_t, size_t);
  ibv_mr* (*reg_mr)(ibv_pd*, void*, size_t, int);
  ibv_mr* (*reg_mr_iova2)(ibv_pd*, void*, size_t, uint64_t, unsigned);
  ibv_qp_ex* (*qp_to_qp_ex)(ibv_qp*);
};

const Library& loaded();

int query_port(ibv_context* context, uint8_t port, ibv_port_attr* attributes) {
  std::memset(attributes, 0, sizeof *attributes);
  // The exported symbol fills only the older fields.
  if (verbs_context* extended = verbs_get_ctx_op(context, query_port)) {
    return extended->query_port(context, port, attributes, sizeof *attributes);
  }
  return loaded().query_port(context, port, attributes);
}

int query_gid_type(ibv_context* context, uint8_t port, int index) {
  GidEntry entry{};
  const auto query = loaded().query_gid_ex;
  return query && query(context, port, index, &entry, 0, sizeof entry) == 0 ? static_cast<int>(entry.type)
                                                                            : -1;
}

ibv_mr* reg_mr(ibv_pd* domain, void* address, size_t length, int access) {
  // Optional flags, such as relaxed ordering, exist only in the newer call.
  constexpr int kOptionalFlags = ~((1 << 20) - 1);
  const Library& library = loaded();
  if ((access & kOptionalFlags) && library.reg_mr_iova2) {
    return library.reg_mr_iova2(domain, address, length, reinterpret_cast<uintptr_t>(address), access);
  }
  return library.reg_mr(domain, address, length, access & ~kOptionalFlags);
}

ibv_qp_ex* create_extended_qp(ibv_pd* domain, ibv_qp_init_attr* wanted, uint64_t operations) {
  const Library& library = loaded();
  verbs_context* const provider = verbs_get_ctx_op(domain->context, create_qp_ex);
  if (!provider || !library.qp_to_qp_ex) return nullptr;
  ibv_qp_init_attr_ex attributes{};
  attributes.send_cq = wanted->send_cq;
  attributes.recv_cq = wanted->recv_cq;
  attributes.srq = wanted->srq;
  attributes.cap = wanted->cap;
  attributes.qp_type = wanted->qp_type;
  attributes.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  attributes.pd = domain;
  attributes.send_ops_flags = operations;
  ibv_qp* const qp = provider->create_qp_ex(domain->context, &attributes);
  ibv_qp_ex* const extended = qp ? library.qp_to_qp_ex(qp) : nullptr;
  if (extended) wanted->cap = attributes.cap;
  if (qp && !extended) library.table.destroy_qp(qp);
  return extended;
}

Library load() {
  const SharedLibrary file("a verbs library", "VERBSLAB_LIBIBVERBS", {"libibverbs.so.1"});
  const auto optional = [&](auto& entry, const char* symbol) { file.optional(entry, symbol); };
  const auto required = [&](auto& entry, const char* symbol) { file.required(entry, symbol); };
  Library library{};
  required(library.get_device_list, "ibv_get_device_list");
  required(library.free_device_list, "ibv_free_device_list");
  required(library.get_device_name, "ibv_get_device_name");
  required(library.open_device, "ibv_open_device");
  required(library.query_port, "ibv_query_port");
  required(library.reg_mr, "ibv_reg_mr");
  optional(library.reg_mr_iova2, "ibv_reg_mr_iova2");
  optional(library.qp_to_qp_ex, "ibv_qp_to_qp_ex");
  optional(library.query_gid_ex, "_ibv_query_gid_ex");

  VerbsTable& table = library.table;
  table.query_port = query_port;
  table.query_gid_type = query_gid_type;
  table.reg_mr = reg_mr;
  table.create_extended_qp = create_extended_qp;
  // These are the header's own, and need no symbol: they look for the provider's calls in the context.
  table.alloc_td = ibv_alloc_td;
  table.dealloc_td = ibv_dealloc_td;
  table.alloc_parent_domain = ibv_alloc_parent_domain;
  required(table.close_device, "ibv_close_device");
  required(table.query_device, "ibv_query_device");
  required(table.query_gid, "ibv_query_gid");
  required(table.get_async_event, "ibv_get_async_event");
  required(table.ack_async_event, "ibv_ack_async_event");
  required(table.alloc_pd, "ibv_alloc_pd");
  required(table.dealloc_pd, "ibv_dealloc_pd");
  optional(table.reg_dmabuf_mr, "ibv_reg_dmabuf_mr");
  required(table.dereg_mr, "ibv_dereg_mr");
  required(table.create_comp_channel, "ibv_create_comp_channel");
  required(table.destroy_comp_channel, "ibv_destroy_comp_channel");
  required(table.get_cq_event, "ibv_get_cq_event");
  required(table.ack_cq_events, "ibv_ack_cq_events");
  required(table.create_cq, "ibv_create_cq");
  required(table.destroy_cq, "ibv_destroy_cq");
  optional(table.create_srq, "ibv_create_srq");
  optional(table.destroy_srq, "ibv_destroy_srq");
  required(table.create_qp, "ibv_create_qp");
  required(table.modify_qp, "ibv_modify_qp");
  required(table.query_qp, "ibv_query_qp");
  required(table.destroy_qp, "ibv_destroy_qp");
  required(table.create_ah, "ibv_create_ah");
  required(table.destroy_ah, "ibv_destroy_ah");
  return library;
}

const Library& loaded() {
  static const Library library = load();
  return library;
}

// Ends with a null entry.
std::unique_ptr<ibv_device* [], void (*)(ibv_device**)> device_list() {
  ibv_device** devices = loaded().get_device_list(nullptr);
  if (!devices) throw std::system_error(errno, std::generic_category(), "ibv_get_device_list");
  return {devices, loaded().free_device_list};
}

}  // namespace

std::vector<std::string> device_names() {
  std::vector<std::string> names;
  const auto devices = device_list();
  for (size_t i = 0; devices[i]; i++) names.emplace_back(loaded().get_device_name(devices[i]));
  return names;
}

OpenedDevice open(const std::string& name) {
  const auto devices = device_list();
  for (size_t i = 0; devices[i]; i++) {
    if (name != loaded().get_device_name(devices[i])) continue;
    ibv_context* context = loaded().open_device(devices[i]);
    if (!context) throw std::system_error(errno, std::generic_category(), "ibv_open_device");
    return {&loaded().table, context};
  }
  throw std::system_error(ENODEV, std::generic_category(), "ibv_open_device");
}

}  // namespace verbslab::library
