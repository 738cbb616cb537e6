//===- DescribeProduct.cpp - A kernel that is one product -----------------===//
//
// This only decides how a kernel is planned. One that fails a test here is no
// error: it is planned as a program, and lowered by the same passes.
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tilegemm/Dialect/Utils/Work.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

template <typename Op>
static SmallVector<Op> allIn(Operation *root) {
  SmallVector<Op> found;
  root->walk([&](Op op) { found.push_back(op); });
  return found;
}

Shape gemm::boundsOf(ForEachWorkOp work) {
  auto sizeOf = [](Value bound) { return extentOf(bound)->constant; };
  return {sizeOf(work.getM()), sizeOf(work.getN()), sizeOf(work.getK())};
}

/// Whether `load` follows the work's tile along each dimension that it does not
/// repeat. The other takes a constant, or in `loop` the index of a block of K.
static bool followsTile(LoadOp load, ForEachWorkOp work, scf::ForOp loop) {
  auto follows = [&](Value index, int block, Value own) {
    if (block)
      return index == own;
    auto quotient = index.getDefiningOp<arith::DivUIOp>();
    int64_t constant = getConstantIntValue(index).value_or(-1);
    return (0 <= constant && constant <= kMaxExtent) ||
           (quotient && quotient.getLhs() == loop.getInductionVar());
  };
  return follows(load.getRow(), load.getBlock()[0], work.getRow()) &&
         follows(load.getCol(), load.getBlock()[1], work.getCol());
}

/// Whether the loads in `loop` are scales, with at most one for each row and
/// each column of the tile.
static bool areBlockScales(scf::ForOp loop, Coord tile) {
  int scales = 0;
  for (LoadOp load : loop.getOps<LoadOp>()) {
    bool byRows = load.getBlock()[0] != 0;
    if (byRows == (load.getBlock()[1] != 0) ||
        !isScaleType(traitsOf(load.getSource()).type))
      return false;
    scales += shapeOf(load.getType())[!byRows];
  }
  return scales <= tile.row + tile.col;
}

/// Whether `loop` scales each step's `dot` before it adds it. There is no
/// answer if it does more than either.
static std::optional<bool> scalesProduct(scf::ForOp loop, DotOp dot) {
  if (loop.getNumResults() != 1 || !dot->hasOneUse() ||
      !loop.getRegionIterArg(0).hasOneUse())
    return std::nullopt;
  Value carried = loop.getRegionIterArg(0),
        next = loop.getYieldedValues().front();
  auto maps = allIn<MapOp>(loop);
  if (maps.empty() && loop.getOps<LoadOp>().empty() &&
      dot.getAcc() == carried && next == dot)
    return false;
  if (maps.size() == 1 && next == maps[0] && !dot.getAcc() &&
      addsScaled(maps[0]) && maps[0].getOperand(0) == carried &&
      maps[0].getOperand(1) == dot &&
      areBlockScales(loop, shapeOf(dot.getType())))
    return true;
  return std::nullopt;
}

/// Whether a store comes once, after the loop, at the work's tile. A combine
/// must hold it, and take all that the loop has summed from zero.
static bool storesTile(StoreOp store, ForEachWorkOp work, scf::ForOp loop) {
  Operation *outer = work.getBody()->findAncestorOpInBlock(*store);
  auto combines = allIn<CombineOp>(work);
  Shape tile = work.getTileShape();
  if (!loop->isBeforeInBlock(outer) || store.getRow() != work.getRow() ||
      store.getCol() != work.getCol() ||
      shapeOf(store.getValue().getType()) != Coord{int(tile.m), int(tile.n)})
    return false;
  return combines.empty() ||
         (combines.size() == 1 && combines[0] == outer &&
          combines[0].getPartial() == loop.getResult(0) && loop->hasOneUse() &&
          isZeros(loop.getInitArgs().front()));
}

/// The group size, if `parameter` is a copy with an element for each of the
/// work's rows and each of the step's groups.
static std::optional<int> groupSizeOf(Value parameter, CopyOp codes) {
  auto copy = parameter.getDefiningOp<CopyOp>();
  auto [rows, depth] = shapeOf(codes.getType());
  auto quotient = copy.getCol().getDefiningOp<arith::DivUIOp>();
  int64_t size = quotient && quotient.getLhs() == codes.getCol()
                     ? getConstantIntValue(quotient.getRhs()).value_or(-1)
                     : (isZeroInteger(copy.getCol()) ? 0 : -1);
  if (!isGroupSize(size) || (quotient && size == 0))
    return std::nullopt;
  Quantization groups = {.groupSize = static_cast<int>(size)};
  if (!copy->hasOneUse() || copy->getBlock() != codes->getBlock() ||
      copy.getRow() != codes.getRow() ||
      (size && size % depth && depth % size) ||
      shapeOf(copy.getType()) != Coord{rows, groups.groupsIn(depth)})
    return std::nullopt;
  return groups.groupSize;
}

