//===- Matrices.cpp - Between MLIR's types and the hardware's -------------===//

#include "tilegemm/Dialect/IR/Matrices.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tilegemm/Dialect/IR/Gemm.h"

using namespace mlir;
using namespace tilegemm;

Type gemm::toMlirType(MLIRContext *context, ElementType type) {
  switch (type) {
  case ElementType::F16:
    return Float16Type::get(context);
  case ElementType::BF16:
    return BFloat16Type::get(context);
  case ElementType::F32:
    return Float32Type::get(context);
  case ElementType::TF32:
    return FloatTF32Type::get(context);
  case ElementType::F64:
    return Float64Type::get(context);
  case ElementType::E4M3:
    return Float8E4M3FNType::get(context);
  case ElementType::E5M2:
    return Float8E5M2Type::get(context);
  case ElementType::E2M1:
    return Float4E2M1FNType::get(context);
  case ElementType::E8M0:
    return Float8E8M0FNUType::get(context);
  default:
    return IntegerType::get(context, bitsOf(type),
                            isSigned(type) ? IntegerType::Signless
                                           : IntegerType::Unsigned);
  }
}

std::optional<ElementType> gemm::toElementType(Type type) {
  if (type.isSignedInteger())
    type = IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
  for (ElementType known :
       llvm::enum_seq_inclusive(ElementType::F16, ElementType::S32,
                                llvm::force_iteration_on_noniterable_enum))
    if (toMlirType(type.getContext(), known) == type)
      return known;
  return std::nullopt;
}

ElementType gemm::elementTypeOf(Type type) {
  if (type.isInteger(64))
    return ElementType::S64;
  std::optional<ElementType> known = toElementType(type);
  assert(known && "the verifier admits no other type");
  return *known;
}

Type gemm::asBuffer(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding() ||
      !MemRefType::isValidElementType(tensor.getElementType()))
    return type;
  return MemRefType::get(tensor.getShape(), tensor.getElementType());
}

bool gemm::isOnGpu(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  Attribute space = memref ? memref.getMemorySpace() : Attribute();
  if (auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space))
    return named.getValue() == gpu::AddressSpace::Global;
  auto number = dyn_cast_if_present<IntegerAttr>(space);
  return number && number.getValue().isOne();
}

static bool isInGlobalMemory(MemRefType memref) {
  return !memref.getMemorySpace() || gemm::isOnGpu(memref);
}

bool gemm::isMatrix(Type type) {
  return isMatrices(type) && cast<MemRefType>(type).getRank() == 2;
}

bool gemm::isArgument(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return type.isF32() || type.isF64() || type.isSignlessInteger(32);
  return memref.isStrided() && isMatrices(asMatrices(memref));
}

bool gemm::isIndices(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  return memref &&
         (memref.getElementType().isSignlessInteger(32) ||
          memref.getElementType().isSignlessInteger(64)) &&
         isArgument(memref.clone(IntegerType::get(type.getContext(), 32)));
}

bool gemm::isIndexMatrix(Type type) {
  return isIndices(type) && cast<MemRefType>(type).getRank() == 2;
}

MemRefType gemm::asMatrices(MemRefType type) {
  if (type.getRank() >= 2)
    return type;
  SmallVector<int64_t> sizes(type.getShape());
  auto [strides, offset] = type.getStridesAndOffset();
  while (sizes.size() < 2) {
    sizes.insert(sizes.begin(), 1);
    strides.insert(strides.begin(), 1);
  }
  return MemRefType::get(
      sizes, type.getElementType(),
      StridedLayoutAttr::get(type.getContext(), offset, strides),
      type.getMemorySpace());
}

bool gemm::isMappable(Type element) {
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element) ||
         element.isSignlessInteger(32);
}

Type gemm::loadedType(Type element) {
  ElementType type = elementTypeOf(element);
  if (isInteger(type))
    return IntegerType::get(element.getContext(), 32);
  return bitsOf(type) > 8 ? element : Float32Type::get(element.getContext());
}

static bool isList(MemRefType memref) {
  return isa_and_present<gemm::ListAttr>(memref.getMemorySpace()) &&
         memref.getRank() == 3 && memref.getNumDynamicDims() > 0;
}

bool gemm::isMatrices(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref || !llvm::is_contained({2, 3}, memref.getRank()) ||
      !memref.isStrided() || !(isInGlobalMemory(memref) || isList(memref)) ||
      memref.getElementType().isTF32() ||
      !toElementType(memref.getElementType()))
    return false;
  // A matrix starts at a whole byte.
  int64_t offset = memref.getStridesAndOffset().second;
  if (memref.getElementTypeBitWidth() < 8 && offset % 2 != 0)
    return false;
  return *llvm::max_element(memref.getShape()) <= kMaxExtent;
}

gemm::MatrixView gemm::MatrixView::of(Value matrix) {
  MatrixView view;
  if (auto member = matrix.getDefiningOp<MemberOp>()) {
    view.member = member;
    matrix = member.getSource();
  }
  // In a module's body or in dead code, a view may be one of itself.
  llvm::SmallPtrSet<Operation *, 4> seen;
  while (auto transpose = matrix.getDefiningOp<memref::TransposeOp>()) {
    if (!seen.insert(transpose).second)
      return {};
    view.isTransposed ^= !transpose.getPermutation().isIdentity();
    matrix = transpose.getIn();
  }
  if (auto repack = matrix.getDefiningOp<RepackOp>()) {
    view.repack = repack;
    matrix = repack.getSource();
  } else if (auto select = matrix.getDefiningOp<IndexSelectOp>()) {
    view.select = select;
    matrix = select.getSource();
  } else if (auto untile = matrix.getDefiningOp<UntileOp>()) {
    view.untile = untile;
    matrix = untile.getSource();
  }
  auto argument = dyn_cast<BlockArgument>(matrix);
  if (argument && argument.getOwner()->isEntryBlock() &&
      isa<FunctionOpInterface>(argument.getOwner()->getParentOp()))
    view.argument = argument;
  return view;
}

