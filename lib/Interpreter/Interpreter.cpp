//===- Interpreter.cpp - What a tile-level kernel must store --------------===//

#include "tilegemm/Interpreter/Interpreter.h"

#include "FloatRules.h"
#include "Matrix.h"
#include "Sums.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "tilegemm/Dialect/IR/Matrices.h"
#include "tilegemm/Interpreter/Weights.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;
using namespace tilegemm::interpreter;

/// The steps of any op, of each element that it gives, and of each that it
/// stores. The last is high because the caller keeps those elements.
static constexpr int64_t kOpSteps = 256, kElementSteps = 64, kStoreSteps = 1024;

static bool isTile(Type type) { return isa<TileType, SharedType>(type); }

static Tile tileLike(Value value) {
  Coord shape = shapeOf(value.getType());
  return Tile(shape.row, shape.col);
}

static Format elementFormatOf(Value tile) {
  return formatOf(tileElementOf(tile.getType()));
}

/// The steps that computing the op's elements takes.
static int64_t stepsOfElements(Operation *op) {
  auto countOf = [](Value tile) {
    Coord shape = shapeOf(tile.getType());
    return int64_t{shape.row} * shape.col;
  };
  return llvm::TypeSwitch<Operation *, int64_t>(op)
      .Case<CopyOp, gemm::LoadOp, SplatOp, IotaOp, BroadcastOp, DequantizeOp,
            GatherOp>(
          [&](auto) { return kElementSteps * countOf(op->getResult(0)); })
      .Case<ReduceOp, CombineOp>(
          [&](auto) { return kElementSteps * countOf(op->getOperand(0)); })
      .Case([&](MapOp map) {
        return kElementSteps * countOf(map) *
               std::ssize(map.getBody()->getOperations());
      })
      .Case([&](DotOp dot) {
        return (kElementSteps + shapeOf(dot.getLhs().getType()).col) *
               countOf(dot);
      })
      .Case<gemm::StoreOp, ScatterOp>(
          [&](auto store) { return kStoreSteps * countOf(store.getValue()); })
      .Default(int64_t{0});
}

class Interpreter::State {
public:
  State(std::vector<Input> inputs, int64_t limit)
      : inputs(std::move(inputs)), limit(limit) {}

  /// Runs the kernel's top level.
  LogicalResult start(KernelOp kernel);
  FailureOr<Trace> runTile(int64_t tile, bool withValues);

  std::array<int64_t, 2> tileCounts = {};

private:
  using Shared = std::shared_ptr<const Tile>;

  const Tile &get(Value value) const { return *values.at(value); }
  SmallVector<Shared> getAll(ValueRange range) const;
  void setAll(ValueRange range, ArrayRef<Shared> tiles);
  void set(Value value, Tile tile);
  void set(Value value, Number number) {
    set(value, Tile(1, 1, Interval::of(number)));
  }
  /// Integers that decide where `user` reads or writes, or what it runs.
  FailureOr<SmallVector<int64_t, 3>> exactly(ValueRange range, Operation *user);

  LogicalResult run(Block &block);
  LogicalResult run(Operation *op);
  LogicalResult runScalarOp(Operation *op);
  LogicalResult read(Operation *op, ArrayRef<int> block);
  LogicalResult execute(memref::DimOp op);
  LogicalResult execute(scf::IfOp op);
  LogicalResult execute(scf::ForOp op);
  LogicalResult execute(ForEachWorkOp op);
  LogicalResult execute(CombineOp op);
  LogicalResult execute(IotaOp op);
  LogicalResult execute(DequantizeOp op);
  LogicalResult execute(DotOp op);
  LogicalResult execute(MapOp op);
  LogicalResult execute(ReduceOp op);
  LogicalResult execute(GatherOp op);
  LogicalResult execute(ScatterOp op);
  LogicalResult execute(gemm::StoreOp op);
  /// The row and the column of each element of a gather or a scatter.
  FailureOr<std::vector<Place>> placesOf(Operation *op, Value rows, Value cols);
  LogicalResult write(Operation *op, const Matrix &dest, Place first,
                      const Tile *source, Coord origin, Coord shape);
  /// Gives the op's result the elements of `source`, repeated to fill it.
  LogicalResult repeat(Operation *op, const Tile &source);

