//===- Session.h - A context that keeps its diagnostics ---------*- C++ -*-===//

#ifndef TILEGEMM_LIB_COMPILER_SESSION_H
#define TILEGEMM_LIB_COMPILER_SESSION_H

#include "Ptx.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "mlir/Pass/PassManager.h"
#include "tilegemm/Problem/Config.h"

namespace tilegemm {

struct Session {
  Session();

  /// Sets `module`. `name` is what diagnostics call the file.
  Status parse(std::string_view source, std::string_view name);
  /// The target that `module` names, if it does.
  std::optional<Target> target() const;
  /// Runs the passes that `build` adds on `op`, which is in this context.
  Status run(mlir::ModuleOp op,
             llvm::function_ref<void(mlir::OpPassManager &)> build);
  /// See emitAssembly.
  Result<std::string> print(mlir::ModuleOp op, const Arch &arch, Assembly kind);
  /// The errors since the last call.
  Error takeErrors();

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::string errors;
  std::vector<std::string> remarks;
  bool verifies = true;
};

/// Sets the target, and puts `pins` over those of each product and kernel.
void configureModule(mlir::ModuleOp module, const Target &target,
                     const Config &pins);

/// Text that parses back to `op`, with its locations.
std::string printWithLocations(mlir::Operation *op);

} // namespace tilegemm

#endif // TILEGEMM_LIB_COMPILER_SESSION_H
