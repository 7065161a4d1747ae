// The tcp device's verbs table.
#include "tcp/device.h"

#include <sys/mman.h>

#include <climits>

#include "tcp/adapter.h"

namespace verbslab::tcp {
namespace {

constexpr uint32_t kMaxQueueDepth = 1 << 20;
constexpr int kMaxCompletions = 1 << 22;
constexpr uint32_t kMaxScatterEntries = 1;

Adapter& adapter_of(ibv_context* context) { return *static_cast<Adapter*>(context); }
Domain& domain_of(ibv_pd* pd) { return *static_cast<Domain*>(pd); }
CompletionQueue& queue_of(ibv_cq* cq) { return *static_cast<CompletionQueue*>(cq); }
QueuePair& pair_of(ibv_qp* qp) { return *static_cast<QueuePair*>(qp); }

// Runs an action that returns an errno, and turns an exception into one too.
template <typename Action>
int guarded(Action action) noexcept {
  int error;
  try {
    error = action();
  } catch (const std::system_error& failure) {
    error = failure.code().value();
  } catch (const std::exception&) {
    error = ENOMEM;
  }
  if (error) errno = error;
  return error;
}

template <typename Action>
int locked(ibv_context* context, Action action) noexcept {
  return guarded([&] {
    int error = 0;
    adapter_of(context).exclusively([&] { error = action(adapter_of(context)); });
    return error;
  });
}

// Runs an action that returns a new object, or null if its arguments are not valid.
template <typename Action>
auto created(ibv_context* context, Action action) noexcept {
  decltype(action(adapter_of(context))) object = nullptr;
  locked(context, [&](Adapter& adapter) { return (object = action(adapter)) ? 0 : EINVAL; });
  return object;
}

template <typename Object>
Object* add_object(Adapter& adapter) {
  const auto object = std::make_shared<Object>();
  object->context = &adapter;
  adapter.objects.emplace(object.get(), object);
  return object.get();
}

int remove_object(Adapter& adapter, const void* object) { return adapter.objects.erase(object) ? 0 : EINVAL; }

int close_device(ibv_context* context) {
  delete &adapter_of(context);
  return 0;
}

int query_device(ibv_context*, ibv_device_attr* device) {
  *device = {};
  device->max_mr_size = UINT64_MAX;
  device->page_size_cap = sysconf(_SC_PAGESIZE);
  device->device_cap_flags = IBV_DEVICE_RC_RNR_NAK_GEN;
  device->max_qp = kMaxQueuePairs;
  device->max_qp_wr = kMaxQueueDepth;
  device->max_sge = device->max_sge_rd = kMaxScatterEntries;
  device->max_cqe = kMaxCompletions;
  device->max_cq = device->max_mr = device->max_pd = device->max_ah = INT_MAX;
  device->max_qp_rd_atom = device->max_qp_init_rd_atom = kMaxReadDepth;
  device->max_res_rd_atom = kMaxQueuePairs * kMaxReadDepth;
  device->max_pkeys = 1;
  device->phys_port_cnt = 1;
  return 0;
}

int query_port(ibv_context* context, uint8_t number, ibv_port_attr* port) {
  if (number != 1) return errno = EINVAL;
  constexpr uint8_t kLinkUp = 5;
  *port = {};
  port->state = IBV_PORT_ACTIVE;
  port->phys_state = kLinkUp;
  port->max_mtu = port->active_mtu = IBV_MTU_4096;
  port->max_msg_sz = kMaxMessageBytes;
  port->gid_tbl_len = port->pkey_tbl_len = 1;
  port->lid = adapter_of(context).network.endpoint().lid;
  port->link_layer = IBV_LINK_LAYER_ETHERNET;
  port->flags = IBV_QPF_GRH_REQUIRED;
  return 0;
}

int failed_with(int error) {
  errno = error;
  return -1;
}

int query_gid(ibv_context* context, uint8_t port, int index, ibv_gid* gid) {
  if (port != 1 || index != 0) return failed_with(EINVAL);
  *gid = adapter_of(context).network.endpoint().verbs_gid();
  return 0;
}

// The count kept by the object that the event names.
std::atomic<int>* unacknowledged(const ibv_async_event& event) {
  if (event.event_type == IBV_EVENT_DEVICE_FATAL) return nullptr;
  if (event.event_type == IBV_EVENT_CQ_ERR) return &queue_of(event.element.cq).unacknowledged_events;
  return &pair_of(event.element.qp).unacknowledged_events;
}

int get_async_event(ibv_context* context, ibv_async_event* out) {
  const auto event = adapter_of(context).async_events.pop([](const ibv_async_event& taken) {
    if (auto* count = unacknowledged(taken)) ++*count;
  });
  if (!event) return failed_with(EAGAIN);
  *out = *event;
  return 0;
}

void ack_async_event(ibv_async_event* event) {
  if (auto* count = unacknowledged(*event)) --*count;
}

// Where libibverbs would wait for ever for an acknowledgement, destroying fails with EBUSY.
bool release_events(Adapter& adapter, const std::atomic<int>& count) {
  adapter.async_events.discard([&](const ibv_async_event& event) { return unacknowledged(event) == &count; });
  return count <= 0;
}

ibv_pd* alloc_pd(ibv_context* context) { return created(context, add_object<Domain>); }

int dealloc_pd(ibv_pd* pd) {
  return locked(pd->context, [&](Adapter& adapter) {
    return domain_of(pd).users > 0 ? EBUSY : remove_object(adapter, &domain_of(pd));
  });
}

ibv_mr* reg_mr(ibv_pd* pd, void* address, size_t length, int access) {
  // With MS_ASYNC this only checks that the pages are mapped.
  const uintptr_t lead = reinterpret_cast<uintptr_t>(address) % sysconf(_SC_PAGESIZE);
  void* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) - lead);
  if (length > SSIZE_MAX || msync(page, lead + length, MS_ASYNC) < 0) {
    errno = EFAULT;
    return nullptr;
  }
  return created(pd->context, [&](Adapter& adapter) -> ibv_mr* {
    const bool remote_writes = access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC);
    if (remote_writes && !(access & IBV_ACCESS_LOCAL_WRITE)) return nullptr;
    if (access & (IBV_ACCESS_ZERO_BASED | IBV_ACCESS_ON_DEMAND)) return nullptr;
    Region* region = adapter.regions.add(pd, address, length, access);
    domain_of(pd).users++;
    return region;
  });
}

