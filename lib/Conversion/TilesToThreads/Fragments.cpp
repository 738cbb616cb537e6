//===- Fragments.cpp - From a tile to an atom's registers -----------------===//

#include "Addresses.h"
#include "Lowering.h"
#include "Numerics.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
class FragmentLoader {
public:
  FragmentLoader(Lowering &e, FragmentsOp op);

  /// Each gives the elements of the result's vectors, in order.
  Values loadMatrices();
  Values loadElements();

  bool suitsLoadMatrix() const {
    return tilegemm::suitsLoadMatrix(atom, role, layout);
  }

private:
  /// Where every `stride`th value of lane 0 lies, from the warp's origin.
  SmallVector<Coord> places(int stride);

  Lowering &e;
  FragmentsOp op;
  SharedLayout layout =
      cast<SharedType>(op.getSource().getType()).getSharedLayout();
  WarpTiling tiling = op.getType().getTiling();
  const Atom &atom = *tiling.atom;
  Role role = op.getType().getLayout().getRole();
  FragmentLayout fragment = atom.fragment(role);
  /// Like all positions here, in the lines of shared memory.
  Point warpOrigin;
};
} // namespace

FragmentLoader::FragmentLoader(Lowering &e, FragmentsOp op) : e(e), op(op) {
  warpOrigin = e.warpOrigin(tiling);
  (role == Role::Lhs ? warpOrigin.col : warpOrigin.row) = e.index(0);
  warpOrigin = warpOrigin.inLines(layout.major);
}

SmallVector<Coord> FragmentLoader::places(int stride) {
  bool isLhs = role == Role::Lhs;
  int k = static_cast<int>(op.getK());
  SmallVector<Coord> places;
  for (int i = 0; i < (isLhs ? tiling.repeats().m : tiling.repeats().n); ++i) {
    Coord corner = isLhs ? Coord{i * atom.m, k} : Coord{k, i * atom.n};
    for (int value = 0; value < fragment.values(); value += stride)
      places.push_back(layout.inLines(corner + fragment.valueAt(value)));
  }
  return places;
}

/// Each register is one matrix: 16 bytes from each of 8 lines. A lane names one
/// of those lines, and eight lanes in a row name one matrix.
Values gemm::loadMatrices(ThreadEmitter &e, Value tile,
                          const SharedLayout &layout, Point warpOrigin,
                          ArrayRef<Coord> corners, bool transposes) {
  auto shape = e.getAttr<NVVM::LdStMatrixShapeAttr>(8, 8);

  Values words;
  ArrayRef<Coord> left = corners;
  for (size_t count : {4, 2, 1}) {
    if (left.size() < count)
      continue;
    Point lane = warpOrigin + Point{e.lane() % 8, e.index(0)};
    for (size_t matrix = 1; matrix < count; matrix *= 2) {
      Val isSet = e.lane() / (8 * matrix) % 2;
      Coord step = left[matrix] - left[0];
      lane = lane + Point{isSet * step.row, isSet * step.col};
    }
    SharedCursor cursor(e, tile, layout, lane);
    Type word = e.getI32Type();
    Type type = count == 1
                    ? word
                    : LLVM::LLVMStructType::getLiteral(
                          e.getContext(), SmallVector<Type>(count, word));
    for (; left.size() >= count; left = left.drop_front(count)) {
      Value loaded = NVVM::LdMatrixOp::create(
          e, type, cursor.address(left[0]), count,
          transposes ? NVVM::MMALayout::col : NVVM::MMALayout::row, shape,
          NVVM::LdStMatrixEltType::B16);
      for (size_t i = 0; i < count; ++i)
        words.push_back(
            count == 1 ? loaded : LLVM::ExtractValueOp::create(e, loaded, i));
    }
  }
  return words;
}

Values FragmentLoader::loadMatrices() {
  bool isAlongK = (layout.major == Major::Row) == (role == Role::Lhs);
  return gemm::loadMatrices(e, e[op.getSource()], layout, warpOrigin,
                            places(32 / bitsOf(layout.type)), !isAlongK);
}

