// Stands in for libibverbs, with an adapter that can reach the stand-in GPUs. The tcp device moves its data.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <map>
#include <string>

#include "engine/traits.h"
#include "stand-in.h"
#include "tcp/device.h"

#undef ibv_get_device_list
#undef ibv_query_port
#undef ibv_reg_mr

namespace {

using namespace stand_in;
using namespace verbslab;

// mlx5 carries this much in a completion, and the CPU then copies it, unless MLX5_SCATTER_TO_CQE is 0.
constexpr uint32_t kScatteredBytes = 64;

ibv_device the_device;
ibv_device* device_list[] = {&the_device, nullptr};
const VerbsTable* verbs;
ibv_context_ops inner;
std::atomic<long> posts;

std::string secret_file(uint16_t lid) { return std::getenv("STAND_IN_FOLDER") + ("/" + std::to_string(lid)); }

// The tcp device talks only to peers whose secret it has, and here nobody else hands those round.
void meet(ibv_context* context, const ibv_ah_attr& peer) {
  tcp::Secret secret;
  const int file = open(secret_file(peer.dlid).c_str(), O_RDONLY);
  if (read(file, secret.data(), secret.size()) > 0) tcp::add_peer(context, peer.grh.dgid, peer.dlid, secret);
  close(file);
}

uint64_t on_bus(uint64_t address) { return is_on_device(address) ? address + kBusDistance : address; }

// The QP's context says whether it scatters.
void land(const ibv_qp* qp, ibv_sge& piece) {
  if (qp->qp_context && piece.length <= kScatteredBytes) (void)*reinterpret_cast<volatile char*>(piece.addr);
  piece.addr = on_bus(piece.addr);
}

// The tcp device has no atomics. A word has one initiator, which can so keep its value, and WRITE the next.
void imitate_atomic(const ibv_qp* qp, ibv_send_wr& request, ibv_sge& piece) {
  thread_local std::map<std::pair<const ibv_qp*, uint64_t>, uint64_t> words;
  const auto [address, operand, swap, rkey] = request.wr.atomic;
  uint64_t& word = words[{qp, address}];
  land(qp, piece);
  std::memcpy(reinterpret_cast<void*>(piece.addr), &word, sizeof word);
  word = request.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ? word + operand : word == operand ? swap : word;
  piece.addr = reinterpret_cast<uint64_t>(&word);
  request.opcode = IBV_WR_RDMA_WRITE;
  request.send_flags |= IBV_SEND_INLINE;
  request.wr.rdma = {address, rkey};
}

int post_send(ibv_qp* qp, ibv_send_wr* first, ibv_send_wr** refused) {
  for (ibv_send_wr* given = first; given; given = given->next) {
    ibv_send_wr request = *given;
    ibv_sge piece = request.num_sge ? *request.sg_list : ibv_sge{};
    request.sg_list = &piece;
    request.next = nullptr;
    if (is_atomic(request.opcode)) imitate_atomic(qp, request, piece);
    if (qp->qp_type != IBV_QPT_UD) request.wr.rdma.remote_addr = on_bus(request.wr.rdma.remote_addr);
    if (request.opcode == IBV_WR_RDMA_READ) {
      land(qp, piece);
    } else if (!(request.send_flags & IBV_SEND_INLINE)) {
      piece.addr = on_bus(piece.addr);
      if (++posts == setting("STAND_IN_CORRUPT_POST")) *reinterpret_cast<char*>(piece.addr) ^= 0x10;
    }
    if (const int error = inner.post_send(qp, &request, refused)) return *refused = given, error;
  }
  return 0;
}

int post_recv(ibv_qp* qp, ibv_recv_wr* first, ibv_recv_wr** refused) {
  for (ibv_recv_wr* given = first; given; given = given->next) {
    ibv_sge piece = given->num_sge ? *given->sg_list : ibv_sge{};
    if (given->num_sge) land(qp, piece);
    ibv_recv_wr request{given->wr_id, nullptr, &piece, given->num_sge};
    if (const int error = inner.post_recv(qp, &request, refused)) return *refused = given, error;
  }
  return 0;
}

ibv_mr* pin(ibv_pd* pd, int file, uint64_t offset, uint64_t address, size_t length, int access) {
  const uint64_t lead = address % 4096;
  if (offset % 4096 != lead) return errno = EINVAL, nullptr;
  char* const bus = reinterpret_cast<char*>(on_bus(address));
  if (mmap(bus - lead, lead + length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, offset - lead) ==
      MAP_FAILED)
    return nullptr;
  return verbs->reg_mr(pd, bus, length, access);
}

}  // namespace

