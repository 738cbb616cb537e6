//===- GemmTypes.cpp - Tiles and rings ------------------------------------===//

#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/IR/Matrices.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static ParseResult parseTileShape(AsmParser &parser, int &rows, int &cols,
                                  Type &elementType) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t, 2> sizes;
  if (parser.parseDimensionList(sizes, /*allowDynamic=*/false))
    return failure();
  if (sizes.size() != 2 || *llvm::max_element(sizes) > kMaxTileExtent)
    return parser.emitError(loc)
           << "a tile has two sizes, each at most " << kMaxTileExtent;
  rows = static_cast<int>(sizes[0]);
  cols = static_cast<int>(sizes[1]);
  return parser.parseType(elementType);
}

static void printTileShape(AsmPrinter &printer, int rows, int cols,
                           Type elementType) {
  printer << rows << "x" << cols << "x" << elementType;
}

#define GET_TYPEDEF_CLASSES
#include "tilegemm/Dialect/IR/GemmTypes.cpp.inc"

void GemmDialect::registerTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "tilegemm/Dialect/IR/GemmTypes.cpp.inc"
      >();
}

Coord gemm::shapeOf(Type tile) {
  return TypeSwitch<Type, Coord>(tile).Case<SharedType, TileType>(
      [](auto type) { return Coord{type.getRows(), type.getCols()}; });
}

Type gemm::tileElementOf(Type tile) {
  return TypeSwitch<Type, Type>(tile).Case<SharedType, TileType>(
      [](auto type) { return type.getElementType(); });
}

using EmitError = function_ref<InFlightDiagnostic()>;

static LogicalResult verifyTile(EmitError emitError, int rows, int cols,
                                Type elementType) {
  if (rows < 1 || cols < 1)
    return emitError() << "a tile cannot be empty";
  if (!toElementType(elementType))
    return emitError() << "a tile cannot hold " << elementType
                       << "; use a type that a matrix can hold";
  return success();
}

static WarpTiling tilingOf(int rows, int cols, FragmentsAttr layout) {
  const Atom &atom = layout.getAtom().getAtom();
  Grid warps = {layout.getWarpsM(), layout.getWarpsN()};
  Shape tile = {rows, cols, atom.k};
  if (layout.getRole() == Role::Lhs)
    tile = {rows, int64_t{warps.n} * atom.n, cols};
  else if (layout.getRole() == Role::Rhs)
    tile = {int64_t{warps.m} * atom.warpRows(), cols, rows};
  return {&atom, tile, warps};
}

WarpTiling TileType::getTiling() const {
  return tilingOf(getRows(), getCols(), getLayout());
}

static std::optional<RegisterLayout> registerLayoutOf(Coord shape,
                                                      FragmentsAttr layout) {
  return RegisterLayout::of(layout.getAtom().getAtom(),
                            {layout.getWarpsM(), layout.getWarpsN()},
                            layout.getRole(), shape);
}

RegisterLayout TileType::getRegisterLayout() const {
  return *registerLayoutOf(shapeOf(*this), getLayout());
}

LogicalResult TileType::verify(EmitError emitError, int rows, int cols,
                               Type elementType, FragmentsAttr layout) {
  if (failed(verifyTile(emitError, rows, cols, elementType)))
    return failure();
  if (!layout || layout.getAtom().getAtom().isVector())
    return success();
  if (!registerLayoutOf({rows, cols}, layout))
    return emitError() << layout << " does not divide a tile of " << rows << "x"
                       << cols << " into whole atoms";
  return success();
}

SharedType SharedType::get(MLIRContext *context, const SharedLayout &layout) {
  return get(context, layout.rows, layout.cols,
             toMlirType(context, layout.type),
             SwizzleAttr::get(context, layout.major, layout.width, layout.unit,
                              layout.isTiled));
}

static SharedLayout sharedLayoutOf(int rows, int cols, Type elementType,
                                   SwizzleAttr swizzle) {
  return {elementTypeOf(elementType),
          rows,
          cols,
          swizzle.getMajor(),
          swizzle.getWidth(),
          swizzle.getUnit(),
          swizzle.getTiled()};
}

SharedLayout SharedType::getSharedLayout() const {
  return sharedLayoutOf(getRows(), getCols(), getElementType(), getLayout());
}

LogicalResult SharedType::verify(EmitError emitError, int rows, int cols,
                                 Type elementType, SwizzleAttr swizzle) {
  if (failed(verifyTile(emitError, rows, cols, elementType)))
    return failure();
  if (!swizzle)
    return success();
  SharedLayout layout = sharedLayoutOf(rows, cols, elementType, swizzle);
  if (layout.panels() == 0 || layout.lineBytes() % layout.width != 0)
    return emitError() << "lines of " << layout.lineBytes()
                       << " bytes are no multiple of the swizzle's width of "
                       << layout.width;
  return success();
}

/// The bytes in one stage of those of `tiles` that have a layout, or of the
/// rest.
static int bytesOf(ArrayRef<SharedType> tiles, bool haveLayouts) {
  int bytes = 0;
  for (SharedType tile : tiles)
    if (bool(tile.getLayout()) == haveLayouts)
      bytes += haveLayouts ? tile.getSharedLayout().allocatedBytes()
                           : 4 * tile.getRows() * tile.getCols();
  return bytes;
}

std::pair<int, int> RingType::getPlace(size_t tile) const {
  bool hasLayout = bool(getTiles()[tile].getLayout());
  int first = hasLayout ? 0 : getStages() * bytesOf(getTiles(), true);
  return {first + bytesOf(getTiles().take_front(tile), hasLayout),
          bytesOf(getTiles(), hasLayout)};
}

int RingType::getBytes() const {
  return static_cast<int>(
      roundUp(int64_t{getStages()} *
                  (bytesOf(getTiles(), true) + bytesOf(getTiles(), false)),
              kSharedAlignment));
}

LogicalResult RingType::verify(EmitError emitError, int stages,
                               ArrayRef<SharedType> tiles) {
  if (stages < 1 || stages > kMaxStages)
    return emitError() << "a ring has from 1 to " << kMaxStages << " stages";
  for (SharedType tile : tiles)
    if (!tile.getLayout() && std::min(tile.getRows(), tile.getCols()) > 1)
      return emitError() << "a ring's tiles must have layouts, or be vectors";
  return success();
}
