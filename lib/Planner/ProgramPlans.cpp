//===- ProgramPlans.cpp - The plans for any kernel ------------------------===//
//
// A kernel that is more than one product fixes all of its tiles. What is left
// to choose is the atom, the main loop, the grid of warps and the stages.
//
//===----------------------------------------------------------------------===//

#include "ProgramPlans.h"

#include "Candidates.h"
#include "Legality.h"
#include "StepCost.h"
#include "tilegemm/Hardware/Layout.h"
#include "tilegemm/Hardware/SharedMap.h"
#include "tilegemm/Planner/AtomSelection.h"
#include "tilegemm/Support/Try.h"

#include <map>

using namespace tilegemm;

static constexpr int kUsefulStages = 4;
static constexpr int kLoopAndAddressRegisters = 40;
/// Past this, compiling takes long and the kernel is too slow to be of use.
static constexpr int kMaxSpilledRegisters = 256;
static constexpr double kBarrierClocks = 40, kClocksPerElement = 2;

namespace {
/// In the order in which they are checked. The last that a kernel breaks is the
/// nearest miss.
enum class Rule : uint8_t { MainLoop, Atoms, Tiles, Copies, Registers, Memory };

/// What follows for a kernel from its atom, its main loop and its warps.
class Fit {
public:
  Fit(const TileProgram &program, const Target &target, const Plan &plan)
      : program(program), target(target), plan(plan),
        atoms(atomsOfDots(program, target, *plan.tiling.atom)) {}

  /// The others may be called only if this finds nothing.
  std::optional<std::pair<Rule, std::string>> firstFault();
  int registers() const;
  int sharedBytes(int stages) const;
  int barriers(int stages) const;
  bool runsAhead() const;
  double stepClocks(const CostConstants &constants) const;

private:
  WarpTiling tilingOf(int dot) const {
    return {atoms[dot], program.dots[dot].shape, warps};
  }
  std::string checkDots();
  std::string layOutTiles();
  std::string stageCopies();
  int registerLimit() const;
  /// Calls `visit` with the bytes of each buffer that needs the block's
  /// barrier.
  void forEachExchange(auto visit) const;
  const std::vector<TileProgram::Ring> &rings() const {
    return plan.hasProducer() ? program.specializedRings
                              : program.multistageRings;
  }

  const TileProgram &program;
  const Target &target;
  const Plan &plan;
  Grid warps = plan.tiling.warps;
  std::vector<const Atom *> atoms;
  std::vector<RegisterLayout> layouts;
  std::vector<Staging> stagings;
};
} // namespace

static std::string spell(Coord shape) {
  return concat(shape.row, "x", shape.col);
}

static Coord shapeOf(const Shape &dot, Role role) {
  return {static_cast<int>(role == Role::Rhs ? dot.k : dot.m),
          static_cast<int>(role == Role::Lhs ? dot.k : dot.n)};
}

std::string Fit::checkDots() {
  for (size_t i = 0; i < atoms.size(); ++i) {
    const TileProgram::Dot &dot = program.dots[i];
    const Atom *atom = atoms[i];
    if (!atom ||
        (std::cmp_equal(i, program.mainDot) && atom != plan.tiling.atom))
      return concat("no atom beside ", plan.tiling.atom->name(), " multiplies ",
                    nameOf(dot.a), " by ", nameOf(dot.b), " with a K of ",
                    dot.shape.k);
    if (atom->readsShared() && atom->truncatesAccumulator &&
        !dot.fastAccumulation && dot.shape.k > kMaxTruncatedBytes)
      return concat("an fp8 accumulator loses bits over a K of more than ",
                    kMaxTruncatedBytes);
  }
  return "";
}

std::string Fit::layOutTiles() {
  auto misfit = [&](Coord shape) {
    return concat("a grid of ", warps, " warps does not divide a tile of ",
                  spell(shape), " into whole atoms of ",
                  plan.tiling.atom->name());
  };
  for (size_t i = 0; i < atoms.size(); ++i) {
    Coord shape = shapeOf(program.dots[i].shape, Role::Acc);
    if (std::min(shape.row, shape.col) == 1 ||
        !RegisterLayout::of(*atoms[i], warps, Role::Acc, shape))
      return misfit(shape);
    if (atoms[i]->readsShared() && shape.col / warps.n > Atom::kMaxWgmmaN)
      return concat("a wgmma is at most ", Atom::kMaxWgmmaN, " wide");
  }
  for (const TileProgram::Tile &tile : program.tiles) {
    auto [dot, wanted] = tile.use;
    Role role = dot < 0 ? Role::Acc : roleInRegisters(*atoms[dot], wanted);
    const Atom &atom = role == Role::Acc ? *plan.tiling.atom : *atoms[dot];
    auto layout = RegisterLayout::of(atom, warps, role, tile.shape);
    if (!layout)
      return misfit(tile.shape);
    layouts.push_back(std::move(*layout));
  }
  return "";
}

