//===- Rehearsal.cpp - Calls whose products are not launched --------------===//

#include "Rehearsal.h"

#include "Framework.h"
#include "tilegemm/Planner/Family.h"
#include "tilegemm/Support/Try.h"

#include <utility>

namespace tilegemm::python {
namespace {
struct Rehearsal {
  /// Runs without the GIL.
  std::function<Status(const Call &, const MatmulOptions &)> standIn;
  bool skipsOtherKernels = false;
};
} // namespace

static thread_local const Rehearsal *current = nullptr;

Status launchProduct(const Call &call, const MatmulOptions &options) {
  return current ? current->standIn(call, options)
                 : engine().matmul(call, options);
}

bool skipsOtherKernels() { return current && current->skipsOtherKernels; }

/// Whether `callable` returned. Otherwise its exception is set.
static bool rehearse(PyObject *callable, const Rehearsal &rehearsal) {
  const Rehearsal *outer = std::exchange(current, &rehearsal);
  Object result(PyObject_CallNoArgs(callable));
  current = outer;
  return result != nullptr;
}

static PyObject *raiseForNoKernel() {
  return raise(PyExc_ValueError,
               makeError("the result is empty, so no kernel runs"));
}

// A call's own product is its last. Any before it prepare its operands.

PyObject *explain(PyObject *, PyObject *callable) {
  std::optional<Explanation> last;
  auto standIn = [&](const Call &call, const MatmulOptions &options) -> Status {
    TILEGEMM_TRY_ASSIGN(last, engine().explain(call, options));
    return {};
  };
  if (!rehearse(callable, {standIn, /*skipsOtherKernels=*/true}))
    return nullptr;
  if (!last)
    return raiseForNoKernel();
  return Py_BuildValue("(NN)", toPython(last->json), toPython(last->table));
}

static PyObject *describe(const Trial &trial) {
  const auto &[candidate, us] = trial;
  return Py_BuildValue("(NdN)", toPython(toString(candidate.config)),
                       candidate.predictedUs,
                       us ? PyFloat_FromDouble(*us) : Py_NewRef(Py_None));
}

PyObject *tune(PyObject *, PyObject *args) {
  PyObject *callable = nullptr;
  const char *path = nullptr;
  int count = 0;
  if (!PyArg_ParseTuple(args, "Oyi", &callable, &path, &count))
    return nullptr;
  std::vector<Trial> last;
  auto standIn = [&](const Call &call, MatmulOptions options) -> Status {
    options.tuningFile = path;
    TILEGEMM_TRY_ASSIGN(last, engine().tune(call, options, count));
    return {};
  };
  if (!rehearse(callable, {standIn}))
    return nullptr;
  return last.empty() ? raiseForNoKernel() : toTuple(last, describe);
}

PyObject *compileAhead(PyObject *, PyObject *callable) {
  auto standIn = [](const Call &call, const MatmulOptions &options) {
    return engine().request(call, options);
  };
  if (!rehearse(callable, {standIn}))
    return nullptr;
  Status status = withoutGil([] { return engine().compileRequested(); });
  return status ? Py_NewRef(Py_None) : raiseFor(status.error());
}

PyObject *representativeRows(PyObject *, PyObject *args) {
  long long rows = 0;
  if (!PyArg_ParseTuple(args, "L", &rows))
    return nullptr;
  return PyLong_FromLongLong(tilegemm::representativeRows(rows));
}

} // namespace tilegemm::python
