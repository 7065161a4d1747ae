// libibverbs for a host of the model cluster. Operations complete at the ports' rates and move both ends'
// counters, and no data moves. Preloaded, it also gives the host's addresses and `ethtool -S`.
//
// MADE_UP_CLUSTER names the file that over-ssh.ts wrote, and MADE_UP_HOST is this host's number in it. The
// hosts' processes share their QPs and totals through the file of that name with ".shared" added.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../support/stand-in-verbs.h"

enum {
  kAdapters = 256,
  kMessages = 64,
  kQps = 1 << 16,
  kGids = 16,
  kPkeys = 128,
  kEntries = 4096,
  kGrhBytes = 40
};
// In the order of MOVING_TOTALS in over-ssh.ts.
enum { kSentBytes, kReceivedBytes, kSentPackets, kReceivedPackets, kTotals };
enum { kUnreachable = '0', kRouted = '1' };

struct adapter {
  struct ibv_device device;
  int host, can_open, has_qps, is_elsewhere, path_mtu, wire_bytes, counted_bytes, gid_count, pkey_count;
  double send_gbps, receive_gbps, counted_share;
  struct ibv_device_attr attr;
  struct ibv_port_attr port;
  struct ibv_gid_entry gids[kGids];
  uint16_t pkeys[kPkeys];
  char reach[kAdapters + 1];
};

// A counter's file, or one of an interface's statistics. `total` is -1 if it never moves.
static struct counter {
  int adapter, total, unit, fd;
  char interface[IFNAMSIZ], name[512];
} counters[kEntries];

static struct shared {
  uint32_t last_qp;
  struct {
    double totals[kTotals];
    uint64_t sends_until_ns, receives_until_ns;
  } ports[kAdapters];
  struct shared_qp {
    int adapter, pkey;
    // Messages that await a receive. Where more do than are remembered, later ones stand in for them.
    unsigned sent, received;
    struct message {
      uint64_t arrives_ns;
      uint32_t bytes, immediate;
      uint8_t is_write, has_immediate;
    } messages[kMessages];
  } qps[kQps];
} * shared;

struct cq {
  struct ibv_cq cq;
  unsigned head, tail;
  struct {
    struct ibv_wc wc;
    uint64_t due_ns;
  } ring[];
};

struct qp {
  struct ibv_qp qp;
  struct ibv_qp_init_attr init;
  struct ibv_ah_attr route;
  unsigned peer, mtu, receive_head, receive_tail;
  struct qp* next;
  uint64_t receives[];
};

struct ah {
  struct ibv_ah ah;
  struct ibv_ah_attr route;
};

static struct adapter adapters[kAdapters];
static struct ibv_device* own_devices[kAdapters + 1];
static struct ifaddrs* own_addresses;
static int adapter_count, own_count, counter_count, shared_fd;
static struct qp* all_qps;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct adapter* adapter_of(struct ibv_context* context) { return (struct adapter*)context->device; }
static uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }

static uint64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

// The kernel lets go of a file's lock when its holder is killed.
static void lock(void) { pthread_mutex_lock(&mutex), flock(shared_fd, LOCK_EX); }
static void unlock(void) { flock(shared_fd, LOCK_UN), pthread_mutex_unlock(&mutex); }

static void add_address(const char* interface, const char* text, int prefix_length) {
  struct entry {
    struct ifaddrs link;
    struct sockaddr_in6 address, mask;
  }* entry = calloc(1, sizeof *entry);
  const int family = strchr(text, ':') ? AF_INET6 : AF_INET;
  const size_t at =
      family == AF_INET6 ? offsetof(struct sockaddr_in6, sin6_addr) : offsetof(struct sockaddr_in, sin_addr);
  entry->address.sin6_family = entry->mask.sin6_family = family;
  inet_pton(family, text, (char*)&entry->address + at);
  for (int bit = 0; bit < prefix_length; bit++) ((uint8_t*)&entry->mask)[at + bit / 8] |= 0x80 >> bit % 8;
  entry->link = (struct ifaddrs){.ifa_next = own_addresses,
                                 .ifa_name = strdup(interface),
                                 .ifa_flags = IFF_UP | IFF_RUNNING,
                                 .ifa_addr = (void*)&entry->address,
                                 .ifa_netmask = (void*)&entry->mask};
  own_addresses = &entry->link;
}

