//===- Request.cpp - What an op asks of the planner -----------------------===//
//
// Whatever the source says of a choice is either a pin or an error.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Dialect/Selection/Request.h"

#include "Kernels.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Dialect/Utils/ScalarOps.h"
#include "tilegemm/Dialect/Utils/Work.h"
#include "tilegemm/Planner/AtomSelection.h"
#include "tilegemm/Support/Text.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// Each is repeated for up to 256 elements.
static constexpr int kMaxEpilogueOps = 512;

/// Refuses what is meant for the compiler, but stands where it would be lost.
static LogicalResult checkFunction(FunctionOpInterface function) {
  for (NamedAttribute attribute : function->getDiscardableAttrs())
    if (llvm::is_contained(MatmulOp::getAttributeNames(),
                           attribute.getName().strref()))
      return function.emitOpError()
             << "has no attribute '" << attribute.getName().strref()
             << "'; move it to the gemm.matmul";
  for (unsigned index : llvm::seq(function.getNumArguments()))
    for (NamedAttribute attribute : function.getArgAttrs(index))
      for (StringRef known :
           {GemmDialect::kAlignAttrName, GemmDialect::kExtentAlignAttrName})
        if (StringRef name = attribute.getName();
            name != known && name.edit_distance_insensitive(known) <= 2)
          return function.emitOpError()
                 << "has the unknown argument attribute '" << name
                 << "'; did you mean '" << known << "'?";
  return success();
}

/// An epilogue becomes the body of a gemm.map.
static LogicalResult checkEpilogue(Operation *product) {
  if (product->getNumResults() > 0)
    return product->emitOpError("is on tensors; use gemm-to-host, or bufferize "
                                "it and run gemm-outline-kernels");
  int count = 0;
  for (Operation &op : product->getRegion(0).getOps()) {
    if (isa<YieldOp>(op))
      continue;
    if (++count > kMaxEpilogueOps)
      return product->emitOpError()
             << "has more than " << kMaxEpilogueOps << " ops in its epilogue";
    if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
            op.getDialect()))
      return op.emitOpError("cannot be lowered in an epilogue, which takes "
                            "arith and math ops on scalars");
    if (failed(checkArithmetic(&op)))
      return failure();
  }
  return success();
}

/// A kernel's body fixes its tile, its orientation and whether K can be split.
static LogicalResult pinBody(ForEachWorkOp work, Request &request) {
  auto &[problem, pins] = request;
  Shape tile = work.getTileShape();
  tile.m *= problem.halves.m;
  tile.n *= problem.halves.n;
  if (pins.tile.value_or(tile) != tile || pins.swap == true)
    return work.emitOpError(concat("fixes tile=", tile,
                                   ",swap=0, which the config '",
                                   toString(pins), "' cannot change"));
  pins.tile = tile;
  pins.swap = false;
  bool packs = !problem.program && !problem.microscales &&
               work.walk([](DequantizeOp) { return WalkResult::interrupt(); })
                   .wasInterrupted();
  if (pins.loadA && (pins.loadA == Load::Packed) != packs)
    return work.emitOpError(
        "has load_a=packed if and only if it is a product "
        "whose lhs a gemm.dequantize gives; remove that pin");
  if (packs)
    pins.loadA = Load::Packed;
  // With one tile for all sizes, only K splits could change the order.
  if (std::exchange(pins.batchInvariant, false)) {
    if (pins.splitK > 1 || (pins.schedule && !keepsKWhole(*pins.schedule)))
      return work.emitOpError("cannot split K with batch_invariant");
    pins.splitK = 1;
  }
  if (problem.program || !work.getOps<CombineOp>().empty())
    return success();
  if (pins.splitK > 1 || (pins.schedule && !keepsKWhole(*pins.schedule)))
    return work.emitOpError(
        "has no gemm.combine, so K cannot be split; add one, or use split_k=1 "
        "and the schedule data_parallel, persistent or ping_pong");
  pins.splitK = 1;
  return success();
}