std::string Fit::stageCopies() {
  for (const auto &[shape, source, use] : program.copies) {
    stagings.push_back(
        use.dot < 0
            ? stageTile(*target.arch, plan.mainLoop, shape, source)
            : stageOperand(*target.arch, plan.mainLoop, tilingOf(use.dot),
                           use.role, source, Load::Direct));
    if (!canBeCopied(stagings.back().layout))
      return concat(
          "a copy of ", spell(shape),
          " must have rows or columns that are multiples of 16 bytes");
  }
  return "";
}

int Fit::registers() const {
  std::map<int, int> changes;
  for (size_t i = 0; i < layouts.size(); ++i) {
    const TileProgram::Tile &tile = program.tiles[i];
    int words = static_cast<int>(
        ceilDiv(int64_t{layouts[i].values.size()} * tile.bits, 32));
    changes[tile.begin] += words;
    changes[tile.end] -= words;
  }
  int live = 0, most = 0;
  for (auto [op, change] : changes)
    most = std::max(most, live += change);
  // Fragments, and what a thread has fetched, are live beside those.
  int others = 0;
  for (size_t i = 0; i < atoms.size(); ++i) {
    Grid repeats = tilingOf(static_cast<int>(i)).repeats();
    if (!atoms[i]->readsShared())
      others = std::max(others, 4 * repeats.m + 2 * std::min(repeats.n, 8));
  }
  for (const Staging &staging : stagings)
    if (!plan.hasProducer() && staging.method == CopyMethod::Registers)
      others += ThreadCopy(staging, plan.tiling.threads()).wordsPerThread();
  return kLoopAndAddressRegisters + most + others;
}

int Fit::registerLimit() const {
  if (!plan.hasProducer())
    return registersPerThread(plan.threads);
  return shareRegisters(
             plan.tiling,
             std::ranges::count(stagings, CopyMethod::Tma, &Staging::method) <
                 std::ssize(stagings))
      .consumer;
}

std::optional<std::pair<Rule, std::string>> Fit::firstFault() {
  if (std::string why =
          whyNotFed(plan.mainLoop, *target.arch, *plan.tiling.atom, warps);
      !why.empty())
    return std::pair(Rule::MainLoop, why);
  for (auto [rule, check] : {std::pair(Rule::Atoms, &Fit::checkDots),
                             std::pair(Rule::Tiles, &Fit::layOutTiles),
                             std::pair(Rule::Copies, &Fit::stageCopies)})
    if (std::string why = (this->*check)(); !why.empty())
      return std::pair(rule, why);

  // An accumulator that a wgmma has in flight cannot be spilled, and ptxas
  // holds each instruction to the registers that the kernel starts with.
  bool readsShared = plan.tiling.atom->readsShared();
  bool fits =
      registers() <= registerLimit() + (readsShared ? 0 : kMaxSpilledRegisters);
  for (size_t i = 0; readsShared && i < atoms.size(); ++i)
    fits &= tilingOf(static_cast<int>(i)).cols() / 2 *
                    bitsOf(atoms[i]->accumulator) / 32 +
                kLoopAndAddressRegisters <=
            registersPerThread(plan.threads);
  if (!fits)
    return std::pair(Rule::Registers,
                     concat("with warps=", warps, " a thread needs about ",
                            registers(), " registers, and the limit is ",
                            registerLimit()));
  return std::nullopt;
}

void Fit::forEachExchange(auto visit) const {
  for (size_t i = 0; i < atoms.size(); ++i) {
    const TileProgram::Dot &dot = program.dots[i];
    for (Role role : {Role::Lhs, Role::Rhs})
      if (int tile = dot.registers[role == Role::Rhs];
          tile >= 0 && !feedsAtom(layouts[tile], *atoms[i], warps, role,
                                  shapeOf(dot.shape, role)))
        visit(
            layoutOfTrip(tilingOf(static_cast<int>(i)), role).allocatedBytes());
  }
  for (auto [tile, along] : program.reductions)
    if (int bytes =
            reductionBytes(layouts[tile], program.tiles[tile].shape, along))
      visit(bytes);
}

