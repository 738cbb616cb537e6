//===- Report.cpp - A plan and its reasons, for people and programs -------===//

#include "tilegemm/Planner/Report.h"

#include "Registers.h"
#include "tilegemm/Hardware/Repack.h"
#include "tilegemm/Planner/AtomSelection.h"
#include "tilegemm/Planner/CostModel.h"
#include "tilegemm/Support/Try.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace tilegemm;
using llvm::formatv;
namespace json = llvm::json;

/// The winner and its runners-up.
static constexpr size_t kShownPlans = 10;

namespace {
struct Row {
  Plan plan;
  /// In the problem's own orientation.
  Config config;
  int64_t blocks;
  int64_t partialBytes;
  int64_t repackedBytes;
  Estimate time;
};

struct Report {
  Sizes sizes;
  size_t legalPlans;
  std::vector<Row> rows;
  std::vector<Rejection> rejections;
  /// Empty unless the inputs are widened or miss the tensor cores.
  std::string fallback;
  /// Set if the first row is a call's.
  std::optional<ChosenBy> chosenBy = {};
};
} // namespace

static int64_t repackedBytes(const Plan &plan, const Shape &shape) {
  int64_t bytes = 0;
  for (auto [staging, sizes] :
       {std::pair(plan.lhs, std::array{shape.m, shape.k}),
        std::pair(plan.rhs, std::array{shape.k, shape.n})})
    if (staging.load == Load::Repack)
      bytes += repackedBytes(repackedMatrix(
          {.sizes = sizes}, staging.matrix.type, staging.matrix.major));
  return bytes;
}

static Result<Report> makeReport(Problem problem, const Target &target,
                                 const Config &pins,
                                 const Plan *chosen = nullptr) {
  TILEGEMM_TRY_ASSIGN(Ranking ranking, rankPlans(problem, target, pins));
  problem = withTypicalSizes(problem);
  if (chosen) {
    std::erase_if(ranking.plans, [own = chosen->config()](const Plan &plan) {
      return plan.config() == own;
    });
    ranking.plans.insert(ranking.plans.begin(), *chosen)->predictedUs =
        estimate(problem, target, *chosen).totalUs();
  }
  std::vector<Row> rows;
  for (const Plan &plan :
       llvm::ArrayRef(ranking.plans).take_front(kShownPlans)) {
    Problem oriented = plan.swap ? problem.transposed() : problem;
    TILEGEMM_TRY_ASSIGN(GridSize size, plan.sizeGrid(oriented));
    rows.push_back({plan, plan.config(), size.blocks, size.partialBytes,
                    repackedBytes(plan, oriented.shape),
                    estimate(problem, target, plan)});
  }
  return Report{
      {ranking.shape, problem.groups},
      ranking.plans.size(),
      std::move(rows),
      std::move(ranking.rejections),
      describeFallback(problem, target, *ranking.plans.front().tiling.atom)};
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

/// Writes already formatted text, where llvm::json would print 17 digits or
/// give each number of a list a line.
static void writeRaw(json::OStream &out, llvm::StringRef key,
                     llvm::StringRef text) {
  out.attributeBegin(key);
  out.rawValue(text);
  out.attributeEnd();
}

static void write(json::OStream &out, llvm::StringRef key, double value) {
  writeRaw(out, key, formatv("{0:f3}", value).str());
}

static void write(json::OStream &out, llvm::StringRef key, const Shape &shape) {
  writeRaw(out, key, concat("[", shape.m, ", ", shape.n, ", ", shape.k, "]"));
}

static void write(json::OStream &out, llvm::StringRef key, const Grid &grid) {
  writeRaw(out, key, concat("[", grid.m, ", ", grid.n, "]"));
}

static llvm::StringRef kindOf(const Plan &plan) {
  const Atom &atom = *plan.tiling.atom;
  if (atom.isVector())
    return plan.swap ? "gevm" : "gemv";
  return atom.usesTensorCores() ? "mma" : "fma";
}

static llvm::StringRef kindOf(Grouping grouping) {
  return kGroupingNames[static_cast<size_t>(grouping)];
}

static void writeRow(json::OStream &out, const Row &row) {
  const auto &[plan, config, blocks, partialBytes, repackedBytes, time] = row;
  const Atom &atom = *plan.tiling.atom;
  out.attribute("kind", kindOf(plan));
  out.attribute("atom", atom.name());
  write(out, "tile", *config.tile);
  write(out, "warps", *config.warps);
  out.attribute("stages", plan.stages);
  write(out, "cluster", *config.cluster);
  out.attribute("split_k", plan.grid.splitK);
  out.attribute("schedule", llvm::StringRef(nameOf(plan.grid.schedule)));
  out.attribute("main_loop", llvm::StringRef(nameOf(plan.mainLoop)));
  out.attribute("swap", plan.swap);
  out.attribute("pdl", plan.dependentLaunch);
  out.attribute("load_a", llvm::StringRef(nameOf(*config.loadA)));
  out.attribute("load_b", llvm::StringRef(nameOf(*config.loadB)));
  out.attribute("config", toString(config));
  out.attribute("blocks", blocks);
  out.attribute("threads", plan.threads);
  out.attribute("blocks_per_sm", plan.blocksPerSm);
  out.attribute("registers", plan.registers + workLoopRegisters(plan));
  out.attribute("shared_bytes", plan.sharedBytes);
  out.attribute("partial_bytes", partialBytes);
  out.attribute("repacked_bytes", repackedBytes);
  write(out, "predicted_us", plan.predictedUs);
  out.attributeObject("estimate", [&] {
    write(out, "waves", time.waves);
    write(out, "padding", time.padding);
    write(out, "start_us", time.startUs);
    write(out, "main_loop_us", time.mainLoopUs);
    write(out, "combine_us", time.combineUs);
    write(out, "store_us", time.storeUs);
  });
}

static void writeWeights(json::OStream &out, const Quantization &weights) {
  out.attribute("group_size", weights.groupSize);
  for (auto [key, traits] :
       {std::pair("scale", weights.scale), std::pair("zero", weights.zero)})
    if (traits)
      out.attribute(key, llvm::StringRef(nameOf(traits->type)));
  out.attribute("interleaved", weights.isInterleaved);
}

static std::string toJson(const Problem &problem, const Target &target,
                          const Report &report) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  json::OStream out(stream, /*IndentSize=*/2);
  out.object([&] {
    write(out, "shape", report.sizes.shape);
    if (problem.grouping != Grouping::None)
      out.attributeObject("groups", [&] {
        out.attribute("kind", ::kindOf(problem.grouping));
        out.attribute("count", report.sizes.groups);
      });
    if (problem.quantization != Quantization())
      out.attributeObject("weights",
                          [&] { writeWeights(out, problem.quantization); });
    if (problem.microscales)
      out.attribute("microscales",
                    llvm::StringRef(nameOf(problem.microscales->a.type)));
    out.attributeObject("target", [&] {
      out.attribute("arch", llvm::StringRef(target.arch->name));
      out.attribute("sm_count", target.smCount);
    });
    writeRow(out, report.rows.front());
    if (report.chosenBy) {
      constexpr std::array kNames = {"family", "config", "tuning"};
      out.attribute("chosen_by", kNames[static_cast<size_t>(*report.chosenBy)]);
      out.attribute("kernel",
                    "tilegemm_" +
                        kernelName(problem, report.rows.front().plan));
    }
    if (!report.fallback.empty())
      out.attribute("fallback", report.fallback);
    out.attribute("candidates", report.legalPlans);
    out.attributeArray("runners_up", [&] {
      for (const Row &row : llvm::ArrayRef(report.rows).drop_front())
        out.object([&] { writeRow(out, row); });
    });
    out.attributeArray("rejected", [&] {
      for (const Rejection &rejection : report.rejections)
        out.object([&] {
          out.attribute("count", rejection.count);
          write(out, "tile", rejection.tile);
          out.attribute("reason", rejection.reason);
        });
    });
  });
  return text + "\n";
}

