//===- Session.cpp - A context that keeps its diagnostics -----------------===//

#include "Session.h"

#include "SourceLimits.h"
#include "mlir/Parser/Parser.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Support/Try.h"
#include "tilegemm/TileGemm.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// "file:line:column: message", or the message alone if there is no file.
static std::string describe(const Diagnostic &diagnostic) {
  auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return diagnostic.str();
  return concat(place.getFilename().str(), ":", place.getLine(), ":",
                place.getColumn(), ": ", diagnostic.str());
}

Session::Session() {
  DialectRegistry registry;
  gemm::registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors += describe(diagnostic) + "\n";
    else
      remarks.push_back(describe(diagnostic));
  });
}

Status Session::parse(std::string_view source, std::string_view name) {
  TILEGEMM_TRY(checkSourceLimits(source, name));
  // Editors on Windows start a file with a byte order mark.
  StringRef text = source;
  text.consume_front("\xEF\xBB\xBF");
  module = parseSourceString<ModuleOp>(text.str(), &context, name);
  return module ? Status() : takeErrors();
}

std::optional<Target> Session::target() const {
  return attachedTarget(module.get());
}

Status Session::run(ModuleOp op, function_ref<void(OpPassManager &)> build) {
  PassManager passes(&context, ModuleOp::getOperationName());
  passes.enableVerifier(verifies);
  build(passes);
  return succeeded(passes.run(op)) ? Status() : takeErrors();
}

Result<std::string> Session::print(ModuleOp op, const Arch &arch,
                                   Assembly kind) {
  FailureOr<std::string> text = emitAssembly(op, arch, kind);
  if (failed(text))
    return takeErrors();
  return std::move(*text);
}

Error Session::takeErrors() {
  return {StringRef(std::exchange(errors, {})).rtrim().str()};
}

void tilegemm::configureModule(ModuleOp module, const Target &target,
                               const Config &pins) {
  MLIRContext *context = module.getContext();
  module->setAttr(GemmDialect::kTargetAttrName,
                  TargetAttr::get(context, target));
  module.walk([&](PlannedOpInterface op) {
    if (pins.atom)
      op.setAtomAttr({});
    ConfigAttr own = op.getConfigAttr();
    op.setConfigAttr(
        ConfigAttr::get(context, own ? merge(pins, own.getConfig()) : pins));
  });
}

std::string tilegemm::printWithLocations(Operation *op) {
  std::string text;
  llvm::raw_string_ostream out(text);
  op->print(out, OpPrintingFlags().enableDebugInfo().useLocalScope());
  return text;
}