  std::vector<Input> inputs;
  int64_t limit, stepsTaken = 0;
  ScalarEvaluator scalars;
  DenseMap<Value, Shared> values;
  ForEachWorkOp work;
  bool scatters = false;
  int64_t depth = 0;

  // These are for the tile that is running.
  bool computesTiles = false;
  Trace trace;
  /// The steps of K so far, for a gemm.combine, and what their dots may lose.
  DenseMap<Operation *, SplitSum> splitSums;
  SumError dotErrors;
  bool isLastStep = true;
};

SmallVector<Interpreter::State::Shared>
Interpreter::State::getAll(ValueRange range) const {
  return llvm::map_to_vector(range,
                             [&](Value value) { return values.lookup(value); });
}

void Interpreter::State::setAll(ValueRange range, ArrayRef<Shared> tiles) {
  for (auto [value, tile] : llvm::zip(range, tiles))
    values[value] = tile;
}

void Interpreter::State::set(Value value, Tile tile) {
  values[value] = std::make_shared<const Tile>(std::move(tile));
}

FailureOr<SmallVector<int64_t, 3>>
Interpreter::State::exactly(ValueRange range, Operation *user) {
  SmallVector<int64_t, 3> integers;
  for (Value value : range) {
    const Tile &tile = get(value);
    const Interval &scalar = tile.elements.front();
    if (scalar.undefinedBy) {
      scalars.reportUndefined(scalar.undefinedBy);
      return failure();
    }
    if (tile.elements.size() != 1 || !scalar.isExact())
      return user->emitOpError(
          "cannot be checked, since its index or its condition depends on a "
          "tile's elements or on how a float is rounded; compute it from "
          "integers, or run it without --check");
    integers.push_back(static_cast<int64_t>(scalar.low));
  }
  return integers;
}

LogicalResult Interpreter::State::run(Block &block) {
  for (Operation &op : block)
    if (failed(run(&op)))
      return failure();
  return success();
}

LogicalResult Interpreter::State::run(Operation *op) {
  int64_t elementSteps = stepsOfElements(op);
  trace.steps += kOpSteps + elementSteps;
  stepsTaken += kOpSteps + (computesTiles ? elementSteps : 0);
  if (std::max(trace.steps, stepsTaken) > limit)
    return op->emitOpError()
           << "takes the interpreter past its limit of " << limit
           << " steps; check smaller sizes, or run it without --check";
  if (isScalarOp(op))
    return runScalarOp(op);
  if (!computesTiles && elementSteps > 0 &&
      llvm::any_of(op->getResultTypes(), isTile))
    return success();
  auto unknown = [&](auto) {
    return op->emitOpError("is not an op that the interpreter can check; write "
                           "the kernel in the ops of docs/kernels.md, or run "
                           "it without --check");
  };
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<memref::DimOp, scf::IfOp, scf::ForOp, ForEachWorkOp, CombineOp,
            IotaOp, DequantizeOp, DotOp, MapOp, ReduceOp, GatherOp, ScatterOp,
            gemm::StoreOp>([&](auto own) { return execute(own); })
      .Case<CopyOp, memref::LoadOp>([&](auto) { return read(op, {1, 1}); })
      .Case([&](gemm::LoadOp load) { return read(op, load.getBlock()); })
      .Case<SplatOp, BroadcastOp>(
          [&](auto) { return repeat(op, get(op->getOperand(0))); })
      // Their users and their parents look through these.
      .Case<memref::TransposeOp, IndexSelectOp, scf::YieldOp, gemm::YieldOp>(
          [](auto) { return success(); })
      .Default(unknown);
}

