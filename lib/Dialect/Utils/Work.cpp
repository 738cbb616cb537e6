//===- Work.cpp - A kernel's work, and indices within it ------------------===//

#include "tilegemm/Dialect/Utils/Work.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static constexpr int kMaxDivisor = 1 << 16;

FailureOr<ForEachWorkOp> gemm::workOf(KernelOp kernel) {
  auto stop = [](Operation *op) {
    return isa<RingOp, DotDirectOp, DotStreamedOp>(op) ? WalkResult::interrupt()
                                                       : WalkResult::advance();
  };
  if (kernel->hasAttr(GemmDialect::kManifestAttrName) ||
      kernel.walk(stop).wasInterrupted())
    return kernel.emitOpError(
        "is already pipelined; start from its source, or run only the passes "
        "that it has not been through");
  auto works = kernel.getOps<ForEachWorkOp>();
  if (works.empty())
    return kernel.emitOpError("needs a gemm.for_each_work in its body");
  return *works.begin();
}

bool gemm::isLoopOverK(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  auto work = dyn_cast<ForEachWorkOp>(op->getParentOp());
  return loop && work && loop.getLowerBound() == work.getKBegin() &&
         loop.getUpperBound() == work.getKEnd() &&
         getConstantIntValue(loop.getStep()) == work.getTileShape().k;
}

bool gemm::isAtWork(CopyOp copy, Role role) {
  if (!isLoopOverK(copy->getParentOp()))
    return false;
  auto work = copy->getParentOfType<ForEachWorkOp>();
  Value k = cast<scf::ForOp>(copy->getParentOp()).getInductionVar();
  auto [m, n, depth] = work.getTileShape();
  auto [rows, cols] = shapeOf(copy.getType());
  return role == Role::Lhs
             ? copy.getRow() == work.getRow() && copy.getCol() == k &&
                   rows == m && cols == depth
             : copy.getRow() == k && copy.getCol() == work.getCol() &&
                   rows == depth && cols == n;
}

SmallVector<CopyOp, 2> gemm::copiesBehind(Value operand) {
  SmallVector<CopyOp, 2> copies = copiesOf(operand);
  for (DequantizeOp op : makersOf<DequantizeOp>(operand))
    for (Value tile : op.getOperands())
      if (!copies.emplace_back(tile.getDefiningOp<CopyOp>()))
        return {};
  return copies;
}

bool gemm::isMicroscaled(DotOp dot) {
  auto isOwn = [&](Operation *op) {
    return op->hasOneUse() && op->getBlock() == dot->getBlock();
  };
  auto suits = [&](DequantizeOp op, Role role) {
    if (!isOwn(op) || !op.getScale() || op.getZero() || op.getInterleaved() ||
        op.getOrigin())
      return false;
    ElementType scale = elementTypeOf(op.getScale().getType().getElementType());
    Coord block = {1, microscaleBlock(scale)};
    return isMicroscaledFormat(
               elementTypeOf(op.getCodes().getType().getElementType()),
               scale) &&
           op.getBlockOf(op.getScale()) ==
               (role == Role::Lhs ? block : block.transposed());
  };
  auto lhs = makersOf<DequantizeOp>(dot.getLhs());
  auto rhs = dot.getRhs().getDefiningOp<DequantizeOp>();
  return !lhs.empty() && rhs &&
         dot->getParentOfType<KernelOp>().getArgumentFor(Part::MicroscaleA) &&
         isOwn(dot.getLhs().getDefiningOp()) && suits(rhs, Role::Rhs) &&
         llvm::all_of(lhs, [&](DequantizeOp half) {
           return suits(half, Role::Lhs) &&
                  shapeOf(half.getType()).col == shapeOf(rhs.getType()).row;
         });
}

Value gemm::emitMap(Emitter &e, Type element, ValueRange tiles,
                    function_ref<Value(ValueRange)> body) {
  Type first = tiles.front().getType();
  auto registers = dyn_cast<TileType>(first);
  auto op = MapOp::create(
      e,
      e.getType<TileType>(shapeOf(first).row, shapeOf(first).col, element,
                          registers ? registers.getLayout() : FragmentsAttr()),
      tiles);
  OpBuilder::InsertionGuard guard(e);
  Block *block = e.createBlock(&op.getRegion());
  for (Type type : tiles.getTypes())
    block->addArgument(isa<TileType>(type) ? tileElementOf(type)
                                           : loadedType(tileElementOf(type)),
                       e.getLoc());
  YieldOp::create(e, body(block->getArguments()));
  return op;
}

