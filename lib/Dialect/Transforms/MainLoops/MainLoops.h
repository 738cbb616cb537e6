//===- MainLoops.h - The main loops, and what they share --------*- C++ -*-===//
//
// A main loop is a policy for the copies of a kernel: where each starts, and
// how its readers wait for it. It leaves the rest of the work's body as it was
// written, but for the dots, which become their atom's steps.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_DIALECT_TRANSFORMS_MAINLOOPS_MAINLOOPS_H
#define TILEGEMM_LIB_DIALECT_TRANSFORMS_MAINLOOPS_MAINLOOPS_H

#include "mlir/IR/IRMapping.h"
#include "tilegemm/Dialect/Utils/CopyGroups.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "tilegemm/Dialect/Utils/Work.h"

namespace tilegemm::gemm {

void buildMultistageLoops(ForEachWorkOp work, const Decisions &decisions);
mlir::LogicalResult specializeWarps(ForEachWorkOp work,
                                    const Decisions &decisions);

/// Replaces `dot` by the steps that its atom takes.
void expandDot(DotOp dot, const Decisions &decisions);

/// The fragments of `dot`'s operands for one atom's worth of K. They come from
/// `lhs` and `rhs`, which stand for its own. `lhs` starts at `lhsBegin` along
/// K.
Values loadSlice(Emitter &e, DotOp dot, const Decisions &decisions,
                 mlir::Value lhs, mlir::Value rhs, int slice, int lhsBegin = 0);
int slicesOf(DotOp dot, const Decisions &decisions);
/// The type of the fragments of `role` among those.
TileType sliceType(DotOp dot, const Decisions &decisions, Role role);
/// Adds the product of a slice's `fragments` to `acc`, which may be null.
mlir::Value multiplySlice(Emitter &e, DotOp dot, mlir::ValueRange fragments,
                          mlir::Value acc);

/// As loadSlice, for a dot with microscales, whose tiles in shared memory
/// `tiles` may replace. If the atom takes scales, they follow the two
/// fragments.
Values loadMicroscaledSlice(Emitter &e, DotOp dot, const Decisions &decisions,
                            const mlir::IRMapping &tiles, int slice);
/// As expandDot, for such a dot.
void expandMicroscaledDot(DotOp dot, const Decisions &decisions);

/// The ring that a group of copies fills.
class Ring {
public:
  /// Emits the gemm.ring. `vectors` are loads that it holds beside the copies.
  Ring(Emitter &e, const CopyGroup &group, int stages, int producers,
       llvm::ArrayRef<LoadOp> vectors = {});

  /// What each tile of a stage stands for: the result of a copy, of the
  /// gemm.join of two, or of a load.
  llvm::ArrayRef<mlir::Value> members() const { return tiles; }
  /// The part of the stage at `position` that `op`, a copy or a load, fills.
  mlir::Value destOf(Emitter &e, mlir::Operation *op,
                     mlir::Value position) const;
  /// Makes the users of the members read `stage` instead, and erases those.
  void replaceMembers(StageOp stage) const;

  Val after(Emitter &e, mlir::Value position) const;
  Val before(Emitter &e, mlir::Value position) const;

  mlir::Value value;
  /// Each member's in turn.
  llvm::SmallVector<CopyOp, 3> copies;
  int stages, positions;

private:
  Values tiles;
};

/// The loop of `work` if that is a product whose accumulators can stay in
/// tensor memory, with `rings` for its copies. Otherwise it is null.
mlir::scf::ForOp loopForTensorMemory(ForEachWorkOp work,
                                     llvm::ArrayRef<Ring> rings);
/// Makes `ring` hold only what one block of a pair stages of the rhs in such a
/// `loop`. Returns the copy that it has halved.
CopyOp shareRhs(mlir::scf::ForOp loop, Ring &ring);
/// Which block of its pair this is.
Val rankInPair(Emitter &e);
/// Emits the role that issues the multiplies of such a work's `loop`.
void emitIssuer(Emitter &e, ForEachWorkOp work, mlir::scf::ForOp loop,
                const Ring &ring, const Decisions &decisions);
/// Replaces the work's `loop` by the accumulators that the issuer has summed.
void takeAccumulators(ForEachWorkOp work, mlir::scf::ForOp loop,
                      const Decisions &decisions);

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_DIALECT_TRANSFORMS_MAINLOOPS_MAINLOOPS_H
