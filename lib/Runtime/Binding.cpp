//===- Binding.cpp - From a call's matrices to a kernel's parameters ------===//

#include "tilegemm/Runtime/Binding.h"

#include "Overlap.h"
#include "tilegemm/Hardware/Repack.h"
#include "tilegemm/Support/Try.h"

#include <cmath>

using namespace tilegemm;

/// No address space is larger, and offsets in bits stay far from overflow.
static constexpr double kMaxSpanBits = 0x1p58;
/// No GPU has this much memory, and sums of such sizes do not overflow.
static constexpr double kMaxRepackedElements = 0x1p40;
static constexpr int kTensorMapAlignBytes = 16;
static constexpr int64_t kMaxTensorMapStrideBytes = int64_t{1} << 40;

namespace {
/// An argument, which prints as errors name it.
struct Argument {
  const MatrixRef &matrix;
  size_t index;
  bool ofMatmul;
};

std::ostream &operator<<(std::ostream &out, const Argument &argument) {
  const auto &[data, type, sizes, strides] = argument.matrix;
  if (argument.ofMatmul)
    out << "ABC"[argument.index];
  else
    out << "argument " << argument.index;
  return out << " (" << sizes[0] << "x" << sizes[1] << " " << nameOf(type)
             << ", strides " << strides[0] << " and " << strides[1] << ")";
}
} // namespace

//===----------------------------------------------------------------------===//
// What every kernel needs
//===----------------------------------------------------------------------===//

static Status checkAddressable(const Argument &argument) {
  const MatrixRef &matrix = argument.matrix;
  int bits = bitsOf(matrix.type);
  for (int dim : {0, 1}) {
    int64_t size = matrix.sizes[dim];
    if (size < 0 || size > kMaxExtent)
      return makeError(argument, " has a size outside 0 to ", kMaxExtent);
    double stride = std::abs(static_cast<double>(usedStride(matrix, dim)));
    if (stride * static_cast<double>(size * bits) > kMaxSpanBits)
      return makeError(argument, " spans more memory than can be addressed");
  }
  if (isEmpty(matrix))
    return {};
  if (!matrix.data)
    return makeError(argument, " has a null address");
  if (bits > 8 && reinterpret_cast<uintptr_t>(matrix.data) % (bits / 8) != 0)
    return makeError(argument, " must start at a multiple of ", bits / 8,
                     " bytes");
  return {};
}

static Status checkWritable(const Argument &written,
                            std::span<const MatrixRef> arguments) {
  if (overlapsItself(written.matrix))
    return makeError(written, " is written, but some of its elements share "
                              "memory; give it strides that keep them apart");
  for (size_t i = 0; i < arguments.size(); ++i)
    if (i != written.index && mayOverlap(written.matrix, arguments[i]))
      return makeError(written, " is written, but overlaps ",
                       Argument{arguments[i], i, written.ofMatmul},
                       "; give it memory of its own");
  return {};
}

Status tilegemm::checkMatmul(const MatrixRef &a, const MatrixRef &b,
                             const MatrixRef &c) {
  Argument lhs{a, 0, true}, rhs{b, 1, true}, result{c, 2, true};
  for (const Argument &argument : {lhs, rhs, result})
    TILEGEMM_TRY(checkAddressable(argument));
  if (a.sizes[1] != b.sizes[0])
    return makeError(lhs, " must have as many columns as ", rhs, " has rows");
  if (c.sizes[0] != a.sizes[0] || c.sizes[1] != b.sizes[1])
    return makeError(result, " must be ", a.sizes[0], "x", b.sizes[1],
                     " to hold the product of A and B");
  return checkWritable(result, std::array{a, b});
}

//===----------------------------------------------------------------------===//
// What one kernel assumes
//===----------------------------------------------------------------------===//

