//===- TensorMemory.cpp - tcgen05 and its accumulators --------------------===//
//
// Each buffer has a `full` mbarrier, on which the issuer's commit arrives, and
// an `empty` one, on which each consumer warp does. A barrier alone does not
// order tcgen05's instructions: a fence must stand on each side of it.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Hardware/TensorMemory.h"
#include "Descriptors.h"
#include "Lowering.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// One load takes 16 lanes, in blocks of 8 columns that give a thread 4 words
/// each.
static constexpr int kLoadedLanes = 16, kBlockColumns = 8, kBlockWords = 4;
static constexpr int kMostBlocksPerLoad = 8;
/// An address has its lane above these bits, and its column in them.
static constexpr int kColumnBits = 16;

static Val fullBarrier(ThreadEmitter &e, Val turn) {
  return e.barrier(Barrier::Turn, turn % kAccumulatorBuffers);
}

static Val emptyBarrier(ThreadEmitter &e, Val turn) {
  return e.barrier(Barrier::Turn,
                   turn % kAccumulatorBuffers + kAccumulatorBuffers);
}

static Val lapOf(Val turn) { return (turn / kAccumulatorBuffers).i32(); }

/// The word after those barriers, which gets the address of the allocation.
static Val slotOfAddress(ThreadEmitter &e) {
  return e.barrier(Barrier::Turn, 2 * kAccumulatorBuffers);
}

static Val firstAddress(ThreadEmitter &e) {
  return e.loadShared(e.getI32Type(), slotOfAddress(e));
}

static Val bufferOf(ThreadEmitter &e, Val turn) {
  return firstAddress(e) + (turn % kAccumulatorBuffers *
                            columnsOfBuffer(e.kernel.decisions.tiling.tile))
                               .i32();
}

static Value asPointer(ThreadEmitter &e, Val address) {
  return LLVM::IntToPtrOp::create(e, e.pointerTo(NVVM::NVVMMemorySpace::Tensor),
                                  address, nullptr);
}

static void fenceBeforeSync(ThreadEmitter &e) {
  NVVM::Tcgen05FenceOp::create(e, NVVM::Tcgen05FenceKind::BEFORE_THREAD_SYNC);
}

static void fenceAfterSync(ThreadEmitter &e) {
  NVVM::Tcgen05FenceOp::create(e, NVVM::Tcgen05FenceKind::AFTER_THREAD_SYNC);
}

static Val columnsToAllocate(ThreadEmitter &e) {
  return e.i32(allocatedColumns(e.kernel.decisions.tiling.tile));
}

void gemm::allocateTensorMemory(ThreadEmitter &e) {
  e.ifThen(equal(e.warp(), 0), [&] {
    e.syncWarp();
    NVVM::Tcgen05AllocOp::create(e, slotOfAddress(e), columnsToAllocate(e));
    NVVM::Tcgen05RelinquishAllocPermitOp::create(e);
    fenceBeforeSync(e);
  });
}

/// Once the consumers have taken the last accumulators, all multiplies have
/// ended.
void gemm::freeTensorMemory(ThreadEmitter &e) {
  e.syncWarp();
  e.syncConsumers();
  e.ifThen(equal(e.warp(), 0), [&] {
    fenceAfterSync(e);
    NVVM::Tcgen05DeallocOp::create(e, asPointer(e, firstAddress(e)),
                                   columnsToAllocate(e));
  });
}

static void lowerAcquire(Lowering &e, TmemAcquireOp op) {
  // A new barrier counts as having completed an odd phase, so lap 0 goes on.
  Val turn = e[op.getTurn()];
  MbarrierWaitOp::create(e, emptyBarrier(e, turn), lapOf(turn) ^ 1);
}

static NVVM::Tcgen05MMAKind kindOf(const Atom &atom) {
  using enum NVVM::Tcgen05MMAKind;
  if (bitsOf(atom.a) == 8)
    return isInteger(atom.a) ? I8 : F8F6F4;
  return atom.a == ElementType::TF32 ? TF32 : F16;
}

/// An input's type within its kind.
static int64_t formatOf(ElementType type) {
  using enum ElementType;
  return type == TF32 ? 2 : type == BF16 || type == E5M2 || type == S8;
}

