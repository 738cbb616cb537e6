//===- IndexOps.cpp - Places that are read from memory --------------------===//

#include "tilegemm/Dialect/IR/Gemm.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static MemRefType selectedType(MemRefType source, MemRefType indices,
                               unsigned along) {
  SmallVector<int64_t> sizes(source.getShape());
  sizes[along] = indices.getDimSize(1);
  auto [strides, offset] = source.getStridesAndOffset();
  return MemRefType::get(
      sizes, source.getElementType(),
      StridedLayoutAttr::get(source.getContext(), offset, strides),
      source.getMemorySpace());
}

void IndexSelectOp::build(OpBuilder &builder, OperationState &state,
                          Value source, Value indices, int along) {
  build(builder, state,
        selectedType(cast<MemRefType>(source.getType()),
                     cast<MemRefType>(indices.getType()), along),
        source, indices, along);
}

LogicalResult IndexSelectOp::verify() {
  if (!isa<KernelOp>((*this)->getParentOp()) ||
      !llvm::all_of(getOperands(), llvm::IsaPred<BlockArgument>))
    return emitOpError(
        "must stand at a kernel's top level, and take its arguments");
  if (getIndices().getType().getDimSize(0) != 1)
    return emitOpError("needs its indices in one row, as in memref<1x?xi32>");
  if (getType().getElementTypeBitWidth() < 8)
    return emitOpError("needs elements of 8 bits or more");
  MemRefType wanted =
      selectedType(getSource().getType(), getIndices().getType(), getAlong());
  if (getType().getShape() != wanted.getShape() ||
      getType().getElementType() != wanted.getElementType() ||
      getType().getStridesAndOffset() != wanted.getStridesAndOffset())
    return emitOpError() << "gives " << wanted << ", not " << getType();
  return success();
}

/// No strides describe the view, so its type knows only the layers.
static MemRefType untiledType(MemRefType source) {
  SmallVector<int64_t> sizes(source.getShape().drop_back(2));
  sizes.append(2, kDynamic);
  return MemRefType::get(
      sizes, source.getElementType(),
      StridedLayoutAttr::get(source.getContext(), kDynamic,
                             SmallVector<int64_t>(sizes.size(), kDynamic)),
      source.getMemorySpace());
}

void UntileOp::build(OpBuilder &builder, OperationState &state, Value source) {
  build(builder, state, untiledType(cast<MemRefType>(source.getType())),
        source);
}

int UntileOp::getDimOfK() {
  return getSource() == getParentOp().getArgumentFor(Part::MicroscaleA);
}

LogicalResult UntileOp::verify() {
  auto argument = dyn_cast<BlockArgument>(getSource());
  if (!argument || kindOf(getParentOp().getPart(argument.getArgNumber())) !=
                       PartKind::Microscale)
    return emitOpError(
        "takes an argument that the kernel's 'parts' name as microscales");
  if (!argument.hasOneUse())
    return emitOpError("must be the only use of its source");
  if (MemRefType wanted = untiledType(getSource().getType());
      getType() != wanted)
    return emitOpError() << "gives " << wanted << ", not " << getType();
  return success();
}

static LogicalResult verifyPlaces(Operation *op, TileType places,
                                  TileType elements) {
  if (!places.getElementType().isSignlessInteger(32) ||
      shapeOf(places) != shapeOf(elements) ||
      places.getLayout() != elements.getLayout())
    return op->emitOpError() << "needs an i32 for each element of " << elements
                             << " as its row and its column, not " << places;
  return success();
}

LogicalResult GatherOp::verify() {
  if (failed(verifyLoadedType(*this, getSource().getType().getElementType(),
                              getType().getElementType())))
    return failure();
  return verifyPlaces(*this, getRows().getType(), getType());
}

LogicalResult ScatterOp::verify() {
  if (failed(verifyStoredType(*this, getValue().getType().getElementType(),
                              getDest().getType().getElementType())))
    return failure();
  return verifyPlaces(*this, getRows().getType(), getValue().getType());
}
