//===- TensorMemory.cpp - tcgen05 and its accumulators --------------------===//
//
// Each buffer has a `full` mbarrier, on which the issuer's commit arrives, and
// an `empty` one, on which each consumer warp does. A barrier alone does not
// order tcgen05's instructions: a fence must stand on each side of it.
//
// In a pair, commits arrive in both blocks, and all consumers in the first.
//
//===----------------------------------------------------------------------===//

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

static TensorMemoryMap mapOf(ThreadEmitter &e) {
  return e.kernel.decisions.tensorMemory();
}

static bool isInPair(ThreadEmitter &e) { return e.kernel.decisions.isPaired(); }

static NVVM::CTAGroupKind groupOf(ThreadEmitter &e) {
  return isInPair(e) ? NVVM::CTAGroupKind::CTA_2 : NVVM::CTAGroupKind::CTA_1;
}

static Val fullBarrier(ThreadEmitter &e, Val turn) {
  return e.barrier(Barrier::Turn, turn % mapOf(e).buffers);
}

static Val emptyBarrier(ThreadEmitter &e, Val turn) {
  return e.barrier(Barrier::Turn,
                   turn % mapOf(e).buffers + kAccumulatorBuffers);
}

static Val lapOf(ThreadEmitter &e, Val turn) {
  return (turn / mapOf(e).buffers).i32();
}

static Val slotOfAddress(ThreadEmitter &e) {
  return e.barrier(Barrier::Turn, kAddressSlot);
}

static Val firstAddress(ThreadEmitter &e) {
  return e.loadShared(e.getI32Type(), slotOfAddress(e));
}

static Val bufferOf(ThreadEmitter &e, Val turn) {
  return firstAddress(e) +
         (turn % mapOf(e).buffers * mapOf(e).bufferColumns).i32();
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
  return e.i32(mapOf(e).allocatedColumns());
}

void gemm::allocateTensorMemory(ThreadEmitter &e) {
  e.ifThen(equal(e.warp(), 0), [&] {
    e.syncWarp();
    NVVM::Tcgen05AllocOp::create(e, slotOfAddress(e), columnsToAllocate(e),
                                 groupOf(e));
    NVVM::Tcgen05RelinquishAllocPermitOp::create(e, groupOf(e));
    fenceBeforeSync(e);
  });
}

/// Once the consumers have taken the last accumulators, all multiplies have
/// ended.
void gemm::freeTensorMemory(ThreadEmitter &e) {
  e.syncWarp();
  e.syncConsumers();
  e.ifThen(equal(e.warp(), 0), [&] {
    if (isInPair(e)) {
      Val barrier = e.barrier(Barrier::Turn, kPairsBarrier);
      ArriveIfOp::create(e, e.inBlock(barrier, e.rankInCluster() ^ 1),
                         equal(e.lane(), 0));
      MbarrierWaitOp::create(e, barrier, e.i32(0));
      e.syncWarp();
    }
    fenceAfterSync(e);
    NVVM::Tcgen05DeallocOp::create(e, asPointer(e, firstAddress(e)),
                                   columnsToAllocate(e), groupOf(e));
  });
}

void gemm::commitMultiplies(ThreadEmitter &e, Value barrier) {
  constexpr int kBothBlocks = 0b11;
  NVVM::Tcgen05CommitOp::create(
      e, barrier,
      isInPair(e) ? e.materialize(kBothBlocks, e.getI16Type()) : Value(),
      groupOf(e));
}

static void lowerAcquire(Lowering &e, TmemAcquireOp op) {
  // A new barrier counts as having completed an odd phase, so lap 0 goes on.
  Val turn = e[op.getTurn()];
  MbarrierWaitOp::create(e, emptyBarrier(e, turn), lapOf(e, turn) ^ 1);
}

static NVVM::Tcgen05MMAKind kindOf(const Atom &atom) {
  using enum NVVM::Tcgen05MMAKind;
  if (bitsOf(atom.a) == 8)
    return isInteger(atom.a) ? I8 : F8F6F4;
  return atom.a == ElementType::TF32 ? TF32 : F16;
}

static NVVM::MMABlockScaleKind scaledKindOf(const Atom &atom) {
  using enum NVVM::MMABlockScaleKind;
  if (bitsOf(atom.a) == 8)
    return MXF8F6F4;
  return atom.scale == ElementType::E8M0 ? MXF4 : MXF4NVF4;
}

/// An input's type within its kind.
static int64_t formatOf(ElementType type) {
  using enum ElementType;
  return type == TF32 ? 2 : llvm::is_contained({BF16, E5M2, S8, E2M1}, type);
}

