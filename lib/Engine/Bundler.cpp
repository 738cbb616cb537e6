//===- Bundler.cpp - Compiling the kernels of a bundle --------------------===//

#include "tilegemm/Engine/Bundler.h"

#include "tilegemm/Compiler/HostProgram.h"
#include "tilegemm/Planner/Report.h"
#include "tilegemm/Support/Try.h"

using namespace tilegemm;

Result<Source> Source::open(std::string_view text, std::string_view name) {
  TILEGEMM_TRY_ASSIGN(auto host, HostProgram::parse(text, name, {}));
  if (!host) {
    TILEGEMM_TRY_ASSIGN(Program program, Program::parse(text, name));
    return Source{std::string(text), std::string(name), program.target(),
                  program.arguments()};
  }
  if (!host->isOneLaunch())
    return makeError(name, " must be one product, but has other code too");
  return Source{host->kernels().front().text, std::string(name), host->target(),
                host->arguments()};
}

Result<Program> Source::lower(const Target &target, const Config &pins) const {
  TILEGEMM_TRY_ASSIGN(Program program, Program::parse(kernel, name));
  if (program.isLowered() && pins != Config())
    return makeError(name, " has already been lowered; give no config");
  TILEGEMM_TRY(program.lower(target, pins));
  return program;
}

Result<Variant> Source::compile(const Target &target,
                                const Config &pins) const {
  TILEGEMM_TRY_ASSIGN(Program parsed, Program::parse(kernel, name));
  if (parsed.isLowered()) {
    TILEGEMM_TRY_ASSIGN(Program program, lower(target, pins));
    return variantOf(program, target);
  }
  TILEGEMM_TRY_ASSIGN(auto request, parsed.request());
  return compileVariant(
      request.first, target,
      [&](const Problem &) { return merge(pins, request.second); },
      [&](const Config &config) -> Result<Program> {
        const Problem &problem = request.first;
        TILEGEMM_TRY_ASSIGN(Program program, Program::parse(kernel, name));
        // Lowering explains a config that cannot work.
        if (describesKernels && !problem.program)
          if (Result<Ranking> ranking = rankPlans(problem, target, config))
            program.extendName("_" +
                               kernelName(problem, ranking->plans.front()));
        TILEGEMM_TRY(program.lower(target, config));
        return program;
      });
}

Result<std::map<int64_t, Config>> Source::configs(const Target &target,
                                                  const Config &pins) const {
  TILEGEMM_TRY_ASSIGN(Program program, Program::parse(kernel, name));
  TILEGEMM_TRY_ASSIGN(auto request, program.request());
  Config merged = merge(pins, request.second);
  TILEGEMM_TRY(program.lower(target, merged));
  if (!hasKernelsByRows(request.first, program))
    return std::map<int64_t, Config>{{kMaxExtent, merged}};
  return chooseForAllRows(request.first, target,
                          [&](const Problem &) { return merged; });
}

Result<Variant> tilegemm::compileSource(std::string_view text,
                                        std::string_view name,
                                        const Target &target,
                                        const Config &pins) {
  TILEGEMM_TRY_ASSIGN(Source source, Source::open(text, name));
  return source.compile(target, pins);
}
