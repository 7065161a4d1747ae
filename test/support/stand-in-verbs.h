// The calls that every stand-in for libibverbs answers alike. Include it once in each.
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdlib.h>

#undef ibv_get_device_list
#undef ibv_query_port
#undef ibv_reg_mr

static uint32_t last_number;

static uint32_t next_number(void) { return __atomic_add_fetch(&last_number, 1, __ATOMIC_RELAXED); }

const char* ibv_get_device_name(struct ibv_device* dev) { return dev->name; }

void ibv_free_device_list(struct ibv_device** list) {}

int ibv_get_async_event(struct ibv_context* context, struct ibv_async_event* event) {
  return errno = EAGAIN, -1;
}

struct ibv_pd* ibv_alloc_pd(struct ibv_context* context) {
  struct ibv_pd* pd = calloc(1, sizeof *pd);
  pd->context = context;
  return pd;
}

struct ibv_mr* ibv_reg_mr(struct ibv_pd* pd, void* addr, size_t length, int access) {
  struct ibv_mr* mr = malloc(sizeof *mr);
  uint32_t key = next_number();
  *mr = (struct ibv_mr){
      .context = pd->context, .pd = pd, .addr = addr, .length = length, .lkey = key, .rkey = key};
  return mr;
}

struct ibv_mr* ibv_reg_mr_iova2(struct ibv_pd* pd, void* addr, size_t length, uint64_t iova,
                                unsigned access) {
  return ibv_reg_mr(pd, addr, length, (int)access);
}

// It knows the call, and has no dma-buf to take.
struct ibv_mr* ibv_reg_dmabuf_mr(struct ibv_pd* pd, uint64_t offset, size_t length, uint64_t iova, int fd,
                                 int access) {
  return errno = EBADF, NULL;
}

int ibv_destroy_cq(struct ibv_cq* cq) { return free(cq), 0; }

int ibv_dereg_mr(struct ibv_mr* mr) { return free(mr), 0; }

int ibv_dealloc_pd(struct ibv_pd* pd) { return free(pd), 0; }

int ibv_close_device(struct ibv_context* context) { return free(context), 0; }
