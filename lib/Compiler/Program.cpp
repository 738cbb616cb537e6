//===- Program.cpp - One kernel on its way from source to PTX -------------===//

#include "tilegemm/Compiler/Program.h"

#include "BuildMatmul.h"
#include "Session.h"
#include "TraceArguments.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/Passes.h"
#include "tilegemm/Compiler/Pipelines.h"
#include "tilegemm/Dialect/IR/ManifestAttr.h"
#include "tilegemm/Dialect/Selection/Request.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Passes.h"
#include "tilegemm/Support/Try.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

struct Program::State : Session {
  /// The program's one matmul or kernel, or null at the thread level.
  PlannedOpInterface plannedOp();
  /// Checks that there is one matmul, kernel or lowered kernel.
  Status checkHasOneKernel(std::string_view name);
  Result<std::string> emit(Assembly kind);

  Manifest manifest;
};

PlannedOpInterface Program::State::plannedOp() {
  PlannedOpInterface found;
  module->walk([&](PlannedOpInterface op) { found = op; });
  return found;
}

Status Program::State::checkHasOneKernel(std::string_view name) {
  int count = 0;
  Operation *kernel = nullptr;
  module->walk([&](Operation *op) {
    if (isa<PlannedOpInterface>(op) ||
        op->hasAttr(GemmDialect::kManifestAttrName)) {
      kernel = op;
      ++count;
    }
  });
  if (count != 1)
    return makeError(name, " has ", count, " gemm.matmul or gemm.kernel ops; ",
                     "it must have one");
  if (kernel->getParentOfType<ModuleOp>() != *module) {
    kernel->emitOpError("is in a nested module; move it to the outermost one");
    return takeErrors();
  }
  return {};
}

Result<std::string> Program::State::emit(Assembly kind) {
  OwningOpRef<ModuleOp> copy = module->clone();
  // Only the kernel, and what it uses, goes to the GPU.
  for (Operation &op : llvm::make_early_inc_range(*copy->getBody())) {
    auto symbol = dyn_cast<SymbolOpInterface>(op);
    if (!symbol || op.getName().getDialectNamespace() != "llvm") {
      op.dropAllUses();
      op.erase();
    } else if (symbol.getName() != manifest.entry &&
               symbol.getName() != manifest.repackLaunch.entry) {
      symbol.setPrivate();
    }
  }
  TILEGEMM_TRY(run(*copy, [](OpPassManager &passes) {
    passes.addPass(createSymbolDCEPass());
    passes.addPass(createConvertGemmToNVVM());
  }));
  return print(*copy, *manifest.arch, kind);
}

Program::Program(std::unique_ptr<State> state) : state(std::move(state)) {}
Program::Program(Program &&other) noexcept = default;
Program &Program::operator=(Program &&other) noexcept = default;
Program::~Program() = default;

Result<Program> Program::parse(std::string_view source, std::string_view name) {
  auto state = std::make_unique<State>();
  TILEGEMM_TRY(state->parse(source, name));
  TILEGEMM_TRY(state->checkHasOneKernel(name));
  return Program(std::move(state));
}

Result<Program> Program::build(const Signature &signature,
                               std::string_view name) {
  Problem problem = problemOf(signature, {});
  TILEGEMM_TRY(checkTypes(problem));
  auto state = std::make_unique<State>();
  state->module = buildMatmul(&state->context, signature, name);
  if (failed(verify(*state->module)))
    return state->takeErrors();
  return Program(std::move(state));
}

std::optional<Target> Program::target() const { return state->target(); }

bool Program::isLowered() const { return !state->plannedOp(); }

Result<std::pair<Problem, Config>> Program::request() const {
  PlannedOpInterface op = state->plannedOp();
  if (!op)
    return makeError("the kernel is already lowered, so there is nothing to "
                     "plan; start from its gemm.matmul or gemm.kernel");
  FailureOr<Request> request = requestOf(op);
  if (failed(request))
    return state->takeErrors();
  return std::pair(request->problem, request->pins);
}

Result<SourceArguments> Program::arguments() const {
  PlannedOpInterface op = state->plannedOp();
  if (!op)
    return makeError("the kernel is already lowered, so its arguments' types "
                     "are lost; start from its gemm.matmul or gemm.kernel");
  FailureOr<SourceArguments> traced = traceArguments(op);
  if (failed(traced))
    return state->takeErrors();
  return *traced;
}

void Program::skipVerifying() { state->verifies = false; }

void Program::extendName(std::string_view suffix) {
  Operation *op = state->plannedOp();
  if (!isa<SymbolOpInterface>(op))
    op = op->getParentOfType<SymbolOpInterface>();
  if (op && op != module() && SymbolTable::symbolKnownUseEmpty(op, module()))
    SymbolTable::setSymbolName(
        op, SymbolTable::getSymbolName(op).str().append(suffix));
}

Status Program::lower(const Target &target, const Config &pins) {
  if (!isLowered()) {
    configureModule(module(), target, pins);
    TILEGEMM_TRY(state->run(module(), buildGemmToThreadsPipeline));
  }
  for (Operation &op : *module().getBody()) {
    if (!op.hasAttr(GemmDialect::kManifestAttrName))
      continue;
    state->manifest = *getManifest(&op);
    return {};
  }
  return makeError("the kernel must be at the top level of its module");
}

const std::vector<std::string> &Program::remarks() const {
  return state->remarks;
}
const Manifest &Program::manifest() const { return state->manifest; }
Result<std::string> Program::emitLLVM() const {
  return state->emit(Assembly::LLVM);
}
Result<std::string> Program::emitPtx() const {
  return state->emit(Assembly::Ptx);
}

Result<KernelImage> Program::emitImage() const {
  TILEGEMM_TRY_ASSIGN(std::string ptx, emitPtx());
  return KernelImage{manifest(), std::move(ptx)};
}

std::string Program::emitMLIR() const { return debugString(*state->module); }
ModuleOp Program::module() const { return *state->module; }
Error Program::takeErrors() { return state->takeErrors(); }

Result<Variant> tilegemm::variantOf(const Program &program,
                                    const Target &target) {
  TILEGEMM_TRY_ASSIGN(KernelImage image, program.emitImage());
  return Variant{target.smCount, {std::move(image)}};
}
