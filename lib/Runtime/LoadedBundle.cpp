//===- LoadedBundle.cpp - A bundle's kernels for one GPU ------------------===//

#include "tilegemm/Runtime/LoadedBundle.h"

#include "Checks.h"
#include "tilegemm/Support/Try.h"

using namespace tilegemm;

static Status checkRuns(const Device &device, const Variant &variant) {
  for (const KernelImage &image : variant.kernels)
    TILEGEMM_TRY(device.checkRuns(image.manifest));
  return {};
}

static Result<const Variant *> choose(const Device &device,
                                      const Bundle &bundle) {
  const DeviceInfo &gpu = device.info();
  std::vector<const Variant *> ranked;
  ranked.reserve(bundle.variants.size());
  for (const Variant &variant : bundle.variants)
    ranked.push_back(&variant);
  std::ranges::sort(ranked, {}, [&](const Variant *variant) {
    return std::tuple(-variant->arch().version, variant->arch().isPortable(),
                      std::abs(variant->smCount - gpu.smCount), variant);
  });
  std::optional<Error> oldDriver;
  for (const Variant *variant : ranked) {
    Status runs = checkRuns(device, *variant);
    if (runs)
      return variant;
    if (runs.error().kind == ErrorKind::Driver)
      oldDriver = runs.error();
  }
  if (oldDriver)
    return *oldDriver;
  auto describe = [&](const Variant &variant) {
    return concat(variant.arch().name, variant.arch().runsOn(gpu.version)
                                           ? " (with more shared memory)"
                                           : "");
  };
  return makeError(ErrorKind::WrongGpu,
                   "the bundle is for another GPU: ", gpu.name, " is sm_",
                   gpu.version, " and the kernels are for ",
                   commaSeparated(bundle.variants, describe),
                   "; compile it with this GPU in --target");
}

Result<LoadedBundle> LoadedBundle::load(const Device &device,
                                        const Bundle &bundle) {
  TILEGEMM_TRY_ASSIGN(const Variant *variant, choose(device, bundle));
  LoadedBundle loaded;
  loaded.ranges = variant->ranges;
  for (const auto &[manifest, ptx] : variant->kernels) {
    TILEGEMM_TRY_ASSIGN(Kernel kernel, Kernel::load(device, manifest, ptx));
    loaded.kernels.push_back(std::move(kernel));
  }
  return loaded;
}

Result<const Kernel *>
LoadedBundle::kernelFor(std::span<const Argument> arguments) const {
  if (ranges.size() == 1)
    return &kernels[ranges.front().kernel];
  const Manifest &manifest = kernels.front().manifest();
  TILEGEMM_TRY(Checks{manifest.arguments, arguments}.checkForms());
  int64_t rows =
      sizesOf(manifest.grid.grouping, manifest.arguments, arguments).shape.m;
  return &kernels[std::ranges::lower_bound(ranges, rows, {}, &RowRange::maxRows)
                      ->kernel];
}
