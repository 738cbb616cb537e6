//===- KernelState.h - What all of a kernel's lowerings share ---*- C++ -*-===//

#ifndef TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_KERNELSTATE_H
#define TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_KERNELSTATE_H

#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Manifest/Manifest.h"

namespace tilegemm::gemm {

/// The module's dynamic shared memory.
inline constexpr llvm::StringLiteral kSharedSymbol = "dynamic_shared";

/// The threads that fill the rings for the others, or 0 if all do.
int producersOf(KernelOp kernel);

struct KernelState {
  /// Emits the values that every lowering may use, at the top of `op`.
  KernelState(KernelOp op, const Decisions &decisions, Manifest manifest);

  /// The kernel's argument for `param`, which is added if it is new.
  mlir::Value param(const Param &param);
  /// The blocks of the cluster that share operands.
  int sharers() const {
    return manifest.grid.clusterM * manifest.grid.clusterN;
  }

  /// Whether the lines past the last offset are one more group, whose sums are
  /// zero.
  bool fillsLeftOvers() const {
    return hasLeftOvers(manifest.grid.grouping) &&
           !findPart(manifest.arguments, Part::Counts) &&
           !findPart(manifest.arguments, Part::Layers);
  }

  /// A member's own value of a tabled parameter, once it has been loaded.
  struct Loaded {
    mlir::Operation *member;
    Param param;
    mlir::Value value;
  };
  std::vector<Loaded> loaded;

  KernelOp op;
  Decisions decisions;
  Manifest manifest;
  int producers = producersOf(op);
  /// What is needed to set up a ring's barriers once its op is gone.
  struct RingBarriers {
    int first, stages;
    bool awaitsCpAsync;
  };
  llvm::SmallVector<RingBarriers, 2> rings;
  /// What the row and the column of each gemm.load are multiples of. That can
  /// be found only while the loops are whole.
  llvm::DenseMap<mlir::Operation *, Coord> loadDivisors;
  /// The loads of a gemm.index_select's indices, which are moved out of loops.
  llvm::SmallVector<mlir::Operation *> indexLoads;
  /// What each gemm.map has become, in order.
  llvm::SmallVector<mlir::Operation *> mapped;

  /// Indices within the block, the warp and the block again.
  mlir::Value thread, lane, warp;
  mlir::Value sharedMemory;
  /// The last of the ops that define those.
  mlir::Operation *lastDefinition = nullptr;
};

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_KERNELSTATE_H