// Lines other than "adapter" and "address" belong to the adapter before them.
static void read_line(const char* line, int own_host) {
  struct adapter* a = &adapters[adapter_count ? adapter_count - 1 : 0];
  struct counter* counter = &counters[counter_count];
  struct ibv_gid_entry* gid = &a->gids[a->gid_count];
  struct ibv_device_attr* attr = &a->attr;
  struct ibv_port_attr* port = &a->port;
  char name[IBV_SYSFS_NAME_MAX], text[INET6_ADDRSTRLEN];
  int host, number;
  if (sscanf(line, "adapter %d %63s", &host, name) == 2) {
    a = &adapters[adapter_count++];
    a->host = host;
    strcpy(a->device.name, name);
    if (host == own_host) own_devices[own_count++] = &a->device;
  } else if (sscanf(line, "address %d %63s %45s %d", &host, name, text, &number) == 4) {
    if (host == own_host) add_address(name, text, number);
  } else if (sscanf(line, "gid %u %45s", &gid->gid_type, text) == 2) {
    inet_pton(AF_INET6, text, &gid->gid);
    gid->gid_index = a->gid_count++;
    gid->port_num = 1;
  } else if (sscanf(line, "pkey %d", &number) == 1) {
    a->pkeys[a->pkey_count++] = number;
  } else if (sscanf(line, "counter %d %d %15s %511[^\n]", &counter->total, &counter->unit, counter->interface,
                    counter->name) == 4) {
    counter->adapter = adapter_count - 1;
    counter_count++;
  } else {
    sscanf(line, "device %d %d %d %d %63s", &a->device.node_type, &a->can_open, &a->has_qps, &a->is_elsewhere,
           attr->fw_ver);
    sscanf(line, "limits %d %d %d %d %d %d %d", &attr->max_qp, &attr->max_qp_wr, &attr->max_cqe,
           &attr->max_mr, &attr->max_pd, &attr->max_qp_init_rd_atom, &attr->max_qp_rd_atom);
    sscanf(line, "port %u %hhu %u %u %hhu %hu %hu %hu", &port->state, &port->link_layer, &port->active_mtu,
           &port->max_msg_sz, &port->active_speed, &port->lid, &port->sm_lid, &port->pkey_tbl_len);
    sscanf(line, "wire %lf %lf %d %d %d %lf %256s", &a->send_gbps, &a->receive_gbps, &a->path_mtu,
           &a->wire_bytes, &a->counted_bytes, &a->counted_share, a->reach);
  }
}

static void read_cluster(void) {
  char line[1024];
  FILE* file = fopen(getenv("MADE_UP_CLUSTER"), "re");
  while (fgets(line, sizeof line, file)) {
    if (adapter_count == kAdapters || counter_count == kEntries)
      fputs("made-up verbs: too many adapters\n", stderr), abort();
    read_line(line, atoi(getenv("MADE_UP_HOST")));
  }
  fclose(file);
  snprintf(line, sizeof line, "%s.shared", getenv("MADE_UP_CLUSTER"));
  shared_fd = open(line, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (ftruncate(shared_fd, sizeof *shared) != 0) perror(line), abort();
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, shared_fd, 0);
}

static void load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_cluster);
}

// ---- Counters and interfaces ----

static int is_file(const struct counter* counter) { return counter->name[0] == '/'; }

static uint64_t count_of(const struct counter* counter) {
  return counter->total < 0 ? 0 : shared->ports[counter->adapter].totals[counter->total] / counter->unit;
}

// In place, because agents keep the files open. A count never gets shorter.
static void write_counters(int one, int other) {
  for (struct counter* counter = counters; counter < counters + counter_count; counter++) {
    if (!is_file(counter) || (counter->adapter != one && counter->adapter != other)) continue;
    char text[24];
    if (!counter->fd) counter->fd = open(counter->name, O_WRONLY | O_CLOEXEC);
    if (pwrite(counter->fd, text, sprintf(text, "%lu\n", count_of(counter)), 0) < 0)
      perror(counter->name), abort();
  }
}

int getifaddrs(struct ifaddrs** list) { return load(), *list = own_addresses, 0; }
void freeifaddrs(struct ifaddrs* list) {}

int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  struct ifreq* call = va_arg(rest, struct ifreq*);
  va_end(rest);
  if (request != SIOCETHTOOL) return syscall(SYS_ioctl, fd, request, call);
  load();
  struct ethtool_gstrings* names = (void*)call->ifr_data;
  struct ethtool_stats* values = (void*)call->ifr_data;
  const uint32_t command = names->cmd;
  uint32_t count = 0;
  for (struct counter* counter = counters; counter < counters + counter_count; counter++) {
    if (adapters[counter->adapter].host != atoi(getenv("MADE_UP_HOST")) ||
        strcmp(counter->interface, call->ifr_name))
      continue;
    if (command == ETHTOOL_GSTRINGS)
      memcpy(names->data + count * ETH_GSTRING_LEN, counter->name, ETH_GSTRING_LEN);
    if (command == ETHTOOL_GSTATS) values->data[count] = count_of(counter);
    count++;
  }
  if (command == ETHTOOL_GDRVINFO) return ((struct ethtool_drvinfo*)call->ifr_data)->n_stats = count, 0;
  if (command == ETHTOOL_GSTRINGS) return names->len = count, 0;
  if (command == ETHTOOL_GSTATS) return values->n_stats = count, 0;
  return errno = EOPNOTSUPP, -1;
}