static Status checkLayout(const Argument &argument,
                          const MatrixTraits &assumed) {
  if (assumed.major == Major::None)
    return {};
  const MatrixRef &matrix = argument.matrix;
  int inner = assumed.major == Major::Row ? 1 : 0;
  const char *lines = assumed.major == Major::Row ? "rows" : "columns";

  MatrixTraits actual = traitsOf(matrix);
  if (actual.major != assumed.major) {
    if (matrix.sizes[inner] != 1)
      return makeError(argument, " must have contiguous ", lines,
                       " for this kernel");
    // One contiguous line also passes for many lines of one element.
    actual.extentBits = bitsOf(matrix.type);
    if (matrix.sizes[1 - inner] != 1)
      actual.alignBits = actual.extentBits;
  }
  if (actual.alignBits < assumed.alignBits)
    return makeError(argument, " must have ", lines, " that run forwards ",
                     "without overlap and start at multiples of ",
                     assumed.alignBits / 8, " bytes for this kernel");
  if (actual.extentBits < assumed.extentBits)
    return makeError(argument, " must have ", lines, " of a multiple of ",
                     assumed.extentBits / bitsOf(matrix.type),
                     " elements for this kernel");
  return {};
}

static Status checkAgainst(const Argument &argument, const ArgumentSpec &spec) {
  const MatrixRef &matrix = argument.matrix;
  if (storageOf(matrix.type) != spec.traits.type)
    return makeError(argument, " must hold ", nameOf(spec.traits.type),
                     " for this kernel");
  for (int dim : {0, 1})
    if (spec.sizes[dim] != kDynamic && spec.sizes[dim] != matrix.sizes[dim])
      return makeError(argument, " must have ", spec.sizes[dim],
                       dim == 0 ? " rows" : " columns", " for this kernel");
  if (isEmpty(matrix))
    return {};
  for (int dim : {0, 1})
    if (spec.strides[dim] != kDynamic && matrix.sizes[dim] > 1 &&
        spec.strides[dim] != matrix.strides[dim])
      return makeError(argument, " must have a stride of ", spec.strides[dim],
                       " along dimension ", dim, " for this kernel");
  return checkLayout(argument, spec.traits);
}

static TensorMapDesc describeTensorMap(const Param &param,
                                       const MatrixRef &matrix) {
  int inner = param.dim, outer = 1 - inner;
  int64_t elementBytes = bitsOf(matrix.type) / 8;
  // TMA wants a valid stride even where it never takes a step.
  int64_t strideBytes =
      matrix.sizes[outer] > 1 && !isEmpty(matrix)
          ? matrix.strides[outer] * elementBytes
          : roundUp(matrix.sizes[inner] * elementBytes, kTensorMapAlignBytes);
  int lines = param.boxOuter;
  if (param.isLastBox && lines > 0 && matrix.sizes[outer] % lines != 0)
    lines = static_cast<int>(matrix.sizes[outer] % lines);
  return {.address = matrix.data,
          .type = storageOf(matrix.type),
          .extents = {matrix.sizes[inner], matrix.sizes[outer]},
          .strideBytes = strideBytes,
          .box = {param.boxInner, lines},
          .swizzleBytes = param.swizzleBytes,
          .roundToTf32 = param.roundToTf32};
}

static Status checkTensorMap(const Argument &argument, const Param &param) {
  const MatrixRef &matrix = argument.matrix;
  if (isEmpty(matrix))
    return {};
  int bits = bitsOf(matrix.type);
  TensorMapDesc map = describeTensorMap(param, matrix);
  bool isContiguous = map.extents[0] == 1 || matrix.strides[param.dim] == 1;
  uintptr_t starts = reinterpret_cast<uintptr_t>(map.address) | map.strideBytes;
  if (bits < 8 || !isContiguous || starts % kTensorMapAlignBytes != 0 ||
      map.strideBytes < map.extents[0] * bits / 8 ||
      map.strideBytes >= kMaxTensorMapStrideBytes)
    return makeError(argument, " cannot be a tensor map, which needs whole ",
                     "bytes in contiguous ", param.dim ? "rows" : "columns",
                     " that start at multiples of 16 bytes, do not overlap and "
                     "are under 2^40 bytes apart");
  return {};
}

//===----------------------------------------------------------------------===//
// Binding
//===----------------------------------------------------------------------===//