/// None unless the groups lie along K, and the scale and the zero share them.
static std::optional<Quantization> quantizationOf(DequantizeOp op) {
  Quantization own = {.isInterleaved = op.getInterleaved().has_value()};
  std::optional<int> known;
  for (auto [parameter, traits] :
       {std::pair<Value, std::optional<MatrixTraits> *>(op.getScale(),
                                                        &own.scale),
        {op.getZero(), &own.zero}}) {
    if (!parameter)
      continue;
    std::optional<int> size =
        groupSizeOf(parameter, op.getCodes().getDefiningOp<CopyOp>());
    if (!size || known.value_or(*size) != *size)
      return std::nullopt;
    known = size;
    *traits = traitsOf(parameter.getDefiningOp<CopyOp>().getSource());
  }
  own.groupSize = known.value_or(0);
  if (op.getInterleaved() == 0 || !op->hasOneUse())
    return std::nullopt;
  return own;
}

namespace {
/// An operand of the dot, as the copies of its halves and what dequantises
/// them.
struct Operand {
  SmallVector<CopyOp, 2> copies;
  Quantization quantization = {};
};
} // namespace

/// It has no copies if it suits no product.
static Operand lhsOf(DotOp dot) {
  auto dequantizers = makersOf<DequantizeOp>(dot.getLhs());
  if (dequantizers.empty())
    return {copiesOf(dot.getLhs())};
  std::optional<Quantization> common = quantizationOf(dequantizers.front());
  if (!common || tileElementOf(dot.getLhs().getType()) !=
                     tileElementOf(dot.getRhs().getType()))
    return {};
  Operand lhs = {{}, *common};
  for (DequantizeOp half : dequantizers) {
    if (quantizationOf(half) != common)
      return {};
    lhs.copies.push_back(half.getCodes().getDefiningOp<CopyOp>());
  }
  return lhs;
}

/// An operand of a dot with microscales. It has no copies unless each half has
/// the scales of its own step, from matrices that are alike.
static Operand microscaledOperand(Value tile, Role role) {
  Operand operand;
  int depth = role == Role::Lhs;
  for (DequantizeOp half : makersOf<DequantizeOp>(tile)) {
    auto codes = half.getCodes().getDefiningOp<CopyOp>(),
         scales = half.getScale().getDefiningOp<CopyOp>();
    std::array<Value, 2> at = {codes.getRow(), codes.getCol()},
                         own = {scales.getRow(), scales.getCol()};
    auto quotient = own[depth].getDefiningOp<arith::DivUIOp>();
    MatrixTraits traits = traitsOf(scales.getSource());
    if (half.getOver_128() || !quotient || quotient.getLhs() != at[depth] ||
        getConstantIntValue(quotient.getRhs()) !=
            microscaleBlock(traits.type) ||
        own[1 - depth] != at[1 - depth] || !scales->hasOneUse() ||
        scales->getBlock() != codes->getBlock() ||
        operand.quantization.scale.value_or(traits) != traits)
      return {};
    operand.copies.push_back(codes);
    operand.quantization.scale = traits;
  }
  return operand;
}

