//===- Lowering.h - The patterns that lower tile ops ------------*- C++ -*-===//
//
// A tile in registers becomes a vector for each of the thread's instructions,
// a tile in shared memory becomes its address, and a ring becomes nothing.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_LOWERING_H
#define TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_LOWERING_H

#include "ThreadEmitter.h"
#include "mlir/Transforms/DialectConversion.h"

namespace tilegemm::gemm {

/// The vectors that hold one thread's share of `tile`. Taken in order, their
/// elements are the values of its RegisterLayout.
llvm::SmallVector<mlir::Type> registerTypes(TileType tile);

/// Whether each of those vectors is an operand of one instruction.
bool holdsOperands(TileType tile);

/// Where each of those elements lies in the tile, for thread 0.
llvm::SmallVector<Coord> placesOf(TileType tile);

/// The emitter for one op, which knows what its operands have become.
class Lowering : public ThreadEmitter {
public:
  Lowering(KernelState &kernel, mlir::Operation *op,
           llvm::ArrayRef<mlir::ValueRange> operands,
           mlir::ConversionPatternRewriter &rewriter)
      : ThreadEmitter(kernel, op->getLoc(), rewriter), rewriter(rewriter),
        op(op), operands(operands) {}

  /// What a scalar, a vector or a shared tile has become.
  Val operator[](mlir::Value operand) { return (*this)(registers(operand)[0]); }
  mlir::ValueRange registers(mlir::Value tile) const;
  /// The thread's elements of a tile in registers.
  Values elements(mlir::TypedValue<TileType> tile);
  /// The inverse. It also takes elements that are already packed in words.
  Values packAs(TileType tile, mlir::ValueRange elements);

  /// Gives what the op's next result becomes.
  void yield(mlir::ValueRange values) { results.emplace_back(values); }
  void replaceOp() { rewriter.replaceOpWithMultiple(op, std::move(results)); }

  mlir::ConversionPatternRewriter &rewriter;

private:
  mlir::Operation *op;
  llvm::ArrayRef<mlir::ValueRange> operands;
  llvm::SmallVector<Values> results;
};

/// Collects functions that each lower one op.
class Lowerings {
public:
  Lowerings(const mlir::TypeConverter &converter, KernelState &kernel,
            mlir::RewritePatternSet &patterns)
      : converter(converter), kernel(kernel), patterns(patterns) {}

  template <typename... Ops>
  void add(void (*...lower)(Lowering &, Ops)) {
    (patterns.add<Pattern<Ops>>(converter, kernel, lower), ...);
  }

private:
  template <typename Op>
  struct Pattern : mlir::ConversionPattern {
    Pattern(const mlir::TypeConverter &converter, KernelState &kernel,
            void (*lower)(Lowering &, Op))
        : ConversionPattern(converter, Op::getOperationName(), /*benefit=*/1,
                            kernel.op.getContext()),
          kernel(kernel), lower(lower) {}

    using ConversionPattern::matchAndRewrite;
    mlir::LogicalResult
    matchAndRewrite(mlir::Operation *op,
                    llvm::ArrayRef<mlir::ValueRange> operands,
                    mlir::ConversionPatternRewriter &rewriter) const final {
      Lowering e(kernel, op, operands, rewriter);
      lower(e, llvm::cast<Op>(op));
      e.replaceOp();
      return mlir::success();
    }

    KernelState &kernel;
    void (*lower)(Lowering &, Op);
  };

  const mlir::TypeConverter &converter;
  KernelState &kernel;
  mlir::RewritePatternSet &patterns;
};

/// The barrier of `kind` that guards the stage at `position` of `ring`.
Val barrierOfStage(Lowering &e, Barrier kind, mlir::Value ring,
                   mlir::Value position);

/// The registers of `slice`, one atom's worth of an operand from `k` on, which
/// the same threads hold in `source`.
Values pickFragments(Lowering &e, mlir::TypedValue<TileType> source,
                     TileType slice, int k);

/// The word that ldmatrix gives this thread of each 8x8 matrix. The `corners`
/// count in lines from the warp's origin, and each four must lie as the first.
Values loadMatrices(ThreadEmitter &e, mlir::Value tile,
                    const SharedLayout &layout, Point warpOrigin,
                    llvm::ArrayRef<Coord> corners, bool transposes);

void addRingLowerings(Lowerings &lowerings);
void addCopyLowerings(Lowerings &lowerings);
void addDequantizeLowerings(Lowerings &lowerings);
void addFragmentLowerings(Lowerings &lowerings);
void addDotLowerings(Lowerings &lowerings);
void addElementwiseLowerings(Lowerings &lowerings);
void addGroupLowerings(Lowerings &lowerings);
void addHalfLowerings(Lowerings &lowerings);
void addIndexLowerings(Lowerings &lowerings);
void addInputLowerings(Lowerings &lowerings);
void addPartialSumLowerings(Lowerings &lowerings);
void addPrefetchLowerings(Lowerings &lowerings);
void addReductionLowerings(Lowerings &lowerings);
void addSharedTileLowerings(Lowerings &lowerings);
void addStoreLowerings(Lowerings &lowerings);
void addStreamedDotLowerings(Lowerings &lowerings);
void addTensorMemoryLowerings(Lowerings &lowerings);
void addVectorLowerings(Lowerings &lowerings);

/// Among a tcgen05 kernel's barriers of the kind Turn, two for each buffer come
/// first. Then come a word for the address of its columns, and the barrier at
/// which the blocks of a pair meet to free them.
inline constexpr int kAddressSlot = 2 * kAccumulatorBuffers;
inline constexpr int kPairsBarrier = kAddressSlot + 1;

/// A kernel with tcgen05 has the first before the barrier that ends its set-up,
/// and the second where its consumers end.
void allocateTensorMemory(ThreadEmitter &e);
void freeTensorMemory(ThreadEmitter &e);
/// Has `barrier` get an arrival, in both blocks of a pair, once this thread's
/// multiplies have ended.
void commitMultiplies(ThreadEmitter &e, mlir::Value barrier);

/// The store of a tile whose elements are dealt out to the threads.
void storeVectors(Lowering &e, StoreOp op);

/// Refuses a kernel that has missed a pass, or was edited against its config.
mlir::LogicalResult checkPreconditions(KernelOp op, const Decisions &decisions,
                                       const Manifest &manifest);

/// Adds the function that makes the repacks of `op`.
RepackLaunch addRepackFunction(KernelOp op, Decisions decisions,
                               const Manifest &manifest,
                               mlir::SymbolTable &symbols);

/// Once the body is lowered, a K loop need not load the same indices in each
/// step.
void hoistIndexLoads(const KernelState &kernel);

/// Once the body is lowered, moves the work on each element of a map down to
/// its first use. A store's pieces then take turns in the registers for that.
void sinkMaps(const KernelState &kernel);

/// Once the body is lowered: what must happen before it, and after it.
void emitSetUpAndTearDown(KernelState &kernel);

/// Moves the lowered body into a function of the kernel's parameters.
mlir::LLVM::LLVMFuncOp replaceByFunction(KernelState &kernel,
                                         mlir::SymbolTable &symbols);

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_LOWERING_H
