//===- ProblemOps.cpp - What to compute -----------------------------------===//

#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/IR/Matrices.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

//===----------------------------------------------------------------------===//
// Verifying
//===----------------------------------------------------------------------===//

static StringRef nameOf(Axis axis) {
  switch (axis) {
  case Axis::M:
    return "M";
  case Axis::N:
    return "N";
  case Axis::K:
    return "K";
  case Axis::Groups:
    return "the groups";
  case Axis::None:
    return "";
  }
  llvm_unreachable("unknown axis");
}

namespace {
/// Finds two operands that give one size different values.
class SizeChecker {
public:
  explicit SizeChecker(Operation *op) : op(op) {}

  /// Notes that `value` has `size` along `axis`, which is `each` for a `block`
  /// rounded up.
  LogicalResult note(Axis axis, Value value, int64_t size, int64_t block = 1,
                     int64_t each = 1) {
    if (size == kDynamic)
      return success();
    StringRef name = ::nameOf(axis);
    auto known = sizes.find(name);
    if (known == sizes.end()) {
      if (block == 1)
        sizes[name] = {size, value.getType()};
      return success();
    }
    auto [first, type] = known->second;
    if (ceilDiv(first, block) * each == size)
      return success();
    if (each > 1)
      return op->emitOpError()
             << "needs " << ceilDiv(first, block) * each
             << " bytes of tiled scales along " << name << ", not the " << size
             << " of " << value.getType();
    if (block > 1)
      return op->emitOpError()
             << "needs " << ceilDiv(first, block) << " blocks of scales along "
             << name << ", not the " << size << " of " << value.getType();
    return op->emitOpError()
           << "has two values for " << name << ": " << first << " in " << type
           << " and " << size << " in " << value.getType();
  }

  /// kDynamic unless an operand has given it.
  int64_t sizeOf(Axis axis) const {
    auto known = sizes.find(::nameOf(axis));
    return known == sizes.end() ? kDynamic : known->second.first;
  }

private:
  Operation *op;
  llvm::StringMap<std::pair<int64_t, Type>> sizes;
};
} // namespace

static LogicalResult verifySizes(Operation *op, const Product &product) {
  // With `layers`, stacks need not have a layer for each group.
  SizeChecker checker(op), layers(op);
  for (auto [part, value] : product.arguments()) {
    ArgumentSpec spec = specOf(value, part, product.groupSize);
    spec.isTiled = product.isTiled(part);
    auto [axes, block, each] = spec.indexing();
    // Indices may name any of the rows that there are.
    if (std::optional<Part> indices = rowIndicesOf(part);
        indices && product[*indices])
      spec.sizes[0] = kDynamic;
    for (int dim : {0, 1})
      if (block[dim] != kWholeAxis &&
          failed(checker.note(axes[dim], value, spec.sizes[dim], block[dim],
                              each[dim])))
        return failure();
    if (kindOf(part) == PartKind::GroupParameter && block[0] == kWholeAxis &&
        !llvm::is_contained({int64_t{1}, kDynamic}, spec.sizes[0]))
      return op->emitOpError()
             << "needs a 'group_size' for the groups of " << value.getType();
    if ((spec.layers != 1 || spec.written) &&
        failed(product.layers ? layers.note(Axis::Groups, value, spec.layers)
                              : checker.note(Axis::Groups, value, spec.layers)))
      return failure();
  }
  int64_t rows = checker.sizeOf(Axis::M), groups = checker.sizeOf(Axis::Groups);
  if (product.counts && rows > 0 && groups > 0 && rows % groups)
    return op->emitOpError() << "cannot give each of its " << groups
                             << " counts an equal share of " << rows
                             << " rows; make their number divide that";
  return success();
}

static LogicalResult verifyForms(Operation *op, const Product &product) {
  Grouping grouping = product.grouping();
  if (isa<GroupedMatmulOp>(op) != isRagged(grouping) ||
      (grouping == Grouping::List && (product.offsets || product.counts)))
    return op->emitOpError("must be a gemm.grouped_matmul if and only if it "
                           "has offsets, counts or lists");
  for (auto [part, value] : product.arguments()) {
    if (!(kindOf(part) == PartKind::Indices ? isIndices : isArgument)(
            asBuffer(value.getType())))
      return op->emitOpError()
             << "needs a strided memref in global memory, not "
             << value.getType();
    ArgumentSpec spec = specOf(value, part);
    Form form = spec.form;
    if (part == Part::NormWeight &&
        (form != Form::Matrix || spec.sizes[0] != 1))
      return op->emitOpError()
             << "needs a vector as its 'norm_weight', not " << value.getType();
    if (kindOf(part) == PartKind::Result &&
        form != specOf(product.c, Part::C).form)
      return op->emitOpError() << "needs as many dimensions in "
                               << value.getType() << " as in its result";
    bool isCut = isMainMatrix(part) && infoOf(part).indexing.dimCutBy(grouping);
    if (form != Form::Scalar &&
        (form == Form::List) != (grouping == Grouping::List))
      return op->emitOpError() << "cannot mix lists and other memrefs, such as "
                               << value.getType();
    if (form == Form::Stack && (grouping == Grouping::None || isCut))
      return op->emitOpError()
             << "has no use for the batch dimension of " << value.getType();
  }
  return success();
}

