//===- PipelineOps.cpp - When a block does what ---------------------------===//

#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/IR/Matrices.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

Major RepackOp::getMajor() {
  auto [strides, offset] = getType().getStridesAndOffset();
  if (offset != 0 || !llvm::is_contained(strides, kDynamic))
    return Major::None;
  return strides[1] == 1   ? Major::Row
         : strides[0] == 1 ? Major::Column
                           : Major::None;
}

LogicalResult RepackOp::verify() {
  MemRefType from = getSource().getType(), to = getType();
  if (!isa<BlockArgument>(getSource()))
    return emitOpError("must copy an argument of the kernel");
  if (from.getShape() != to.getShape() || getMajor() == Major::None ||
      !holdsExactly(elementTypeOf(to.getElementType()),
                    elementTypeOf(from.getElementType())))
    return emitOpError() << "cannot copy " << from << " to " << to
                         << "; keep the shape and every value, with the "
                            "strides [?, 1] or [1, ?]";
  return success();
}

LogicalResult RolesOp::verify() {
  size_t count = getRoles().size();
  if (count == 0 || getWarps().size() != count ||
      getThreads().size() != count || getRegisters().size() != count)
    return emitOpError(
        "needs warps, threads and registers for each of its roles");
  for (auto [warps, threads] : llvm::zip(getWarps(), getThreads()))
    if (warps < 1 || warps > kWarpSize ||
        !llvm::is_contained({1, kWarpSize, warps * kWarpSize}, threads))
      return emitOpError("runs a role in all of its 1 to 32 warps, in one warp "
                         "or in one thread");
  return success();
}

/// Whether the threads of `tile` hold what `atom` takes as `role`.
static bool holdsOperand(TileType tile, const Atom &atom, Role role) {
  return !tile.getTiling().atom->isVector() &&
         feedsAtom(tile.getRegisterLayout(), atom, tile.getTiling().warps, role,
                   shapeOf(tile));
}

LogicalResult DotAsyncOp::verify() {
  const Atom &atom =
      getAtom().value_or(getType().getLayout().getAtom()).getAtom();
  if (atom.kind != AtomKind::Wgmma)
    return emitOpError("needs a wgmma atom; use gemm.dot for the others");
  if (auto lhs = dyn_cast<TileType>(getLhs().getType());
      lhs && !holdsOperand(lhs, atom, Role::Lhs))
    return emitOpError() << "cannot take its lhs from " << lhs;
  return verifyDotShapes(*this, getK());
}

LogicalResult TmemCopyOp::verify() {
  SharedLayout source = getSource().getType().getSharedLayout();
  if (!source.isTiled || !microscaleBlock(source.type))
    return emitOpError() << "takes tiled microscales, not "
                         << getSource().getType();
  return success();
}

LogicalResult TmemDotOp::verify() {
  const Atom &atom = getAtom().getAtom();
  SharedLayout lhs = getLhs().getType().getSharedLayout(),
               rhs = getRhs().getType().getSharedLayout();
  if (!atom.usesTensorMemory() || lhs.type != atom.a || rhs.type != atom.b ||
      lhs.cols != rhs.rows || lhs.rows % atom.m || lhs.cols % atom.k ||
      rhs.cols % atom.n || rhs.cols > Atom::kMaxWgmmaN)
    return emitOpError() << "needs a tcgen05 atom that divides "
                         << getLhs().getType() << " and " << getRhs().getType();
  if (getScales().size() != (atom.scale ? 2 : 0))
    return emitOpError(
        "takes two columns of scales if its atom applies them, and else none");
  return success();
}

LogicalResult TmemTakeOp::verify() {
  FragmentsAttr layout = getType().getLayout();
  const Atom &atom = layout.getAtom().getAtom();
  if (!atom.usesTensorMemory() || layout.getRole() != Role::Acc ||
      hasUnitDim(getType()) ||
      elementTypeOf(getType().getElementType()) != atom.accumulator)
    return emitOpError("gives the accumulators of a tcgen05 atom");
  return success();
}

