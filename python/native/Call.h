//===- Call.h - A matmul's arguments, read from Python ----------*- C++ -*-===//

#ifndef TILEGEMM_PYTHON_CALL_H
#define TILEGEMM_PYTHON_CALL_H

#include "Bindings.h"

#include "tilegemm/Engine/Engine.h"

namespace tilegemm::python {

/// Its strings point into the Python arguments that it was read from.
struct Call {
  MatrixRef a, b, c;
  MatmulOptions options;
};

/// Reads the arguments of matmul, whose last two may be left out. Sets an
/// exception if it fails.
bool readCall(PyObject *args, Call &call);

/// Converters for the "O&" of PyArg_ParseTuple.
int readType(PyObject *name, ElementType *type);
int readOptionalType(PyObject *name, std::optional<ElementType> *type);
int readOptions(PyObject *tuple, MatmulOptions *options);

} // namespace tilegemm::python

#endif // TILEGEMM_PYTHON_CALL_H