Value gemm::MatrixView::indicesAlong(int dim) const {
  auto op = cast_if_present<IndexSelectOp>(select);
  return op && std::cmp_equal(op.getAlong(), argumentDim(dim)) ? op.getIndices()
                                                               : Value();
}

Value gemm::matrixReadBy(Operation *op) {
  if (auto select = dyn_cast<IndexSelectOp>(op))
    return select.getIndices();
  return isa<CopyOp, LoadOp, GatherOp, memref::LoadOp>(op) ? op->getOperand(0)
                                                           : Value();
}

Value gemm::matrixWrittenBy(Operation *op) {
  return isa<StoreOp, ScatterOp>(op) ? op->getOperand(1) : Value();
}

Value gemm::transposeView(ImplicitLocOpBuilder &builder, Value matrix) {
  auto order = llvm::to_vector(
      llvm::seq<unsigned>(cast<MemRefType>(matrix.getType()).getRank()));
  std::swap(order.back(), order[order.size() - 2]);
  AffineMap swap = AffineMap::getPermutationMap(order, builder.getContext());
  return memref::TransposeOp::create(builder, matrix, AffineMapAttr::get(swap));
}

/// The bytes that the attribute `name` promises, up to what matters, or 0.
static int64_t promisedBytes(BlockArgument argument, StringRef name) {
  if (!argument)
    return 0;
  auto function = cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  auto bytes =
      function.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(), name);
  return bytes ? static_cast<int64_t>(
                     bytes.getValue().getLimitedValue(kMaxAccessBits / 8))
               : 0;
}

static MatrixTraits traitsOfArgument(Value matrix,
                                     const gemm::MatrixView &view) {
  using namespace gemm;
  MemRefType type = asMatrices(cast<MemRefType>(
      asBuffer((view.argument ? Value(view.argument) : matrix).getType())));
  ElementType element = elementTypeOf(type.getElementType());
  int bits = bitsOf(element);
  int64_t align = promisedBytes(view.argument, GemmDialect::kAlignAttrName);
  int64_t extent =
      promisedBytes(view.argument, GemmDialect::kExtentAlignAttrName);

  // Ask for the traits of the worst matrix that the type and promises allow:
  // each dynamic value is an odd multiple of what is promised.
  auto worst = [&](int64_t value, int64_t bytes, int64_t odd) {
    return value == kDynamic ? odd * std::max<int64_t>(bytes * 8 / bits, 1)
                             : value;
  };
  auto [strides, offset] = type.getStridesAndOffset();
  MatrixRef worstCase = {nullptr, element};
  int64_t leading = type.getRank() - 2;
  for (int dim : {0, 1}) {
    worstCase.sizes[dim] = worst(type.getDimSize(leading + dim), extent, 3);
    worstCase.strides[dim] =
        worst(strides[leading + dim], align, kMaxExtent + 1);
  }
  if (leading) {
    worstCase.layers = worst(type.getDimSize(0), 0, 3);
    worstCase.layerStride = worst(strides[0], align, 1);
  }
  MatrixTraits traits = tilegemm::traitsOf(worstCase);
  uint64_t startBits = offset == kDynamic
                           ? std::max(bits, 8)
                           : static_cast<uint64_t>(offset) * bits;
  traits.alignBits =
      powerOfTwoDivisor(align ? align * 8 : startBits, traits.alignBits);

  return traits;
}

MatrixTraits gemm::traitsOf(Value matrix, bool tf32) {
  MatrixView view = MatrixView::of(matrix);
  auto repack = cast_if_present<RepackOp>(view.repack);
  MatrixTraits traits =
      repack ? MatrixTraits{elementTypeOf(repack.getType().getElementType()),
                            repack.getMajor()}
             : traitsOfArgument(matrix, view);
  if (tf32 && traits.type == ElementType::F32)
    traits.type = ElementType::TF32;
  if (auto select = cast_if_present<IndexSelectOp>(view.select))
    traits = traits.indexedAlong(static_cast<int>(select.getAlong()));
  if (auto untile = cast_if_present<UntileOp>(view.untile))
    traits = traits.untiledAlong(untile.getDimOfK());
  if (view.argument && view.isTransposed)
    traits = traits.transposed();
  auto member = cast_if_present<MemberOp>(view.member);
  std::optional<int> along = member ? member.getAlong() : std::nullopt;
  return along ? traits.cutAlong(*along) : traits;
}

ArgumentSpec gemm::specOf(Value argument, Part part, int groupSize) {
  auto memref = dyn_cast<MemRefType>(asBuffer(argument.getType()));
  if (!memref)
    return {.traits = {elementTypeOf(argument.getType())},
            .part = part,
            .form = Form::Scalar};
  MemRefType type = asMatrices(memref);
  auto [strides, offset] = type.getStridesAndOffset();
  int64_t leading = type.getRank() - 2;
  ArgumentSpec spec = {
      .traits = traitsOf(argument),
      .sizes = {type.getDimSize(leading), type.getDimSize(leading + 1)},
      .strides = {strides[leading], strides[leading + 1]},
      .offset = offset,
      .written = kindOf(part) == PartKind::Result,
      .part = part};
  if (kindOf(part) == PartKind::GroupParameter)
    spec.groupSize = groupSize;
  if (leading) {
    spec.form = isList(type) ? Form::List : Form::Stack;
    spec.layers = isList(type) ? kDynamic : type.getDimSize(0);
    spec.layerStride = isList(type) ? kDynamic : strides[0];
  }
  return spec;
}
