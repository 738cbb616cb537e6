//===- SelectAtom.cpp - Choose the multiply instruction -------------------===//

#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Passes.h"
#include "tilegemm/Planner/AtomSelection.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMSELECTATOM
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static LogicalResult setAtom(PlannedOpInterface op) {
  FailureOr<Target> target = targetOf(op);
  if (failed(target))
    return failure();
  FailureOr<Request> request = requestOf(op);
  if (failed(request))
    return failure();
  Result<const Atom *> atom =
      selectAtom(request->problem, *target->arch, request->pins);
  if (!atom)
    return emitError(op.getLoc(), atom.error().message);

  op.setAtomAttr(AtomAttr::get(op.getContext(), *atom));
  if (std::string fallback = describeFallback(request->problem, **atom);
      !fallback.empty())
    emitRemark(op.getLoc(), concat("on ", target->arch->name, ", ", fallback));
  return success();
}

namespace {
struct SelectAtom : gemm::impl::GemmSelectAtomBase<SelectAtom> {
  void runOnOperation() override {
    if (failed(forEachPlannedOp(getOperation(), setAtom)))
      signalPassFailure();
  }
};
} // namespace
