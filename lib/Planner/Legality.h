//===- Legality.h - Whether a plan can work ---------------------*- C++ -*-===//
//
// A plan is built in three steps: the tile and warps, the schedule, the ring.
// Each step derives what follows from its choices, or says why it cannot.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_PLANNER_LEGALITY_H
#define TILEGEMM_LIB_PLANNER_LEGALITY_H

#include "tilegemm/Hardware/SharedMap.h"
#include "tilegemm/Planner/Planner.h"

#include <limits>
#include <map>

namespace tilegemm {

inline constexpr int kMinStages = 2;
inline constexpr int kMaxMultiplyingWarps = 16;
/// Bounds the unrolled main loop, and so the time that it takes to compile.
inline constexpr int kMaxAtomsAlongK = 16;
/// The bytes of K over which a truncated sum stays accurate.
inline constexpr int kMaxTruncatedBytes = 128;

class Legality {
public:
  Legality(const Target &target, bool hasStaticSizes, bool toleratesSpills)
      : target(target), hasStaticSizes(hasStaticSizes),
        toleratesSpills(toleratesSpills) {}

  /// In each step, `problem` is in the plan's orientation.
  bool settleTiling(const Problem &problem, Plan &plan);
  bool settleSchedule(Plan &plan);
  bool settleRing(const Problem &problem, Plan &plan);

  SharedMap sharedMap(const Plan &plan, int stages) const;
  /// The most stages with which `blocks` blocks share one SM's memory.
  int stagesThatFit(const Plan &plan, int blocks) const;

  /// One for each rule that was broken, the latest step's first.
  std::vector<Rejection> rejections() const;

private:
  /// In the order in which they are checked.
  enum class Rule : uint8_t {
    AtomDividesTile,
    WarpsDivideTile,
    InstructionLimits,
    TileMemory,
    Registers,
    SplitSuitsSchedule,
    Cluster,
    DependentLaunch,
    StageCount,
    RingMemory,
    GridSize,
  };

  /// Counts a breach of `rule`, keeps the first one's reason, returns false.
  template <typename... Parts>
  bool reject(Rule rule, const Plan &plan, const Parts &...reason);

  bool checkInstructionLimits(const Problem &problem, const Plan &plan);
  bool checkVectorTile(const Problem &problem, const Plan &plan);
  /// Sets what the operands take of a stage.
  bool stageOperands(const Problem &problem, Plan &plan);
  bool checkHalves(const Plan &plan);
  bool checkRegisters(const Plan &plan, int registers);
  bool checkSharedMemory(Rule rule, const Plan &plan, int stages);
  bool checkCluster(const Plan &plan);
  int blocksPerSm(const Plan &plan) const;

  const Target &target;
  bool hasStaticSizes, toleratesSpills;
  int leastExcessRegisters = std::numeric_limits<int>::max();
  std::map<Rule, Rejection, std::greater<>> broken;
};

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_LEGALITY_H
