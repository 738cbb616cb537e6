//===- LowerSchedule.cpp - Deal the work out to the blocks ----------------===//
//
// A schedule is a function from a block's turn to a piece of work: a tile and a
// range of its K steps. sizeGrid says how many blocks each schedule expects.
// Tiles are numbered through all groups, so no schedule needs to know of those.
//
//===----------------------------------------------------------------------===//

#include "StartManifest.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tilegemm/Dialect/IR/ManifestAttr.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "tilegemm/Dialect/Utils/TileCounts.h"
#include "tilegemm/Dialect/Utils/Work.h"
#include "tilegemm/Passes.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMLOWERSCHEDULE
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
/// The product that a tile belongs to.
struct Group {
  /// What the work's body gets: its index, start and size, or nothing.
  Values arguments;
  /// The tiles of the groups before it, and their K steps.
  Val firstTile, firstStep;
  Val k;
  TileCounts counts;
};

struct Piece {
  Group group;
  Val tile, firstStep, endStep;
  /// Where a tile's parts meet in the workspace; see gemm.sum_in_workspace.
  Val counter = {}, firstSlot = {}, part = {}, parts = {};
};

class Scheduler {
public:
  /// `tally` is null unless the groups are ragged.
  Scheduler(ForEachWorkOp work, const WorkGrid &grid, TallyGroupsOp tally);
  void run();

private:
  Group groupOf(Val place, bool byStep = false);
  Val tileWithStep(Val step);
  Piece wholeTile(Val tile);
  Piece partOfTile(Val unit);
  void emitOnce(Val units, function_ref<Piece(Val)> pieceAt);
  void emitStreamK();
  void emitLoop(Term begin, Term end, Term step,
                function_ref<Piece(Val)> pieceAt);
  Values emitPiece(const Piece &piece, ValueRange carried);
  std::pair<Val, Val> originOf(Val tile, const TileCounts &counts);
  void lowerCombine(CombineOp combine, const Piece &piece);
  void inlineHere(Block *block, ValueRange arguments);

  ForEachWorkOp work;
  const WorkGrid &grid;
  TallyGroupsOp tally;
  Emitter e;
  /// The blocks of a multicast cluster count as one, and so do their tiles.
  Val block, blocks, rankInCluster;
  /// Of the work's bounds, which each group has but for what is ragged.
  TileCounts bounds;
  Val tiles;
  /// Of each tile, if the schedule has a number of them.
  Val parts;
  Value reciprocalOfParts;
};
} // namespace

Scheduler::Scheduler(ForEachWorkOp work, const WorkGrid &grid,
                     TallyGroupsOp tally)
    : work(work), grid(grid), tally(tally), e(work) {
  int sharing = grid.clusterM * grid.clusterN;
  Val index = e.emit<NVVM::BlockIdXOp>(e.getI32Type()).index();
  block = index / sharing;
  rankInCluster = index % sharing;
  blocks = e.emit<NVVM::GridDimXOp>(e.getI32Type()).index() / sharing;
  // An empty result is never launched.
  bounds = {grid, max(e(work.getM()), 1), max(e(work.getN()), 1),
            e(work.getK())};
  if (grid.splitK > 1) {
    auto split = SplitCountOp::create(e);
    parts = e(split.getCount());
    reciprocalOfParts = split.getReciprocal();
  }
  tiles = tally ? e(tally.getTiles()) : bounds.tiles();
  if (grid.grouping == Grouping::Batch) {
    auto [counter, dim] =
        groupCounter(work->getParentOfType<KernelOp>(), grid.grouping);
    tiles = tiles * e.emit<memref::DimOp>(counter, dim);
  }
}

Group Scheduler::groupOf(Val place, bool byStep) {
  Val zero = e.index(0);
  if (grid.grouping == Grouping::None)
    return {{}, zero, zero, e(work.getK()), bounds};
  if (grid.grouping == Grouping::Batch) {
    Val layer = place / bounds.tiles();
    return {{layer, zero, zero},
            layer * bounds.tiles(),
            zero,
            e(work.getK()),
            bounds};
  }
  auto found = FindGroupOp::create(e, place, byStep);
  TileCounts counts(grid, e(found.getM()), e(found.getN()), e(found.getK()));
  if (!variesK(grid.grouping))
    counts.steps = bounds.steps;
  Value size = grid.grouping == Grouping::M   ? found.getM()
               : grid.grouping == Grouping::N ? found.getN()
                                              : found.getK();
  return {{found.getGroup(), found.getStart(), size},
          e(found.getFirstTile()),
          e(found.getFirstStep()),
          e(found.getK()),
          counts};
}

/// The tile that has a step of the line on which all tiles' steps lie.
Val Scheduler::tileWithStep(Val step) {
  if (!variesK(grid.grouping))
    return step / bounds.steps;
  Group group = groupOf(step, /*byStep=*/true);
  return group.firstTile + (step - group.firstStep) / group.counts.steps;
}

