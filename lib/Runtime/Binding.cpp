//===- Binding.cpp - From a call's matrices to a kernel's parameters ------===//

#include "tilegemm/Runtime/Binding.h"

#include "Checks.h"
#include "Overlap.h"
#include "TensorMap.h"
#include "tilegemm/Hardware/Repack.h"
#include "tilegemm/Support/Try.h"

#include <numeric>

using namespace tilegemm;

/// No GPU has this much memory, and sums of such sizes do not overflow.
static constexpr double kMaxRepackedElements = 0x1p40;

Status tilegemm::checkArguments(const Manifest &manifest,
                                std::span<const Argument> arguments,
                                std::span<const int> numbers) {
  Checks checks = {manifest.arguments, arguments, numbers};
  TILEGEMM_TRY(checks.checkForms());
  if (manifest.isMatmul)
    TILEGEMM_TRY(checks.checkSizesAgree(manifest.grid.grouping));
  TILEGEMM_TRY(checks.checkWritable());
  return checks.checkAssumptions();
}

static Status checkTensorMaps(const Manifest &manifest,
                              std::span<const Argument> arguments) {
  Checks checks = {manifest.arguments, arguments};
  for (const Param &param : manifest.params)
    if (param.kind == ParamKind::TensorMap && !param.repacked)
      for (const MatrixRef &matrix : matricesOf(arguments[param.argument]))
        TILEGEMM_TRY(
            checkTensorMap(checks.named(param.argument, matrix), param));
  return {};
}

static Status sizeRepacks(const Manifest &manifest, Binding &binding) {
  int64_t tiles = 0;
  for (const auto &[argument, type, major] : manifest.repacks) {
    const auto &source = std::get<MatrixRef>(binding.arguments[argument]);
    auto [rows, cols] = source.sizes;
    if (static_cast<double>(rows) * static_cast<double>(cols) >
        kMaxRepackedElements)
      return makeError(
          Checks{manifest.arguments, binding.arguments}.named(argument, source),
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

/// The work loop's bounds for one member of the lists, or else for member 0.
static Shape boundsOf(const Binding &binding, size_t member) {
  auto valueOf = [&](const Extent &extent) {
    return extent.constant != kDynamic
               ? extent.constant
               : matricesOf(binding.arguments[extent.argument])[member]
                     .sizes[extent.dim];
  };
  const auto &[m, n, k] = binding.manifest->extents;
  return {valueOf(m), valueOf(n), valueOf(k)};
}

static size_t membersOf(const Binding &binding) {
  return matricesOf(binding.arguments.front()).size();
}

static Work workOf(const Binding &binding) {
  const WorkGrid &grid = binding.manifest->grid;
  if (grid.grouping != Grouping::List)
    return grid.workOf(boundsOf(binding, 0), binding.sizes.groups);
  Work all;
  for (size_t member = 0; member < membersOf(binding); ++member) {
    Work own = grid.workOf(boundsOf(binding, member), 1);
    all = {all.tiles + own.tiles, all.steps + own.steps};
  }
  return all;
}

/// Where the array of `param` starts in the table, or with null, where it ends.
static int64_t tableOffset(const Binding &binding, const Param *param) {
  int64_t offset = 0;
  for (const Param &earlier : binding.manifest->params) {
    if (param && earlier == *param)
      break;
    if (binding.manifest->isTabled(earlier))
      offset += roundUp(static_cast<int64_t>(membersOf(binding)) *
                            tabledBytes(earlier.kind),
                        kTensorMapBytes);
  }
  return offset;
}

Result<Binding> tilegemm::bindArguments(const Manifest &manifest,
                                        std::span<const Argument> arguments) {
  TILEGEMM_TRY(checkArguments(manifest, arguments));
  TILEGEMM_TRY(checkTensorMaps(manifest, arguments));
  Binding binding = {&manifest, arguments, {}, {}};
  binding.sizes = manifest.isMatmul ? sizesOf(manifest.grid.grouping,
                                              manifest.arguments, arguments)
                                    : Sizes{boundsOf(binding, 0)};
  TILEGEMM_TRY_ASSIGN(binding.size, sizeGrid(manifest.grid, workOf(binding)));
  if (binding.size.blocks > 0) {
    TILEGEMM_TRY(sizeRepacks(manifest, binding));
    binding.size.tableBytes = tableOffset(binding, nullptr);
  }
  return binding;
}

MatrixRef Binding::repacked(size_t index, const WorkspaceRef &workspace) const {
  std::byte *next = workspace.repacked;
  MatrixRef copy;
  for (const auto &[argument, type, major] :
       std::span(manifest->repacks).first(index + 1)) {
    copy =
        repackedMatrix(std::get<MatrixRef>(arguments[argument]), type, major);
    copy.data = next;
    next += repackedBytes(copy);
  }
  return copy;
}

static ParamValue describe(const Param &param, Form form,
                           const MatrixRef &matrix) {
  if (param.kind == ParamKind::Pointer)
    return matrix.data;
  if (param.kind == ParamKind::TensorMap)
    return describeTensorMap(param, form, matrix);
  // An unused stride may be odd, and must not misalign a masked access.
  if (param.kind == ParamKind::Stride)
    return usedStride(matrix, param.dim);
  return static_cast<int32_t>(sizeAlong(matrix, param.dim));
}

ParamValue Binding::valueOf(const Param &param,
                            const WorkspaceRef &workspace) const {
  if (param.kind == ParamKind::Partials)
    return workspace.partials;
  if (param.kind == ParamKind::Counters)
    return workspace.counters;
  if (param.kind == ParamKind::SplitCount)
    return manifest->grid.splitK;
  if (param.kind == ParamKind::SplitReciprocal)
    return static_cast<int64_t>(~uint64_t{0} / manifest->grid.splitK + 1);
  const Argument &argument = arguments[param.argument];
  const ArgumentSpec &spec = manifest->arguments[param.argument];
  if (const double *scalar = std::get_if<double>(&argument)) {
    if (spec.traits.type == ElementType::S32)
      return static_cast<int32_t>(*scalar);
    if (spec.traits.type == ElementType::F32)
      return static_cast<float>(*scalar);
    return *scalar;
  }
  if (manifest->isTabled(param))
    return static_cast<void *>(workspace.table + tableOffset(*this, &param));
  if (spec.form == Form::List)
    return static_cast<int32_t>(membersOf(*this));
  return describe(param, spec.form,
                  param.repacked ? repacked(param.repacked - 1, workspace)
                                 : std::get<MatrixRef>(argument));
}

Status Binding::writeTable(std::byte *table, Encoder encode) const {
  // Blocks take tiles in turn, so the shortest should be the last.
  std::vector<size_t> order(membersOf(*this));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t member) {
    return std::pair(-boundsOf(*this, member).k, member);
  });
  for (const Param &param : manifest->params) {
    if (!manifest->isTabled(param))
      continue;
    std::byte *next = table + tableOffset(*this, &param);
    for (size_t member : order) {
      TILEGEMM_TRY(
          encode(describe(param, Form::List,
                          matricesOf(arguments[param.argument])[member]),
                 next));
      next += tabledBytes(param.kind);
    }
  }
  return {};
}
