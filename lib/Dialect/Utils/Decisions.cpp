//===- Decisions.cpp - Between the IR and the planner ---------------------===//

#include "tilegemm/Dialect/Utils/Decisions.h"

#include "tilegemm/Dialect/Utils/KernelForm.h"
#include "tilegemm/Planner/AtomSelection.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

FailureOr<Target> gemm::targetOf(Operation *op) {
  for (Operation *parent = op; parent; parent = parent->getParentOp())
    if (auto target =
            parent->getAttrOfType<TargetAttr>(GemmDialect::kTargetAttrName))
      return target.getTarget();
  return emitError(op->getLoc(), "the module has no target; run "
                                 "gemm-attach-target first");
}

/// A kernel's body fixes its tile, its orientation and whether K can be split.
static LogicalResult pinBody(KernelForm form, Config &pins) {
  Shape tile = form.work.getTileShape();
  if (pins.tile.value_or(tile) != tile || pins.swap == true)
    return form.work.emitOpError(concat("fixes tile=", tile,
                                        ",swap=0, which the config '",
                                        toString(pins), "' cannot change"));
  pins.tile = tile;
  pins.swap = false;
  if (form.combine)
    return success();
  if (pins.splitK > 1 || (pins.schedule != std::nullopt &&
                          pins.schedule != Schedule::DataParallel &&
                          pins.schedule != Schedule::Persistent))
    return form.work.emitOpError(
        "has no gemm.combine, so K cannot be split; add one, or use split_k=1 "
        "and the schedule data_parallel or persistent");
  pins.splitK = 1;
  return success();
}

FailureOr<Request> gemm::requestOf(PlannedOpInterface op) {
  Config pins = op.getConfigAttr() ? op.getConfigAttr().getConfig() : Config();
  if (op.getAtomAttr() && !pins.atom)
    pins.atom = op.getAtomAttr().getAtom().name();
  if (auto matmul = dyn_cast<MatmulOp>(*op))
    return Request{matmul.getProblem(), pins};

  FailureOr<KernelForm> form = KernelForm::match(cast<KernelOp>(*op));
  if (failed(form) || failed(pinBody(*form, pins)))
    return failure();
  return Request{form->problem(), pins};
}

FailureOr<Ranking> gemm::rankingOf(PlannedOpInterface op) {
  FailureOr<Target> target = targetOf(op);
  if (failed(target))
    return failure();
  FailureOr<Request> request = requestOf(op);
  if (failed(request))
    return failure();
  Result<Ranking> ranking = rankPlans(request->problem, *target, request->pins);
  if (!ranking)
    return emitError(op.getLoc(), ranking.error().message);
  return std::move(*ranking);
}

void gemm::setAtom(PlannedOpInterface op, const Problem &problem,
                   const Atom &atom) {
  AtomAttr attr = AtomAttr::get(op.getContext(), &atom);
  std::string fallback = describeFallback(problem, atom);
  if (attr != op.getAtomAttr() && !fallback.empty())
    emitRemark(op.getLoc(),
               concat("on ", targetOf(op)->arch->name, ", ", fallback));
  op.setAtomAttr(attr);
}

FailureOr<Decisions> gemm::decisionsOf(KernelOp kernel) {
  FailureOr<Target> target = targetOf(kernel);
  if (failed(target))
    return failure();
  ConfigAttr attr = kernel.getConfigAttr();
  Config config = attr ? attr.getConfig() : Config();
  std::optional<uint32_t> blocksPerSm = kernel.getBlocksPerSm();
  if (!kernel.getAtomAttr() || !blocksPerSm || !config.tile || !config.warps ||
      !config.stages || !config.cluster || !config.splitK || !config.schedule ||
      !config.pdl || !config.loadA || !config.loadB)
    return emitError(kernel.getLoc(), "the kernel's config is not complete; "
                                      "run gemm-select-config first");

  WarpTiling tiling = {&kernel.getAtomAttr().getAtom(), *config.tile,
                       *config.warps};
  if (!tiling.atom->existsOn(*target->arch))
    return emitError(
        kernel.getLoc(),
        concat(target->arch->name, " has no atom ", tiling.atom->name(),
               " for these types; compile the kernel again from its source"));
  int blocks = static_cast<int>(*blocksPerSm);
  WorkGrid grid = {.schedule = *config.schedule,
                   .tile = tiling.tile,
                   .splitK = *config.splitK,
                   .clusterM = config.cluster->m,
                   .clusterN = config.cluster->n,
                   .residentBlocks = target->smCount * blocks,
                   .partialBytes = tiling.partialBytes(),
                   .countersPerTile = tiling.warps.size()};
  return Decisions{*target, tiling,      *config.stages, blocks,
                   grid,    *config.pdl, *config.loadA,  *config.loadB};
}

Staging Decisions::stagingOf(Role role, Value matrix, bool tf32) const {
  Load load = role == Role::Lhs ? lhsLoad : rhsLoad;
  return stageOperand(*target.arch, tiling, role, traitsOf(matrix, tf32),
                      load == Load::Repack ? Load::Direct : load);
}

LogicalResult
gemm::forEachPlannedOp(ModuleOp module,
                       function_ref<LogicalResult(PlannedOpInterface)> visit) {
  return failure(
      module.walk([&](PlannedOpInterface op) { return WalkResult(visit(op)); })
          .wasInterrupted());
}
