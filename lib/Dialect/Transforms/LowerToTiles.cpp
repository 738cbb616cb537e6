//===- LowerToTiles.cpp - From a matmul to a kernel -----------------------===//

#include "FusedNorm.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "tilegemm/Dialect/Utils/Work.h"
#include "tilegemm/Passes.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMLOWERTOTILES
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
using Block2D = std::array<int, 2>;

/// The work's views of a multiplicand, and of its scales and zeros.
struct Multiplicand {
  Value data, scale = {}, zero = {};
};

/// Writes a product's loop nest. Its methods speak of the problem's own rows
/// and columns, and transpose what they emit if the operands are swapped.
class LoopNest {
public:
  /// `product` holds the kernel's arguments.
  LoopNest(Emitter &e, const Product &product, PlanAttr plan)
      : e(e), product(product), plan(plan),
        tile(plan.getTiling().result().tile) {
    if (swap)
      std::swap(tile.m, tile.n);
  }
  void emit(Region &epilogue);

private:
  template <typename T>
  std::array<T, 2> oriented(T row, T col) const {
    return swap ? std::array{col, row} : std::array{row, col};
  }
  TileType tileOf(Type element, int halves) const;
  Value view(Value matrix, Axes axes);
  Value indexAlong(Axis axis, Value k);
  Value copy(Value view, Axes axes, Value k);
  Value copyGroups(Value view, Axes axes, Value k);
  Value operand(const Multiplicand &source, Axes axes, Value k);
  Value load(Value view, Axes axes, Block2D block, Value k, int halves = 1);
  void prefetch(Value view, Axes axes, Block2D block);
  Value join(Value first, Value second);
  Value emitKLoop();
  void emitEpilogue(Region &epilogue, Value total);

  Emitter &e;
  const Product &product;
  PlanAttr plan;
  /// The result's.
  Shape tile;
  bool swap = plan.getSwap();
  int halves = product.up ? 2 : 1;
  bool dividesLhs =
      (swap ? product.problem().transposed() : product.problem()).dividesLhs();
  Grouping grouping = product.grouping();
  ForEachWorkOp work;
  /// What stands for an argument whose rows are selected, or that is
  /// tiled or transposed.
  DenseMap<Value, Value> views;
  /// The tiles of the inputs that are loaded before the K loop.
  DenseMap<Value, Value> loaded;
};
} // namespace

static constexpr Axes kOfA = {Axis::M, Axis::K};
static constexpr Axes kOfB = {Axis::K, Axis::N};
static constexpr Axes kOfC = {Axis::M, Axis::N};
/// A step lies within one block of scales.
static constexpr Block2D kBlockOfA = {1, 0}, kBlockOfB = {0, kScaleBlock};

static bool isCutBy(Grouping grouping, Axis axis) {
  return (grouping == Grouping::M && axis == Axis::M) ||
         (grouping == Grouping::K && axis == Axis::K);
}

TileType LoopNest::tileOf(Type element, int count) const {
  auto [rows, cols] = oriented(tile.m, tile.n * count);
  return e.getType<TileType>(rows, cols, element, FragmentsAttr());
}

/// The matrix of the work's group.
Value LoopNest::view(Value matrix, Axes axes) {
  matrix = views.lookup_or(matrix, matrix);
  if (grouping == Grouping::None)
    return matrix;
  std::optional<int> along;
  for (auto [dim, axis] : llvm::enumerate(oriented(axes[0], axes[1])))
    if (isCutBy(grouping, axis))
      along = dim;
  return MemberOp::create(e, matrix, work.getGroup(), along);
}

Value LoopNest::indexAlong(Axis axis, Value k) {
  if (axis == Axis::None)
    return e.index(0);
  if (axis == Axis::K)
    return k;
  return (axis == Axis::M) != swap ? work.getRow() : work.getCol();
}

