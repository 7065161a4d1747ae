// Compiles only if what we declare of librdmacm is what its own header declares.
#include <rdma/rdma_cma.h>

#include <cstddef>

#include "as_we_declare.h"
#include "verbs/rdma_cm_api.h"

namespace cm = verbslab::cm;

#define OURS(Theirs, Own) \
  template <>             \
  struct Ours<Theirs> {   \
    using type = cm::Own; \
  };
OURS(rdma_event_channel, Channel)
OURS(rdma_cm_id, Id)
OURS(rdma_conn_param, Parameters)
OURS(rdma_cm_event, Event)
VERBSLAB_CM_CALLS(SAME)

#define AT(Theirs, Own, field)                                         \
  static_assert(offsetof(Theirs, field) == offsetof(cm::Own, field) && \
                sizeof(Theirs::field) == sizeof(cm::Own::field));
AT(rdma_event_channel, Channel, fd)
AT(rdma_cm_id, Id, verbs)
AT(rdma_cm_id, Id, context)
AT(rdma_cm_event, Event, id)
AT(rdma_cm_event, Event, event)
AT(rdma_cm_event, Event, status)
AT(rdma_conn_param, Parameters, private_data)
AT(rdma_conn_param, Parameters, private_data_len)
AT(rdma_conn_param, Parameters, responder_resources)
AT(rdma_conn_param, Parameters, initiator_depth)
AT(rdma_conn_param, Parameters, retry_count)
AT(rdma_conn_param, Parameters, rnr_retry_count)
AT(rdma_conn_param, Parameters, srq)
AT(rdma_conn_param, Parameters, qp_num)
static_assert(sizeof(rdma_conn_param) == sizeof(cm::Parameters));
static_assert(offsetof(rdma_cm_event, param.conn) == offsetof(cm::Event, conn));
static_assert(cm::kAddressResolved == RDMA_CM_EVENT_ADDR_RESOLVED);
static_assert(cm::kRouteResolved == RDMA_CM_EVENT_ROUTE_RESOLVED);
static_assert(cm::kConnectRequest == RDMA_CM_EVENT_CONNECT_REQUEST);
static_assert(cm::kConnectResponse == RDMA_CM_EVENT_CONNECT_RESPONSE);
static_assert(cm::kEstablished == RDMA_CM_EVENT_ESTABLISHED);
static_assert(cm::kPortSpaceTcp == RDMA_PS_TCP);
static_assert(cm::kOptionLevelId == RDMA_OPTION_ID && cm::kOptionTos == RDMA_OPTION_ID_TOS);
