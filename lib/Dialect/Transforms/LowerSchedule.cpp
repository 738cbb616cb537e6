//===- LowerSchedule.cpp - Deal the work out to the blocks ----------------===//
//
// A schedule is a function from a block's turn to a piece of work: a tile and a
// range of its K steps. sizeGrid says how many blocks each schedule expects.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tilegemm/Dialect/IR/ManifestAttr.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "tilegemm/Dialect/Utils/KernelForm.h"
#include "tilegemm/Passes.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMLOWERSCHEDULE
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
struct Piece {
  Val tile, firstStep, endStep;
  /// Where a tile's parts meet in the workspace; see gemm.sum_in_workspace.
  Val firstSlot = {}, part = {}, parts = {};
};

class Scheduler {
public:
  Scheduler(ForEachWorkOp work, const WorkGrid &grid);
  void run();

private:
  Piece wholeTile(Val tile) { return {tile, e.index(0), steps}; }
  Piece partOfTile(Val unit);
  void emitStreamK();
  void emitLoop(Term begin, Term end, Term step,
                function_ref<Piece(Val)> pieceAt);
  Values emitPiece(const Piece &piece, ValueRange carried);
  std::pair<Val, Val> originOf(Val tile);
  void lowerCombine(CombineOp combine, const Piece &piece);
  void inlineHere(Block *block, ValueRange arguments);

  ForEachWorkOp work;
  const WorkGrid &grid;
  Emitter e;
  /// The blocks of a multicast cluster count as one, and so do their tiles.
  Val block, blocks, rankInCluster;
  Val tileRows, tileCols, tiles, steps;
};
} // namespace

Scheduler::Scheduler(ForEachWorkOp work, const WorkGrid &grid)
    : work(work), grid(grid), e(work) {
  int sharing = grid.clusterM * grid.clusterN;
  Val index = e.emit<NVVM::BlockIdXOp>(e.getI32Type()).index();
  block = index / sharing;
  rankInCluster = index % sharing;
  blocks = e.emit<NVVM::GridDimXOp>(e.getI32Type()).index() / sharing;

  // An empty result is never launched, and an empty K is one empty step.
  auto count = [&](Value size, int64_t unit) {
    return max(divideUp(e(size), unit), 1);
  };
  tileRows = count(work.getM(), grid.tile.m * grid.clusterM);
  tileCols = count(work.getN(), grid.tile.n * grid.clusterN);
  tiles = tileRows * tileCols;
  steps = count(work.getK(), grid.tile.k);
}

void Scheduler::run() {
  switch (grid.schedule) {
  case Schedule::DataParallel:
    emitPiece(wholeTile(block), work.getInits());
    break;
  case Schedule::Persistent:
    emitLoop(block, tiles, blocks, [&](Val tile) { return wholeTile(tile); });
    break;
  case Schedule::SplitK:
    emitLoop(block, tiles * grid.splitK, blocks,
             [&](Val unit) { return partOfTile(unit); });
    break;
  case Schedule::ClusterSplitK:
    emitPiece(partOfTile(block), work.getInits());
    break;
  case Schedule::StreamK:
    emitStreamK();
    break;
  }
  work.erase();
}

Piece Scheduler::partOfTile(Val unit) {
  int parts = grid.splitK;
  Val part = unit % parts;
  auto startOf = [&](Val part) {
    return part * (steps / parts) + min(part, steps % parts);
  };
  return {unit / parts, startOf(part), startOf(part + 1),
          unit - part,  part,          e.index(parts)};
}

/// The steps of the tiles that do not fill a wave lie on one line, of which
/// each block takes an equal stretch. Then it takes its whole tiles.
void Scheduler::emitStreamK() {
  int wave = grid.residentBlocks;
  Val streamedTiles = tiles % wave;
  Val line = streamedTiles * steps;
  Val stretch = max(divideUp(line, wave), kMinStreamedSteps);
  Val begin = block * stretch;
  Val end = min(begin + stretch, line);
  Val firstTile = begin / steps;
  Val pieces = select(begin < end, divideUp(end, steps) - firstTile, 0);

  emitLoop(0, pieces + tiles / wave, 1, [&](Val turn) -> Piece {
    Val streams = turn < pieces;
    Val tile = firstTile + turn;
    Val start = tile * steps;
    Val firstBlock = start / stretch;
    Val parts = divideUp(start + steps, stretch) - firstBlock;
    Val wholeTile = streamedTiles + (turn - pieces) * wave + block;
    // Along the line, each new block or new tile takes the next slot.
    return {select(streams, tile, wholeTile),
            select(streams, max(begin - start, 0), 0),
            select(streams, min(end - start, steps), steps),
            firstBlock + tile,
            block - firstBlock,
            select(streams, parts, 1)};
  });
}