/// In a map, an operand is a whole tile unless it comes from outside.
LogicalResult Interpreter::State::runScalarOp(Operation *op) {
  SmallVector<Shared> operands = getAll(op->getOperands());
  if (llvm::is_contained(operands, nullptr))
    return op->emitOpError("uses a value before it is defined");
  int rows = 1, cols = 1;
  for (const Shared &operand : operands) {
    rows = std::max(rows, operand->rows);
    cols = std::max(cols, operand->cols);
  }
  SmallVector<Interval, 3> point(operands.size());
  for (OpResult result : op->getResults()) {
    const ScalarEvaluator::Rule &rule = scalars.ruleFor(result);
    Tile tile(rows, cols);
    for (size_t i = 0; i < tile.elements.size(); ++i) {
      for (size_t j = 0; j < operands.size(); ++j) {
        const std::vector<Interval> &elements = operands[j]->elements;
        point[j] = elements[elements.size() == 1 ? 0 : i];
      }
      tile.elements[i] = rule(point);
    }
    set(result, std::move(tile));
  }
  return success();
}

/// The op's operands are a matrix, a row and a column.
LogicalResult Interpreter::State::read(Operation *op, ArrayRef<int> block) {
  FailureOr<Matrix> source = Matrix::of(op->getOperand(0), inputs, op);
  if (failed(source))
    return failure();
  auto first = exactly(op->getOperands().drop_front(), op);
  if (failed(first))
    return failure();
  Value result = op->getResult(0);
  Tile tile = isTile(result.getType()) ? tileLike(result) : Tile(1, 1);
  bool startsInside = (*first)[0] >= 0 && (*first)[1] >= 0;
  for (int row = 0; row < tile.rows; ++row)
    for (int col = 0; col < tile.cols; ++col) {
      Place at = {};
      for (auto [dim, step] : {std::pair(0, row), std::pair(1, col)})
        at[dim] = block[dim] == 0 ? (*first)[dim]
                                  : ((*first)[dim] + step) / block[dim];
      tile.at(row, col) = source->read(startsInside ? at : Place{-1, -1});
    }
  set(result, std::move(tile));
  return success();
}

LogicalResult Interpreter::State::execute(memref::DimOp op) {
  FailureOr<Matrix> source = Matrix::of(op.getSource(), inputs, op);
  auto dim = exactly(op.getIndex(), op);
  if (failed(source) || failed(dim))
    return failure();
  if (dim->front() != 0 && dim->front() != 1)
    return op.emitOpError("must ask for dimension 0 or 1");
  set(op, static_cast<Number>(source->size(static_cast<int>(dim->front()))));
  return success();
}

LogicalResult Interpreter::State::execute(scf::IfOp op) {
  auto condition = exactly(op.getCondition(), op);
  if (failed(condition))
    return failure();
  Block *taken = condition->front() ? op.thenBlock() : op.elseBlock();
  if (!taken)
    return success();
  if (failed(run(*taken)))
    return failure();
  setAll(op.getResults(), getAll(taken->getTerminator()->getOperands()));
  return success();
}

LogicalResult Interpreter::State::execute(scf::ForOp op) {
  auto bounds = exactly(op->getOperands().take_front(3), op);
  if (failed(bounds))
    return failure();
  Format counter = formatOf(op.getInductionVar().getType());
  auto boundAt = [&](int index) {
    auto bound = static_cast<Number>((*bounds)[index]);
    return op.getUnsignedCmp() && bound < 0 ? bound - 2 * counter.least : bound;
  };
  if (boundAt(2) <= 0)
    return op.emitOpError("needs a positive step");
  SmallVector<Shared> carried = getAll(op.getInitArgs());
  // Whole numbers are exact in a Number.
  // NOLINTNEXTLINE(bugprone-float-loop-counter)
  for (Number i = boundAt(0); i < boundAt(1); i += boundAt(2)) {
    set(op.getInductionVar(), convert(Interval::of(i), counter).low);
    setAll(op.getRegionIterArgs(), carried);
    if (failed(run(*op.getBody())))
      return failure();
    carried = getAll(op.getYieldedValues());
  }
  setAll(op.getResults(), carried);
  return success();
}

