//===- Descriptors.cpp - How tensor cores find a shared tile --------------===//

#include "Descriptors.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

Descriptors::Descriptors(Lowering &e, TypedValue<SharedType> tile, Role role,
                         Val start)
    : layout(tile.getType().getSharedLayout()),
      isAlongK((layout.major == Major::Row) == (role == Role::Lhs)) {
  int eightLines = 8 * layout.width;
  int leading = layout.panelBytes(), stride = eightLines;
  if (!isAlongK && !layout.swizzleBytes())
    std::swap(leading, stride);
  // To tcgen05.cp, a chunk of scales is 32 lines of one unit each.
  if (layout.isTiled)
    leading = 0, stride = 8 * kUnit;
  // The codes of the widths 128, 64 and 32 are 1, 2 and 3.
  int64_t swizzle = layout.swizzleBytes() ? 8 - llvm::Log2_32(layout.width) : 0;
  highWord = swizzle << 62 | int64_t{stride / kUnit} << 32;
  // tcgen05 reads the same fields, and wants the format's version beside them.
  if (e.kernel.decisions.tiling.atom->usesTensorMemory())
    highWord |= int64_t{1} << 46;

  Val skipped = isAlongK ? start * layout.width
                         : start / layout.panelElements() * layout.panelBytes();
  Val address =
      e.emit<LLVM::PtrToIntOp>(e.getI32Type(), e.offset(e[tile], skipped));
  lowWord = (address / kUnit & kAddressMask) | (leading / kUnit) << 16;
}

Val Descriptors::at(int across, int k) const {
  auto [line, place] = isAlongK ? Coord{across, k} : Coord{k, across};
  int bytes = line * layout.width +
              place / layout.panelElements() * layout.panelBytes() +
              place % layout.panelElements() * bitsOf(layout.type) / 8;
  return (lowWord + bytes / kUnit).i64() | highWord;
}
