//===- Manifest.cpp - All that is needed to launch a kernel ---------------===//

#include "tilegemm/Manifest/Manifest.h"

#include "tilegemm/Hardware/Quantization.h"

#include <bit>

using namespace tilegemm;

static bool within(int64_t least, int64_t most, auto... values) {
  return ((least <= values && values <= most) && ...);
}

/// Whether a product's arguments are in their order, and of forms that suit its
/// groups. A hand-written kernel has only matrices and scalars.
static bool hasItsParts(const Manifest &manifest) {
  const std::vector<ArgumentSpec> &specs = manifest.arguments;
  Grouping grouping = manifest.grid.grouping;
  if (!manifest.isMatmul)
    return grouping == Grouping::None &&
           std::ranges::all_of(specs, [](const ArgumentSpec &spec) {
             return spec.form == Form::Matrix || spec.form == Form::Scalar;
           });
  auto isInPlace = [&](Part part) {
    return positionOf(part) < specs.size() &&
           specs[positionOf(part)].part == part;
  };
  auto suitsGroups = [&](const ArgumentSpec &spec) {
    if (kindOf(spec.part) == PartKind::Indices)
      return spec.form == Form::Matrix && grouping != Grouping::List;
    return spec.form == Form::Scalar
               ? spec.part == Part::Input || spec.part == Part::NormEpsilon
               : (spec.form == Form::List) == (grouping == Grouping::List);
  };
  return isInPlace(Part::A) && isInPlace(Part::B) && isInPlace(Part::C) &&
         (!hasOffsets(grouping) || findPart(specs, Part::Offsets) ||
          findPart(specs, Part::Counts)) &&
         std::ranges::all_of(specs, suitsGroups);
}

static bool canCopy(const Repack &repack, const MatrixTraits &source) {
  return repack.major != Major::None &&
         std::has_single_bit(static_cast<unsigned>(source.accessBits())) &&
         bitsOf(source.type) <=
             std::min(source.accessBits(), bitsOf(repack.type));
}

bool Manifest::isConsistent() const {
  auto formOf = [&](int argument) -> std::optional<Form> {
    if (!within(0, std::ssize(arguments) - 1, argument))
      return std::nullopt;
    return arguments[argument].form;
  };
  auto isSound = [&](const Param &param) {
    std::optional<Form> form = formOf(param.argument);
    bool hasGroupDim =
        param.kind == ParamKind::Size || param.kind == ParamKind::Stride;
    // These name argument 0, whatever its form, but do not use it.
    bool isOfGrid = param.kind == ParamKind::Partials ||
                    param.kind == ParamKind::Counters || param.isOfSplit();
    return form && (!param.isOfSplit() || grid.splitK > 1) &&
           (isOfGrid ||
            (form == Form::Scalar) == (param.kind == ParamKind::Scalar)) &&
           within(0, hasGroupDim ? kGroupDim : 1, param.dim) &&
           within(0, 256, param.boxInner, param.boxOuter) &&
           within(0, std::ssize(repacks), param.repacked);
  };
  using std::ranges::all_of;
  return arch && hasItsParts(*this) && all_of(params, isSound) &&
         all_of(repackLaunch.params, isSound) &&
         all_of(repacks,
                [&](const Repack &repack) {
                  return formOf(repack.argument) == Form::Matrix &&
                         canCopy(repack, arguments[repack.argument].traits);
                }) &&
         within(0, 1 << 20, repackLaunch.maxBlocks) &&
         all_of(extents,
                [&](const Extent &extent) {
                  return within(0, kMaxExtent, extent.constant) ||
                         (extent.constant == kDynamic &&
                          within(0, 1, extent.dim) &&
                          formOf(extent.argument).value_or(Form::Scalar) !=
                              Form::Scalar);
                }) &&
         all_of(arguments,
                [&](const ArgumentSpec &spec) {
                  return within(4, kMaxAccessBits, spec.traits.alignBits,
                                spec.traits.extentBits) &&
                         isGroupSize(spec.groupSize) &&
                         (!spec.isTiled ||
                          kindOf(spec.part) == PartKind::Microscale);
                }) &&
         within(1, kMaxTileExtent, grid.tile.m, grid.tile.n, grid.tile.k) &&
         within(1, 1024, grid.splitK, threads) &&
         within(1, kMaxClusterSize, grid.clusterM, grid.clusterN) &&
         within(1, kMaxClusterSize, grid.clusterSize()) &&
         within(1, 1 << 20, grid.residentBlocks) &&
         within(0, 1 << 20, grid.partialBytes, grid.countersPerTile) &&
         within(0, arch->sharedBytes, sharedBytes);
}