/// Only notes the work's bounds, since the caller chooses the tiles to run.
LogicalResult Interpreter::State::execute(ForEachWorkOp op) {
  if (work || !isa<KernelOp>(op->getParentOp()) || op.getGroups() ||
      !op.getInits().empty())
    return op.emitOpError("can be checked only if it is the kernel's one work "
                          "loop, without groups or iter_args");
  auto bounds = exactly(op->getOperands(), op);
  if (failed(bounds))
    return failure();
  for (int dim : {0, 1})
    tileCounts[dim] = llvm::divideCeilSigned(
        std::max<int64_t>((*bounds)[dim], 0), op.getTile()[dim]);
  depth = std::max<int64_t>((*bounds)[2], 0);
  work = op;
  return success();
}

LogicalResult Interpreter::State::execute(CombineOp op) {
  if (!computesTiles)
    return run(*op.getBody());
  SplitSum &sum = splitSums[op];
  Format format = elementFormatOf(op.getPartial());
  sum.add(get(op.getPartial()));
  // A step may be added to its split, and then to the total.
  SumError additions = SumError::ofAdditions(2, format);
  dotErrors.ofAccumulator += additions.ofAccumulator;
  dotErrors.exactUpTo = std::min(dotErrors.exactUpTo, additions.exactUpTo);
  if (!isLastStep)
    return success();
  set(op.getBody()->getArgument(0), sum.total(format, dotErrors));
  return run(*op.getBody());
}

LogicalResult Interpreter::State::repeat(Operation *op, const Tile &source) {
  Tile tile = tileLike(op->getResult(0));
  for (int row = 0; row < tile.rows; ++row)
    for (int col = 0; col < tile.cols; ++col)
      tile.at(row, col) = source.at(row, col);
  set(op->getResult(0), std::move(tile));
  return success();
}

LogicalResult Interpreter::State::execute(IotaOp op) {
  Tile tile = tileLike(op);
  for (int row = 0; row < tile.rows; ++row)
    for (int col = 0; col < tile.cols; ++col)
      tile.at(row, col) = Interval::of(op.getAlong() == 0 ? row : col);
  set(op, std::move(tile));
  return success();
}

LogicalResult Interpreter::State::execute(DequantizeOp op) {
  if (op.getOrigin())
    return op.emitOpError("can be checked only without an 'origin'");
  auto tileOrNull = [&](Value value) { return value ? &get(value) : nullptr; };
  Type codes = tileElementOf(op.getCodes().getType());
  set(op,
      dequantize({get(op.getCodes()), formatOf(codes),
                  static_cast<int>(codes.getIntOrFloatBitWidth()),
                  op.getInterleaved(), tileOrNull(op.getScale()),
                  tileOrNull(op.getZero()), op.getOver_128() ? 1.0 / 128 : 1},
                 elementFormatOf(op)));
  return success();
}

LogicalResult Interpreter::State::execute(DotOp op) {
  auto operand = [&](Value value) {
    Type element = tileElementOf(value.getType());
    return element.isTF32() || (op.getTf32() && element.isF32())
               ? std::make_shared<const Tile>(roundToTf32(get(value)))
               : values.at(value);
  };
  auto isFp8 = [](Value value) {
    return tileElementOf(value.getType()).isFloat(8);
  };
  Shared lhs = operand(op.getLhs()), rhs = operand(op.getRhs());
  Format format = elementFormatOf(op);
  SumError error = SumError::ofDot(lhs->cols, format,
                                   isFp8(op.getLhs()) && isFp8(op.getRhs()),
                                   op.getFastAccum());
  dotErrors.ofAccumulator += error.ofAccumulator;
  if (op.getFastAccum())
    dotErrors.exactUpTo = std::min(dotErrors.exactUpTo, error.exactUpTo);
  Tile zero(1, 1, Interval::of(0));
  set(op,
      dot(*lhs, *rhs, op.getAcc() ? get(op.getAcc()) : zero, format, error));
  return success();
}

