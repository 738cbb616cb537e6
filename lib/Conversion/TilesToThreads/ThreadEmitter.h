//===- ThreadEmitter.h - Emitting one thread's instructions -----*- C++ -*-===//

#ifndef TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_THREADEMITTER_H
#define TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_THREADEMITTER_H

#include "KernelState.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tilegemm/Dialect/Utils/Emitter.h"

namespace tilegemm::gemm {

/// A Coord that is known at run time.
struct Point {
  Val row, col;

  Val operator[](int dim) const { return dim == 0 ? row : col; }
  Point transposed() const { return {col, row}; }
  /// As its line (`row`) and its place in that line (`col`).
  Point inLines(Major major) const {
    return major == Major::Column ? transposed() : *this;
  }
  Point operator+(const auto &other) const {
    return {row + other.row, col + other.col};
  }
  Point operator-(const auto &other) const {
    return {row - other.row, col - other.col};
  }
};

/// The arrays of mbarriers at the end of shared memory. Turns are those of
/// ping-pong consumers, or of the buffers of tensor memory.
enum class Barrier : uint8_t { Full, Empty, Inbox, Turn };

class ThreadEmitter : public Emitter {
public:
  ThreadEmitter(KernelState &kernel, mlir::Location loc,
                const mlir::OpBuilder &builder)
      : Emitter(loc, builder), kernel(kernel) {}

  Val thread() { return (*this)(kernel.thread); }
  Val lane() { return (*this)(kernel.lane); }
  Val warp() { return (*this)(kernel.warp); }
  Val rankInCluster();
  Val param(const Param &param) { return (*this)(kernel.param(param)); }

  /// Where this warp's rectangle starts in the block's tile.
  Point warpOrigin(const WarpTiling &tiling);
  /// Where this lane's first value lies in its warp's fragment.
  Point laneOrigin(const FragmentLayout &fragment);
  /// Where this thread's first value lies in a tile.
  Point threadOrigin(const RegisterLayout &layout);
  /// Whether it is the first of the threads that hold the same elements.
  Val isFirstHolder(const RegisterLayout &layout);

  mlir::Type pointerTo(mlir::NVVM::NVVMMemorySpace space);
  /// `words` of 32 bits: a scalar for one, else a vector.
  mlir::Type wordsType(int words);
  /// What one access of that many bits moves.
  mlir::Type bitsType(int bits) {
    return bits < 32 ? getIntegerType(bits) : wordsType(bits / 32);
  }
  /// A global address as a 64-bit integer, and the inverse.
  Val bitsOfAddress(mlir::Value address);
  Val globalAddress(mlir::Value bits);
  Val shared(Term offset) { return this->offset(kernel.sharedMemory, offset); }
  Val barrier(Barrier kind, Term index);
  /// The same place in the shared memory of another block of the cluster.
  Val inBlock(mlir::Value address, Val rank);
  Val loadShared(mlir::Type type, mlir::Value address);
  void storeShared(mlir::Value value, mlir::Value address);

  /// A forLoop that ptxas may not unroll.
  Values rolledLoop(Term begin, Term end, Term step, mlir::ValueRange inits,
                    llvm::function_ref<Values(Val, mlir::ValueRange)> body);

  void syncWarp();
  /// A barrier of all the threads that multiply.
  void syncConsumers();
  Val fromFirstLane(mlir::Value word);
  /// The `value`, of up to 64 bits, of the lane whose index differs by `bits`.
  Val exchange(Val value, int bits);
  /// Runs `body` in one lane of the warp, always the same one.
  void ifElected(Body body);
  /// Lets TMA and wgmma see this thread's stores to shared memory.
  void fenceForAsyncReads();

  KernelState &kernel;
};

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_THREADEMITTER_H
