//===- GemmFit.cpp - Fit the cost model's constants to timings ------------===//

#include "Csv.h"
#include "Fit.h"
#include "TimedProblem.h"
#include "tilegemm/Planner/Family.h"
#include "tilegemm/Planner/Planner.h"
#include "tilegemm/Support/Try.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

#include <cmath>
#include <numeric>

using namespace tilegemm;
using llvm::formatv;
namespace cl = llvm::cl;

namespace {
struct File {
  std::string path, device;
  double weight;
};
} // namespace

static constexpr std::array kConstants = {
#define TILEGEMM_COST(name, value)                                             \
  std::pair(llvm::StringLiteral(#name), &CostConstants::name),
#include "tilegemm/Planner/CostConstants.def"
};

static Status addTiming(const CsvRow &row, const File &file, Cases &cases) {
  double measuredUs = 0;
  int smCount = 0;
  if (!llvm::to_float(row.number("measured_us"), measuredUs) ||
      !(measuredUs > 0) || !std::isfinite(measuredUs) ||
      !llvm::to_integer(row.lookup("sm_count"), smCount, /*Base=*/10))
    return makeError("it has no measured_us or no sm_count");
  TILEGEMM_TRY_ASSIGN(Target target,
                      resolveTarget(file.device, nullptr, smCount));
  TILEGEMM_TRY_ASSIGN(Problem problem, problemOf(row));
  TILEGEMM_TRY_ASSIGN(Config config, parseConfig(row.lookup("config")));
  TILEGEMM_TRY_ASSIGN(Ranking ranking, rankPlans(problem, target, config));
  Case &timed = cases[{problem, target}];
  timed.timings.push_back({ranking.plans.front(), measuredUs});
  timed.weight = std::max(timed.weight, file.weight);
  return {};
}

static Status readTimings(const File &file, Cases &cases) {
  TILEGEMM_TRY(resolveTarget(file.device));
  TILEGEMM_TRY_ASSIGN(std::vector<CsvRow> rows,
                      readCsv(file.path,
                              {"dtype", "layout", "m", "n", "k", "sm_count",
                               "config", "measured_us"},
                              {"weights"}));
  for (const CsvRow &row : rows)
    if (Status added = addTiming(row, file, cases); !added)
      llvm::WithColor::warning()
          << formatv("skipping {0}:{1}: {2}\n", file.path, row.line,
                     added.error().message);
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
    Timing pick = std::ranges::min(entry.second.timings, {}, predict);
    Timing best =
        std::ranges::min(entry.second.timings, {}, &Timing::measuredUs);
    if (best.measuredUs > 0.93 * pick.measuredUs)
      continue;
    llvm::errs() << concat(problem.shape, " on ", target.smCount, " SMs\n");
    for (const Timing &timing : {pick, best})
      llvm::errs() << formatv("  {0,7:f1} us, predicted {1,7:f1}: {2}\n",
                              timing.measuredUs, predict(timing),
                              toString(timing.plan.config()));
  }
}

/// The last value that `option` was given before `position`.
template <typename T>
static T valueAt(const cl::list<T> &option, unsigned position, T otherwise) {
  for (auto [i, value] : llvm::enumerate(option))
    if (option.getPosition(i) < position)
      otherwise = value;
  return otherwise;
}

static Result<std::vector<Constant>>
constantsBut(llvm::ArrayRef<std::string> held) {
  for (const std::string &name : held)
    if (!llvm::is_contained(llvm::make_first_range(kConstants), name))
      return makeError("--hold names '", name,
                       "', which is not in CostConstants.def");
  std::vector<Constant> free;
  for (auto [name, constant] : kConstants)
    if (!llvm::is_contained(held, name))
      free.push_back(constant);
  return free;
}

static Result<Cases> readCases(llvm::ArrayRef<File> files) {
  Cases cases;
  for (const File &file : files) {
    if (!(file.weight > 0))
      return makeError("--weight must be more than 0");
    TILEGEMM_TRY(readTimings(file, cases));
  }
  if (cases.empty())
    return makeError("the files have no timings");
  return cases;
}

/// The best time over that of the kernel that a call runs, where that is timed.
/// Unaligned calls run kernels that assume less than the timed ones.
static std::vector<double> speedsOfCalls(const Cases &cases) {
  std::vector<double> speeds;
  for (const auto &[key, timed] : cases) {
    const auto &[problem, target] = key;
    if (std::min({problem.a.accessBits(), problem.b.accessBits(),
                  problem.c.accessBits()}) < kMaxAccessBits)
      continue;
    Result<CallPlan> pick = chooseForCall(problem, target, {});
    double bestUs =
        std::ranges::min(timed.timings, {}, &Timing::measuredUs).measuredUs;
    for (const Timing &timing : timed.timings)
      if (pick && timing.plan.config() == pick->plan.config())
        speeds.push_back(bestUs / timing.measuredUs);
  }
  return speeds;
}

static Status judge(llvm::ArrayRef<File> files) {
  TILEGEMM_TRY_ASSIGN(Cases cases, readCases(files));
  printMisses(cases, {});
  Score score = scoreOf(cases, {});
  llvm::outs() << formatv("{0} cases: the picks' speed is {1:f3} on average, "
                          "and {2:f3} at worst\n",
                          cases.size(), score.pickSpeed, score.worstPickSpeed);
  if (std::vector<double> speeds = speedsOfCalls(cases); !speeds.empty())
    llvm::outs() << formatv(
        "{0} have a time for the kernel that a call runs: its speed is {1:f3} "
        "on average, and {2:f3} at worst\n",
        speeds.size(),
        std::reduce(speeds.begin(), speeds.end()) / double(speeds.size()),
        std::ranges::min(speeds));
  return {};
}

static Status fitAndPrint(llvm::ArrayRef<File> files,
                          llvm::ArrayRef<std::string> held) {
  TILEGEMM_TRY_ASSIGN(std::vector<Constant> free, constantsBut(held));
  TILEGEMM_TRY_ASSIGN(Cases cases, readCases(files));
  CostConstants fitted = fit(cases, free);
  for (auto [name, constant] : kConstants)
    llvm::outs() << llvm::format("TILEGEMM_COST(%s, %.4g)\n", name.data(),
                                 fitted.*constant);
  printMisses(cases, fitted);
  Score before = scoreOf(cases, {}), after = scoreOf(cases, fitted);
  llvm::errs() << formatv("{0} cases: the loss goes from {1:f4} to {2:f4}, and "
                          "the picks' speed from {3:f3} to {4:f3}\n",
                          cases.size(), before.loss, after.loss,
                          before.pickSpeed, after.pickSpeed);
  return {};
}

int main(int argc, char **argv) {
  cl::list<std::string> paths(
      cl::Positional, cl::OneOrMore,
      cl::desc("<CSV files of python -m tilegemm.bench model>"));
  cl::list<std::string> devices(
      "target", cl::OneOrMore,
      cl::desc("The device that gave the files after it, such as h100"));
  cl::list<double> weights(
      "weight", cl::desc("How much the files after it count (default: 1)"));
  cl::list<std::string> held("hold", cl::CommaSeparated,
                             cl::desc("Constants that keep their values"));
  cl::opt<bool> judges(
      "judge", cl::desc("Only say what the present constants' picks lose"));
  cl::ParseCommandLineOptions(argc, argv,
                              "Prints new values for CostConstants.def\n");

  if (std::max(devices.Option::getPosition(), weights.Option::getPosition()) >
      paths.getPosition(paths.size() - 1)) {
    llvm::WithColor::error()
        << "--target and --weight go before the files that they apply to\n";
    return 1;
  }
  std::vector<File> files;
  for (auto [i, path] : llvm::enumerate(paths))
    files.push_back({path, valueAt(devices, paths.getPosition(i), devices[0]),
                     valueAt(weights, paths.getPosition(i), 1.0)});
  Status done = judges ? judge(files) : fitAndPrint(files, held);
  if (!done)
    llvm::WithColor::error() << done.error().message << "\n";
  return done ? 0 : 1;
}
