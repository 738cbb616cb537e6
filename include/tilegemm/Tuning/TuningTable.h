//===- TuningTable.h - Configs that were found by timing --------*- C++ -*-===//

#ifndef TILEGEMM_TUNING_TUNINGTABLE_H
#define TILEGEMM_TUNING_TUNINGTABLE_H

#include "tilegemm/Hardware/Target.h"
#include "tilegemm/Problem/Config.h"
#include "tilegemm/Problem/Problem.h"

#include <map>

namespace tilegemm {

/// The contents of a tuning file, whose format is in docs/runtime.md.
class TuningTable {
public:
  static Result<TuningTable> load(std::string_view path);

  /// Adds an entry to the file at `path`, which need not exist yet. Readers see
  /// the old file or the new, and writers that run at once lose no entry.
  static Status record(std::string_view path, const Problem &problem,
                       const Target &target, const Config &config,
                       double measuredUs);

  /// The tuned config if there is one that agrees with `pins`, else `pins`.
  /// Fails if the tuned config cannot work.
  Result<Config> refine(const Problem &problem, const Target &target,
                        const Config &pins) const;

  /// A sentence for each entry that no call can match, which says why. Such an
  /// entry is no error, since it may be for an architecture of a later release.
  std::vector<std::string> warnings() const;

  struct Key {
    /// A bare product, and the words for all else.
    Problem problem;
    std::string features;
    std::string arch;
    int smCount = 0;
    auto operator<=>(const Key &) const = default;
  };
  struct Winner {
    Config config;
    double measuredUs = 0;
  };
  using Entries = std::map<Key, Winner>;

private:
  std::string path;
  Entries entries;
};

} // namespace tilegemm

#endif // TILEGEMM_TUNING_TUNINGTABLE_H