/// Elements of 32 bits or more. Neighbours in a line are loaded together.
Values FragmentLoader::loadElements() {
  int run = 1;
  for (const Mode &mode : fragment.modes)
    if (layout.inLines(mode.step) == Coord{0, 1})
      run = mode.size;
  Type element =
      cast<VectorType>(registerTypes(op.getType()).front()).getElementType();
  SharedCursor cursor(e, e[op.getSource()], layout,
                      warpOrigin +
                          e.laneOrigin(fragment).inLines(layout.major));

  std::map<std::pair<int, int>, Values> runs;
  Values elements;
  for (Coord place : places(1)) {
    Coord start = {place.row, place.col - place.col % run};
    Values &loaded = runs[{start.row, start.col}];
    if (loaded.empty())
      loaded = e.unpack(
          e.loadShared(run == 1 ? element : VectorType::get(run, element),
                       cursor.address(start)));
    elements.push_back(loaded[place.col % run]);
  }
  return elements;
}

Values gemm::pickFragments(Lowering &e, TypedValue<TileType> source,
                           TileType slice, int k) {
  Coord origin =
      slice.getLayout().getRole() == Role::Lhs ? Coord{0, k} : Coord{k, 0};
  std::vector<int> picks = source.getType()
                               .getRegisterLayout()
                               .find(slice.getRegisterLayout(), origin)
                               .value_or(std::vector<int>());
  Values held = e.elements(source);
  return e.packAs(slice, llvm::map_to_vector(picks, [&](int index) -> Value {
                    return toOperand(e, e(held[index]),
                                     elementTypeOf(slice.getElementType()));
                  }));
}

static void lowerFragments(Lowering &e, FragmentsOp op) {
  if (auto tile = dyn_cast<TypedValue<TileType>>(op.getSource()))
    return e.yield(
        pickFragments(e, tile, op.getType(), static_cast<int>(op.getK())));
  FragmentLoader loader(e, op);
  Values elements =
      loader.suitsLoadMatrix() ? loader.loadMatrices() : loader.loadElements();
  if (tileElementOf(op.getSource().getType()).isF32() &&
      op.getType().getElementType().isTF32())
    for (Value &element : elements)
      element =
          roundToTf32(e, e(element).as(e.getI32Type())).as(element.getType());
  e.yield(e.packAs(op.getType(), elements));
}

/// The instruction reads row m's scales from lane 4 * (m % 8) + m / 8, and
/// column n's from lane 4 * n. The other lanes load the same words.
static void lowerFragmentScales(Lowering &e, FragmentScalesOp op) {
  FragmentsAttr held = op.getLayout();
  const Atom &atom = held.getAtom().getAtom();
  bool isLhs = held.getRole() == Role::Lhs;
  int block = microscaleBlock(*atom.scale);
  Values words;
  for (Value source : op.getSources()) {
    SharedLayout layout = cast<SharedType>(source.getType()).getSharedLayout();
    WarpTiling tiling = {&atom,
                         {layout.lines(), layout.lines(), atom.k},
                         {held.getWarpsM(), held.getWarpsN()}};
    Point warp = e.warpOrigin(tiling);
    Val line = e.lane() / 4 + (isLhs ? warp.row + e.lane() % 2 * 8 : warp.col);
    SharedCursor cursor(e, e[source], layout, {line, e.index(0)});
    for (int first = 0; first < (isLhs ? tiling.rows() : tiling.cols());
         first += isLhs ? atom.m : atom.n)
      words.push_back(
          e.loadShared(
               e.bitsType(8 * atom.k / block),
               cursor.address({first, static_cast<int>(op.getK()) / block}))
              .i32());
  }
  e.yield(e.pack(words));
}

void gemm::addFragmentLowerings(Lowerings &lowerings) {
  lowerings.add(lowerFragments, lowerFragmentScales);
}
