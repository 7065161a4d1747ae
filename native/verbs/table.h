// The set-up calls of a verbs back end. Posting, polling and arming are not here: they are already
// indirect calls through ibv_context.ops. Each entry behaves as its ibv_* namesake, errno included.
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>
#include <string>

#include "verbs/wakeup.h"

namespace verbslab {

struct VerbsTable {
  int (*close_device)(ibv_context*);
  int (*query_device)(ibv_context*, ibv_device_attr*);
  int (*query_port)(ibv_context*, uint8_t port, ibv_port_attr*);
  int (*query_gid)(ibv_context*, uint8_t port, int index, ibv_gid*);
  // Called only once ibv_context.async_fd is readable.
  int (*get_async_event)(ibv_context*, ibv_async_event*);
  void (*ack_async_event)(ibv_async_event*);

  ibv_pd* (*alloc_pd)(ibv_context*);
  int (*dealloc_pd)(ibv_pd*);
  ibv_mr* (*reg_mr)(ibv_pd*, void* address, size_t length, int access);
  int (*dereg_mr)(ibv_mr*);

  ibv_comp_channel* (*create_comp_channel)(ibv_context*);
  int (*destroy_comp_channel)(ibv_comp_channel*);
  // Called only once ibv_comp_channel.fd is readable.
  int (*get_cq_event)(ibv_comp_channel*, ibv_cq**, void** cq_context);
  void (*ack_cq_events)(ibv_cq*, unsigned count);
  ibv_cq* (*create_cq)(ibv_context*, int depth, void* cq_context, ibv_comp_channel*, int vector);
  int (*destroy_cq)(ibv_cq*);

  ibv_qp* (*create_qp)(ibv_pd*, ibv_qp_init_attr*);
  int (*modify_qp)(ibv_qp*, ibv_qp_attr*, int mask);
  int (*query_qp)(ibv_qp*, ibv_qp_attr*, int mask, ibv_qp_init_attr*);
  int (*destroy_qp)(ibv_qp*);
  ibv_ah* (*create_ah)(ibv_pd*, ibv_ah_attr*);
  int (*destroy_ah)(ibv_ah*);

  // The rest may be null.

  ibv_mr* (*reg_dmabuf_mr)(ibv_pd*, uint64_t offset, size_t length, uint64_t iova, int fd, int access);
  ibv_srq* (*create_srq)(ibv_pd*, ibv_srq_init_attr*);
  int (*destroy_srq)(ibv_srq*);
  // Returns an ibv_gid_type, or -1 where it is not known.
  int (*query_gid_type)(ibv_context*, uint8_t port, int index);
  // All three or none. Even then a provider may refuse them. dealloc_pd frees a parent domain.
  ibv_td* (*alloc_td)(ibv_context*, ibv_td_init_attr*);
  int (*dealloc_td)(ibv_td*);
  ibv_pd* (*alloc_parent_domain)(ibv_context*, ibv_parent_domain_init_attr*);
  // Makes a QP that takes the given IBV_QP_EX_WITH_* operations through ibv_wr_*. Returns null where the
  // library or the provider cannot.
  ibv_qp_ex* (*create_extended_qp)(ibv_pd*, ibv_qp_init_attr*, uint64_t operations);
  // Only a software device has this, since it needs the core that a spinning poller would burn. It then
  // calls wake() after each completion on the queue, and after each WRITE that lands through a queue
  // pair whose receive queue this is. The Wakeup outlives the queue.
  void (*attach_wakeup)(ibv_cq*, Wakeup*);
};

struct OpenedDevice {
  const VerbsTable* verbs;
  ibv_context* context;
};

}  // namespace verbslab
