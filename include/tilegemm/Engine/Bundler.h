//===- Bundler.h - Compiling the kernels of a bundle ------------*- C++ -*-===//

#ifndef TILEGEMM_ENGINE_BUNDLER_H
#define TILEGEMM_ENGINE_BUNDLER_H

#include "tilegemm/Compiler/Variant.h"

namespace tilegemm {

/// MLIR text that holds one kernel, or one product and nothing else to run.
struct Source {
  /// `name` is what diagnostics call the file.
  static Result<Source> open(std::string_view text, std::string_view name);

  /// Its pins are those of the source, under `pins`.
  Result<Program> lower(const Target &target, const Config &pins) const;
  /// As compileVariant.
  Result<Variant> compile(const Target &target, const Config &pins) const;
  /// The configs of that variant's kernels, as chooseForAllRows gives them.
  Result<std::map<int64_t, Config>> configs(const Target &target,
                                            const Config &pins) const;

  /// For Program::parse. A product of linalg ops has been imported.
  std::string kernel, name;
  /// The one that the text names, if it does.
  std::optional<Target> attachedTarget;
  Result<SourceArguments> arguments;
  /// Whether `compile` adds a product's kind, types and tile to its kernels'
  /// names, for a profiler.
  bool describesKernels = false;
};

/// Opens and compiles a Source.
Result<Variant> compileSource(std::string_view text, std::string_view name,
                              const Target &target, const Config &pins);

} // namespace tilegemm

#endif // TILEGEMM_ENGINE_BUNDLER_H