Value LoopNest::copy(Value view, Axes axes, Value k) {
  auto [row, col] = oriented(indexAlong(axes[0], k), indexAlong(axes[1], k));
  auto [rows, cols] =
      axes == kOfA ? oriented(tile.m, tile.k) : oriented(tile.k, tile.n);
  auto type = e.getType<SharedType>(rows, cols, getElementTypeOrSelf(view),
                                    SwizzleAttr());
  // The operands end where the result does, so what comes of the rows or the
  // columns past their ends is never stored.
  int across = (axes == kOfA) == swap;
  return CopyOp::create(e, type, view, row, col, e.getI32IntegerAttr(across),
                        /*transfer=*/nullptr);
}

/// The scales or the zeros of the groups in a step of an operand.
Value LoopNest::copyGroups(Value view, Axes axes, Value k) {
  if (!view)
    return {};
  int size = product.microscaleA ? microscaleBlock(traitsOf(view).type)
                                 : product.groupSize;
  Value group = size ? e(k) / size : e.index(0);
  auto [row, col] =
      oriented(indexAlong(axes[0], group), indexAlong(axes[1], group));
  int64_t groups = Quantization{.groupSize = size}.groupsIn(tile.k);
  auto [rows, cols] =
      axes == kOfA ? oriented(tile.m, groups) : oriented(groups, tile.n);
  auto type = e.getType<SharedType>(rows, cols, getElementTypeOrSelf(view),
                                    SwizzleAttr());
  return CopyOp::create(e, type, view, row, col, /*unspecified_past=*/nullptr,
                        /*transfer=*/nullptr);
}

/// What the dot takes of `source` in the step at `k`.
Value LoopNest::operand(const Multiplicand &source, Axes axes, Value k) {
  Value data = copy(source.data, axes, k);
  bool isPacked = plan.getLhsLoad() == Load::Packed && (axes == kOfB) == swap;
  if (!isPacked && !product.microscaleA)
    return data;
  auto [rows, cols] = shapeOf(data.getType());
  Value scale = copyGroups(source.scale, axes, k),
        zero = copyGroups(source.zero, axes, k);
  auto type = e.getType<TileType>(
      rows, cols,
      isPacked ? getElementTypeOrSelf(swap ? product.a : product.b)
               : toMlirType(e.getContext(), kScaledCodeType),
      FragmentsAttr());
  return DequantizeOp::create(e, type, data, scale, zero,
                              product.isInterleaved ? e.getI32IntegerAttr(1)
                                                    : nullptr,
                              /*origin=*/nullptr, dividesLhs);
}

Value LoopNest::load(Value view, Axes axes, Block2D block, Value k, int count) {
  auto [row, col] = oriented(indexAlong(axes[0], k), indexAlong(axes[1], k));
  return gemm::LoadOp::create(
      e, tileOf(loadedType(getElementTypeOrSelf(view)), count), view, row, col,
      ArrayRef<int>(oriented(block[0], block[1])));
}

/// Asks L2 for all that the work will load, which then need not wait for
/// memory.
void LoopNest::prefetch(Value view, Axes axes, Block2D block) {
  std::array<Value, 2> first, count;
  for (int dim : {0, 1}) {
    Val begin = e(indexAlong(axes[dim], work.getKBegin()));
    Val end = axes[dim] == Axis::K      ? e(work.getKEnd())
              : axes[dim] == Axis::None ? begin + 1
              : axes[dim] == Axis::M    ? begin + tile.m
                                        : begin + tile.n;
    int unit = axes[dim] == Axis::K ? kScaleBlock : std::max(block[dim], 1);
    first[dim] = begin / unit;
    count[dim] = unit == 1 && axes[dim] != Axis::K
                     ? e.index(axes[dim] == Axis::M   ? tile.m
                               : axes[dim] == Axis::N ? tile.n
                                                      : 1)
                     : max(divideUp(end, unit) - first[dim], 0);
  }
  auto [row, col] = oriented(first[0], first[1]);
  auto [rows, cols] = oriented(count[0], count[1]);
  gemm::PrefetchOp::create(e, view, row, col, rows, cols);
}

