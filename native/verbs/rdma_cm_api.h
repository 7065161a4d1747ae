// What we use of librdmacm, so that building needs no more headers than verbs'.
// test/native/cm_declarations.cc holds it to the real rdma_cma.h.
#pragma once

#include <infiniband/verbs.h>
#include <sys/socket.h>

namespace verbslab::cm {

struct Channel {
  int fd;
};

// Only its beginning.
struct Id {
  ibv_context* verbs;
  Channel* channel;
  void* context;
};

struct Parameters {
  const void* private_data;
  uint8_t private_data_len, responder_resources, initiator_depth, flow_control, retry_count, rnr_retry_count,
      srq;
  uint32_t qp_num;
};

// Only its beginning.
struct Event {
  Id* id;
  Id* listen_id;
  int event, status;
  Parameters conn;
};

constexpr int kAddressResolved = 0, kRouteResolved = 2, kConnectRequest = 4, kConnectResponse = 5,
              kEstablished = 9;
constexpr int kPortSpaceTcp = 0x0106;
constexpr int kOptionLevelId = 0, kOptionTos = 0;

// Each as X(symbol, result, parameters).
#define VERBSLAB_CM_CALLS(X)                                                       \
  X(rdma_create_event_channel, verbslab::cm::Channel*, ())                         \
  X(rdma_destroy_event_channel, void, (verbslab::cm::Channel*))                    \
  X(rdma_create_id, int, (verbslab::cm::Channel*, verbslab::cm::Id**, void*, int)) \
  X(rdma_destroy_id, int, (verbslab::cm::Id*))                                     \
  X(rdma_set_option, int, (verbslab::cm::Id*, int, int, void*, size_t))            \
  X(rdma_bind_addr, int, (verbslab::cm::Id*, sockaddr*))                           \
  X(rdma_listen, int, (verbslab::cm::Id*, int))                                    \
  X(rdma_get_src_port, uint16_t, (verbslab::cm::Id*))                              \
  X(rdma_resolve_addr, int, (verbslab::cm::Id*, sockaddr*, sockaddr*, int))        \
  X(rdma_resolve_route, int, (verbslab::cm::Id*, int))                             \
  X(rdma_init_qp_attr, int, (verbslab::cm::Id*, ibv_qp_attr*, int*))               \
  X(rdma_connect, int, (verbslab::cm::Id*, verbslab::cm::Parameters*))             \
  X(rdma_accept, int, (verbslab::cm::Id*, verbslab::cm::Parameters*))              \
  X(rdma_reject, int, (verbslab::cm::Id*, const void*, uint8_t))                   \
  X(rdma_establish, int, (verbslab::cm::Id*))                                      \
  X(rdma_get_cm_event, int, (verbslab::cm::Channel*, verbslab::cm::Event**))       \
  X(rdma_ack_cm_event, int, (verbslab::cm::Event*))                                \
  X(rdma_event_str, const char*, (int))

}  // namespace verbslab::cm