static Status checkArguments(const Manifest &manifest,
                             std::span<const MatrixRef> arguments) {
  if (arguments.size() != manifest.arguments.size())
    return makeError("the kernel takes ", manifest.arguments.size(),
                     " matrices but was given ", arguments.size());
  bool isMatmul = manifest.isMatmul && arguments.size() == 3;
  auto argumentAt = [&](size_t i) {
    return Argument{arguments[i], i, isMatmul};
  };

  if (isMatmul) {
    TILEGEMM_TRY(checkMatmul(arguments[0], arguments[1], arguments[2]));
  } else {
    for (size_t i = 0; i < arguments.size(); ++i)
      TILEGEMM_TRY(checkAddressable(argumentAt(i)));
    for (size_t i = 0; i < arguments.size(); ++i)
      if (manifest.arguments[i].written)
        TILEGEMM_TRY(checkWritable(argumentAt(i), arguments));
  }
  for (size_t i = 0; i < arguments.size(); ++i)
    TILEGEMM_TRY(checkAgainst(argumentAt(i), manifest.arguments[i]));
  for (const Param &param : manifest.params)
    if (param.kind == ParamKind::TensorMap && !param.repacked)
      TILEGEMM_TRY(checkTensorMap(argumentAt(param.argument), param));
  return {};
}

static Status sizeRepacks(const Manifest &manifest, Binding &binding) {
  int64_t tiles = 0;
  for (const auto &[argument, type, major] : manifest.repacks) {
    const MatrixRef &source = binding.arguments[argument];
    auto [rows, cols] = source.sizes;
    if (static_cast<double>(rows) * static_cast<double>(cols) >
        kMaxRepackedElements)
      return makeError(
          Argument{source, size_t(argument), manifest.isMatmul},
          " is too large to repack; pin load_a=direct,load_b=direct");
    binding.size.repackedBytes +=
        repackedBytes(repackedMatrix(source, type, major));
    SharedLayout tile =
        repackTile(manifest.arguments[argument].traits, type, major).layout;
    tiles += ceilDiv(rows, tile.rows) * ceilDiv(cols, tile.cols);
  }
  binding.repackBlocks =
      std::min<int64_t>(tiles, manifest.repackLaunch.maxBlocks);
  return {};
}

Result<Binding> tilegemm::bindArguments(const Manifest &manifest,
                                        std::span<const MatrixRef> arguments) {
  TILEGEMM_TRY(checkArguments(manifest, arguments));
  auto valueOf = [&](const Extent &extent) {
    return extent.constant != kDynamic
               ? extent.constant
               : arguments[extent.argument].sizes[extent.dim];
  };
  const auto &[m, n, k] = manifest.extents;
  Shape shape = {valueOf(m), valueOf(n), valueOf(k)};
  TILEGEMM_TRY_ASSIGN(GridSize size, sizeGrid(manifest.grid, shape));
  Binding binding = {arguments, manifest.repacks, shape, size};
  if (size.blocks > 0)
    TILEGEMM_TRY(sizeRepacks(manifest, binding));
  return binding;
}

MatrixRef Binding::repacked(size_t index, const WorkspaceRef &workspace) const {
  std::byte *next = workspace.repacked;
  MatrixRef copy;
  for (const auto &[argument, type, major] : repacks.first(index + 1)) {
    copy = repackedMatrix(arguments[argument], type, major);
    copy.data = next;
    next += repackedBytes(copy);
  }
  return copy;
}

ParamValue Binding::valueOf(const Param &param,
                            const WorkspaceRef &workspace) const {
  auto matrix = [&] {
    return param.repacked ? repacked(param.repacked - 1, workspace)
                          : arguments[param.argument];
  };
  switch (param.kind) {
  case ParamKind::Pointer:
    return matrix().data;
  case ParamKind::Size:
    return static_cast<int32_t>(arguments[param.argument].sizes[param.dim]);
  case ParamKind::Stride:
    // An unused stride may be odd, and must not misalign a masked access.
    return usedStride(matrix(), param.dim);
  case ParamKind::TensorMap:
    return describeTensorMap(param, matrix());
  case ParamKind::Partials:
    return workspace.partials;
  case ParamKind::Counters:
    return workspace.counters;
  }
  __builtin_unreachable();
}
