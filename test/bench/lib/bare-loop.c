// The least that a program can do to keep 64-byte WRITEs in flight: the limit for the engine benchmark.
// It has one buffer, one CQ, a thread domain and ibv_wr_*, and it keeps no latency and no count for each QP.
// Usage: bare-loop SECONDS QPS DEPTH BATCH SIGNAL_EVERY, where the last is a multiple of the batch.
// It prints how many operations it completed, and in how many seconds.
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { POLL_BATCH = 128, POLLS_PER_CLOCK_READ = 256 };

struct stream {
  struct ibv_qp_ex* qp;
  int room, unsignalled;
};

static void require(int holds, const char* what) {
  if (!holds) perror(what), exit(1);
}

static double now_seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static struct ibv_qp_ex* make_qp(struct ibv_pd* pd, struct ibv_cq* cq, int depth) {
  struct ibv_qp_init_attr_ex init = {.send_cq = cq,
                                     .recv_cq = cq,
                                     .cap = {depth, 1, 1, 1, 0},
                                     .qp_type = IBV_QPT_RC,
                                     .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                                     .pd = pd,
                                     .send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE};
  struct ibv_qp* qp = ibv_create_qp_ex(pd->context, &init);
  require(qp != NULL, "ibv_create_qp");
  // The made-up adapter needs no path for a WRITE.
  for (struct ibv_qp_attr to = {.qp_state = IBV_QPS_INIT}; to.qp_state <= IBV_QPS_RTS; to.qp_state++)
    require(ibv_modify_qp(qp, &to, IBV_QP_STATE) == 0, "ibv_modify_qp");
  return ibv_qp_to_qp_ex(qp);
}

int main(int count, char** words) {
  require(count == 6, "five arguments");
  const double seconds = atof(words[1]);
  const int qps = atoi(words[2]), depth = atoi(words[3]), batch = atoi(words[4]), every = atoi(words[5]);
  struct ibv_device** devices = ibv_get_device_list(NULL);
  struct ibv_context* context = devices && devices[0] ? ibv_open_device(devices[0]) : NULL;
  require(context != NULL, "ibv_open_device");
  static char buffer[64];
  struct ibv_parent_domain_init_attr domains = {.pd = ibv_alloc_pd(context),
                                                .td = ibv_alloc_td(context, &(struct ibv_td_init_attr){0})};
  struct ibv_mr* mr = ibv_reg_mr(domains.pd, buffer, sizeof buffer, 0);
  struct ibv_pd* parent = ibv_alloc_parent_domain(context, &domains);
  struct ibv_cq* cq = ibv_create_cq(context, qps * depth, NULL, NULL, 0);
  require(domains.td && mr && parent && cq, "set-up");

  struct stream streams[qps], *ready[qps];
  for (int i = 0; i < qps; i++)
    *(ready[i] = &streams[i]) = (struct stream){make_qp(parent, cq, depth), depth, 0};

  const double start = now_seconds();
  long completed = 0, awaited = 0;
  int ready_count = qps, posting = 1;
  for (unsigned polls = 1; posting || awaited != 0; polls++) {
    for (int i = 0; i < ready_count; i++) {
      struct stream* stream = ready[i];
      struct ibv_qp_ex* const qp = stream->qp;
      qp->wr_id = (uintptr_t)stream;
      for (; stream->room >= batch && (posting || stream->unsignalled != 0); stream->room -= batch) {
        if ((stream->unsignalled += batch) == every) stream->unsignalled = 0;
        ibv_wr_start(qp);
        for (int left = batch; left-- != 0;) {
          qp->wr_flags = (left | stream->unsignalled) == 0 ? IBV_SEND_SIGNALED : 0;
          ibv_wr_rdma_write(qp, 0, 0);
          ibv_wr_set_sge(qp, mr->lkey, (uintptr_t)buffer, sizeof buffer);
        }
        require(ibv_wr_complete(qp) == 0, "ibv_wr_complete");
        awaited += batch;
      }
    }
    struct ibv_wc completions[POLL_BATCH];
    const int found = ibv_poll_cq(cq, POLL_BATCH, completions);
    ready_count = 0;
    for (int i = 0; i < found; i++) {
      require(completions[i].status == IBV_WC_SUCCESS, "a completion");
      struct stream* stream = (struct stream*)completions[i].wr_id;
      if (stream->room < batch) ready[ready_count++] = stream;
      stream->room += every;
    }
    completed += found * every;
    awaited -= found * every;
    if (polls % POLLS_PER_CLOCK_READ == 0 && posting && now_seconds() > start + seconds) posting = 0;
  }
  printf("bare-loop: %ld in %f\n", completed, now_seconds() - start);
}
