//===- InstructionTable.h - Which function does each GPU op -----*- C++ -*-===//

#ifndef TILEGEMM_LIB_EMULATOR_INSTRUCTIONTABLE_H
#define TILEGEMM_LIB_EMULATOR_INSTRUCTIONTABLE_H

#include "Device/Kernel.h"

#include "mlir/IR/Builders.h"

namespace tilegemm::emulator {

struct Call {
  Instruction instruction;
  llvm::SmallVector<mlir::Value> operands;
  /// The i1 that the call depends on, if any.
  mlir::Value predicate = {};
};

/// The calls that stand for one op. The last ones give its results, one each.
using Calls = llvm::SmallVector<Call, 1>;

/// Builds the constants that the calls take. Gives no calls for an op that the
/// host runs as it is, and fails with a diagnostic for one that it cannot run.
llvm::FailureOr<Calls> selectCalls(mlir::Operation *op,
                                   mlir::OpBuilder &builder);

} // namespace tilegemm::emulator

#endif // TILEGEMM_LIB_EMULATOR_INSTRUCTIONTABLE_H