void Scheduler::emitLoop(Term begin, Term end, Term step,
                         function_ref<Piece(Val)> pieceAt) {
  if (work.getOnlyFirst()) {
    Val first = e.materialize(begin);
    return e.ifThen(first < end,
                    [&] { emitPiece(pieceAt(first), work.getInits()); });
  }
  e.forLoop(begin, end, step, work.getInits(), [&](Val i, ValueRange carried) {
    return emitPiece(pieceAt(i), carried);
  });
}

/// Tiles are numbered down each column of a band of rows, band after band.
std::pair<Val, Val> Scheduler::originOf(Val tile) {
  Val bandRows = min(tileRows, grid.bandRows());
  Val bandTiles = bandRows * tileCols;
  Val top = tile / bandTiles * bandRows;
  Val inBand = tile % bandTiles;
  Val height = min(bandRows, tileRows - top);
  Val row =
      (top + inBand % height) * grid.clusterM + rankInCluster % grid.clusterM;
  Val col = inBand / height * grid.clusterN + rankInCluster / grid.clusterM;
  return {row * grid.tile.m, col * grid.tile.n};
}

void Scheduler::inlineHere(Block *block, ValueRange arguments) {
  IRRewriter(e.getContext())
      .inlineBlockBefore(block, e.getBlock(), e.getInsertionPoint(), arguments);
}

Values Scheduler::emitPiece(const Piece &piece, ValueRange carried) {
  auto [row, col] = originOf(piece.tile);
  Values arguments = {row, col, piece.firstStep * grid.tile.k,
                      min(piece.endStep * grid.tile.k, work.getK())};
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
    sum = SumInWorkspaceOp::create(e, partial, piece.tile, piece.firstSlot,
                                   piece.part, piece.parts)
              .getResults();
  else
    sum = {partial, e.boolean(true)};
  e.ifThen(sum[1], [&] { inlineHere(combine.getBody(), sum[0]); });
  combine.erase();
}

static ArgumentSpec specOf(BlockArgument argument) {
  auto type = cast<MemRefType>(argument.getType());
  auto [strides, offset] = type.getStridesAndOffset();
  return {traitsOf(argument),
          {type.getDimSize(0), type.getDimSize(1)},
          {strides[0], strides[1]},
          offset};
}

static FailureOr<Manifest> startManifest(KernelOp kernel, ForEachWorkOp work,
                                         const Decisions &decisions) {
  Manifest manifest;
  manifest.entry = kernel.getName();
  manifest.arch = decisions.target.arch;
  for (BlockArgument argument : kernel.getArguments())
    manifest.arguments.push_back(specOf(argument));
  kernel.walk([&](StoreOp store) {
    if (BlockArgument dest = MatrixView::of(store.getDest()).argument)
      manifest.arguments[dest.getArgNumber()].written = true;
  });
  for (auto [extent, bound] : llvm::zip(manifest.extents, work.getOperands())) {
    std::optional<Extent> known = extentOf(bound);
    if (!known)
      return work.emitOpError("needs bounds that are constants or sizes");
    extent = *known;
  }
  manifest.grid = decisions.grid;
  manifest.threads = decisions.tiling.blockThreads();
  manifest.dependentLaunch = decisions.dependentLaunch;
  manifest.isMatmul = kernel.getFromMatmul();
  for (RepackOp repack : kernel.getOps<RepackOp>())
    manifest.repacks.push_back(
        {static_cast<int>(
             cast<BlockArgument>(repack.getSource()).getArgNumber()),
         traitsOf(repack).type, repack.getMajor()});
  return manifest;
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
  setManifest(kernel, *manifest);
  for (ForEachWorkOp work : loops)
    Scheduler(work, decisions->grid).run();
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
