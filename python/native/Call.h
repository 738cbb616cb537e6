//===- Call.h - A matmul's arguments, read from Python ----------*- C++ -*-===//
//
// Each function that returns false has set an exception.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PYTHON_CALL_H
#define TILEGEMM_PYTHON_CALL_H

#include "Batch.h"
#include "Fields.h"

#include "tilegemm/Engine/Engine.h"

namespace tilegemm::python {

/// As _options.Options, into whose strings it points.
struct Options : MatmulOptions {
  bool tf32 = false, fastAccumulation = false;
  std::optional<ElementType> accumulator;
};

bool readOptions(PyObject *object, Options &options);

/// What a _product.Product comes to.
struct Invocation {
  Options options;
  /// The _operands.Framework that holds the tensors.
  PyObject *framework = nullptr;
  /// One, unless the batch is empty or its dimensions have no common stride.
  llvm::SmallVector<Call, 1> launches;
  /// What the launches' lists refer to.
  std::vector<std::vector<MatrixRef>> lists;
};

/// `shared` has all of a launch but its tensors.
Status addLaunches(Call shared, llvm::ArrayRef<Operand> operands,
                   Invocation &call);
/// Gives each launch the precision that the options ask for.
void setPrecision(Invocation &call);

/// Reads a product, its framework, and perhaps a workspace.
bool readCall(PyObject *args, Invocation &call);

/// The first of a call's launches. Null, with an exception set, if there is
/// none or if the call cannot be read.
const Call *readFirstLaunch(PyObject *args, Invocation &call);

} // namespace tilegemm::python

#endif // TILEGEMM_PYTHON_CALL_H