std::optional<Problem> gemm::describeProduct(ForEachWorkOp work) {
  auto kernel = work->getParentOfType<KernelOp>();
  auto loops = allIn<scf::ForOp>(work);
  auto dots = allIn<DotOp>(work);
  auto stores = allIn<StoreOp>(work);
  if (loops.size() != 1 || dots.size() != 1 || stores.empty() ||
      dots[0]->getParentOp() != loops[0] || !isLoopOverK(loops[0]))
    return std::nullopt;
  scf::ForOp loop = loops[0];
  DotOp dot = dots[0];
  std::optional<bool> isScaled = scalesProduct(loop, dot);
  // Stores that are alike share their buffers, so they are planned as one.
  auto isOfProduct = [&](StoreOp store) {
    return storesTile(store, work, loop) &&
           traitsOf(store.getDest()) == traitsOf(stores[0].getDest());
  };
  if (!isScaled || !llvm::all_of(stores, isOfProduct) ||
      (stores.size() > 1 && work.getOps<CombineOp>().empty()))
    return std::nullopt;

  bool hasMicroscales = isMicroscaled(dot);
  auto [lhs, quantization] =
      hasMicroscales ? microscaledOperand(dot.getLhs(), Role::Lhs) : lhsOf(dot);
  auto [rhs, ofRhs] = hasMicroscales
                          ? microscaledOperand(dot.getRhs(), Role::Rhs)
                          : Operand{copiesOf(dot.getRhs())};
  bool isPacked = isa<TileType>(dot.getLhs().getType());
  Grid halves = {static_cast<int>(lhs.size()), static_cast<int>(rhs.size())};
  auto fill = [](MutableArrayRef<CopyOp> copies, Role role) {
    return !copies.empty() && llvm::all_of(copies, [&](CopyOp copy) {
      return isAtWork(copy, role) && copy->hasOneUse() &&
             traitsOf(copy.getSource()) == traitsOf(copies.front().getSource());
    });
  };
  Shape tile = work.getTileShape();
  Coord half = {static_cast<int>(tile.m), static_cast<int>(tile.n)},
        whole = shapeOf(dot.getType());
  if (!fill(lhs, Role::Lhs) || !fill(rhs, Role::Rhs) || halves.size() > 2 ||
      allIn<CopyOp>(work).size() != copiesBehind(dot.getLhs()).size() +
                                        copiesBehind(dot.getRhs()).size() ||
      whole != Coord{half.row * halves.m, half.col * halves.n})
    return std::nullopt;

  // The order of a joined tile's rows depends on the plan.
  auto crossesHalves = [&](LoadOp load) {
    return shapeOf(load.getType()).row > half.row && load.getBlock()[0] != 0;
  };
  auto isBeyond = [&](Operation *op) {
    if (isa<DequantizeOp>(op) || op == dot.getLhs().getDefiningOp())
      return WalkResult::advance();
    auto load = dyn_cast<LoadOp>(op);
    auto isOfOtherShape = [&](Type type) {
      return isa<TileType>(type) && shapeOf(type) != half &&
             shapeOf(type) != whole;
    };
    return isa<scf::IfOp, memref::LoadOp, IotaOp, ReduceOp, BroadcastOp,
               GatherOp, ScatterOp>(op) ||
                   (load &&
                    (!followsTile(load, work, loop) || crossesHalves(load))) ||
                   llvm::any_of(op->getResultTypes(), isOfOtherShape)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  Problem problem = {boundsOf(work),
                     traitsOf(lhs[0].getSource(), dot.getTf32()),
                     traitsOf(rhs[0].getSource(), dot.getTf32()),
                     traitsOf(stores[0].getDest()),
                     elementTypeOf(dot.getType().getElementType())};
  if (kernel.walk(isBeyond).wasInterrupted() ||
      (problem.isQuantized() && !isPacked) ||
      (*isScaled &&
       std::min(bitsOf(problem.a.type), bitsOf(problem.b.type)) > 8))
    return std::nullopt;

  if (!hasMicroscales)
    problem.quantization = quantization;
  else if (quantization.scale->type == ofRhs.scale->type && !*isScaled)
    problem.microscales = {*quantization.scale, *ofRhs.scale};
  else
    return std::nullopt;
  problem.grouping = work.getGrouping();
  if (problem.grouping != Grouping::None) {
    auto [counter, dim] = groupCounter(kernel, problem.grouping);
    problem.groups = cast<MemRefType>(counter.getType()).getDimSize(dim);
  }
  problem.halves = halves;
  for (auto [size, count] : {std::pair(&problem.shape.m, halves.m),
                             std::pair(&problem.shape.n, halves.n)})
    *size = *size == kDynamic ? kDynamic : *size * count;
  problem.fastAccumulation = dot.getFastAccum();
  problem.hasBlockScales = *isScaled;
  for (LoadOp load : allIn<LoadOp>(work))
    if (!loop->isAncestor(load))
      problem.inputs.push_back(
          {traitsOf(load.getSource()),
           {load.getBlock()[0] == 0, load.getBlock()[1] == 0}});
  // A map may turn float accumulators to integers. A plan depends only on their
  // width.
  if (problem.c.type == ElementType::S32 && !isInteger(problem.accumulator))
    problem.c.type = ElementType::F32;
  return problem;
}