// ---- Traffic. The rules are those of queue-pair.ts. ----

static int leads_to(const struct ibv_ah_attr* route, const struct adapter* from, const struct adapter* to) {
  const char reach = from->reach[to - adapters];
  if (reach == kUnreachable) return 0;
  if (from->port.link_layer != IBV_LINK_LAYER_ETHERNET) return route->dlid == to->port.lid;
  if (!route->is_global || route->grh.sgid_index >= from->gid_count) return 0;
  const struct ibv_gid_entry* own = &from->gids[route->grh.sgid_index];
  // The first byte tells IPv4, link-local and other IPv6 addresses apart.
  if (own->gid.raw[0] != route->grh.dgid.raw[0]) return 0;
  if (reach == kRouted && (own->gid.raw[0] == 0xfe || own->gid_type == IBV_GID_TYPE_ROCE_V1)) return 0;
  for (const struct ibv_gid_entry* gid = to->gids; gid < to->gids + to->gid_count; gid++)
    if (gid->gid_type == own->gid_type && !memcmp(&gid->gid, &route->grh.dgid, sizeof gid->gid)) return 1;
  return 0;
}

static int shares_partition(int own, int theirs) {
  return (own & 0x7fff) && (own & 0x7fff) == (theirs & 0x7fff) && (own | theirs) & 0x8000;
}

// Returns when the last byte has arrived.
static uint64_t carry(const struct adapter* from, const struct adapter* to, uint32_t bytes, uint32_t mtu) {
  const uint32_t packets = bytes ? (bytes + mtu - 1) / mtu : 1;
  const double bits = 8.0 * (bytes + packets * from->wire_bytes);
  __auto_type sender = &shared->ports[from - adapters];
  __auto_type receiver = &shared->ports[to - adapters];
  sender->sends_until_ns = later(sender->sends_until_ns, now_ns()) + bits / from->send_gbps;
  receiver->receives_until_ns = later(receiver->receives_until_ns, now_ns()) + bits / to->receive_gbps;
  if (from != to) {
    sender->totals[kSentBytes] += from->counted_share * (bytes + packets * from->counted_bytes);
    sender->totals[kSentPackets] += from->counted_share * packets;
    receiver->totals[kReceivedBytes] += to->counted_share * (bytes + packets * to->counted_bytes);
    receiver->totals[kReceivedPackets] += to->counted_share * packets;
    write_counters(from - adapters, to - adapters);
  }
  return later(sender->sends_until_ns, receiver->receives_until_ns);
}

static void deliver(struct shared_qp* peer, const struct ibv_send_wr* wr, uint32_t bytes, uint64_t due_ns) {
  const int is_write = wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
  const int has_immediate = is_write || wr->opcode == IBV_WR_SEND_WITH_IMM;
  if (!has_immediate && wr->opcode != IBV_WR_SEND) return;
  struct message* slot = &peer->messages[peer->sent % kMessages];
  const int is_taken = peer->sent++ - peer->received >= kMessages;
  *slot =
      (struct message){is_taken ? slot->arrives_ns : due_ns, bytes, wr->imm_data, is_write, has_immediate};
}