/// Of the gate's tile and the up's, if there is one.
Value LoopNest::join(Value first, Value second) {
  if (!second)
    return first;
  auto [rows, cols] = shapeOf(first.getType());
  (swap ? rows : cols) *= 2;
  Type element = tileElementOf(first.getType());
  Type whole =
      isa<SharedType>(first.getType())
          ? Type(e.getType<SharedType>(rows, cols, element, SwizzleAttr()))
          : e.getType<TileType>(rows, cols, element, FragmentsAttr());
  return JoinOp::create(e, whole, first, second);
}

Value LoopNest::emitKLoop() {
  auto viewIfAny = [&](Value matrix, Axes axes) {
    return matrix ? view(matrix, axes) : Value();
  };
  auto weights = [&](Value data, Value scale, Value zero) {
    return Multiplicand{viewIfAny(data, kOfB), viewIfAny(scale, kOfB),
                        viewIfAny(zero, kOfB)};
  };
  Multiplicand a = {view(product.a, kOfA)};
  Multiplicand b = weights(product.b, product.weightScale, product.weightZero);
  Multiplicand up =
      weights(product.up, product.weightScaleUp, product.weightZeroUp);
  if (product.microscaleA) {
    a.scale = view(product.microscaleA, kOfA);
    b.scale = view(product.microscaleB, kOfB);
    up.scale = viewIfAny(product.microscaleUp, kOfB);
  }
  Value scaleA = viewIfAny(product.scaleA, kOfA),
        scaleB = viewIfAny(product.scaleB, kOfB),
        scaleUp = viewIfAny(product.scaleUp, kOfB);
  if (scaleA && !plan.getStagesScales())
    prefetch(scaleA, kOfA, kBlockOfA);
  for (Value scale : {scaleB, scaleUp})
    if (scale && !plan.getStagesScales())
      prefetch(scale, kOfB, kBlockOfB);

  std::optional<FusedNorm> norm;
  if (product.normWeight)
    norm.emplace(e, view(product.normWeight, {Axis::None, Axis::K}),
                 Coord{static_cast<int>(tile.k), static_cast<int>(tile.m)});

  Type sum = product.sumType();
  Type term =
      toMlirType(e.getContext(), product.signature().precision.accumulator);
  auto step = [&](Val k, ValueRange carried) -> Values {
    Value ofA = operand(a, kOfA, k), ofB = operand(b, kOfB, k);
    Value squares;
    if (norm)
      std::tie(ofA, squares) = norm->weigh(ofA, k, carried.back());
    auto [lhs, rhs] =
        oriented(ofA, join(ofB, up.data ? operand(up, kOfB, k) : Value()));
    auto dot = [&](Value acc) -> Value {
      return DotOp::create(e, tileOf(term, halves), lhs, rhs, acc, product.tf32,
                           product.fastAccumulation, /*atom=*/nullptr);
    };
    if (norm)
      return {dot(carried.front()), squares};
    if (!scaleA && !scaleB)
      return {dot(carried.front())};

    Values tiles = {carried.front(), dot(Value())};
    Val block = k / kScaleBlock;
    if (scaleA)
      tiles.push_back(load(scaleA, kOfA, kBlockOfA, block, halves));
    if (scaleB) {
      Value ofGate = load(scaleB, kOfB, kBlockOfB, block);
      tiles.push_back(join(
          ofGate, scaleUp ? load(scaleUp, kOfB, kBlockOfB, block) : Value()));
    }
    return {emitMap(e, sum, tiles, [&](ValueRange x) -> Value {
      Value value = term == sum ? x[1] : arith::SIToFPOp::create(e, sum, x[1]);
      Value scale;
      for (Value factor : x.drop_front(2)) {
        if (factor.getType() != sum)
          factor = arith::ExtFOp::create(e, sum, factor);
        scale = scale ? arith::MulFOp::create(e, scale, factor) : factor;
      }
      return math::FmaOp::create(e, value, scale, x[0]);
    })};
  };
  Values inits = {SplatOp::create(e, tileOf(sum, halves), e.zero(sum))};
  if (norm)
    inits.push_back(norm->noSquares());
  Values last =
      e.forLoop(work.getKBegin(), work.getKEnd(), tile.k, inits, step);
  return norm ? norm->divide(last.front(), last.back(), work.getKEnd(),
                             product.normEpsilon)
              : last.front();
}

