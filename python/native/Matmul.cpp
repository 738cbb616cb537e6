//===- Matmul.cpp - The bindings that use the engine ----------------------===//

#include "Call.h"
#include "Framework.h"
#include "Rehearsal.h"

#include "tilegemm/Support/Try.h"

#include <chrono>

namespace tilegemm::python {

/// Each launch checks only its own matrices.
static Status checkApart(llvm::ArrayRef<Call> launches) {
  std::vector<Arrangement> arranged;
  for (const Call &launch : launches) {
    TILEGEMM_TRY_ASSIGN(arranged.emplace_back(), arrange(launch));
  }
  return tilegemm::checkApart(arranged);
}

PyObject *matmul(PyObject *, PyObject *args) {
  Invocation call;
  if (!readCall(args, call) ||
      (call.launches.size() > 1 && !succeeded(checkApart(call.launches))))
    return nullptr;
  for (const Call &launch : call.launches) {
    Status status = makingRoom(
        call.framework, [&] { return launchProduct(launch, call.options); });
    if (!status)
      return raiseFor(status.error());
  }
  return Py_NewRef(Py_None);
}

PyObject *workspaceBytes(PyObject *, PyObject *args) {
  Invocation call;
  if (!readCall(args, call))
    return nullptr;
  int64_t most = 0;
  for (const Call &launch : call.launches) {
    Result<int64_t> bytes = makingRoom(call.framework, [&] {
      return engine().workspaceBytes(launch, call.options);
    });
    if (!bytes)
      return raiseFor(bytes.error());
    most = std::max(most, *bytes);
  }
  return PyLong_FromLongLong(most);
}

PyObject *synchronize(PyObject *, PyObject *args) {
  int ordinal = 0;
  unsigned long long handle = 0;
  if (!PyArg_ParseTuple(args, "iK", &ordinal, &handle))
    return nullptr;
  Status status = withoutGil([&]() -> Status {
    auto *stream = reinterpret_cast<Stream>(handle);
    TILEGEMM_TRY_ASSIGN(const Device *device, Device::open(ordinal, stream));
    return device->synchronize(stream);
  });
  return status ? Py_NewRef(Py_None) : raiseFor(status.error());
}

PyObject *constant(PyObject *, PyObject *args) {
  PyObject *given = nullptr, *framework = nullptr;
  MatmulOptions options;
  if (!PyArg_ParseTuple(args, "SO", &given, &framework) ||
      !useFramework(framework, options))
    return nullptr;
  auto bytes =
      std::as_bytes(std::span(PyBytes_AsString(given), PyBytes_Size(given)));
  Result<const std::byte *> copy =
      makingRoom(framework, [&]() -> Result<const std::byte *> {
        TILEGEMM_TRY_ASSIGN(const Device *device,
                            Device::open(options.device, options.stream));
        return device->constant(bytes);
      });
  if (!copy)
    return raiseFor(copy.error());
  return PyLong_FromUnsignedLongLong(reinterpret_cast<uintptr_t>(*copy));
}

/// The mean microseconds that the engine takes to find the kernel and bind its
/// arguments, over every M up to that of `call`.
static Result<double> timeEveryM(Call call, const MatmulOptions &options) {
  // A prime step visits the sizes out of order, as a server would.
  constexpr int64_t kStep = 7919;
  auto &a = std::get<MatrixRef>(call.a), &c = std::get<MatrixRef>(call.c);
  int64_t rows = a.sizes[0];
  auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < rows; ++i) {
    a.sizes[0] = c.sizes[0] = i * kStep % rows + 1;
    TILEGEMM_TRY(engine().workspaceBytes(call, options));
  }
  std::chrono::duration<double, std::micro> elapsed =
      std::chrono::steady_clock::now() - start;
  return elapsed.count() / static_cast<double>(rows);
}

PyObject *timeChoice(PyObject *, PyObject *args) {
  Invocation call;
  const Call *launch = readFirstLaunch(args, call);
  if (!launch)
    return nullptr;
  Result<double> us =
      withoutGil([&] { return timeEveryM(*launch, call.options); });
  return us ? PyFloat_FromDouble(*us) : raiseFor(us.error());
}

PyObject *compiledKernels(PyObject *, PyObject *) {
  return PyLong_FromLongLong(engine().compiledKernels());
}

PyObject *describeGpu(PyObject *, PyObject *args) {
  int ordinal = 0;
  if (!PyArg_ParseTuple(args, "i", &ordinal))
    return nullptr;
  Result<DeviceInfo> gpu = Device::describe(ordinal);
  if (!gpu)
    return raise(PyExc_RuntimeError, gpu.error());
  return Py_BuildValue("(siii)", gpu->name.c_str(), gpu->version, gpu->smCount,
                       gpu->bandwidth);
}

} // namespace tilegemm::python