static int post_one(struct qp* qp, const struct ibv_send_wr* wr) {
  struct cq* cq = (struct cq*)qp->qp.send_cq;
  if (cq->tail - cq->head == (unsigned)cq->cq.cqe) return ENOMEM;
  const int is_datagram = qp->qp.qp_type == IBV_QPT_UD, is_read = wr->opcode == IBV_WR_RDMA_READ;
  const struct ibv_ah_attr* route = is_datagram ? &((struct ah*)wr->wr.ud.ah)->route : &qp->route;
  struct shared_qp* peer = &shared->qps[(is_datagram ? wr->wr.ud.remote_qpn : qp->peer) % kQps];
  const struct adapter *own = adapter_of(qp->qp.context), *other = &adapters[peer->adapter];
  const uint32_t bytes = wr->num_sge ? wr->sg_list->length : 0;
  const int packet_bytes = bytes < qp->mtu ? bytes : qp->mtu;
  const int arrives = leads_to(route, own, other) &&
                      shares_partition(shared->qps[qp->qp.qp_num].pkey, peer->pkey) &&
                      packet_bytes <= own->path_mtu && packet_bytes <= other->path_mtu;
  const uint64_t due_ns = arrives ? carry(is_read ? other : own, is_read ? own : other, bytes, qp->mtu) : 0;
  if (arrives) deliver(peer, wr, bytes + (is_datagram ? kGrhBytes : 0), due_ns);
  const int fails = !arrives && !is_datagram;
  if (!fails && !(wr->send_flags & IBV_SEND_SIGNALED) && !qp->init.sq_sig_all) return 0;
  const int is_send = wr->opcode == IBV_WR_SEND || wr->opcode == IBV_WR_SEND_WITH_IMM;
  const unsigned slot = cq->tail++ % cq->cq.cqe;
  cq->ring[slot].due_ns = due_ns;
  cq->ring[slot].wc = (struct ibv_wc){.wr_id = wr->wr_id,
                                      .qp_num = qp->qp.qp_num,
                                      .status = fails ? IBV_WC_RETRY_EXC_ERR : IBV_WC_SUCCESS,
                                      .opcode = is_read   ? IBV_WC_RDMA_READ
                                                : is_send ? IBV_WC_SEND
                                                          : IBV_WC_RDMA_WRITE};
  return 0;
}

static int post_send(struct ibv_qp* qp, struct ibv_send_wr* wr, struct ibv_send_wr** bad) {
  int error = 0;
  lock();
  for (; wr && !error; wr = wr->next)
    if ((error = post_one((struct qp*)qp, wr))) *bad = wr;
  unlock();
  return error;
}

static int post_recv(struct ibv_qp* base, struct ibv_recv_wr* wr, struct ibv_recv_wr** bad) {
  struct qp* qp = (struct qp*)base;
  const unsigned depth = qp->init.cap.max_recv_wr;
  lock();
  for (; wr && qp->receive_tail - qp->receive_head < depth; wr = wr->next)
    qp->receives[qp->receive_tail++ % depth] = wr->wr_id;
  unlock();
  return wr ? (*bad = wr, ENOMEM) : 0;
}

static int poll_cq(struct ibv_cq* base, int most, struct ibv_wc* wc) {
  struct cq* cq = (struct cq*)base;
  int count = 0;
  lock();
  const uint64_t now = now_ns();
  while (count < most && cq->head != cq->tail && cq->ring[cq->head % base->cqe].due_ns <= now)
    wc[count++] = cq->ring[cq->head++ % base->cqe].wc;
  for (struct qp* qp = all_qps; qp; qp = qp->next) {
    struct shared_qp* own = &shared->qps[qp->qp.qp_num];
    if (qp->qp.recv_cq != base) continue;
    for (; count < most && own->received != own->sent && qp->receive_head != qp->receive_tail;
         own->received++) {
      const struct message* next = &own->messages[own->received % kMessages];
      if (next->arrives_ns > now) break;
      wc[count] = (struct ibv_wc){.opcode = next->is_write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV,
                                  .byte_len = next->bytes,
                                  .imm_data = next->immediate,
                                  .qp_num = qp->qp.qp_num,
                                  .wc_flags = next->has_immediate ? IBV_WC_WITH_IMM : 0};
      wc[count++].wr_id = qp->receives[qp->receive_head++ % qp->init.cap.max_recv_wr];
    }
  }
  unlock();
  // Many engines share few cores here.
  if (count == 0) usleep(100);
  return count;
}

// ---- Set-up ----

struct ibv_device** ibv_get_device_list(int* count) {
  load();
  if (count) *count = own_count;
  return own_devices;
}

struct ibv_context* ibv_open_device(struct ibv_device* device) {
  if (!((struct adapter*)device)->can_open) return errno = EACCES, NULL;
  struct ibv_context* context = calloc(1, sizeof *context);
  *context =
      (struct ibv_context){.device = device,
                           .cmd_fd = -1,
                           .async_fd = -1,
                           .num_comp_vectors = 1,
                           .ops = {.post_send = post_send, .poll_cq = poll_cq, .post_recv = post_recv}};
  return context;
}

int ibv_query_device(struct ibv_context* context, struct ibv_device_attr* attr) {
  *attr = adapter_of(context)->attr;
  attr->phys_port_cnt = 1;
  return 0;
}

