//===- Plan.h - One legal kernel for a problem ------------------*- C++ -*-===//

#ifndef TILEGEMM_PLANNER_PLAN_H
#define TILEGEMM_PLANNER_PLAN_H

#include "tilegemm/Problem/Config.h"
#include "tilegemm/Problem/Problem.h"

namespace tilegemm {

/// What a packed lhs, a normalised rhs and microscales add to each step.
struct Converting {
  /// Of the groups' scales and zeros, and of the norm's weight.
  int bytes = 0;
  /// The words of those that a thread copies through its registers.
  int copiedWords = 0;
  /// Those that a producer puts into tcgen05's tiled order, each from a line
  /// of its own.
  int scatteredWords = 0;
  /// Of each thread that multiplies.
  int instructions = 0;
  /// Those of such a thread that hold a slice's scales and zeros, and the
  /// norm's squares.
  int registers = 0;
  /// What the norm needs beside the ring.
  int sharedBytes = 0;
  /// Whether cp.async copies any of those tiles.
  bool usesCpAsync = false;
};

/// Unlike a Config, a plan is in the kernel's orientation: if `swap` is set,
/// its M is the problem's N and its lhs is Bᵀ.
struct Plan {
  bool swap = false;
  WarpTiling tiling;
  MainLoop mainLoop = MainLoop::Multistage;
  int stages = 0;
  WorkGrid grid;
  bool dependentLaunch = false;
  Load lhsLoad = Load::Direct, rhsLoad = Load::Direct;

  // What follows from those choices.
  /// Each half of a packed lhs is a tile of its own, and `lhs` is one of them.
  Staging lhs, rhs, result;
  Converting converting;
  int stageBytes = 0;
  /// See Problem::promotesAccumulator.
  bool promotes = false;
  bool hasBlockScales = false, normalizes = false, isMicroscaled = false;
  /// Whether registers can hold the epilogue's inputs during the K loop.
  bool loadsInputsFirst = false;
  /// See SharedMap.
  bool lacksResultBuffer = false;
  int resultBuffers = 1;
  int threads = 0;
  /// An estimate, for each thread that multiplies.
  int registers = 0;
  int sharedBytes = 0;
  int blocksPerSm = 0;

  double predictedUs = 0;

  bool hasProducer() const { return mainLoop == MainLoop::WarpSpecialized; }
  /// Whether a producer puts block scales in the ring.
  bool stagesScales() const { return hasBlockScales && hasProducer(); }
  bool packsLhs() const { return lhsLoad == Load::Packed; }
  /// How many tiles of a stage `lhs` describes.
  int lhsTiles() const {
    return packsLhs() || isMicroscaled ? tiling.halves.m : 1;
  }
  bool loadsEitherBy(Load load) const {
    return lhsLoad == load || rhsLoad == load;
  }
  bool copiesThroughRegisters() const {
    return lhs.method == CopyMethod::Registers ||
           rhs.method == CopyMethod::Registers || converting.copiedWords > 0;
  }
  /// Whether a producer needs all of its threads, and more registers.
  bool copiesByThreads() const {
    return copiesThroughRegisters() || lhs.method == CopyMethod::Async ||
           rhs.method == CopyMethod::Async || converting.usesCpAsync;
  }
  /// `problem` is in the plan's orientation.
  Result<GridSize> sizeGrid(const Problem &problem) const {
    return tilegemm::sizeGrid(grid, grid.workOf(problem.shape, problem.groups));
  }

  /// Counts tiles that each step copies beside its operands in `converting`.
  void addSideTiles(const Staging &staging, int count);

  /// The pins that give exactly this plan.
  Config config() const;
};

} // namespace tilegemm

#endif // TILEGEMM_PLANNER_PLAN_H
