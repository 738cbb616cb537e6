//===- SelectConfig.cpp - Take the planner's best plan --------------------===//

#include "mlir/IR/Remarks.h"
#include "tilegemm/Dialect/Selection/Request.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Dialect/Utils/Work.h"
#include "tilegemm/Passes.h"
#include "tilegemm/Planner/AtomSelection.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMSELECTCONFIG
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static constexpr size_t kRunnersUp = 3;

static void explain(Location loc, const Ranking &ranking) {
  auto named = [](StringRef name) {
    return remark::RemarkOpts::name(name).category("gemm");
  };
  auto describe = [](const Plan &plan) {
    return remark::add("{0} in {1:F1} us", toString(plan.config()),
                       plan.predictedUs);
  };
  ArrayRef<Plan> plans = ranking.plans;
  remark::passed(loc, named("winner")) << describe(plans.front());
  for (const Plan &plan : plans.drop_front().take_front(kRunnersUp))
    remark::analysis(loc, named("runner-up")) << describe(plan);
  for (const Rejection &rejection : ranking.rejections)
    remark::missed(loc, named("illegal"))
        << remark::metric("Candidates", rejection.count)
        << remark::reason("for the tile {0}, {1}", concat(rejection.tile),
                          rejection.reason);
}

/// Blames a kernel's own tiles if no config suits them. The planner's error
/// would speak of pins that the kernel's author never wrote.
static LogicalResult checkTiles(KernelOp kernel, const Problem &problem,
                                const Target &target) {
  ForEachWorkOp work = *workOf(kernel);
  Config pins;
  pins.swap = false;
  Result<Ranking> legal = rankPlans(problem, target, pins);
  pins.tile = work.getTileShape();
  std::optional<Rejection> rejection = nearestRejection(problem, target, pins);
  if (rejection && problem.program)
    return work.emitOpError(concat("has tiles that cannot work on ",
                                   target.arch->name, ": ", rejection->reason));
  if (!rejection || !legal)
    return success();
  // A vector atom's tile would need that atom pinned as well.
  auto example = llvm::find_if(legal->plans, [](const Plan &plan) {
    return !plan.tiling.atom->isVector();
  });
  if (example == legal->plans.end())
    return success();
  return work.emitOpError(
      concat("has a tile of ", *pins.tile, ", which cannot work on ",
             target.arch->name, ": ", rejection->reason,
             "; change it here, in the K loop's step and in the tiles' types, "
             "for example to ",
             example->tiling.tile));
}

static PlanAttr toAttribute(MLIRContext *context, const Plan &plan) {
  const auto &[atom, tile, warps, halves, consumers] = plan.tiling;
  const WorkGrid &grid = plan.grid;
  return PlanAttr::get(context, AtomAttr::get(context, atom), tile, warps,
                       halves, plan.mainLoop, plan.stages, grid.schedule,
                       grid.splitK, {grid.clusterM, grid.clusterN},
                       plan.lhsLoad, plan.rhsLoad, plan.blocksPerSm,
                       plan.resultBuffers, plan.swap, plan.dependentLaunch,
                       plan.stagesScales(), plan.loadsInputsFirst);
}

static void setAtomsOfDots(Operation *op, const Problem &problem,
                           const Target &target, const Atom &main) {
  std::vector<const Atom *> atoms = {&main};
  if (problem.program)
    atoms = atomsOfDots(*problem.program, target, main);
  auto atom = atoms.begin();
  op->walk<WalkOrder::PreOrder>([&](DotOp dot) {
    dot.setAtomAttr(*atom == &main ? nullptr
                                   : AtomAttr::get(op->getContext(), *atom));
    if (*atom != &main && (*atom)->kind == AtomKind::Fma)
      emitRemark(dot.getLoc(), concat("on ", target.arch->name,
                                      ", this dot runs without tensor cores"));
    ++atom;
  });
}

static LogicalResult setPlan(PlannedOpInterface op) {
  FailureOr<Target> target = targetOf(op);
  if (failed(target))
    return failure();
  FailureOr<Request> request = requestOf(op);
  if (failed(request))
    return failure();
  const auto &[problem, pins] = *request;
  Result<Ranking> ranking = rankPlans(problem, *target, pins);
  if (!ranking) {
    if (auto kernel = dyn_cast<KernelOp>(*op);
        kernel && failed(checkTiles(kernel, problem, *target)))
      return failure();
    return emitError(op.getLoc(), ranking.error().message);
  }
  const Plan &best = ranking->plans.front();
  // Like the config, the op's atom is in the op's own orientation.
  const Atom &atom = *best.tiling.atom;
  setAtom(op, problem, best.swap ? atom.swapped() : atom);
  setAtomsOfDots(op, problem, *target, atom);
  op.setPlanAttr(toAttribute(op.getContext(), best));
  explain(op.getLoc(), *ranking);
  return success();
}

namespace {
struct SelectConfig : gemm::impl::GemmSelectConfigBase<SelectConfig> {
  void runOnOperation() override {
    if (failed(forEachPlannedOp(getOperation(), setPlan)))
      signalPassFailure();
  }
};
} // namespace