/// How an input of the epilogue lies over the result.
static std::pair<Axes, Block2D> spreadOf(Value input, bool isResult) {
  ArrayRef<int64_t> sizes =
      cast<MemRefType>(input.getType()).getShape().take_back(2);
  Block2D block = {isResult || sizes[0] != 1, isResult || sizes[1] != 1};
  return {{block[0] ? Axis::M : Axis::None, block[1] ? Axis::N : Axis::None},
          block};
}

static void eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

void LoopNest::emitEpilogue(Region &epilogue, Value total) {
  auto store = [&](Value values, Value result) {
    StoreOp::create(e, values, view(result, kOfC), work.getRow(), work.getCol(),
                    /*transfer=*/nullptr, /*offset=*/nullptr);
  };
  if (dividesLhs)
    total = emitMap(e, e.getF32Type(), {total}, [&](ValueRange sum) {
      return arith::MulFOp::create(
          e, sum[0],
          arith::ConstantOp::create(e, e.getF32FloatAttr(kNvfp4Divisor)));
    });
  if (epilogue.empty())
    return store(total, product.c);
  Values tiles = {total};
  if (product.up) {
    Type half = tileOf(product.sumType(), 1);
    tiles = SplitOp::create(e, half, half, total).getResults();
  }
  IRMapping mapping;
  Values ofTiles(epilogue.getArguments().take_front(halves));
  for (auto [argument, input] :
       llvm::zip(epilogue.getArguments().drop_front(halves), product.inputs)) {
    if (!isa<MemRefType>(input.getType())) {
      mapping.map(argument, input);
      continue;
    }
    auto [axes, block] = spreadOf(input, input == product.c);
    Value early = loaded.lookup(input);
    tiles.push_back(early ? early
                          : load(view(input, axes), axes, block, /*k=*/{}));
    ofTiles.push_back(argument);
  }
  // C comes last, since the others are usually steps on the way to it.
  Values results = product.results();
  for (size_t i : llvm::reverse(llvm::seq(results.size()))) {
    Value yielded = epilogue.front().getTerminator()->getOperand(i);
    auto compute = [&](ValueRange elements) {
      mapping.map(ofTiles, elements);
      for (Operation &op : epilogue.front().without_terminator())
        e.clone(op, mapping);
      return mapping.lookup(yielded);
    };
    Value values = emitMap(e, yielded.getType(), tiles, compute);
    // LLVM would reuse what only C needs from here, and so keep it in registers
    // through all the stores before C's.
    if (i > 0)
      eraseDeadOps(*values.getDefiningOp<MapOp>().getBody());
    store(values, results[i]);
  }
}

void LoopNest::emit(Region &epilogue) {
  for (auto [part, value] : product.arguments()) {
    if (kindOf(part) == PartKind::Indices || !isa<MemRefType>(value.getType()))
      continue;
    Value &own = views[value] = value;
    if (std::optional<Part> rows = rowIndicesOf(part); rows && product[*rows])
      own = IndexSelectOp::create(e, own, product[*rows], /*along=*/0);
    if (product.isTiled(part))
      own = UntileOp::create(e, own);
    if (swap)
      own = transposeView(e, own);
  }
  auto size = [&](Value matrix, int fromEnd) -> Value {
    return e.emit<memref::DimOp>(
        matrix, cast<MemRefType>(matrix.getType()).getRank() - fromEnd);
  };
  Value m = product.cRows ? size(product.cRows, 1) : size(product.c, 2),
        n = size(product.c, 1), k = size(product.a, 1);
  auto [rows, cols] = oriented(m, n);
  auto [tileRows, tileCols] = oriented(tile.m, tile.n);
  work = ForEachWorkOp::create(e, Values{rows, cols, k},
                               Shape{tileRows, tileCols, tile.k},
                               swap ? transposed(grouping) : grouping);
  e.setInsertionPointToStart(work.getBody());
  e.setInsertionPoint(YieldOp::create(e));

  for (Value input : product.inputs) {
    if (!isa<MemRefType>(input.getType()))
      continue;
    auto [axes, block] = spreadOf(input, input == product.c);
    if (plan.getLoadsInputsFirst())
      loaded[input] = load(view(input, axes), axes, block, /*k=*/{});
    else
      prefetch(view(input, axes), axes, block);
  }
  Value partial = emitKLoop();
  // The norm needs all of a row's squares, so its K is never split.
  if (product.normWeight)
    return emitEpilogue(epilogue, partial);
  auto combine = CombineOp::create(e, partial);
  Block *body =
      e.createBlock(&combine.getRegion(), {}, partial.getType(), e.getLoc());
  emitEpilogue(epilogue, body->getArgument(0));
}