static LogicalResult verifySecondHalves(Operation *op, const Product &product) {
  for (const PartInfo &first : kParts) {
    if (!first.up || isEpilogueInput(first.part))
      continue;
    Value own = product[first.part], other = product[*first.up];
    StringRef name = infoOf(*first.up).keyword;
    if (bool(other) != (product.up && own))
      return op->emitOpError()
             << "needs '" << name << "' if and only if it has 'up' and '"
             << first.keyword << "'";
    if (other && isStaged(first.part) && traitsOf(own) != traitsOf(other))
      return op->emitOpError()
             << "needs the same type, layout and alignment for '" << name
             << "' as for " << first.keyword;
  }
  return success();
}

static LogicalResult verifyResults(Operation *op, const Product &product) {
  if (product.aux && traitsOf(product.aux) != traitsOf(product.c))
    return op->emitOpError("needs the same type, layout and alignment for "
                           "'aux' as for its result");
  // Bufferization gives a tensor that is also an input a buffer of its own.
  for (Value result : product.results())
    if (isa<MemRefType>(result.getType()) &&
        llvm::count(llvm::make_second_range(product.arguments()), result) > 1)
      return op->emitOpError("cannot write its result over an input");
  return success();
}

static LogicalResult verifyOptionalParts(Operation *op,
                                         const Product &product) {
  if (product.groupSize && !product.weightScale && !product.weightZero)
    return op->emitOpError(
        "has a 'group_size', but neither 'weight_scale' nor 'weight_zero'");
  for (Part part : {Part::MicroscaleA, Part::MicroscaleB})
    if (StringRef name = infoOf(part).keyword;
        product.isTiled(part) && !product[part])
      return op->emitOpError()
             << "has 'tiled_" << name << "', but no '" << name << "'";
  Signature signature = product.signature();
  for (auto check :
       {checkMicroscales, checkQuantization, checkIndices, checkNorm})
    if (Status status = check(signature); !status)
      return op->emitOpError(status.error().message);
  return success();
}

static LogicalResult verifyTypes(Operation *op, const Product &product) {
  Signature signature = product.signature();
  if (product.tf32 && traitsOf(product.a).type != ElementType::F32 &&
      traitsOf(product.b).type != ElementType::F32)
    return op->emitOpError("has 'tf32' but no f32 input");
  Problem problem = product.problem();
  if (op->getRegion(0).empty())
    problem.c = traitsOf(product.c);
  Status status = checkTypes(problem);
  if (status && problem.hasBlockScales)
    status = checkBlockScales(signature);
  if (!status)
    return op->emitOpError(status.error().message);

  if (failed(verifySecondHalves(op, product)))
    return failure();
  for (auto [part, scale] : product.arguments())
    if (kindOf(part) == PartKind::BlockScale &&
        !isScaleType(traitsOf(scale).type))
      return op->emitOpError()
             << "needs scales of f32, f16 or bf16, not " << scale.getType();
  if (product.scaleUp &&
      traitsOf(product.scaleUp).type != traitsOf(product.scaleB).type)
    return op->emitOpError(
        "needs the same type for 'scale_up' as for 'scale_b'");
  for (Value input : product.inputs)
    if (getElementTypeOrSelf(input).getIntOrFloatBitWidth() < 8)
      return op->emitOpError()
             << "needs inputs of 8 bits or more, not " << input.getType();
  return success();
}

static LogicalResult verifyEpilogue(Operation *op, const Product &product) {
  Region &region = op->getRegion(0);
  if (region.empty()) {
    if (product.up || !product.inputs.empty())
      return op->emitOpError("needs a region that says what to do with 'up' "
                             "and the inputs");
    if (product.aux)
      return op->emitOpError("needs a region that yields what 'aux' holds");
    return success();
  }
  SmallVector<Type> types(product.up ? 2 : 1, product.sumType());
  for (Value input : product.inputs)
    types.push_back(loadedType(getElementTypeOrSelf(input)));
  if (region.getArgumentTypes() != TypeRange(types))
    return op->emitOpError() << "gives its region (" << types << ")";
  auto yield = dyn_cast<YieldOp>(region.front().back());
  size_t results = product.results().size();
  if (!yield || yield.getNumOperands() != results ||
      !llvm::all_of(yield.getOperandTypes(), isMappable))
    return op->emitOpError("must end its region with a gemm.yield of one f16, "
                           "bf16, f32, f64 or i32")
           << (results > 1 ? " for each of its results" : "");
  return success();
}

static LogicalResult verifyTensorResult(Operation *op, const Product &product) {
  bool onTensors = isa<TensorType>(product.c.getType());
  for (auto [part, value] : product.arguments()) {
    if (isa<ShapedType>(value.getType()) &&
        isa<TensorType>(value.getType()) != onTensors)
      return op->emitOpError("cannot mix tensors and memrefs");
    if (part == Part::C)
      continue;
    if (onTensors && specOf(value, part).written)
      return op->emitOpError() << "writes '" << infoOf(part).keyword
                               << "', so its operands must be memrefs";
  }
  return success();
}

