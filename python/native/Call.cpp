//===- Call.cpp - A matmul's arguments, read from Python ------------------===//

#include "Call.h"

namespace tilegemm::python {

static int readText(PyObject *string, std::string_view *text) {
  Py_ssize_t size = 0;
  const char *data = PyUnicode_AsUTF8AndSize(string, &size);
  if (!data)
    return false;
  *text = std::string_view(data, size);
  return true;
}

int readType(PyObject *name, ElementType *type) {
  std::string_view text;
  if (!readText(name, &text))
    return false;
  Result<ElementType> parsed = parseElementType(text);
  if (!parsed) {
    raise(PyExc_ValueError, parsed.error());
    return false;
  }
  *type = *parsed;
  return true;
}

int readOptionalType(PyObject *name, std::optional<ElementType> *type) {
  return PyUnicode_GetLength(name) == 0 || readType(name, &type->emplace());
}

int readOptions(PyObject *tuple, MatmulOptions *options) {
  int tf32 = 0, smCount = 0;
  if (!PyArg_ParseTuple(tuple, "pO&O&iO&O&", &tf32, readOptionalType,
                        &options->accumulator, readText, &options->target,
                        &smCount, readText, &options->config, readText,
                        &options->tuningFile))
    return false;
  options->tf32 = tf32;
  if (smCount)
    options->smCount = smCount;
  return true;
}

static int readMatrix(PyObject *tuple, MatrixRef *matrix) {
  unsigned long long address = 0;
  long long rows = 0, columns = 0, rowStride = 0, columnStride = 0;
  ElementType type{};
  if (!PyArg_ParseTuple(tuple, "KO&(LL)(LL)", &address, readType, &type, &rows,
                        &columns, &rowStride, &columnStride))
    return false;
  *matrix = {reinterpret_cast<void *>(address),
             type,
             {rows, columns},
             {rowStride, columnStride}};
  return true;
}

static int readEmulation(PyObject *tuple,
                         std::optional<EmulatorOptions> *emulation) {
  if (tuple == Py_None)
    return true;
  unsigned long long seed = 0;
  long long limit = 0;
  if (!PyArg_ParseTuple(tuple, "KL", &seed, &limit))
    return false;
  *emulation = EmulatorOptions{.seed = seed, .limit = limit};
  return true;
}

/// Tensors that only stand for others, as under tracing, have no address.
static bool hasMemory(std::string_view argument, const MatrixRef &matrix) {
  if (matrix.data || matrix.sizes[0] == 0 || matrix.sizes[1] == 0)
    return true;
  raise(PyExc_ValueError,
        makeError(argument, " has no memory; expected a tensor that holds its "
                            "own elements"));
  return false;
}

bool readCall(PyObject *args, Call &call) {
  MatmulOptions &options = call.options;
  unsigned long long stream = 0, workspace = 0, workspaceSize = 0;
  if (!PyArg_ParseTuple(args, "(O&O&O&)O&iO&|K(KK)", readMatrix, &call.a,
                        readMatrix, &call.b, readMatrix, &call.c, readOptions,
                        &options, &options.device, readEmulation,
                        &options.emulate, &stream, &workspace, &workspaceSize))
    return false;
  options.stream = reinterpret_cast<Stream>(stream);
  options.workspace = {reinterpret_cast<std::byte *>(workspace), workspaceSize};
  return hasMemory("a", call.a) && hasMemory("b", call.b) &&
         hasMemory("out", call.c);
}

} // namespace tilegemm::python
