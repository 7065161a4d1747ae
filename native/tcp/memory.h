// Protection domains, registered regions, and the check that every access passes.
#pragma once

#include <memory>
#include <unordered_map>

#include "tcp/link.h"

namespace verbslab::tcp {

struct Domain : ibv_pd {
  uint32_t users = 0;
};

struct Region : ibv_mr {
  int access = 0;
};

struct AddressHandle : ibv_ah {
  Peer* peer = nullptr;
};

class Regions {
 public:
  Region* add(ibv_pd* domain, void* address, size_t length, int access) {
    // Scattered, so that a key which is off by one, or stale, names nothing.
    do last_key_ += 0x9e3779b1;
    while (last_key_ == 0 || by_key_.count(last_key_));
    auto region = std::make_unique<Region>();
    static_cast<ibv_mr&>(*region) = {domain->context, domain, address, length, 0, last_key_, last_key_};
    region->access = access;
    return by_key_.emplace(last_key_, std::move(region)).first->second.get();
  }

  void remove(uint32_t key) { by_key_.erase(key); }

  // As on an adapter, an access of no bytes is not checked.
  Place locate(const ibv_pd* domain, const ibv_sge& range, int access) const {
    if (range.length == 0) return Place(nullptr);
    const auto found = by_key_.find(range.lkey);
    if (found == by_key_.end()) return std::nullopt;
    const Region& region = *found->second;
    const uint64_t offset = range.addr - reinterpret_cast<uintptr_t>(region.addr);
    const bool inside = offset <= region.length && range.length <= region.length - offset;
    if (!inside || region.pd != domain || (region.access & access) != access) return std::nullopt;
    return static_cast<uint8_t*>(region.addr) + offset;
  }

 private:
  std::unordered_map<uint32_t, std::unique_ptr<Region>> by_key_;
  uint32_t last_key_ = 0;
};

}  // namespace verbslab::tcp