int ibv_query_port(struct ibv_context* context, uint8_t port, struct _compat_ibv_port_attr* compat) {
  struct ibv_port_attr attr = adapter_of(context)->port;
  attr.max_mtu = IBV_MTU_4096;
  attr.gid_tbl_len = kGids;
  attr.flags = attr.link_layer == IBV_LINK_LAYER_ETHERNET ? IBV_QPF_GRH_REQUIRED : 0;
  // The caller's struct may end there.
  memcpy(compat, &attr, offsetof(struct ibv_port_attr, port_cap_flags2));
  return 0;
}

int ibv_query_pkey(struct ibv_context* context, uint8_t port, int index, __be16* pkey) {
  return *pkey = htons(adapter_of(context)->pkeys[index % kPkeys]), 0;
}

int ibv_query_gid(struct ibv_context* context, uint8_t port, int index, union ibv_gid* gid) {
  return *gid = adapter_of(context)->gids[index % kGids].gid, 0;
}

int _ibv_query_gid_ex(struct ibv_context* context, uint32_t port, uint32_t index, struct ibv_gid_entry* entry,
                      uint32_t flags, size_t size) {
  if ((int)index >= adapter_of(context)->gid_count) return ENODATA;
  return *entry = adapter_of(context)->gids[index], 0;
}

struct ibv_cq* ibv_create_cq(struct ibv_context* context, int depth, void* user,
                             struct ibv_comp_channel* channel, int vector) {
  struct cq* cq = calloc(1, sizeof *cq + depth * sizeof cq->ring[0]);
  cq->cq = (struct ibv_cq){.context = context, .cq_context = user, .cqe = depth};
  return &cq->cq;
}

struct ibv_qp* ibv_create_qp(struct ibv_pd* pd, struct ibv_qp_init_attr* init) {
  const struct adapter* adapter = adapter_of(pd->context);
  if (init->qp_type == IBV_QPT_RC && adapter->device.node_type != IBV_NODE_CA)
    return errno = EOPNOTSUPP, NULL;
  if (!adapter->has_qps) return errno = ENOMEM, NULL;
  struct qp* qp = calloc(1, sizeof *qp + init->cap.max_recv_wr * sizeof qp->receives[0]);
  lock();
  const uint32_t number = shared->last_qp = shared->last_qp % (kQps - 1) + 1;
  shared->qps[number] = (struct shared_qp){.adapter = adapter - adapters};
  qp->qp = (struct ibv_qp){.context = pd->context,
                           .qp_context = init->qp_context,
                           .pd = pd,
                           .send_cq = init->send_cq,
                           .recv_cq = init->recv_cq,
                           .qp_num = number,
                           .qp_type = init->qp_type};
  qp->init = *init;
  qp->mtu = 128 << adapter->port.active_mtu;
  qp->next = all_qps;
  all_qps = qp;
  unlock();
  return &qp->qp;
}

int ibv_modify_qp(struct ibv_qp* base, struct ibv_qp_attr* attr, int mask) {
  struct qp* qp = (struct qp*)base;
  const struct adapter* adapter = adapter_of(base->context);
  if ((mask & IBV_QP_AV) && adapter->is_elsewhere) return ENODEV;
  if (mask & IBV_QP_AV) qp->route = attr->ah_attr;
  if (mask & IBV_QP_STATE) base->state = attr->qp_state;
  if (mask & IBV_QP_DEST_QPN) qp->peer = attr->dest_qp_num;
  if (mask & IBV_QP_PATH_MTU) qp->mtu = 128 << attr->path_mtu;
  if (mask & IBV_QP_PKEY_INDEX) shared->qps[base->qp_num].pkey = adapter->pkeys[attr->pkey_index % kPkeys];
  return 0;
}

int ibv_query_qp(struct ibv_qp* qp, struct ibv_qp_attr* attr, int mask, struct ibv_qp_init_attr* init) {
  *init = ((struct qp*)qp)->init;
  *attr = (struct ibv_qp_attr){.qp_state = qp->state, .cap = init->cap};
  return 0;
}

int ibv_destroy_qp(struct ibv_qp* qp) {
  lock();
  struct qp** link = &all_qps;
  while (&(*link)->qp != qp) link = &(*link)->next;
  *link = (*link)->next;
  unlock();
  return free(qp), 0;
}

struct ibv_ah* ibv_create_ah(struct ibv_pd* pd, struct ibv_ah_attr* attr) {
  if (adapter_of(pd->context)->is_elsewhere) return errno = ENODEV, NULL;
  struct ah* ah = calloc(1, sizeof *ah);
  ah->route = *attr;
  return &ah->ah;
}

int ibv_destroy_ah(struct ibv_ah* ah) { return free(ah), 0; }
