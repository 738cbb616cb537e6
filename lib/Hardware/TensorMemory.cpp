//===- TensorMemory.cpp - Where tcgen05 keeps its sums --------------------===//

#include "tilegemm/Hardware/TensorMemory.h"

#include <bit>

using namespace tilegemm;

static constexpr int kLeastAllocatedColumns = 32;

TensorMemoryMap::TensorMemoryMap(const Atom &atom, const Shape &tile,
                                 int stages)
    : bufferColumns(static_cast<int>(tile.m / kTensorMemoryLanes * tile.n)) {
  if (atom.scale) {
    int64_t scales = tile.k / microscaleBlock(*atom.scale);
    stageColumns =
        columnsOfScales(tile.m, scales) + columnsOfScales(tile.n, scales);
    if (firstOfScales() + stages * stageColumns > kTensorMemoryColumns)
      buffers = 1;
  }
  columns = firstOfScales() + stages * stageColumns;
}

int TensorMemoryMap::allocatedColumns() const {
  return static_cast<int>(std::bit_ceil(
      static_cast<unsigned>(std::max(columns, kLeastAllocatedColumns))));
}

SharedLayout tilegemm::shareOfPair(SharedLayout rhs) {
  rhs.cols /= kPairBlocks;
  rhs.width = powerOfTwoDivisor(rhs.lineBytes(), rhs.width);
  return rhs;
}