static bool isConsumers(ForEachWorkOp work) {
  auto roles = work->getParentOfType<RolesOp>();
  return roles && roles.getRoles().front().isAncestor(work->getParentRegion());
}

void Scheduler::run() {
  auto whole = [&](Val tile) { return wholeTile(tile); };
  auto part = [&](Val unit) { return partOfTile(unit); };
  switch (grid.schedule) {
  case Schedule::DataParallel:
    emitOnce(tiles, whole);
    break;
  case Schedule::Persistent:
    emitLoop(block, tiles, blocks, whole);
    break;
  case Schedule::PingPong:
    if (isConsumers(work))
      emitLoop(block + e.emit<TeamOp>() * blocks, tiles,
               blocks * consumersOf(grid.schedule), whole);
    else
      emitLoop(block, tiles, blocks, whole);
    break;
  case Schedule::SplitK:
    emitLoop(block, tiles * parts, blocks, part);
    break;
  case Schedule::ClusterSplitK:
    emitOnce(tiles * parts, part);
    break;
  case Schedule::StreamK:
    emitStreamK();
    break;
  }
  work.erase();
}

Piece Scheduler::wholeTile(Val tile) {
  Group group = groupOf(tile);
  return {group, tile, e.index(0), group.counts.steps};
}

Piece Scheduler::partOfTile(Val unit) {
  Val tile = divideWithReciprocal(unit, reciprocalOfParts),
      part = unit - tile * parts;
  Group group = groupOf(tile);
  Val steps = group.counts.steps;
  Val each = divideWithReciprocal(steps, reciprocalOfParts);
  auto startOf = [&](Val part) {
    return part * each + min(part, steps - each * parts);
  };
  return {group, tile,        startOf(part), startOf(part + 1),
          tile,  unit - part, part,          parts};
}

/// Ragged groups get blocks for as many tiles as they could have.
void Scheduler::emitOnce(Val units, function_ref<Piece(Val)> pieceAt) {
  e.ifThen(tally ? block < units : e.boolean(true),
           [&] { emitPiece(pieceAt(block), work.getInits()); });
}

/// The steps of the streamed tiles lie on one line, of which each block takes
/// an equal stretch. Then it takes its whole tiles. Where all tiles have the
/// same K, only those that do not fill a wave are streamed.
///
/// A block takes its stretch's last tile first. Then all that start a tile are
/// at the same K at once, as are all that end one, and they share reads in L2.
void Scheduler::emitStreamK() {
  int wave = grid.residentBlocks;
  bool streamsAll = variesK(grid.grouping);
  Val streamedTiles = streamsAll ? tiles : tiles % wave;
  Val line = streamsAll ? e(tally.getSteps()) : streamedTiles * bounds.steps;
  Val stretch = max(divideUp(line, wave), kMinStreamedSteps);
  Val begin = block * stretch;
  Val end = min(begin + stretch, line);
  Val last = max(end - 1, 0);
  Val firstTile = tileWithStep(min(begin, last)), lastTile = tileWithStep(last);
  Val pieces = select(begin < end, lastTile + 1 - firstTile, 0);
  Val wholeTiles = streamsAll ? e.index(0) : tiles / wave;

  emitLoop(0, pieces + wholeTiles, 1, [&](Val turn) -> Piece {
    Val streams = streamsAll ? e.boolean(true) : turn < pieces;
    Val tile = select(streams, lastTile - turn,
                      streamedTiles + (turn - pieces) * wave + block);
    Group group = groupOf(tile);
    Val steps = group.counts.steps;
    Val start = streamsAll ? group.firstStep + (tile - group.firstTile) * steps
                           : tile * steps;
    Val firstBlock = start / stretch;
    Val sharers = divideUp(start + steps, stretch) - firstBlock;
    // At most one split tile starts in each block.
    return {group,
            tile,
            select(streams, max(begin - start, 0), 0),
            select(streams, min(end - start, steps), steps),
            firstBlock,
            firstBlock * 2,
            block - firstBlock,
            select(streams, sharers, 1)};
  });
}

void Scheduler::emitLoop(Term begin, Term end, Term step,
                         function_ref<Piece(Val)> pieceAt) {
  e.forLoop(begin, end, step, work.getInits(), [&](Val i, ValueRange carried) {
    return emitPiece(pieceAt(i), carried);
  });
}

