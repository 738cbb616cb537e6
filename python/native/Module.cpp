//===- Module.cpp - The module tilegemm._native ---------------------------===//

#include "Bindings.h"

#include "common/Tools.h"
#include "tilegemm/Emulator/Emulator.h"
#include "tilegemm/Engine/Tuner.h"

#include <vector>

namespace tilegemm::python {

/// Runs the tool that the first of its arguments names.
static PyObject *runTool(PyObject *, PyObject *args) {
  PyObject *words = nullptr;
  if (!PyArg_ParseTuple(args, "O!", &PyTuple_Type, &words))
    return nullptr;
  int argc = static_cast<int>(PyTuple_Size(words));
  std::vector<char *> argv(argc + 1, nullptr);
  for (int i = 0; i < argc; ++i)
    if (!(argv[i] = PyBytes_AsString(PyTuple_GetItem(words, i))))
      return nullptr;

  std::string_view name = argc ? argv[0] : "";
  for (auto [tool, main] : {std::pair{"gemm-opt", &gemmOptMain},
                            {"gemm-compile", &gemmCompileMain},
                            {"gemm-run", &gemmRunMain}})
    if (name == tool)
      return PyLong_FromLong(main(argc, argv.data()));
  return raise(PyExc_ValueError, makeError("there is no tool '", name, "'"));
}

static int addConstants(PyObject *module) {
  if (PyModule_AddStringConstant(module, "__version__", TILEGEMM_VERSION) < 0)
    return -1;
  if (PyModule_AddIntConstant(module, "MAX_EXTENT", tilegemm::kMaxExtent) < 0 ||
      PyModule_AddIntConstant(module, "SCALE_BLOCK", kScaleBlock) < 0 ||
      PyModule_AddIntConstant(module, "USUAL_TUNED_CANDIDATES",
                              kUsualTunedCandidates) < 0)
    return -1;
  return PyModule_AddIntConstant(module, "DEFAULT_EMULATION_LIMIT",
                                 kDefaultEmulationLimit);
}

static PyMethodDef functions[] = {
    {"matmul", matmul, METH_VARARGS, nullptr},
    {"workspace_bytes", workspaceBytes, METH_VARARGS, nullptr},
    {"synchronize", synchronize, METH_VARARGS, nullptr},
    {"constant", constant, METH_VARARGS, nullptr},
    {"time_choice", timeChoice, METH_VARARGS, nullptr},
    {"compiled_kernels", compiledKernels, METH_NOARGS, nullptr},
    {"describe_gpu", describeGpu, METH_VARARGS, nullptr},
    {"compile", compile, METH_VARARGS, nullptr},
    {"kernel_parameters", kernelParameters, METH_O, nullptr},
    {"launch", launch, METH_VARARGS, nullptr},
    {"plan", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(plan)),
     METH_VARARGS | METH_KEYWORDS, nullptr},
    {"choose_config", chooseConfig, METH_VARARGS, nullptr},
    {"rank_candidates", rankCandidates, METH_VARARGS, nullptr},
    {"result_type", resultType, METH_VARARGS, nullptr},
    {"explain", explain, METH_O, nullptr},
    {"tune", tune, METH_VARARGS, nullptr},
    {"compile_ahead", compileAhead, METH_O, nullptr},
    {"representative_rows", representativeRows, METH_VARARGS, nullptr},
    {"archs", archs, METH_NOARGS, nullptr},
    {"devices", devices, METH_NOARGS, nullptr},
    {"element_types", elementTypes, METH_NOARGS, nullptr},
    {"find_type", findType, METH_O, nullptr},
    {"atoms", atoms, METH_NOARGS, nullptr},
    {"torch_configure", torchConfigure, METH_O, nullptr},
    {"torch_enable", torchEnable, METH_NOARGS, nullptr},
    {"torch_disable", torchDisable, METH_NOARGS, nullptr},
    {"torch_add_kernel", torchAddKernel, METH_VARARGS, nullptr},
    {"torch_calls", torchCalls, METH_NOARGS, nullptr},
    {"torch_multiply", torchMultiply, METH_VARARGS, nullptr},
    {"read_dlpack", readDLPack, METH_VARARGS, nullptr},
    {"run_tool", runTool, METH_VARARGS, nullptr},
    {}};

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, reinterpret_cast<void *>(addConstants)}, {}};

static PyModuleDef definition = {.m_base = PyModuleDef_HEAD_INIT,
                                 .m_name = "tilegemm._native",
                                 .m_doc = nullptr,
                                 .m_size = 0,
                                 .m_methods = functions,
                                 .m_slots = slots,
                                 .m_traverse = nullptr,
                                 .m_clear = nullptr,
                                 .m_free = nullptr};

} // namespace tilegemm::python

PyMODINIT_FUNC PyInit__native() {
  tilegemm::python::waitForWorkAtExit();
  return PyModuleDef_Init(&tilegemm::python::definition);
}