//===----------------------------------------------------------------------===//
// The table
//===----------------------------------------------------------------------===//

static void printRows(llvm::raw_ostream &out, llvm::ArrayRef<Row> rows) {
  size_t nameWidth = 8;
  for (const Row &row : rows)
    nameWidth = std::max(nameWidth, row.plan.tiling.atom->name().size());
  out << llvm::left_justify("atom", nameWidth)
      << " tile        warps stages cluster schedule        split swap "
         "load A  load B  "
         "blocks  waves padding | start +     loop + combine +  store =       "
         "us\n";
  for (const auto &[plan, config, blocks, partialBytes, repackedBytes, time] :
       rows) {
    out << llvm::left_justify(plan.tiling.atom->name(), nameWidth) << " ";
    out << formatv(
        "{0,-11} {1,5} {2,6} {3,7} {4,-15} {5,5} {6,4} {7,-7} {8,-7} ",
        concat(*config.tile), concat(*config.warps), plan.stages,
        concat(*config.cluster), nameOf(plan.grid.schedule), plan.grid.splitK,
        plan.swap ? "yes" : "no", nameOf(*config.loadA), nameOf(*config.loadB));
    out << formatv("{0,6} {1,6:f2} {2,7:p0} | ", blocks, time.waves,
                   time.padding);
    out << formatv("{0,5:f1} {1,10:f1} {2,9:f1} {3,8:f1} {4,10:f1}\n",
                   time.startUs, time.mainLoopUs, time.combineUs, time.storeUs,
                   plan.predictedUs);
  }
}

