//===- Repack.cpp - An aligned copy of an operand -------------------------===//

#include "tilegemm/Hardware/Repack.h"

using namespace tilegemm;

/// Four units for each thread.
static constexpr int kTileBytes = 4 * kRepackThreads * kMaxAccessBits / 8;

MatrixRef tilegemm::repackedMatrix(const MatrixRef &source, ElementType type,
                                   Major major) {
  int inner = major == Major::Row ? 1 : 0;
  int64_t lineBits = std::max<int64_t>(source.sizes[inner], 1) * bitsOf(type);
  MatrixRef copy = {nullptr, type, source.sizes, {1, 1}};
  copy.strides[1 - inner] =
      roundUp(lineBits,
              lineBits < kCacheLineBits ? kMaxAccessBits : kCacheLineBits) /
      bitsOf(type);
  return copy;
}

int64_t tilegemm::repackedBytes(const MatrixRef &copy) {
  int outer = copy.strides[0] == 1 ? 1 : 0;
  return roundUp(copy.sizes[outer] * copy.strides[outer] * bitsOf(copy.type),
                 kCacheLineBits) /
         8;
}

Staging tilegemm::repackTile(const MatrixTraits &source, ElementType type,
                             Major major) {
  // To transpose, a warp must span whole sectors in both directions.
  int width = source.major == transposed(major) ? 64 : 256;
  Staging staging = {
      CopyMethod::Registers, Load::Realign, source, {type, 0, 0, major, width}};
  SharedLayout &layout = staging.layout;
  int lines = std::max(kTileBytes / width,
                       ThreadCopy(staging, kRepackThreads).linesPerPass);
  Coord size = layout.inLines({lines, layout.panelElements()});
  layout.rows = size.row;
  layout.cols = size.col;
  return staging;
}
