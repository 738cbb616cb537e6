//===- CostModel.h - How long a plan will take ------------------*- C++ -*-===//

#ifndef TILEGEMM_PLANNER_COSTMODEL_H
#define TILEGEMM_PLANNER_COSTMODEL_H

#include "tilegemm/Planner/Plan.h"

namespace tilegemm {

/// What a datasheet does not say. Times are in SM clocks and rates are per SM
/// or shares of the target's own figures, so none stands for one GPU's size.
struct CostConstants {
  /// The shares of the tensor cores' and the memory's peaks that last.
  double mmaShare = 0.82;
  double memoryShare = 0.92;
  /// Bytes per clock through an SM's shared memory, and from L2 into an SM.
  double sharedRate = 128;
  double portRate = 56;
  /// What the whole L2 delivers, in multiples of the memory's bandwidth.
  double l2OverMemory = 3;
  /// The share of L2 that keeps operands from one wave to the next.
  double l2Share = 0.5;
  /// From asking memory for a tile to having it.
  double loadLatency = 1500;
  /// What a K step costs a block however small it is.
  double stepLatency = 150;
  /// Issue slots for each load that threads make, with its address and store.
  double loadCost = 8;
  double shiftCost = 20;
  /// A launch, and what a cluster adds to it.
  double launch = 3000;
  double clusterLaunch = 500;
  /// What a block saves if it can start beside one of the kernel before.
  double earlyStart = 1000;
  /// Storing a tile: once, and for each byte.
  double storeLatency = 400;
  double storeRate = 32;
  /// Adding partial sums: once, and for each byte that a block moves.
  double workspaceLatency = 3000;
  double workspaceRate = 32;
  double clusterLatency = 600;
  double clusterRate = 24;
  /// The share of SMs lost to each block of a cluster beyond two.
  double clusterLoss = 0.09;
  /// How sharply the slowest of several limits hides the others.
  double overlap = 6;
};

/// Where a plan's time goes.
struct Estimate {
  /// The rounds in which blocks take their work, the last perhaps in part.
  double waves = 0;
  /// The share of the multiplying that falls on padding.
  double padding = 0;
  /// The launch, and filling the pipeline.
  double startUs = 0;
  double mainLoopUs = 0;
  double combineUs = 0;
  double storeUs = 0;

  double totalUs() const { return startUs + mainLoopUs + combineUs + storeUs; }
};

/// `problem` is in its own orientation, and has no dynamic size.
Estimate estimate(const Problem &problem, const Target &target,
                  const Plan &plan, const CostConstants &constants = {});

} // namespace tilegemm

#endif // TILEGEMM_PLANNER_COSTMODEL_H