int Fit::sharedBytes(int stages) const {
  // Stores reuse the memory of a multistage loop's ring, unless one is in a
  // loop.
  bool reusesRing = !plan.hasProducer();
  int deepRings = 0, stores = 0,
      rest = fixedSharedBytes(plan.grid, plan.mainLoop);
  for (const auto &[copies, isDeep] : rings())
    for (int copy : copies)
      (isDeep ? deepRings : rest) +=
          stagings[copy].layout.allocatedBytes() * (isDeep ? stages : 1);
  for (const auto &[shape, dest, isInLoop] : program.stores) {
    WarpTiling tiling = {plan.tiling.atom, {shape.row, shape.col, 1}, warps};
    reusesRing &= !isInLoop;
    if (std::min(shape.row, shape.col) > 1)
      stores +=
          resultBytes(tiling, stageResult(plan.mainLoop, tiling, dest), 1);
  }
  forEachExchange([&](int bytes) { rest += bytes; });
  return rest + (reusesRing ? std::max(deepRings, stores) : deepRings + stores);
}

int Fit::barriers(int stages) const {
  int count = 0;
  for (const TileProgram::Ring &ring : rings())
    count += ring.isDeep ? stages : 1;
  return plan.hasProducer() ? count : 0;
}

bool Fit::runsAhead() const {
  return plan.hasProducer() ||
         std::ranges::count(stagings, CopyMethod::Async, &Staging::method) > 0;
}

double Fit::stepClocks(const CostConstants &constants) const {
  // Fewer than four warps leave some of an SM's schedulers idle.
  double share =
      std::min(warps.size(), kWarpgroupWarps) / double(kWarpgroupWarps);
  double multiplying = 0, bytes = 0, waiting = 0, elements = 0;
  for (size_t i = 0; i < atoms.size(); ++i) {
    const auto &[m, n, k] = program.dots[i].shape;
    multiplying +=
        double(m * n * k) / multiplyRate(target, *atoms[i], constants) / share;
    int64_t rhsReaders = atoms[i]->readsShared() ? m / atoms[i]->m : warps.m;
    bytes += double((m * warps.n + n * rhsReaders) * k) * bytesOf(atoms[i]->a);
  }
  forEachExchange([&](int own) {
    waiting += 2 * kBarrierClocks + own / constants.sharedRate;
  });
  for (size_t i = 0; i < layouts.size(); ++i)
    elements += (program.tiles[i].bits > 0) * layouts[i].values.size();
  // A spilled register is stored and loaded again.
  bytes +=
      std::max(registers() - registerLimit(), 0) * 8.0 * plan.tiling.threads();
  // The warps of one scheduler take turns, but hide each other's latency.
  double turns = std::max(warps.size() / (2.0 * kWarpgroupWarps), 1.0);
  return std::max(multiplying, bytes / constants.sharedRate) + waiting +
         elements * kClocksPerElement * turns;
}

Estimate tilegemm::estimateProgram(const Problem &problem, const Target &target,
                                   const Plan &plan,
                                   const CostConstants &constants) {
  Fit fit(*problem.program, target, plan);
  fit.firstFault();
  Work work = plan.grid.workOf(problem.shape, 1);
  double waves = work.tiles / target.smCount;
  double steps = std::max(work.steps / std::max(work.tiles, 1.0), 1.0);
  return {.waves = waves,
          .mainLoopUs = std::max(std::ceil(waves), 1.0) * steps *
                        fit.stepClocks(constants) / target.clockMHz};
}

/// The choices that only a product has.
static Status checkPins(const Config &pins) {
  Config refused;
  if (pins.splitK > 1)
    refused.splitK = pins.splitK;
  if (pins.schedule > Schedule::Persistent)
    refused.schedule = pins.schedule;
  if (pins.cluster.value_or(Grid()) != Grid())
    refused.cluster = pins.cluster;
  if (pins.loadA > Load::Direct)
    refused.loadA = pins.loadA;
  if (pins.loadB > Load::Direct)
    refused.loadB = pins.loadB;
  if (pins.atom == nameOf(AtomKind::Vector) ||
      pins.atom == nameOf(AtomKind::VectorMma))
    refused.atom = pins.atom;
  if (refused == Config())
    return {};
  return makeError("'", toString(refused),
                   "' is only for a kernel that is one "
                   "product and its epilogue; remove it from the config");
}

