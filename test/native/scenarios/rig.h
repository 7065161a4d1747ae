// Two ends of a connection on any verbs device. Whatever they observe is noted, and a scenario passes
// if its notes read as its row says.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tcp/device.h"
#include "verbs/table.h"

namespace verbslab::test {

void note(const std::string& observation);
void note_either(bool condition, const char* if_true, const char* if_false);
// Notes "ok", or the errno's name.
void note_result(int error);
void note_created(const void* object);
// The notes so far, joined by commas, and then forgotten.
std::string take_notes();

// Polls for up to `ms`, and says whether the condition came true.
bool within_ms(int ms, const std::function<bool()>& condition);
bool readable_within_ms(int fd, int ms);
constexpr int kPatienceMs = 15'000;

constexpr int kAllAccess = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
constexpr uint32_t kQkey = 200, kImmediate = 77;

// Converts to a work request, which then points into this object.
struct Request {
  ibv_sge local;
  ibv_send_wr wr;

  ibv_send_wr* linked(ibv_send_wr* next = nullptr) {
    wr.sg_list = &local;
    wr.next = next;
    return &wr;
  }
  Request flagged(unsigned flags) const {
    Request copy = *this;
    copy.wr.send_flags = flags;
    return copy;
  }
};

struct Address {
  ibv_gid gid;
  uint16_t lid;
  tcp::Secret secret;
};

class End {
 public:
  // `device` is an IP address for the tcp device, or else the name of a library's device.
  explicit End(const std::string& device);
  End(const End&) = delete;
  ~End() { close(); }
  void close();

  // Makes the memory, queues and queue pair from the settings below.
  void create();
  ibv_qp* create_qp();
  // Fills in `attributes.ah_attr`.
  void aim_at(const Address& address, uint32_t qp_number);
  int mask_for(ibv_qp_state state) const;
  int modify(ibv_qp_state state, int mask);
  // These throw if the device refuses.
  void move_to(ibv_qp_state state);
  void bring_up();

  // Signalled, from the start of this end's memory to the start of the peer's.
  Request request(ibv_wr_opcode opcode, uint32_t bytes);
  int try_post(Request request);
  // These note only a refusal.
  void post(Request request);
  void post(ibv_wr_opcode opcode, uint32_t bytes) { post(request(opcode, bytes)); }
  void post_receive(uint32_t bytes, size_t offset = 0);

  // These note the next completion or event, and wait for it.
  void await_send() { await(send_cq); }
  void await_receive() { await(recv_cq); }
  void await_async_event();
  void await_cq_event();
  // Notes "quiet" if no completion or completion event comes for a while.
  void stay_quiet();
  void note_state();
  // Notes whether the peer's first bytes are now here at `offset`, with nothing written after them.
  void note_copy(size_t bytes, size_t offset = 0);
  void note_untouched();
  // Whether the bytes on both sides of the registered memory are as they were.
  bool guards_intact() const;

  uint8_t* memory() { return buffer_.data() + kGuardBytes; }
  uint64_t start() { return reinterpret_cast<uintptr_t>(memory()); }

  size_t memory_bytes = 16 << 10;
  int memory_access = kAllAccess;
  int cq_depth = 256;
  // Shortens the wait for something that Soft-RoCE is known not to give.
  bool silent_on_rxe = false;
  ibv_qp_init_attr init{};
  ibv_qp_attr attributes{};

  const bool is_tcp;
  const VerbsTable* verbs;
  ibv_context* context;
  Address address{};
  End* peer = nullptr;
  ibv_pd* pd = nullptr;
  ibv_mr* mr = nullptr;
  ibv_comp_channel* channel = nullptr;
  ibv_cq *send_cq = nullptr, *recv_cq = nullptr;
  ibv_qp* qp = nullptr;
  ibv_ah* ah = nullptr;

 private:
  static constexpr size_t kGuardBytes = 4096;

  void await(ibv_cq* cq);
  int patience_ms() const { return silent_on_rxe && !is_tcp ? 1000 : kPatienceMs; }
  uint8_t original(size_t index) const;
  bool unchanged(size_t from, size_t to) const;

  std::vector<uint8_t> buffer_;
  const uint8_t salt_;
  uint64_t last_send_id_ = 0, last_receive_id_ = 0;
};

struct Rig {
  explicit Rig(const std::string& device);
  // Leaves both queue pairs in RESET.
  void create();
  void connect();
  void connect_datagrams();
  // Connects two more queue pairs, which become the ends' current ones.
  void connect_another();

  End a, b;
};

struct Scenario {
  const char* name;
  const char* expected;
  void (*run)(Rig& rig, End& a, End& b);
  // Set where Soft-RoCE differs from the tcp device.
  const char* expected_on_rxe = nullptr;
};

using Scenarios = std::vector<Scenario>;

// For any device.
Scenarios setup_scenarios();
Scenarios transfer_scenarios();
Scenarios error_scenarios();
// For the tcp device alone.
Scenarios network_scenarios();
Scenarios load_scenarios();
Scenarios fuzz_scenarios();

}  // namespace verbslab::test