static LogicalResult describe(KernelOp kernel, Request &request) {
  if (failed(checkKernel(kernel)))
    return failure();
  eraseUnusedTiles(kernel);
  ForEachWorkOp work = *workOf(kernel);
  std::optional<Problem> problem = describeProduct(work);
  if (kernel.getArgumentFor(Part::MicroscaleA) &&
      !(problem && problem->microscales))
    return kernel.emitOpError("has microscales among its 'parts', but is not "
                              "one product of operands that "
                              "they scale; remove 'parts', or use gemm.matmul");
  if (!problem && failed(normalize(work)))
    return failure();
  // What is left of it may be a product after all.
  if (!problem && !(problem = describeProduct(work)) &&
      !(problem = describeProgram(work)))
    return failure();
  request.problem = std::move(*problem);
  return pinBody(work, request);
}

/// The planner takes only an atom's name, and finds its types from the problem.
static LogicalResult pinAtom(PlannedOpInterface op, Request &request) {
  AtomAttr attr = op.getAtomAttr();
  if (!attr)
    return success();
  const Atom &atom = attr.getAtom();
  std::optional<std::string> &pin = request.pins.atom;
  if (pin && *pin != normalizeName(atom.name()) && *pin != nameOf(atom.kind))
    return op.emitOpError()
           << "has " << attr << ", but its config has atom=" << *pin
           << "; keep one of them";
  pin = atom.name();

  // A name stands for the same types on every architecture that has it.
  const Problem &problem = request.problem;
  auto named = selectAtoms(problem, {.arch = &atom.oldestArch()}, request.pins);
  if (named && named->front() == &atom)
    return success();
  InFlightDiagnostic error = op.emitOpError()
                             << "has " << attr << ", which is not the atom for "
                             << concat(nameOf(problem.a.type), " by ",
                                       nameOf(problem.b.type), " summed in ",
                                       nameOf(problem.accumulator))
                             << "; remove it";
  if (named)
    error << ", or write " << AtomAttr::get(op.getContext(), named->front());
  return error;
}

FailureOr<Request> gemm::requestOf(PlannedOpInterface op) {
  auto function = isa<KernelOp>(op)
                      ? cast<FunctionOpInterface>(*op)
                      : op->getParentOfType<FunctionOpInterface>();
  if (function && failed(checkFunction(function)))
    return failure();
  Request request;
  if (ConfigAttr config = op.getConfigAttr())
    request.pins = config.getConfig();

  if (auto product = dyn_cast<ProductOpInterface>(*op)) {
    if (failed(checkEpilogue(op)))
      return failure();
    request.problem = product.getProduct().problem();
  } else if (failed(describe(cast<KernelOp>(*op), request))) {
    return failure();
  }
  if (failed(pinAtom(op, request)))
    return failure();
  // No other atom suits the tile that was planned for this one.
  if (PlanAttr plan = op.getPlanAttr(); plan && isa<KernelOp>(op) &&
                                        !request.pins.atom &&
                                        plan.getAtom().getAtom().isVectorMma())
    request.pins.atom = plan.getAtom().getAtom().name();
  return request;
}

void gemm::setAtom(PlannedOpInterface op, const Problem &problem,
                   const Atom &atom) {
  AtomAttr attr = AtomAttr::get(op.getContext(), &atom);
  Target target = *targetOf(op);
  std::string fallback = describeFallback(problem, target, atom);
  if (attr != op.getAtomAttr() && !fallback.empty())
    emitRemark(op.getLoc(), concat("on ", target.arch->name, ", ", fallback));
  op.setAtomAttr(attr);
}

LogicalResult
gemm::forEachPlannedOp(ModuleOp module,
                       function_ref<LogicalResult(PlannedOpInterface)> visit) {
  WalkResult walk = module.walk([&](PlannedOpInterface op) -> WalkResult {
    if (op->getParentOfType<ModuleOp>() != module)
      return op.emitOpError("is in a nested module, which is not lowered; move "
                            "it to the outermost one");
    return visit(op);
  });
  return failure(walk.wasInterrupted());
}