std::string tilegemm::describe(const Sizes &sizes, Grouping grouping) {
  const auto &[shape, groups] = sizes;
  if (grouping == Grouping::None)
    return concat(shape);
  if (grouping == Grouping::Batch)
    return concat(shape, " in a batch of ", groups);
  if (grouping == Grouping::List)
    return concat("a list that is like ", groups, " of ", shape);
  return concat(shape, " in ", groups, groups == 1 ? " group" : " groups",
                " along ", ::kindOf(grouping).upper());
}

/// Such as " (interleaved; bf16 scales and zeros for groups of 128)".
static std::string describeWeights(const Quantization &weights) {
  if (weights == Quantization())
    return "";
  const auto &[scale, zero, groupSize, isInterleaved] = weights;
  std::string text = isInterleaved ? "interleaved" : "in the natural order";
  if (scale || zero)
    text += concat("; ", scale ? concat(nameOf(scale->type), " scales") : "",
                   scale && zero ? " and " : "", zero ? "zeros" : "", " for ",
                   groupSize ? concat("groups of ", groupSize) : "all of K");
  return concat(" (", text, ")");
}

/// Such as ", with A gathered and C scattered".
static std::string describeNeighbours(const Problem &problem) {
  std::vector<std::string_view> words;
  for (auto [applies, word] : {std::pair(problem.a.isIndexed, "A gathered"),
                               {problem.b.isIndexed, "B gathered"},
                               {problem.norm.has_value(), "an RMS norm of A"},
                               {problem.microscales.has_value(), "microscales"},
                               {problem.c.isIndexed, "C scattered"}})
    if (applies)
      words.emplace_back(word);
  return words.empty() ? "" : concat(", with ", llvm::join(words, " and "));
}

static std::string toTable(const Problem &problem, const Target &target,
                           const Report &report) {
  const Row &winner = report.rows.front();
  std::string text;
  llvm::raw_string_ostream out(text);
  out << concat(describe(report.sizes, problem.grouping), ", ",
                nameOf(problem.a.type), " by ", nameOf(problem.b.type),
                describeWeights(problem.quantization),
                describeNeighbours(problem), ", on ", target.arch->name,
                " with ", target.smCount, " SMs, using the atom ",
                winner.plan.tiling.atom->name(), "\n");
  if (!report.fallback.empty())
    out << report.fallback << "\n";
  if (target.arch->isOptIn)
    out << "No GPU has run this target, so its times are only estimates.\n";
  else if (const Arch *own = optInArchFor(target.arch->version))
    out << concat("These are portable kernels; ", describeOptIn(*own),
                  " opts into its own instructions.\n");
  out << formatv("\nThe best {0} of {1} legal candidates:\n",
                 report.rows.size(), report.legalPlans);
  printRows(out, report.rows);
  out << "\nChosen: " << toString(winner.config) << "\n";
  if (report.chosenBy) {
    constexpr std::array kReasons = {
        "It is the fastest of the kernels that such calls share at all sizes. "
        "To run another row, pin it or tune the call.",
        "It is the fastest that agrees with the call's config.",
        "The tuning file has it as the fastest that was timed."};
    out << kReasons[static_cast<size_t>(*report.chosenBy)] << "\n";
  }
  if (!report.rejections.empty())
    out << "\nRejected:\n";
  for (const Rejection &rejection : report.rejections)
    out << formatv("{0,6} such as {1}: {2}\n", rejection.count,
                   concat(rejection.tile), rejection.reason);
  return text;
}

//===----------------------------------------------------------------------===//
// Entry points
//===----------------------------------------------------------------------===//

Result<std::string> tilegemm::planAsJson(const Problem &problem,
                                         const Target &target,
                                         const Config &pins) {
  TILEGEMM_TRY_ASSIGN(Report report, makeReport(problem, target, pins));
  return toJson(problem, target, report);
}

Result<std::string> tilegemm::planAsTable(const Problem &problem,
                                          const Target &target,
                                          const Config &pins) {
  TILEGEMM_TRY_ASSIGN(Report report, makeReport(problem, target, pins));
  return toTable(problem, target, report);
}

Result<Explanation> tilegemm::explainChoice(const Problem &problem,
                                            const Target &target,
                                            const Config &pins,
                                            const Plan &plan,
                                            ChosenBy chosenBy) {
  TILEGEMM_TRY_ASSIGN(Report report, makeReport(problem, target, pins, &plan));
  report.chosenBy = chosenBy;
  return Explanation{toJson(problem, target, report),
                     toTable(problem, target, report)};
}

std::string tilegemm::kernelName(const Problem &problem, const Plan &plan) {
  return concat(problem.grouping == Grouping::None    ? ""
                : problem.grouping == Grouping::Batch ? "batched_"
                                                      : "grouped_",
                problem.halves == Grid() ? "" : "gated_", ::kindOf(plan).str(),
                "_", nameOf(problem.a.type), "_", nameOf(problem.b.type), "_",
                nameOf(problem.c.type), "_", *plan.config().tile, "_",
                nameOf(plan.grid.schedule));
}