/// What the name of a wgmma says: the types, which operands are MN-major, and
/// the shape.
static int64_t instructionDescriptor(const Atom &atom, int64_t n,
                                     const Descriptors &lhs,
                                     const Descriptors &rhs) {
  return (isInteger(atom.accumulator) ? 2 : 1) << 4 | formatOf(atom.a) << 7 |
         formatOf(atom.b) << 10 | int{lhs.isTransposed()} << 15 |
         int{rhs.isTransposed()} << 16 | n / 8 << 17 | atom.m / 16 << 24;
}

static void lowerDot(Lowering &e, TmemDotOp op) {
  const Atom &atom = op.getAtom().getAtom();
  auto [m, depth] = shapeOf(op.getLhs().getType());
  int n = op.getRhs().getType().getCols();
  Descriptors lhs(e, op.getLhs(), Role::Lhs, e.index(0)),
      rhs(e, op.getRhs(), Role::Rhs, e.index(0));
  Val buffer = bufferOf(e, e[op.getTurn()]),
      instruction = e.i32(instructionDescriptor(atom, n, lhs, rhs));
  fenceAfterSync(e);
  for (int k = 0; k < depth; k += atom.k)
    for (int row = 0; row < m; row += atom.m)
      NVVM::Tcgen05MMAOp::create(
          e, kindOf(atom), NVVM::CTAGroupKind::CTA_1,
          NVVM::Tcgen05MMACollectorOp::DISCARD,
          /*aShift=*/false, asPointer(e, buffer + row / atom.m * n),
          lhs.at(row, k), rhs.at(0, k), instruction,
          k ? e.boolean(true) : e[op.getAdds()],
          /*scaleInputD=*/Value(), /*disableOutputLane=*/Value());
}

static void lowerCommit(Lowering &e, TmemCommitOp op) {
  NVVM::Tcgen05CommitOp::create(e, fullBarrier(e, e[op.getTurn()]),
                                /*multicastMask=*/Value());
}

/// The words of the accumulators of a warp's 32 lanes, from `address` on. Each
/// load gives 16 rows as an mma.sync holds them, and the atom's fragment has
/// two of those.
static Values loadLanes(Lowering &e, Val address, int columns) {
  Values words;
  for (int first = 0; first < columns;) {
    int blocks = std::min<int>(
        llvm::bit_floor<unsigned>((columns - first) / kBlockColumns),
        kMostBlocksPerLoad);
    Values halves;
    for (int lane : {0, kLoadedLanes})
      halves.push_back(NVVM::Tcgen05LdOp::create(
          e, e.wordsType(kBlockWords * blocks), /*pack=*/false,
          NVVM::Tcgen05LdStShape::SHAPE_16X256B,
          asPointer(e, address + ((lane << kColumnBits) + first)),
          /*offset=*/Value()));
    Values loaded = e.unpack(
        Tcgen05WaitLdOp::create(e, ValueRange(halves).getTypes(), halves)
            .getResults());
    for (int block = 0; block < blocks; ++block)
      for (size_t half : {0, 1})
        llvm::append_range(
            words, ArrayRef(loaded).slice((half * blocks + block) * kBlockWords,
                                          kBlockWords));
    first += blocks * kBlockColumns;
  }
  return words;
}

static void lowerTake(Lowering &e, TmemTakeOp op) {
  WarpTiling tiling = op.getType().getTiling();
  Val turn = e[op.getTurn()];
  MbarrierWaitOp::create(e, fullBarrier(e, turn), lapOf(turn));
  // The lanes may leave that loop apart, and must load together.
  e.syncWarp();
  fenceAfterSync(e);

  Point origin = e.warpOrigin(tiling);
  Val first =
      bufferOf(e, turn) +
      (origin.row % kTensorMemoryLanes << kColumnBits).i32() +
      (origin.row / kTensorMemoryLanes * tiling.tile.n + origin.col).i32();
  auto load = [&] {
    Values words;
    for (int repeat = 0; repeat < tiling.repeats().m; ++repeat)
      words.append(loadLanes(e, first + repeat * tiling.tile.n, tiling.cols()));
    return e.packAs(op.getType(), words);
  };
  Values zeros;
  for (Type type : registerTypes(op.getType()))
    zeros.push_back(e.zero(type));
  e.yield(e.valuesIf(e[op.getWritten()], load, zeros));

  fenceBeforeSync(e);
  e.syncWarp();
  ArriveIfOp::create(e, emptyBarrier(e, turn), equal(e.lane(), 0));
}

void gemm::addTensorMemoryLowerings(Lowerings &lowerings) {
  lowerings.add(lowerAcquire, lowerDot, lowerCommit, lowerTake);
}