LogicalResult Interpreter::State::execute(MapOp op) {
  Block &body = *op.getBody();
  setAll(body.getArguments(), getAll(op.getInputs()));
  if (failed(run(body)) ||
      failed(repeat(op, get(body.getTerminator()->getOperand(0)))))
    return failure();
  for (Operation &inner : body)
    for (Value result : inner.getResults())
      values.erase(result);
  return success();
}

LogicalResult Interpreter::State::execute(ReduceOp op) {
  const Tile &source = get(op.getSource());
  auto along = static_cast<int>(op.getAlong());
  if (op.getKind() == ReductionKind::Add)
    set(op, reduceBySum(source, along, elementFormatOf(op)));
  else
    set(op, reduceBy(op.getKind() == ReductionKind::Max ? maxNumber : minNumber,
                     source, along));
  return success();
}

FailureOr<std::vector<Place>>
Interpreter::State::placesOf(Operation *op, Value rows, Value cols) {
  std::vector<Place> places;
  for (auto [row, col] : llvm::zip(get(rows).elements, get(cols).elements)) {
    if (!row.isExact() || !col.isExact())
      return op->emitOpError(
          "cannot be checked, since its places depend on how a float is "
          "rounded; compute them exactly, or run it without --check");
    places.push_back(
        {static_cast<int64_t>(row.low), static_cast<int64_t>(col.low)});
  }
  return places;
}

LogicalResult Interpreter::State::execute(GatherOp op) {
  FailureOr<Matrix> source = Matrix::of(op.getSource(), inputs, op);
  FailureOr<std::vector<Place>> places =
      placesOf(op, op.getRows(), op.getCols());
  if (failed(source) || failed(places))
    return failure();
  Tile tile = tileLike(op);
  for (auto [element, place] : llvm::zip(tile.elements, *places))
    element = source->read(place);
  set(op, std::move(tile));
  return success();
}

/// Stores the part of `source` at `origin`, which lies in `dest` in one piece.
/// Without a source, only its place is noted.
LogicalResult Interpreter::State::write(Operation *op, const Matrix &dest,
                                        Place first, const Tile *source,
                                        Coord origin, Coord shape) {
  std::optional<Store> store = dest.rectangleAt(first, shape);
  if (!store)
    return success();
  if (source) {
    Format format = formatOf(getElementTypeOrSelf(matrixWrittenBy(op)));
    Tile &stored = store->values.emplace(store->rows, store->cols);
    for (int row = 0; row < store->rows; ++row)
      for (int col = 0; col < store->cols; ++col) {
        Coord at =
            origin + (dest.isTransposed() ? Coord{col, row} : Coord{row, col});
        const Interval &value = source->at(at.row, at.col);
        if (value.undefinedBy) {
          scalars.reportUndefined(value.undefinedBy);
          return failure();
        }
        stored.at(row, col) = convertForStore(value, format);
      }
  }
  trace.stores.push_back(std::move(*store));
  return success();
}

LogicalResult Interpreter::State::execute(ScatterOp op) {
  FailureOr<Matrix> dest = Matrix::of(op.getDest(), inputs, op);
  FailureOr<std::vector<Place>> places =
      placesOf(op, op.getRows(), op.getCols());
  if (failed(dest) || failed(places))
    return failure();
  const Tile &source = get(op.getValue());
  for (int i = 0; i < std::ssize(*places); ++i)
    if (failed(write(op, *dest, (*places)[i], &source,
                     {i / source.cols, i % source.cols}, {1, 1})))
      return failure();
  return success();
}