int dereg_mr(ibv_mr* mr) {
  return locked(mr->context, [&](Adapter& adapter) {
    adapter.network.stop_borrowing();
    domain_of(mr->pd).users--;
    adapter.regions.remove(mr->lkey);
    return 0;
  });
}

ibv_comp_channel* create_comp_channel(ibv_context* context) {
  return created(context, [](Adapter& adapter) {
    Channel* channel = add_object<Channel>(adapter);
    channel->fd = channel->events.fd();
    return channel;
  });
}

int destroy_comp_channel(ibv_comp_channel* channel) {
  return locked(channel->context, [&](Adapter& adapter) {
    return channel->refcnt > 0 ? EBUSY : remove_object(adapter, static_cast<Channel*>(channel));
  });
}

int get_cq_event(ibv_comp_channel* channel, ibv_cq** cq, void** cq_context) {
  const auto event = static_cast<Channel*>(channel)->events.pop(
      [](ibv_cq* taken) { queue_of(taken).unacknowledged_events++; });
  if (!event) return failed_with(EAGAIN);
  *cq = *event;
  *cq_context = (*event)->cq_context;
  return 0;
}

void ack_cq_events(ibv_cq* cq, unsigned count) {
  queue_of(cq).unacknowledged_events -= static_cast<int>(count);
}

ibv_cq* create_cq(ibv_context* context, int depth, void* cq_context, ibv_comp_channel* channel, int vector) {
  return created(context, [&](Adapter& adapter) -> ibv_cq* {
    if (depth < 1 || depth > kMaxCompletions || vector != 0) return nullptr;
    if (channel && channel->context != context) return nullptr;
    CompletionQueue* queue = add_object<CompletionQueue>(adapter);
    queue->cqe = depth;
    queue->cq_context = cq_context;
    queue->channel = channel;
    if (channel) channel->refcnt++;
    return queue;
  });
}

int destroy_cq(ibv_cq* cq) {
  return locked(cq->context, [&](Adapter& adapter) {
    CompletionQueue& queue = queue_of(cq);
    if (queue.users > 0) return EBUSY;
    auto* channel = static_cast<Channel*>(cq->channel);
    if (channel) channel->events.discard([&](const ibv_cq* event) { return event == cq; });
    if (!release_events(adapter, queue.unacknowledged_events)) return EBUSY;
    if (channel) channel->refcnt--;
    return remove_object(adapter, &queue);
  });
}

void attach_wakeup(ibv_cq* cq, Wakeup* wakeup) {
  locked(cq->context, [&](Adapter&) {
    queue_of(cq).wakeup = wakeup;
    return 0;
  });
}

bool can_create(const ibv_context* context, const ibv_qp_init_attr& init) {
  const auto ours = [&](const ibv_cq* cq) { return cq && cq->context == context; };
  const ibv_qp_cap& cap = init.cap;
  return (init.qp_type == IBV_QPT_RC || init.qp_type == IBV_QPT_UD) && !init.srq && ours(init.send_cq) &&
         ours(init.recv_cq) && cap.max_send_wr <= kMaxQueueDepth && cap.max_recv_wr <= kMaxQueueDepth &&
         cap.max_send_sge <= kMaxScatterEntries && cap.max_recv_sge <= kMaxScatterEntries &&
         cap.max_inline_data <= kMaxInlineBytes;
}