bool gemm::isZeros(Value tile) {
  auto splat = tile.getDefiningOp<SplatOp>();
  return splat && (matchPattern(splat.getValue(), m_Zero()) ||
                   matchPattern(splat.getValue(), m_AnyZeroFloat()));
}

bool gemm::addsScaled(MapOp map) {
  Block *body = map.getBody();
  auto fma = body->back().getOperand(0).getDefiningOp<math::FmaOp>();
  if (!fma || body->getNumArguments() < 2 || fma.getC() != body->getArgument(0))
    return false;
  Value term = fma.getA();
  if (auto widened = term.getDefiningOp<arith::SIToFPOp>();
      widened && term.hasOneUse())
    term = widened.getIn();
  return term == body->getArgument(1) && term.hasOneUse() &&
         body->getArgument(0).hasOneUse();
}

static int divisorOf(Value index, DenseMap<Value, int> &known);

static int divisorOfArgument(BlockArgument argument,
                             DenseMap<Value, int> &known) {
  Operation *owner = argument.getOwner()->getParentOp();
  if (auto loop = dyn_cast<scf::ForOp>(owner);
      loop && argument == loop.getInductionVar())
    return std::min(divisorOf(loop.getLowerBound(), known),
                    divisorOf(loop.getStep(), known));
  // The row, the column and the start of K.
  if (auto work = dyn_cast<ForEachWorkOp>(owner);
      work && argument.getArgNumber() < 3)
    return powerOfTwoDivisor(work.getTile()[argument.getArgNumber()],
                             kMaxDivisor);
  return 1;
}

static int divisorOf(Value index, DenseMap<Value, int> &known) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return powerOfTwoDivisor(*constant, kMaxDivisor);
  if (int divisor = known.lookup(index))
    return divisor;
  auto of = [&](Value value) { return divisorOf(value, known); };
  int divisor = 1;
  if (auto argument = dyn_cast<BlockArgument>(index)) {
    divisor = divisorOfArgument(argument, known);
  } else {
    using namespace arith;
    divisor =
        TypeSwitch<Operation *, int>(index.getDefiningOp())
            .Case<AddIOp, SubIOp, MinSIOp, MinUIOp, MaxSIOp, MaxUIOp, RemSIOp,
                  RemUIOp>([&](auto op) {
              return std::min(of(op.getLhs()), of(op.getRhs()));
            })
            .Case([&](SelectOp op) {
              return std::min(of(op.getTrueValue()), of(op.getFalseValue()));
            })
            .Case([&](MulIOp op) {
              return static_cast<int>(std::min<int64_t>(
                  int64_t{of(op.getLhs())} * of(op.getRhs()), kMaxDivisor));
            })
            .Case<IndexCastOp, IndexCastUIOp>(
                [&](auto op) { return of(op.getIn()); })
            .Default(1);
  }
  return known[index] = divisor;
}

int gemm::knownDivisor(Value index) {
  DenseMap<Value, int> known;
  return divisorOf(index, known);
}

std::optional<Extent> gemm::extentOf(Value bound) {
  if (std::optional<int64_t> size = getConstantIntValue(bound))
    return 0 <= *size && *size <= kMaxExtent ? std::optional(Extent{*size})
                                             : std::nullopt;
  auto dim = bound.getDefiningOp<memref::DimOp>();
  std::optional<int64_t> index = dim ? dim.getConstantIndex() : std::nullopt;
  MatrixView view = index ? MatrixView::of(dim.getSource()) : MatrixView();
  if (!view.argument || view.member || view.untile || *index < 0 ||
      *index >= cast<MemRefType>(dim.getSource().getType()).getRank())
    return std::nullopt;
  if (auto indices = cast_if_present<BlockArgument>(
          view.indicesAlong(static_cast<int>(*index))))
    return Extent{cast<MemRefType>(indices.getType()).getDimSize(1),
                  static_cast<int>(indices.getArgNumber()), 1};
  return Extent{cast<MemRefType>(dim.getSource().getType()).getDimSize(*index),
                static_cast<int>(view.argument.getArgNumber()),
                view.argumentDim(dimAt(dim.getSource(), *index))};
}

std::pair<Value, int> gemm::groupCounter(KernelOp kernel, Grouping grouping) {
  if (!hasOffsets(grouping))
    return {kernel.getArgumentFor(Part::C), 0};
  Value offsets = kernel.getArgumentFor(Part::Offsets);
  return {offsets ? offsets : kernel.getArgumentFor(Part::Counts), 1};
}