/// The best atom of each kind for the main dot, or the one that is pinned.
static Result<std::vector<const Atom *>>
mainAtoms(const Problem &problem, const Target &target, Config pins) {
  const TileProgram &program = *problem.program;
  if (!program.dots.empty())
    pins.tile = program.dots[program.mainDot].shape;
  TILEGEMM_TRY_ASSIGN(auto atoms, selectAtoms(problem, target, pins));
  if (pins.atom || program.dots.empty())
    return atoms;
  for (AtomKind kind : {AtomKind::MmaSync, AtomKind::Fma}) {
    pins.atom = nameOf(kind);
    if (auto others = selectAtoms(problem, target, pins);
        others && others->front() != atoms.front())
      atoms.push_back(others->front());
  }
  return atoms;
}

static std::vector<Grid> warpGrids(const Config &pins) {
  if (pins.warps)
    return {*pins.warps};
  std::vector<Grid> grids;
  for (int m = 1; m <= kMaxMultiplyingWarps; ++m)
    for (int n = 1; m * n <= kMaxMultiplyingWarps; n *= 2)
      if (m * n == pins.warpCount.value_or(m * n))
        grids.push_back({m, n});
  return grids;
}

/// Gives `plan` the most stages that are of use and that fit, or says why none
/// do.
static std::string chooseStages(const Fit &fit, const Target &target,
                                const Config &pins, Plan &plan) {
  const Arch &arch = *target.arch;
  int fewest = pins.stages.value_or(kMinStages);
  if (fewest < kMinStages || fewest > kMaxStages)
    return concat("a ring has from ", kMinStages, " to ", kMaxStages,
                  " stages");
  int useful = !fit.runsAhead() ? 2 : kUsefulStages - !plan.hasProducer();
  plan.stages = pins.stages.value_or(useful);
  while (plan.stages > fewest &&
         (fit.sharedBytes(plan.stages) > arch.sharedBytes ||
          fit.barriers(plan.stages) > kMaxStages))
    --plan.stages;
  plan.sharedBytes = fit.sharedBytes(plan.stages);
  if (fit.barriers(plan.stages) > kMaxStages)
    return concat("its rings have more than ", kMaxStages, " stages in all");
  if (plan.sharedBytes > arch.sharedBytes)
    return concat("with ", plan.stages, " stages it needs ", plan.sharedBytes,
                  " bytes of shared memory, and the limit on ", arch.name,
                  " is ", arch.sharedBytes);
  return "";
}

Status tilegemm::enumerateProgramPlans(const Problem &problem,
                                       const Target &target, const Config &pins,
                                       Ranking &ranking) {
  TILEGEMM_TRY(checkPins(pins));
  TILEGEMM_TRY_ASSIGN(auto atoms, mainAtoms(problem, target, pins));
  const Arch &arch = *target.arch;
  if (pins.pdl == true && !arch.hasDependentLaunch())
    return makeError(arch.name,
                     " has no programmatic dependent launch; use pdl=0");
  if (!pins.tile || warpGrids(pins).empty() ||
      warpGrids(pins).front().size() > kMaxMultiplyingWarps)
    return makeError("a kernel has its own tile, and at most ",
                     kMaxMultiplyingWarps, " warps");
  ranking.shape = withTypicalSizes(problem).shape;

  Plan plan;
  plan.dependentLaunch = choosesDependentLaunch(target, pins);
  plan.blocksPerSm = 1;
  // Tiles may differ in their work, which the hardware balances best.
  plan.grid = {.schedule = pins.schedule.value_or(target.leavesSmsFree
                                                      ? Schedule::Persistent
                                                      : Schedule::DataParallel),
               .tile = *pins.tile,
               .residentBlocks = target.smCount};
  std::map<Rule, Rejection, std::greater<>> broken;
  auto reject = [&](Rule rule, std::string reason) {
    Rejection &rejection = broken[rule];
    if (rejection.count++ == 0 || rule == Rule::Registers)
      rejection = {rejection.count, *pins.tile, std::move(reason)};
  };
  for (const Atom *atom : atoms) {
    // Plain multiply-adds are the last resort.
    if (!atom->usesTensorCores() && !ranking.plans.empty())
      break;
    plan.mainLoop = pins.mainLoop.value_or(usualMainLoop(*atom));
    for (Grid warps : warpGrids(pins)) {
      plan.tiling = {atom, *pins.tile, warps};
      plan.threads = blockThreads(plan.tiling, plan.mainLoop);
      Fit fit(*problem.program, target, plan);
      if (auto fault = fit.firstFault()) {
        reject(fault->first, fault->second);
      } else if (std::string why = chooseStages(fit, target, pins, plan);
                 !why.empty()) {
        reject(Rule::Memory, why);
      } else {
        plan.registers = fit.registers();
        ranking.plans.push_back(plan);
      }
    }
  }
  for (const auto &[rule, rejection] : broken)
    ranking.rejections.push_back(rejection);
  return {};
}