void count_as_user(const ibv_qp& qp, int change) {
  domain_of(qp.pd).users += change;
  queue_of(qp.send_cq).users += change;
  queue_of(qp.recv_cq).users += change;
}

ibv_qp* create_qp(ibv_pd* pd, ibv_qp_init_attr* init) {
  return created(pd->context, [&](Adapter& adapter) -> ibv_qp* {
    if (!can_create(pd->context, *init)) return nullptr;
    QueuePair* qp = adapter.add_queue_pair(pd, *init);
    count_as_user(*qp, 1);
    return qp;
  });
}

int modify_qp(ibv_qp* qp, ibv_qp_attr* attributes, int mask) {
  return locked(qp->context, [&](Adapter&) { return pair_of(qp).modify(*attributes, mask); });
}

int query_qp(ibv_qp* qp, ibv_qp_attr* attributes, int, ibv_qp_init_attr* init) {
  return locked(qp->context, [&](Adapter&) {
    const QueuePair& pair = pair_of(qp);
    *attributes = pair.attributes;
    attributes->qp_state = attributes->cur_qp_state = qp->state = pair.current_state;
    attributes->cap = pair.capacity;
    *init = {qp->qp_context, qp->send_cq, qp->recv_cq, nullptr, pair.capacity, qp->qp_type, pair.signal_all};
    return 0;
  });
}

int destroy_qp(ibv_qp* qp) {
  return locked(qp->context, [&](Adapter& adapter) {
    if (!release_events(adapter, pair_of(qp).unacknowledged_events)) return EBUSY;
    count_as_user(*qp, -1);
    adapter.remove_queue_pair(pair_of(qp));
    return 0;
  });
}

ibv_ah* create_ah(ibv_pd* pd, ibv_ah_attr* address) {
  return created(pd->context, [&](Adapter& adapter) -> ibv_ah* {
    Peer* peer = adapter.peer_at(*address);
    if (!peer) return nullptr;
    AddressHandle* handle = add_object<AddressHandle>(adapter);
    handle->pd = pd;
    handle->peer = peer;
    domain_of(pd).users++;
    return handle;
  });
}

int destroy_ah(ibv_ah* ah) {
  return locked(ah->context, [&](Adapter& adapter) {
    domain_of(ah->pd).users--;
    return remove_object(adapter, static_cast<AddressHandle*>(ah));
  });
}

constexpr VerbsTable make_table() {
  VerbsTable table{};
  table.close_device = close_device;
  table.query_device = query_device;
  table.query_port = query_port;
  table.query_gid = query_gid;
  table.get_async_event = get_async_event;
  table.ack_async_event = ack_async_event;
  table.alloc_pd = alloc_pd;
  table.dealloc_pd = dealloc_pd;
  table.reg_mr = reg_mr;
  table.dereg_mr = dereg_mr;
  table.create_comp_channel = create_comp_channel;
  table.destroy_comp_channel = destroy_comp_channel;
  table.get_cq_event = get_cq_event;
  table.ack_cq_events = ack_cq_events;
  table.create_cq = create_cq;
  table.destroy_cq = destroy_cq;
  table.create_qp = create_qp;
  table.modify_qp = modify_qp;
  table.query_qp = query_qp;
  table.destroy_qp = destroy_qp;
  table.create_ah = create_ah;
  table.destroy_ah = destroy_ah;
  table.attach_wakeup = attach_wakeup;
  return table;
}

constexpr VerbsTable kTable = make_table();

}  // namespace

OpenedDevice open(const std::string& address) {
  ibv_context* context = new Adapter(address);
  context->ops.post_send = [](ibv_qp* qp, ibv_send_wr* wr, ibv_send_wr** refused) {
    return guarded([&] { return pair_of(qp).post_send(wr, refused); });
  };
  context->ops.post_recv = [](ibv_qp* qp, ibv_recv_wr* wr, ibv_recv_wr** refused) {
    return guarded([&] { return pair_of(qp).post_receive(wr, refused); });
  };
  context->ops.poll_cq = [](ibv_cq* cq, int capacity, ibv_wc* out) {
    return queue_of(cq).poll(capacity, out);
  };
  context->ops.req_notify_cq = [](ibv_cq* cq, int solicited_only) {
    queue_of(cq).arm(solicited_only);
    return 0;
  };
  return {&kTable, context};
}

Secret secret_of(ibv_context* context) { return adapter_of(context).network.secret(); }

void add_peer(ibv_context* context, const ibv_gid& gid, uint16_t lid, const Secret& secret) {
  Adapter& adapter = adapter_of(context);
  adapter.exclusively([&] { adapter.network.add_peer(Endpoint::of(gid, lid), secret); });
}

}  // namespace verbslab::tcp
