//===- Addresses.cpp - Where an element lies ------------------------------===//

#include "Addresses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// Every swizzle repeats after this many lines.
static constexpr int kSwizzleLines = 8;

/// The parameter of `kind` for the argument that `matrix` is a view of.
static Param paramOf(ParamKind kind, Value matrix, int dim) {
  MatrixView view = MatrixView::of(matrix);
  Param param = {kind, static_cast<int>(view.argument.getArgNumber()),
                 kind == ParamKind::Pointer ? 0 : view.argumentDim(dim)};
  if (view.repack && kind != ParamKind::Size) {
    auto repacks = view.repack->getBlock()->getOps<RepackOp>();
    param.repacked =
        1 + static_cast<int>(std::distance(repacks.begin(),
                                           llvm::find(repacks, view.repack)));
  }
  return param;
}

Val gemm::sizeOf(ThreadEmitter &e, Value matrix, int dim) {
  Param param = paramOf(ParamKind::Size, matrix, dim);
  int64_t size = e.kernel.manifest.arguments[param.argument].sizes[param.dim];
  return size == kDynamic ? e.param(param).index() : e.index(size);
}

static Val strideOf(ThreadEmitter &e, Value matrix, int dim) {
  Param param = paramOf(ParamKind::Stride, matrix, dim);
  const ArgumentSpec &spec = e.kernel.manifest.arguments[param.argument];
  int64_t stride = param.repacked ? kDynamic : spec.strides[param.dim];
  if (traitsOf(matrix).major == (dim == 1 ? Major::Row : Major::Column))
    stride = 1;
  // A stride that is never taken may be odd, and misalign a masked access.
  else if (llvm::is_contained({0, 1}, spec.sizes[param.dim]))
    stride = 0;
  return stride == kDynamic ? e.param(param)
                            : e.materialize(stride, e.getI64Type());
}

Val gemm::tensorMapOf(ThreadEmitter &e, Value matrix,
                      const SharedLayout &layout, int lines, bool isLast) {
  Param param =
      paramOf(ParamKind::TensorMap, matrix, layout.major == Major::Row ? 1 : 0);
  param.boxInner = layout.panelElements();
  param.boxOuter = lines;
  param.isLastBox = isLast;
  param.swizzleBytes = layout.swizzleBytes();
  param.roundToTf32 = layout.type == ElementType::TF32;
  return e.param(param);
}

GlobalCursor::GlobalCursor(ThreadEmitter &e, Value matrix, Major major,
                           Point at)
    : e(e), bits(bitsOf(traitsOf(matrix).type)),
      base(e.param(paramOf(ParamKind::Pointer, matrix, 0))) {
  strides =
      Point{strideOf(e, matrix, 0), strideOf(e, matrix, 1)}.inLines(major);
  sizes = Point{sizeOf(e, matrix, 0), sizeOf(e, matrix, 1)}.inLines(major);
  left = sizes - at;
  offset = at.row.i64() * strides.row + at.col.i64() * strides.col;
  if (bits >= 8)
    start = e.offset(base, offset * (bits / 8));
}

void GlobalCursor::requireThat(Val condition) {
  left.row = select(condition, left.row, 0);
}

Val GlobalCursor::isInside(Coord step) const {
  return isMasked ? (left.row > step.row) & (left.col > step.col)
                  : e.boolean(true);
}

Val GlobalCursor::elementsLeft(Coord step) const { return left.col - step.col; }

GlobalCursor GlobalCursor::movedAlongLine(Val elements) const {
  GlobalCursor moved = *this;
  Val distance = elements.i64() * strides.col;
  moved.left.col = left.col - elements;
  moved.offset = offset + distance;
  if (bits >= 8)
    moved.start = e.offset(start, distance * (bits / 8));
  return moved;
}

Val GlobalCursor::offsetOf(Coord step) const {
  return strides.row * step.row + strides.col * step.col;
}

Val GlobalCursor::address(Coord step) const {
  if (bits >= 8)
    return e.offset(start, offsetOf(step) * (bits / 8));
  return e.offset(base,
                  e.emit<arith::ShRSIOp>(offset + offsetOf(step),
                                         e.materialize(1, e.getI64Type())));
}

Val GlobalCursor::bytesOfLines(int lines) const {
  if (lines * bits % 8 == 0)
    return strides.row * (lines * bits / 8);
  return e.emit<arith::ShRSIOp>(strides.row * lines,
                                e.materialize(1, e.getI64Type()));
}

Val GlobalCursor::bitInByte(Coord step) const {
  return ((offset + offsetOf(step)).i32() & 1) * bits;
}

std::pair<Val, Val> GlobalCursor::span() const {
  Val down = (sizes.row - 1).i64() * strides.row;
  Val along = (sizes.col - 1).i64() * strides.col;
  auto byteAt = [&](Val bit) {
    return e.offset(
        base, e.emit<arith::ShRSIOp>(bit, e.materialize(3, e.getI64Type())));
  };
  return {byteAt((min(down, 0) + min(along, 0)) * bits),
          byteAt((max(down, 0) + max(along, 0) + 1) * bits + 7)};
}

Val SharedCursor::address(Coord step) {
  int panelElements = layout.panelElements();
  Coord inPeriod = {step.row % kSwizzleLines, step.col % panelElements};
  Val &address = swizzled[{inPeriod.row, inPeriod.col}];
  if (!address) {
    auto [line, place] = at + inPeriod;
    Val inPanel =
        line * layout.width + place % panelElements * bitsOf(layout.type) / 8;
    if (layout.swizzleBytes())
      inPanel = inPanel ^ (inPanel / kBankRowBytes %
                           (layout.width / layout.unit) * layout.unit);
    Val panel = layout.panels() > 1 ? place / panelElements : e.index(0);
    address = e.offset(tile, panel * layout.panelBytes() + inPanel);
  }
  return e.offset(address, (step.row - inPeriod.row) * layout.width +
                               step.col / panelElements * layout.panelBytes());
}
