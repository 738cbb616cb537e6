//===- Compile.cpp - The bindings for kernels from MLIR text --------------===//

#include "Call.h"
#include "Framework.h"
#include "Rehearsal.h"

#include "tilegemm/Engine/SourceKernel.h"
#include "tilegemm/Manifest/Keywords.h"

namespace tilegemm::python {

static constexpr const char *kCapsuleName = "tilegemm.SourceKernel";

/// The fields of a _compile._Parameter, or None.
static PyObject *describe(const std::optional<SourceKernel::Parameter> &given) {
  if (!given)
    return Py_NewRef(Py_None);
  const auto &[spec, rank] = *given;
  std::array sizes = {spec.layers, spec.sizes[0], spec.sizes[1]};
  auto sizeOrNone = [](int64_t size) {
    return size == kDynamic ? Py_NewRef(Py_None) : PyLong_FromLongLong(size);
  };
  return Py_BuildValue("{sNsNsNsN}", "form", toPython(keywordOf(spec.form)),
                       "element_type", toPython(nameOf(spec.traits.type)),
                       "shape",
                       toTuple(std::span(sizes).last(rank), sizeOrNone),
                       "is_written", PyBool_FromLong(spec.written));
}

PyObject *compile(PyObject *, PyObject *args) {
  std::string_view source;
  PyObject *given = nullptr;
  Options options;
  if (!PyArg_ParseTuple(args, "O&O", convert<std::string_view>, &source,
                        &given) ||
      !readOptions(given, options))
    return nullptr;
  Result<SourceKernel *> kernel =
      withoutGil([&] { return engine().compile(source, options); });
  if (!kernel)
    return raiseFor(kernel.error());
  return PyCapsule_New(*kernel, kCapsuleName, nullptr);
}

static SourceKernel *kernelIn(PyObject *capsule) {
  return static_cast<SourceKernel *>(
      PyCapsule_GetPointer(capsule, kCapsuleName));
}

PyObject *kernelParameters(PyObject *, PyObject *capsule) {
  const SourceKernel *kernel = kernelIn(capsule);
  return kernel ? toTuple(kernel->parameters(), describe) : nullptr;
}

static bool readStack(PyObject *object, MatrixRef &stack) {
  Tensor tensor;
  if (!fromPython(object, tensor))
    return false;
  stack = tensor.stack();
  return true;
}

/// `members` gets those of a list.
static bool readArgument(PyObject *object, Argument &argument,
                         std::vector<MatrixRef> &members) {
  if (PyFloat_Check(object))
    return fromPython(object, argument.emplace<double>());
  if (!PyList_Check(object))
    return readStack(object, argument.emplace<MatrixRef>());
  members.resize(PyList_Size(object));
  argument = std::span<const MatrixRef>(members);
  for (Py_ssize_t i = 0; i < std::ssize(members); ++i)
    if (!readStack(PyList_GetItem(object, i), members[i]))
      return false;
  return true;
}

PyObject *launch(PyObject *, PyObject *args) {
  PyObject *capsule = nullptr, *list = nullptr, *given = nullptr,
           *framework = nullptr;
  Options options;
  if (!PyArg_ParseTuple(args, "OO!OO", &capsule, &PyList_Type, &list, &given,
                        &framework) ||
      !readOptions(given, options) || !useFramework(framework, options))
    return nullptr;
  SourceKernel *kernel = kernelIn(capsule);
  if (!kernel)
    return nullptr;
  std::vector<Argument> arguments(PyList_Size(list));
  std::vector<std::vector<MatrixRef>> members(arguments.size());
  for (Py_ssize_t i = 0; i < std::ssize(arguments); ++i)
    if (!readArgument(PyList_GetItem(list, i), arguments[i], members[i]))
      return nullptr;
  if (skipsOtherKernels())
    return Py_NewRef(Py_None);
  Status status =
      makingRoom(framework, [&] { return kernel->launch(arguments, options); });
  return status ? Py_NewRef(Py_None) : raiseFor(status.error());
}

} // namespace tilegemm::python