LogicalResult Interpreter::State::execute(gemm::StoreOp op) {
  FailureOr<Matrix> dest = Matrix::of(op.getDest(), inputs, op);
  auto first = exactly({op.getRow(), op.getCol()}, op);
  if (failed(dest) || failed(first))
    return failure();
  if ((*first)[0] < 0 || (*first)[1] < 0)
    return success();
  // Each row or column that an index selects is a piece of its own.
  Coord whole = shapeOf(op.getValue().getType());
  Coord piece = {dest->isSelected(0) ? 1 : whole.row,
                 dest->isSelected(1) ? 1 : whole.col};
  const Tile *source = computesTiles ? &get(op.getValue()) : nullptr;
  for (int row = 0; row < whole.row; row += piece.row)
    for (int col = 0; col < whole.col; col += piece.col)
      if (failed(write(op, *dest, {(*first)[0] + row, (*first)[1] + col},
                       source, {row, col}, piece)))
        return failure();
  return success();
}

LogicalResult Interpreter::State::start(KernelOp kernel) {
  for (auto [argument, input] : llvm::zip_equal(kernel.getArguments(), inputs))
    if (!isa<MemRefType>(argument.getType()))
      set(argument, input.valueAt(0, 0));
  computesTiles = true;
  if (failed(run(*kernel.getBody())))
    return failure();
  if (!work || !trace.stores.empty())
    return kernel.emitOpError("can be checked only if it has a "
                              "gemm.for_each_work, which holds every store");
  scatters = work.walk([](ScatterOp) { return WalkResult::interrupt(); })
                 .wasInterrupted();
  return success();
}

FailureOr<Trace> Interpreter::State::runTile(int64_t tile, bool withValues) {
  // A scatter's places are values too.
  withValues |= scatters;
  computesTiles = withValues;
  trace = {};
  splitSums.clear();
  dotErrors = {};
  auto setIndex = [&](Value value, int64_t index) {
    set(value, static_cast<Number>(index));
  };
  setIndex(work.getRow(), tile / tileCounts[1] * work.getTile()[0]);
  setIndex(work.getCol(), tile % tileCounts[1] * work.getTile()[1]);
  // A schedule may split K at any multiple of the tile's, so those parts run
  // one by one. Each split is then a run of them.
  bool maySplit = !work.getOps<CombineOp>().empty();
  int64_t step = withValues && maySplit ? work.getTile()[2] : depth;
  int64_t begin = 0;
  do {
    int64_t end = std::min(begin + step, depth);
    setIndex(work.getKBegin(), begin);
    setIndex(work.getKEnd(), end);
    isLastStep = end == depth;
    if (failed(run(*work.getBody())))
      return failure();
    begin = end;
  } while (!isLastStep);
  return std::move(trace);
}

Interpreter::Interpreter(std::unique_ptr<State> state)
    : state(std::move(state)) {}
Interpreter::Interpreter(Interpreter &&other) noexcept = default;
Interpreter &Interpreter::operator=(Interpreter &&other) noexcept = default;
Interpreter::~Interpreter() = default;

FailureOr<Interpreter>
Interpreter::create(KernelOp kernel, std::vector<Input> inputs, int64_t limit) {
  auto state = std::make_unique<State>(std::move(inputs), limit);
  if (failed(state->start(kernel)))
    return failure();
  return Interpreter(std::move(state));
}

std::array<int64_t, 2> Interpreter::tileCounts() const {
  return state->tileCounts;
}

FailureOr<Trace> Interpreter::findPlaces(int64_t tile) {
  return state->runTile(tile, /*withValues=*/false);
}

FailureOr<Trace> Interpreter::findValues(int64_t tile) {
  return state->runTile(tile, /*withValues=*/true);
}