/// The rasterisation numbers tiles down each column of a band of rows, band
/// after band.
std::pair<Val, Val> Scheduler::originOf(Val tile, const TileCounts &counts) {
  Val tileRows = counts.rows, tileCols = counts.cols;
  Val bandRows = min(tileRows, grid.bandRows());
  // A division delays the first load by 0.1 us, and the short kernels in which
  // that shows have one band or one column.
  auto divideIf = [&](Val isNeeded, Val dividend, Val divisor) {
    auto divide = [&] { return Values{dividend / divisor}; };
    return e(e.valuesIf(isNeeded, divide, e.index(0)).front());
  };
  Val hasColumns = tileCols > 1;
  Val top =
      divideIf(hasColumns & (tileRows > bandRows), tile, bandRows * tileCols) *
      bandRows;
  Val inBand = tile - top * tileCols;
  Val height = min(bandRows, tileRows - top);
  Val across = divideIf(hasColumns, inBand, height);
  Val row = (top + inBand - across * height) * grid.clusterM +
            rankInCluster % grid.clusterM;
  Val col = across * grid.clusterN + rankInCluster / grid.clusterM;
  return {row * grid.tile.m, col * grid.tile.n};
}

void Scheduler::inlineHere(Block *block, ValueRange arguments) {
  IRRewriter(e.getContext())
      .inlineBlockBefore(block, e.getBlock(), e.getInsertionPoint(), arguments);
}

Values Scheduler::emitPiece(const Piece &piece, ValueRange carried) {
  auto [row, col] =
      originOf(piece.tile - piece.group.firstTile, piece.group.counts);
  Values arguments = {row, col, piece.firstStep * grid.tile.k,
                      min(piece.endStep * grid.tile.k, piece.group.k)};
  arguments.append(piece.group.arguments);
  llvm::append_range(arguments, carried);

  Operation *yield = work.getBody()->getTerminator();
  auto combines = llvm::to_vector(work.getBody()->getOps<CombineOp>());
  inlineHere(work.getBody(), arguments);
  for (CombineOp combine : combines)
    lowerCombine(combine, piece);
  Values next = yield->getOperands();
  yield->erase();
  return next;
}

void Scheduler::lowerCombine(CombineOp combine, const Piece &piece) {
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPoint(combine);
  Value partial = combine.getPartial();
  Values sum;
  if (grid.schedule == Schedule::ClusterSplitK)
    sum = SumInClusterOp::create(e, partial, /*offset=*/nullptr).getResults();
  else if (grid.usesWorkspace())
    sum = SumInWorkspaceOp::create(e, partial, piece.counter, piece.firstSlot,
                                   piece.part, piece.parts)
              .getResults();
  else
    sum = {partial, e.boolean(true)};
  e.ifThen(sum[1], [&] { inlineHere(combine.getBody(), sum[0]); });
  combine.erase();
}

/// The last cluster's tiles may lie past the work. The result of a hand-written
/// kernel need not end there, so such a tile is sent past any matrix.
static void dropSpareTiles(ForEachWorkOp work, const WorkGrid &grid) {
  work.walk([&](StoreOp store) {
    Emitter e(store);
    auto keepBelow = [&](OpOperand &origin, Value end) {
      Val own = e(origin.get());
      origin.assign(select(own < end, own, kMaxExtent));
    };
    if (grid.clusterM > 1)
      keepBelow(store.getRowMutable(), work.getM());
    if (grid.clusterN > 1)
      keepBelow(store.getColMutable(), work.getN());
  });
}

static LogicalResult lowerSchedule(KernelOp kernel) {
  FailureOr<Decisions> decisions = decisionsOf(kernel);
  if (failed(decisions))
    return failure();
  if (kernel->hasAttr(GemmDialect::kManifestAttrName))
    return kernel.emitOpError(
        "already has its schedule; run gemm-lower-schedule only once");
  // The producer and the consumers each have their own.
  SmallVector<ForEachWorkOp> loops;
  kernel.walk([&](ForEachWorkOp work) { loops.push_back(work); });
  if (loops.empty())
    return kernel.emitOpError("needs a gemm.for_each_work in its body");
  FailureOr<Manifest> manifest = startManifest(kernel, loops[0], *decisions);
  if (failed(manifest))
    return failure();
  if (!manifest->isConsistent())
    return kernel.emitOpError("has arguments that do not suit its work");
  setManifest(kernel, *manifest);
  TallyGroupsOp tally;
  if (isRagged(decisions->grid.grouping)) {
    Emitter e(kernel.getBody()->findAncestorOpInBlock(*loops[0]));
    tally = TallyGroupsOp::create(e);
  }
  for (ForEachWorkOp work : loops) {
    if (!kernel.getParts())
      dropSpareTiles(work, decisions->grid);
    Scheduler(work, decisions->grid, tally).run();
  }
  return success();
}

namespace {
struct LowerSchedule : gemm::impl::GemmLowerScheduleBase<LowerSchedule> {
  void runOnOperation() override {
    if (failed(lowerSchedule(getOperation())))
      signalPassFailure();
  }
};
} // namespace
