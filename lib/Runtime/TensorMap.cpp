//===- TensorMap.cpp - How TMA sees a matrix ------------------------------===//

#include "TensorMap.h"

#include "Driver.h"
#include "Overlap.h"

using namespace tilegemm;

static constexpr int kTensorMapAlignBytes = 16;
static constexpr int64_t kMaxTensorMapStrideBytes = int64_t{1} << 40;
/// kRaggedLines of these are 2^64.
static constexpr int64_t kWrappingStrideBytes = int64_t{1} << 34;

/// The same bits, with neighbours along `inner` as one element of `type`.
static MatrixRef asWider(MatrixRef matrix, int inner, ElementType type) {
  int count = bitsOf(type) / bitsOf(matrix.type);
  matrix.type = type;
  matrix.sizes[inner] = ceilDiv(matrix.sizes[inner], count);
  matrix.strides[1 - inner] /= count;
  matrix.layerStride /= count;
  return matrix;
}

TensorMapDesc tilegemm::describeTensorMap(const Param &param, Form form,
                                          const MatrixRef &matrix) {
  if (matrix.empty())
    return {};
  int inner = param.dim, outer = 1 - inner;
  // TMA has no elements of 4 bits.
  if (ElementType least =
          param.countsWords ? ElementType::S32 : ElementType::U8;
      bitsOf(matrix.type) < bitsOf(least))
    return describeTensorMap(param, form, asWider(matrix, inner, least));
  int64_t elementBytes = bitsOf(matrix.type) / 8;
  // TMA wants a valid stride even where it never takes a step.
  int64_t strideBytes =
      matrix.sizes[outer] > 1
          ? matrix.strides[outer] * elementBytes
          : roundUp(matrix.sizes[inner] * elementBytes, kTensorMapAlignBytes);
  int lines = param.boxOuter;
  if (param.isLastBox && lines > 0 && matrix.sizes[outer] % lines != 0)
    lines = static_cast<int>(matrix.sizes[outer] % lines);
  TensorMapDesc map = {.address = matrix.data,
                       .type = storageOf(matrix.type),
                       .extents = {matrix.sizes[inner], matrix.sizes[outer]},
                       .strideBytes = strideBytes,
                       .box = {param.boxInner, lines},
                       .swizzleBytes = param.swizzleBytes,
                       .roundToTf32 = param.roundToTf32};
  // Fetching ahead serves a narrow tile's next step. A wide tile would ask for
  // each line twice, and a line that straddles two would fetch up to four.
  map.fetchesAhead =
      !param.hasWideTile && strideBytes * 8 % kCacheLineBits == 0;
  if (param.isRagged) {
    // Layer i is R lines from line i on, and lap R moves that back by R lines,
    // as addresses wrap. TMA may fault if the map's own address is not mapped.
    map.layers = map.extents[1] + 1;
    map.extents[1] = kRaggedLines;
    map.layerStrideBytes = strideBytes;
    map.laps = kRaggedLines + 1;
    map.lapStrideBytes = kWrappingStrideBytes - strideBytes;
  } else if (form == Form::Stack) {
    int64_t stride = usedStride(matrix, kGroupDim);
    map.layers = stride ? matrix.layers : 1;
    map.layerStrideBytes = stride ? stride * elementBytes : strideBytes;
  }
  return map;
}

Status tilegemm::checkTensorMap(const Named &named, const Param &param) {
  const MatrixRef &matrix = named.matrix;
  if (matrix.empty())
    return {};
  TensorMapDesc map = describeTensorMap(param, named.spec.form, matrix);
  bool splitsBytes =
      bitsOf(matrix.type) < 8 &&
      (matrix.sizes[param.dim] | usedStride(matrix, 1 - param.dim) |
       usedStride(matrix, kGroupDim)) %
          2;
  bool isContiguous = map.extents[0] == 1 || matrix.strides[param.dim] == 1;
  uintptr_t starts = reinterpret_cast<uintptr_t>(map.address) |
                     map.strideBytes | map.layerStrideBytes;
  if (splitsBytes || !isContiguous || starts % kTensorMapAlignBytes != 0 ||
      map.strideBytes < map.extents[0] * bitsOf(map.type) / 8 ||
      map.lapStrideBytes < 0 ||
      std::max(map.strideBytes, map.layerStrideBytes) >=
          kMaxTensorMapStrideBytes)
    return makeError(named, " cannot be a tensor map, which needs whole ",
                     "bytes in contiguous ", param.dim ? "rows" : "columns",
                     " that start at multiples of 16 bytes, do not overlap and "
                     "are under 2^",
                     param.isRagged ? 34 : 40, " bytes apart");
  return {};
}

/// TMA only moves bits, unless it is to round them.
static CUtensorMapDataType dataTypeOf(const TensorMapDesc &map) {
  switch (bitsOf(map.type)) {
  case 8:
    return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  case 16:
    return CU_TENSOR_MAP_DATA_TYPE_UINT16;
  case 32:
    return map.roundToTf32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
                           : CU_TENSOR_MAP_DATA_TYPE_UINT32;
  default:
    return CU_TENSOR_MAP_DATA_TYPE_UINT64;
  }
}

static CUtensorMapSwizzle swizzleOf(const TensorMapDesc &map) {
  switch (map.swizzleBytes) {
  case 32:
    return CU_TENSOR_MAP_SWIZZLE_32B;
  case 64:
    return CU_TENSOR_MAP_SWIZZLE_64B;
  case 128:
    return CU_TENSOR_MAP_SWIZZLE_128B;
  default:
    return CU_TENSOR_MAP_SWIZZLE_NONE;
  }
}

Status tilegemm::encodeTensorMap(const TensorMapDesc &map, std::byte *into) {
  auto *slot = reinterpret_cast<CUtensorMap *>(into);
  if (map.empty()) {
    *slot = {};
    return {};
  }
  std::array<cuuint64_t, 4> extents = {
      cuuint64_t(map.extents[0]), cuuint64_t(map.extents[1]),
      cuuint64_t(map.layers), cuuint64_t(map.laps)};
  std::array<cuuint64_t, 3> strides = {cuuint64_t(map.strideBytes),
                                       cuuint64_t(map.layerStrideBytes),
                                       cuuint64_t(map.lapStrideBytes)};
  std::array<cuuint32_t, 4> box = {cuuint32_t(map.box[0]),
                                   cuuint32_t(map.box[1]), 1, 1},
                            steps = {1, 1, 1, 1};
  auto promotion = map.fetchesAhead ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                                    : CU_TENSOR_MAP_L2_PROMOTION_L2_128B;
  return driver().cuTensorMapEncodeTiled(
      slot, dataTypeOf(map), 2 + (map.layers > 0) + (map.laps > 0), map.address,
      extents.data(), strides.data(), box.data(), steps.data(),
      CU_TENSOR_MAP_INTERLEAVE_NONE, swizzleOf(map), promotion,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}