/// What the name of a wgmma says: the types, which operands are MN-major, and
/// the shape. An atom's scales start at `firstScale` of their words.
static int64_t instructionDescriptor(const Atom &atom, int64_t m, int64_t n,
                                     const Descriptors &lhs,
                                     const Descriptors &rhs, int firstScale) {
  int64_t bits = formatOf(atom.a) << 7 | formatOf(atom.b) << 10 |
                 int{lhs.isTransposed()} << 15 | int{rhs.isTransposed()} << 16 |
                 n / 8 << 17 | m / 16 << 24;
  if (!atom.scale)
    return bits | (isInteger(atom.accumulator) ? 2 : 1) << 4;
  return bits | firstScale << 4 | int{atom.scale == ElementType::E8M0} << 23 |
         firstScale << 29;
}

static void lowerCopy(Lowering &e, TmemCopyOp op) {
  SharedLayout layout = op.getSource().getType().getSharedLayout();
  Descriptors chunks(e, op.getSource(),
                     layout.major == Major::Row ? Role::Lhs : Role::Rhs,
                     e.index(0));
  Val first = firstAddress(e) + e[op.getColumn()].i32();
  fenceAfterSync(e);
  for (int scale = 0; scale < layout.lineBytes(); scale += kChunkScales)
    for (int line = 0; line < layout.lines(); line += kChunkLines)
      NVVM::Tcgen05CpOp::create(
          e, NVVM::Tcgen05CpShape::SHAPE_32x128b, groupOf(e),
          NVVM::Tcgen05CpMulticast::WARPX4, /*srcFormat=*/nullptr,
          asPointer(e, first + (columnsOfScales(layout.lines(), scale) +
                                columnsOfScales(line, kChunkScales))),
          chunks.at(line, scale));
}

static void lowerDot(Lowering &e, TmemDotOp op) {
  const Atom &atom = op.getAtom().getAtom();
  auto [m, depth] = shapeOf(op.getLhs().getType());
  int blocks = e.kernel.sharers(), n = blocks * op.getRhs().getType().getCols();
  Descriptors lhs(e, op.getLhs(), Role::Lhs, e.index(0)),
      rhs(e, op.getRhs(), Role::Rhs, e.index(0));
  Val buffer = bufferOf(e, e[op.getTurn()]);
  Values scales;
  for (Value column : op.getScales())
    scales.push_back(firstAddress(e) + e[column].i32());
  fenceAfterSync(e);
  for (int k = 0; k < depth; k += atom.k) {
    int scale = atom.scale ? k / microscaleBlock(*atom.scale) : 0;
    Val instruction = e.i32(instructionDescriptor(
        atom, int64_t{blocks} * atom.m, n, lhs, rhs, scale % kChunkScales));
    for (int row = 0; row < m; row += atom.m) {
      Value sums = asPointer(e, buffer + (op.getRow() + row) / atom.m * n),
            a = lhs.at(row, k), b = rhs.at(0, k),
            adds = k ? e.boolean(true) : e[op.getAdds()];
      constexpr auto kDiscard = NVVM::Tcgen05MMACollectorOp::DISCARD;
      if (!atom.scale) {
        NVVM::Tcgen05MMAOp::create(
            e, kindOf(atom), groupOf(e), kDiscard,
            /*aShift=*/false, sums, a, b, instruction, adds,
            /*scaleInputD=*/Value(), /*disableOutputLane=*/Value());
        continue;
      }
      Value ofLhs =
          asPointer(e, e(scales[0]) + (columnsOfScales(m, scale) +
                                       columnsOfScales(row, kChunkScales)));
      Value ofRhs = asPointer(e, e(scales[1]) + columnsOfScales(n, scale));
      NVVM::Tcgen05MMABlockScaleOp::create(
          e, scaledKindOf(atom), groupOf(e),
          atom.scale == ElementType::E8M0 ? NVVM::Tcgen05MMABlockScale::BLOCK32
                                          : NVVM::Tcgen05MMABlockScale::BLOCK16,
          kDiscard, sums, a, b, instruction, adds, ofLhs, ofRhs);
    }
  }
}

static void lowerCommit(Lowering &e, TmemCommitOp op) {
  commitMultiplies(e, fullBarrier(e, e[op.getTurn()]));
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
  MbarrierWaitOp::create(e, fullBarrier(e, turn), lapOf(e, turn));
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
  Val empty = emptyBarrier(e, turn);
  ArriveIfOp::create(e, isInPair(e) ? e.inBlock(empty, e.index(0)) : empty,
                     equal(e.lane(), 0));
}

void gemm::addTensorMemoryLowerings(Lowerings &lowerings) {
  lowerings.add(lowerAcquire, lowerCopy, lowerDot, lowerCommit, lowerTake);
}