LogicalResult FragmentsOp::verify() {
  Type source = getSource().getType();
  TileType slice = getType();
  Role role = slice.getLayout().getRole();
  const Atom &atom = slice.getLayout().getAtom().getAtom();
  Coord whole = shapeOf(source), part = shapeOf(slice);
  if (role == Role::Rhs)
    whole = whole.transposed(), part = part.transposed();
  auto registers = dyn_cast<TileType>(source);
  if (role == Role::Acc || part.row != whole.row || part.col != atom.k ||
      getK() % part.col != 0 || int64_t{getK()} + part.col > whole.col ||
      (registers && !holdsOperand(registers, atom, role)))
    return emitOpError() << slice << " at " << getK()
                         << " is no slice along K of " << source;
  return success();
}

/// How often a warp repeats the atom along `lines` rows of a lhs, or columns of
/// a rhs. It is 0 unless that is a whole number.
static int repeatsOver(int lines, FragmentsAttr layout) {
  const Atom &atom = layout.getAtom().getAtom();
  int each = layout.getRole() == Role::Lhs ? layout.getWarpsM() * atom.m
                                           : layout.getWarpsN() * atom.n;
  return lines % each ? 0 : lines / each;
}

LogicalResult FragmentScalesOp::verify() {
  const Atom &atom = getLayout().getAtom().getAtom();
  Role role = getLayout().getRole();
  if (!atom.scale || atom.readsShared() || role == Role::Acc)
    return emitOpError(
        "needs the layout of an operand of an atom with microscales");
  int64_t words = 0, k = getK();
  for (Type type : getSources().getTypes()) {
    SharedLayout source = cast<SharedType>(type).getSharedLayout();
    int repeats = repeatsOver(source.lines(), getLayout());
    if (source.type != atom.scale || !repeats || k % atom.k ||
        source.major != (role == Role::Lhs ? Major::Row : Major::Column) ||
        k + atom.k > int64_t{source.lineBytes()} * microscaleBlock(source.type))
      return emitOpError() << "finds no scales for " << getLayout() << " at "
                           << k << " in " << type;
    words += repeats;
  }
  if (getType().getNumElements() != words)
    return emitOpError() << "gives " << words << " words";
  return success();
}

LogicalResult DotScaledOp::verify() {
  FragmentsAttr sums = getType().getLayout();
  const Atom &atom = sums.getAtom().getAtom();
  if (!atom.scale || atom.readsShared() || sums.getRole() != Role::Acc ||
      hasUnitDim(getType()) || !getType().getElementType().isF32())
    return emitOpError("needs the accumulators of an atom with microscales");
  for (auto [role, slice, scales] :
       {std::tuple(Role::Lhs, getLhs().getType(), getLhsScales().getType()),
        std::tuple(Role::Rhs, getRhs().getType(), getRhsScales().getType())}) {
    auto layout = FragmentsAttr::get(getContext(), role, sums.getAtom(),
                                     sums.getWarpsM(), sums.getWarpsN());
    auto [lines, depth] =
        role == Role::Lhs ? shapeOf(slice) : shapeOf(slice).transposed();
    if (slice.getLayout() != layout || depth != atom.k ||
        elementTypeOf(slice.getElementType()) != atom.typeOf(role) ||
        scales.getNumElements() != repeatsOver(lines, layout))
      return emitOpError() << "cannot give " << slice << " and " << scales
                           << " to " << sums.getAtom();
  }
  return verifyDotShapes(*this);
}

LogicalResult FromSharedOp::verify() {
  SharedType source = getSource().getType();
  if (shapeOf(source) != shapeOf(getType()) ||
      getType().getTiling().atom->isVector() ||
      getType().getElementType() != loadedType(source.getElementType()))
    return emitOpError() << "cannot read " << source << " as " << getType();
  return success();
}

LogicalResult ToSharedOp::verify() {
  TileType source = getSource().getType();
  if (shapeOf(source) != shapeOf(getType()) ||
      source.getTiling().atom->isVector() ||
      !holdsExactly(storageOf(elementTypeOf(getType().getElementType())),
                    elementTypeOf(source.getElementType())))
    return emitOpError() << "cannot write " << source << " as " << getType();
  return success();
}
