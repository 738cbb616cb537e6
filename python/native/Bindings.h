//===- Bindings.h - The functions of tilegemm._native -----------*- C++ -*-===//
//
// Their signatures are in _native.pyi. They use only CPython's limited API, so
// that one wheel serves every Python from 3.10 on. No binding library can do
// that: pybind11 has no stable ABI, and that of nanobind needs either Python
// 3.12 or a second package at run time.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PYTHON_BINDINGS_H
#define TILEGEMM_PYTHON_BINDINGS_H

#include "Gil.h"
#include "tilegemm/Support/Result.h"

#include <memory>

namespace tilegemm::python {

PyObject *matmul(PyObject *module, PyObject *args);
PyObject *workspaceBytes(PyObject *module, PyObject *args);
PyObject *synchronize(PyObject *module, PyObject *args);
PyObject *constant(PyObject *module, PyObject *args);
PyObject *timeChoice(PyObject *module, PyObject *args);
PyObject *compiledKernels(PyObject *module, PyObject *args);
PyObject *describeGpu(PyObject *module, PyObject *args);

PyObject *compile(PyObject *module, PyObject *args);
PyObject *kernelParameters(PyObject *module, PyObject *capsule);
PyObject *launch(PyObject *module, PyObject *args);

PyObject *plan(PyObject *module, PyObject *args, PyObject *keywords);
PyObject *chooseConfig(PyObject *module, PyObject *args);
PyObject *rankCandidates(PyObject *module, PyObject *args);
PyObject *resultType(PyObject *module, PyObject *args);

PyObject *explain(PyObject *module, PyObject *callable);
PyObject *tune(PyObject *module, PyObject *args);
PyObject *compileAhead(PyObject *module, PyObject *callable);
PyObject *representativeRows(PyObject *module, PyObject *args);

PyObject *archs(PyObject *module, PyObject *args);
PyObject *devices(PyObject *module, PyObject *args);
PyObject *elementTypes(PyObject *module, PyObject *args);
PyObject *findType(PyObject *module, PyObject *name);
PyObject *atoms(PyObject *module, PyObject *args);

PyObject *torchConfigure(PyObject *module, PyObject *args);
PyObject *torchEnable(PyObject *module, PyObject *args);
PyObject *torchDisable(PyObject *module, PyObject *args);
PyObject *torchAddKernel(PyObject *module, PyObject *args);
PyObject *torchCalls(PyObject *module, PyObject *args);
PyObject *torchMultiply(PyObject *module, PyObject *args);

PyObject *readDLPack(PyObject *module, PyObject *args);

struct DropReference {
  void operator()(PyObject *object) const { Py_DECREF(object); }
};
/// Owns a reference. It may be destroyed only under the GIL.
using Object = std::unique_ptr<PyObject, DropReference>;

inline PyObject *toPython(std::string_view text) {
  return PyUnicode_DecodeUTF8(text.data(), text.size(), "replace");
}

/// A tuple of the new references that `make` gives for `values`.
template <typename Values, typename Make>
PyObject *toTuple(const Values &values, Make make) {
  PyObject *tuple = PyTuple_New(std::ssize(values));
  for (Py_ssize_t i = 0; tuple && i < std::ssize(values); ++i) {
    if (PyObject *item = make(values[i]))
      PyTuple_SetItem(tuple, i, item);
    else
      Py_CLEAR(tuple);
  }
  return tuple;
}

/// Sets an exception of the class `kind`, and returns the null that says so.
inline PyObject *raise(PyObject *kind, const Error &error) {
  if (PyObject *message = toPython(error.message)) {
    PyErr_SetObject(kind, message);
    Py_DECREF(message);
  }
  return nullptr;
}

/// Whether `result` has a value. If not, its error is raised as a ValueError.
template <typename T>
bool succeeded(const Result<T> &result) {
  if (!result)
    raise(PyExc_ValueError, result.error());
  return static_cast<bool>(result);
}

} // namespace tilegemm::python

#endif // TILEGEMM_PYTHON_BINDINGS_H