/// A kernel with the product's arguments, which then stand in it for their own.
static KernelOp createKernel(Emitter &e, func::FuncOp function,
                             Product &product) {
  SmallVector<Type> types;
  SmallVector<Part> parts;
  SmallVector<DictionaryAttr> promises;
  for (auto [part, value] : product.arguments()) {
    auto memref = dyn_cast<MemRefType>(value.getType());
    types.push_back(memref ? asMatrices(memref) : value.getType());
    parts.push_back(part);
    promises.push_back(
        function.getArgAttrDict(cast<BlockArgument>(value).getArgNumber()));
  }
  auto kernel = KernelOp::create(e, function.getName(), types);
  kernel.setAllArgAttrs(promises);
  kernel.setPartsOf(parts);
  if (product.groupSize)
    kernel.setGroupSize(product.groupSize);
  product.setArguments(kernel.getArguments());
  return kernel;
}

static LogicalResult lowerProduct(ProductOpInterface op) {
  auto matmul = cast<PlannedOpInterface>(*op);
  auto function = dyn_cast<func::FuncOp>(matmul->getParentOp());
  if (!function || !isa<ModuleOp>(function->getParentOp()) ||
      !function.getBody().hasOneBlock() || function.getNumResults() != 0 ||
      !llvm::hasSingleElement(function.front().without_terminator()))
    return matmul.emitOpError("must be the only op of a func.func that returns "
                              "nothing");
  PlanAttr plan = matmul.getPlanAttr();
  if (!plan)
    return matmul.emitOpError("has no plan; run gemm-select-config first");
  Product product = op.getProduct();
  Grid halves = {1, product.up ? 2 : 1};
  Problem problem = product.problem();
  bool suitsLoad =
      plan.getLhsLoad() == Load::Packed
          ? (plan.getSwap() ? problem.transposed() : problem).canPackLhs()
          : !problem.isQuantized();
  bool suitsNorm =
      !problem.norm || (plan.getSwap() && keepsKWhole(plan.getSchedule()));
  bool suitsScales = problem.microscales
                         ? plan.getTile().k % problem.microscales->block() == 0
                         : !plan.getAtom().getAtom().scale;
  if (plan.getHalves() != (plan.getSwap() ? halves.transposed() : halves) ||
      !suitsLoad || !suitsNorm || !suitsScales)
    return matmul.emitOpError(
        "has another product's plan; run gemm-select-config again");

  Emitter e(matmul.getLoc(), function);
  KernelOp kernel = createKernel(e, function, product);
  kernel.setPlanAttr(plan);
  e.setInsertionPointToStart(kernel.getBody());
  LoopNest(e, product, plan).emit(op->getRegion(0));
  function.erase();
  return success();
}

namespace {
struct LowerToTiles : gemm::impl::GemmLowerToTilesBase<LowerToTiles> {
  void runOnOperation() override {
    SmallVector<ProductOpInterface> matmuls;
    getOperation().walk(
        [&](ProductOpInterface matmul) { matmuls.push_back(matmul); });
    for (ProductOpInterface matmul : matmuls)
      if (failed(lowerProduct(matmul)))
        return signalPassFailure();
  }
};
} // namespace
