//===- AsyncGroups.h - Operations in flight ---------------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_EMULATOR_DEVICE_ASYNCGROUPS_H
#define TILEGEMM_LIB_EMULATOR_DEVICE_ASYNCGROUPS_H

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tilegemm::emulator {

/// The commit groups of cp.async, cp.async.bulk and wgmma. An operation ends as
/// late as it may: at the first wait that does not let its group stay pending.
template <typename Operation>
class AsyncGroups {
public:
  void add(Operation operation) {
    entries.push_back({committed, std::move(operation)});
  }
  void commit() { ++committed; }
  bool empty() const { return entries.empty(); }
  const Operation &oldest() const { return entries.front().operation; }

  /// Calls `finish` on the operations of all but the last `pending` groups.
  template <typename Finish>
  void wait(uint32_t pending, Finish finish) {
    auto entry = entries.begin();
    for (; entry != entries.end() && entry->group + pending < committed;
         ++entry)
      finish(entry->operation);
    entries.erase(entries.begin(), entry);
  }

private:
  struct Entry {
    uint64_t group;
    Operation operation;
  };
  std::vector<Entry> entries;
  uint64_t committed = 0;
};

} // namespace tilegemm::emulator

#endif // TILEGEMM_LIB_EMULATOR_DEVICE_ASYNCGROUPS_H
