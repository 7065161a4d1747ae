// A QP that only one thread uses needs no locks, and can have a doorbell register that no other thread
// shares. A provider does that for a QP whose PD is a parent domain, which joins a PD to a thread domain.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "verbs/table.h"

namespace verbslab {

class ThreadDomains {
 public:
  // Null where the provider has no thread domains, or no more. `thread` is any name that is the thread's own.
  ibv_pd* parent_of(const VerbsTable& verbs, ibv_pd* pd, const std::string& thread) {
    if (!verbs.alloc_td || (threads_.size() == kMostThreads && threads_.count(thread) == 0)) return nullptr;
    const auto [td, is_new_thread] = threads_.try_emplace(thread);
    ibv_td_init_attr td_attributes{};
    if (is_new_thread) td->second = verbs.alloc_td(pd->context, &td_attributes);
    if (!td->second) return nullptr;

    const auto [parent, is_new_pair] = parents_.try_emplace({pd, td->second});
    ibv_parent_domain_init_attr attributes{};
    attributes.pd = pd;
    attributes.td = td->second;
    if (is_new_pair) parent->second = verbs.alloc_parent_domain(pd->context, &attributes);
    return parent->second;
  }

  // After the QPs, and before the PDs.
  void free(const VerbsTable& verbs) {
    for (const auto& [pair, parent] : std::exchange(parents_, {})) {
      if (parent) verbs.dealloc_pd(parent);
    }
    for (const auto& [thread, td] : std::exchange(threads_, {})) {
      if (td) verbs.dealloc_td(td);
    }
  }

 private:
  // An adapter's doorbell pages are few, and other QPs need them too.
  static constexpr size_t kMostThreads = 64;

  std::map<std::string, ibv_td*> threads_;
  std::map<std::pair<ibv_pd*, ibv_td*>, ibv_pd*> parents_;
};

}  // namespace verbslab
