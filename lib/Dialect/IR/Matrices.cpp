//===- Matrices.cpp - Between MLIR's types and the hardware's -------------===//

#include "tilegemm/Dialect/IR/Matrices.h"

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
  std::optional<ElementType> known = toElementType(type);
  assert(known && "the verifier admits no other type");
  return *known;
}

static bool isInGlobalMemory(MemRefType memref) {
  auto space = dyn_cast_if_present<IntegerAttr>(memref.getMemorySpace());
  return space ? space.getValue().isOne() : !memref.getMemorySpace();
}

bool gemm::isMatrix(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref || memref.getRank() != 2 || !memref.isStrided() ||
      !isInGlobalMemory(memref) || memref.getElementType().isTF32() ||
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
  while (auto transpose = matrix.getDefiningOp<memref::TransposeOp>()) {
    view.isTransposed ^= !transpose.getPermutation().isIdentity();
    matrix = transpose.getIn();
  }
  if (auto repack = matrix.getDefiningOp<RepackOp>()) {
    view.repack = repack;
    matrix = repack.getSource();
  }
  auto argument = dyn_cast<BlockArgument>(matrix);
  if (argument && argument.getOwner()->isEntryBlock() &&
      isa<FunctionOpInterface>(argument.getOwner()->getParentOp()))
    view.argument = argument;
  return view;
}

Value gemm::transposeView(ImplicitLocOpBuilder &builder, Value matrix) {
  AffineMap swap = AffineMap::getPermutationMap(ArrayRef<unsigned>{1, 0},
                                                builder.getContext());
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
  auto type = cast<MemRefType>(
      (view.argument ? Value(view.argument) : matrix).getType());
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
  for (int dim : {0, 1}) {
    worstCase.sizes[dim] = worst(type.getDimSize(dim), extent, 3);
    worstCase.strides[dim] = worst(strides[dim], align, kMaxExtent + 1);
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
  return view.argument && view.isTransposed ? traits.transposed() : traits;
}
