//===- GemmFit.cpp - Fit the cost model's constants to timings ------------===//

#include "Fit.h"
#include "tilegemm/Planner/Planner.h"
#include "tilegemm/Support/Try.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

using namespace tilegemm;
using llvm::formatv;
using llvm::StringRef;
namespace cl = llvm::cl;

using Row = llvm::StringMap<std::string>;

static std::vector<std::string> fieldsOf(StringRef line) {
  std::vector<std::string> fields(1);
  bool isQuoted = false;
  for (char c : line.rtrim()) {
    if (c == '"')
      isQuoted = !isQuoted;
    else if (c == ',' && !isQuoted)
      fields.emplace_back();
    else
      fields.back() += c;
  }
  return fields;
}

static Status addTiming(const Row &row, StringRef device, Cases &cases) {
  double measuredUs = 0;
  int smCount = 0;
  if (!llvm::to_float(row.lookup("measured_us"), measuredUs) ||
      !(measuredUs > 0) || !llvm::to_integer(row.lookup("sm_count"), smCount))
    return makeError("it has no measured_us or no sm_count");
  TILEGEMM_TRY_ASSIGN(Target target, resolveTarget(device, nullptr, smCount));
  TILEGEMM_TRY_ASSIGN(Shape shape,
                      parseShape(row.lookup("m") + "x" + row.lookup("n") + "x" +
                                 row.lookup("k")));
  TILEGEMM_TRY_ASSIGN(ElementType type, parseElementType(row.lookup("dtype")));
  TILEGEMM_TRY_ASSIGN(Problem problem,
                      denseProblem(shape, row.lookup("layout"), type, type,
                                   defaultResult(type, type)));
  TILEGEMM_TRY_ASSIGN(Config config, parseConfig(row.lookup("config")));
  TILEGEMM_TRY_ASSIGN(Ranking ranking, rankPlans(problem, target, config));
  cases[{problem, target}].push_back({ranking.plans.front(), measuredUs});
  return {};
}

static Status readTimings(StringRef path, StringRef device, Cases &cases) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return makeError("cannot read ", path.str(), ": ",
                     file.getError().message());
  llvm::line_iterator line(**file);
  std::vector<std::string> names = fieldsOf(line.is_at_end() ? "" : *line++);
  for (; !line.is_at_end(); ++line) {
    Row row;
    std::vector<std::string> fields = fieldsOf(*line);
    for (auto [name, field] : llvm::zip(names, fields))
      row[name] = field;
    if (Status added = addTiming(row, device, cases); !added)
      llvm::WithColor::warning()
          << formatv("skipping {0}:{1}: {2}\n", path, line.line_number(),
                     added.error().message);
  }
  return {};
}

/// Shows what the model misses, in each case whose pick is not near the best.
static void printMisses(const Cases &cases, const CostConstants &constants) {
  for (const auto &entry : cases) {
    const auto &[problem, target] = entry.first;
    auto predict = [&](const Timing &timing) {
      return estimate(entry.first.first, entry.first.second, timing.plan,
                      constants)
          .totalUs();
    };
    Timing pick = std::ranges::min(entry.second, {}, predict);
    Timing best = std::ranges::min(entry.second, {}, &Timing::measuredUs);
    if (best.measuredUs > 0.93 * pick.measuredUs)
      continue;
    llvm::errs() << concat(problem.shape, " on ", target.smCount, " SMs\n");
    for (const Timing &timing : {pick, best})
      llvm::errs() << formatv("  {0,7:f1} us, predicted {1,7:f1}: {2}\n",
                              timing.measuredUs, predict(timing),
                              toString(timing.plan.config()));
  }
}

int main(int argc, char **argv) {
  cl::list<std::string> files(
      cl::Positional, cl::OneOrMore,
      cl::desc("<CSV files of python -m tilegemm.bench model>"));
  cl::opt<std::string> device(
      "target", cl::Required,
      cl::desc("The device that gave the timings, such as h100"));
  cl::ParseCommandLineOptions(argc, argv,
                              "Prints new values for CostConstants.def\n");

  Cases cases;
  for (const std::string &path : files) {
    if (Status read = readTimings(path, device, cases); !read) {
      llvm::WithColor::error() << read.error().message << "\n";
      return 1;
    }
  }
  if (cases.empty()) {
    llvm::WithColor::error() << "the files have no timings\n";
    return 1;
  }
  CostConstants fitted = fit(cases);
#define TILEGEMM_COST(name, value)                                             \
  llvm::outs() << llvm::format("TILEGEMM_COST(" #name ", %.4g)\n", fitted.name);
#include "tilegemm/Planner/CostConstants.def"
  printMisses(cases, fitted);
  Score before = scoreOf(cases, {}), after = scoreOf(cases, fitted);
  llvm::errs() << formatv("{0} cases: the loss goes from {1:f4} to {2:f4}, and "
                          "the picks' speed from {3:f3} to {4:f3}\n",
                          cases.size(), before.loss, after.loss,
                          before.pickSpeed, after.pickSpeed);
}