static LogicalResult verifyProduct(Operation *op, const Product &product) {
  if (product.accumulator && !toElementType(product.accumulator))
    return op->emitOpError() << "cannot sum in " << product.accumulator
                             << "; use f16, f32, f64 or i32";
  if (failed(verifyForms(op, product)) ||
      failed(verifyOptionalParts(op, product)) ||
      failed(verifySizes(op, product)) || failed(verifyResults(op, product)) ||
      failed(verifyTensorResult(op, product)))
    return failure();
  return success(succeeded(verifyTypes(op, product)) &&
                 succeeded(verifyEpilogue(op, product)));
}

//===----------------------------------------------------------------------===//
// The two ops
//===----------------------------------------------------------------------===//

/// What each of the op's segments of operands holds. One more, the last, holds
/// the epilogue's inputs.
template <typename Op>
static SmallVector<Part> segmentsOf() {
  SmallVector<Part> parts;
  for (const PartInfo &info : kParts)
    if (!isEpilogueInput(info.part) &&
        (!describesGroups(info.part) || std::is_same_v<Op, GroupedMatmulOp>))
      parts.push_back(info.part);
  assert(parts.size() + 1 ==
             std::tuple_size_v<decltype(Op::Properties::operandSegmentSizes)> &&
         "the op must have the operands of kParts");
  return parts;
}

template <typename Op>
static Product productOf(Op op) {
  Product product = {
      .a = {},
      .b = {},
      .c = {},
      .inputs = op.getInputs(),
      .accumulator = op.getAccumulator().value_or(Type()),
      .tf32 = op.getTf32(),
      .fastAccumulation = op.getFastAccum(),
      .groupSize = static_cast<int>(op.getGroupSize().value_or(kWholeAxis)),
      .isInterleaved = op.getInterleaved(),
      .tilesMicroscaleA = op.getTiledMicroscaleA(),
      .tilesMicroscaleB = op.getTiledMicroscaleB()};
  for (auto [segment, part] : llvm::enumerate(segmentsOf<Op>()))
    for (Value operand : op.getODSOperands(segment))
      product[part] = operand;
  return product;
}

template <typename Op>
static void buildProduct(OpBuilder &builder, OperationState &state,
                         const Product &product) {
  auto &properties = state.getOrAddProperties<typename Op::Properties>();
  for (auto [segment, part] : llvm::enumerate(segmentsOf<Op>())) {
    properties.operandSegmentSizes[segment] = product[part] ? 1 : 0;
    if (product[part])
      state.addOperands(product[part]);
  }
  properties.operandSegmentSizes.back() = product.inputs.size();
  state.addOperands(product.inputs);
  if (product.accumulator)
    properties.accumulator = TypeAttr::get(product.accumulator);
  if (product.tf32)
    properties.tf32 = builder.getUnitAttr();
  if (product.fastAccumulation)
    properties.fast_accum = builder.getUnitAttr();
  if (product.groupSize)
    properties.group_size = builder.getI32IntegerAttr(product.groupSize);
  if (product.isInterleaved)
    properties.interleaved = builder.getUnitAttr();
  if (product.tilesMicroscaleA)
    properties.tiled_microscale_a = builder.getUnitAttr();
  if (product.tilesMicroscaleB)
    properties.tiled_microscale_b = builder.getUnitAttr();
  if (isa<TensorType>(product.c.getType()))
    state.addTypes(product.c.getType());
  state.addRegion();
}

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

static void addEffects(Operation *op, const Product &product,
                       Effects &effects) {
  if (isa<TensorType>(product.c.getType()))
    return;
  SmallVector<Value> results = product.results();
  for (OpOperand &operand : op->getOpOperands()) {
    // A second use of the result is an input of the epilogue.
    if (const Value *result = llvm::find(results, operand.get());
        result != results.end()) {
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
      results.erase(result);
    } else if (isa<MemRefType>(operand.get().getType())) {
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    }
  }
}

Product ProductOpInterface::getProduct() {
  auto matmul = dyn_cast<MatmulOp>(getOperation());
  return matmul ? productOf(matmul)
                : productOf(cast<GroupedMatmulOp>(getOperation()));
}

Product MatmulOp::getProduct() { return productOf(*this); }

void MatmulOp::build(OpBuilder &builder, OperationState &state,
                     const Product &product) {
  buildProduct<MatmulOp>(builder, state, product);
}

LogicalResult MatmulOp::verifyRegions() {
  return verifyProduct(*this, getProduct());
}

void MatmulOp::getEffects(Effects &effects) {
  addEffects(*this, getProduct(), effects);
}

Product GroupedMatmulOp::getProduct() { return productOf(*this); }

void GroupedMatmulOp::build(OpBuilder &builder, OperationState &state,
                            const Product &product) {
  buildProduct<GroupedMatmulOp>(builder, state, product);
}

LogicalResult GroupedMatmulOp::verifyRegions() {
  return verifyProduct(*this, getProduct());
}

void GroupedMatmulOp::getEffects(Effects &effects) {
  addEffects(*this, getProduct(), effects);
}