EXPORT ibv_device** ibv_get_device_list(int*) { return device_list; }
EXPORT void ibv_free_device_list(ibv_device**) {}
EXPORT const char* ibv_get_device_name(ibv_device*) { return "gdr0"; }

EXPORT ibv_context* ibv_open_device(ibv_device*) {
  const auto [table, context] = tcp::open("127.0.0.1");
  verbs = table;
  inner = context->ops;
  context->ops.post_send = post_send;
  context->ops.post_recv = post_recv;
  ibv_port_attr port;
  verbs->query_port(context, 1, &port);
  const tcp::Secret secret = tcp::secret_of(context);
  const int file = open(secret_file(port.lid).c_str(), O_WRONLY | O_CREAT, 0600);
  if (write(file, secret.data(), secret.size()) < 0) std::abort();
  close(file);
  return context;
}

EXPORT int ibv_query_port(ibv_context* context, uint8_t number, _compat_ibv_port_attr* port) {
  return verbs->query_port(context, number, reinterpret_cast<ibv_port_attr*>(port));
}

EXPORT ibv_mr* ibv_reg_mr(ibv_pd* pd, void* pointer, size_t length, int access) {
  uint64_t offset, address = reinterpret_cast<uint64_t>(pointer);
  if (!is_on_device(address)) return verbs->reg_mr(pd, pointer, length, access);
  if (!setting("STAND_IN_PEER_MEMORY")) return errno = EFAULT, nullptr;
  const int file = file_at(address, offset);
  return pin(pd, file, offset, address, length, access);
}

EXPORT ibv_mr* ibv_reg_dmabuf_mr(ibv_pd* pd, uint64_t offset, size_t length, uint64_t iova, int fd,
                                 int access) {
  if (setting("STAND_IN_ADAPTER_LACKS_DMA_BUF")) return errno = EOPNOTSUPP, nullptr;
  return pin(pd, fd, lseek(fd, 0, SEEK_CUR) + offset, iova, length, access);
}

EXPORT ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* attributes) {
  const char* const wish = std::getenv("MLX5_SCATTER_TO_CQE");
  attributes->qp_context = wish && std::strcmp(wish, "0") == 0 ? nullptr : &the_device;
  attributes->cap.max_inline_data = std::max(attributes->cap.max_inline_data, 8u);
  return verbs->create_qp(pd, attributes);
}

EXPORT int ibv_query_device(ibv_context* context, ibv_device_attr* attributes) {
  const int error = verbs->query_device(context, attributes);
  attributes->atomic_cap = IBV_ATOMIC_HCA;
  return error;
}

EXPORT int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attributes, int mask) {
  if (mask & IBV_QP_AV) meet(qp->context, attributes->ah_attr);
  return verbs->modify_qp(qp, attributes, mask);
}

EXPORT ibv_ah* ibv_create_ah(ibv_pd* pd, ibv_ah_attr* peer) {
  meet(pd->context, *peer);
  return verbs->create_ah(pd, peer);
}

#define PASS(Result, name, parameters, ...) \
  EXPORT Result ibv_##name parameters { return verbs->name(__VA_ARGS__); }
PASS(int, close_device, (ibv_context * a), a)
PASS(int, query_gid, (ibv_context * a, uint8_t b, int c, ibv_gid* d), a, b, c, d)
PASS(int, get_async_event, (ibv_context * a, ibv_async_event* b), a, b)
PASS(void, ack_async_event, (ibv_async_event * a), a)
PASS(ibv_pd*, alloc_pd, (ibv_context * a), a)
PASS(int, dealloc_pd, (ibv_pd * a), a)
PASS(int, dereg_mr, (ibv_mr * a), a)
PASS(ibv_comp_channel*, create_comp_channel, (ibv_context * a), a)
PASS(int, destroy_comp_channel, (ibv_comp_channel * a), a)
PASS(int, get_cq_event, (ibv_comp_channel * a, ibv_cq** b, void** c), a, b, c)
PASS(void, ack_cq_events, (ibv_cq * a, unsigned b), a, b)
PASS(ibv_cq*, create_cq, (ibv_context * a, int b, void* c, ibv_comp_channel* d, int e), a, b, c, d, e)
PASS(int, destroy_cq, (ibv_cq * a), a)
PASS(int, query_qp, (ibv_qp * a, ibv_qp_attr* b, int c, ibv_qp_init_attr* d), a, b, c, d)
PASS(int, destroy_qp, (ibv_qp * a), a)
PASS(int, destroy_ah, (ibv_ah * a), a)
