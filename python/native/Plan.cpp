//===- Plan.cpp - The bindings that ask the planner -----------------------===//

#include "Call.h"
#include "Framework.h"

#include "tilegemm/Planner/Report.h"
#include "tilegemm/Runtime/Binding.h"
#include "tilegemm/Support/Try.h"
#include "tilegemm/Tuning/TuningTable.h"

namespace tilegemm::python {
namespace {
/// What the planner is asked.
struct Request {
  Problem problem;
  Target target;
  Config pins;
};
} // namespace

static Result<Request> requestFor(const Problem &problem, const Target &target,
                                  const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(Config pins, parseConfig(options.config));
  if (options.tuningFile.empty())
    return Request{problem, target, pins};
  TILEGEMM_TRY_ASSIGN(auto table, TuningTable::load(options.tuningFile));
  TILEGEMM_TRY_ASSIGN(pins, table.refine(problem, target, pins));
  return Request{problem, target, pins};
}

static Result<Request> requestFor(const Call &call,
                                  const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(Arrangement arranged, arrange(call));
  TILEGEMM_TRY(checkCall(arranged));
  TILEGEMM_TRY_ASSIGN(Target target, targetOfCall(options));
  return requestFor(
      problemOf(arranged.signature,
                sizesOf(call.grouping, arranged.signature.arguments,
                        arranged.arguments)),
      target, options);
}

PyObject *resultType(PyObject *, PyObject *args) {
  ElementType a{}, b{};
  std::optional<ElementType> accumulator, asked;
  if (!PyArg_ParseTuple(args, "O&O&O&O&", convert<ElementType>, &a,
                        convert<ElementType>, &b,
                        convert<decltype(accumulator)>, &accumulator,
                        convert<decltype(asked)>, &asked))
    return nullptr;
  ElementType result = storageOf(asked.value_or(defaultResult(a, b)));
  Status legal =
      checkTypes(a, b, accumulator.value_or(defaultAccumulator(a, b)), result);
  return legal ? toPython(nameOf(result))
               : raise(PyExc_TypeError, legal.error());
}

PyObject *plan(PyObject *, PyObject *args, PyObject *keywords) {
  static const char *names[] = {"m",        "n",       "k",
                                "layout",   "a_type",  "b_type",
                                "out_type", "options", nullptr};
  long long m = 0, n = 0, k = 0;
  const char *layout = nullptr;
  ElementType a{}, b{}, result{};
  PyObject *given = nullptr;
  Options options;
  if (!PyArg_ParseTupleAndKeywords(
          args, keywords, "LLLsO&O&O&O", const_cast<char **>(names), &m, &n, &k,
          &layout, convert<ElementType>, &a, convert<ElementType>, &b,
          convert<ElementType>, &result, &given) ||
      !readOptions(given, options))
    return nullptr;
  Result<std::string> json = withoutGil([&]() -> Result<std::string> {
    TILEGEMM_TRY_ASSIGN(Problem problem,
                        denseProblem({m, n, k}, layout, a, b, result));
    problem.accumulator = options.accumulator.value_or(problem.accumulator);
    problem.fastAccumulation = options.fastAccumulation;
    TILEGEMM_TRY_ASSIGN(Target target,
                        detectTarget({options.target, options.smCount}));
    TILEGEMM_TRY_ASSIGN(Request request, requestFor(problem, target, options));
    return planAsJson(request.problem, request.target, request.pins);
  });
  return json ? toPython(*json) : raise(PyExc_ValueError, json.error());
}

PyObject *chooseConfig(PyObject *, PyObject *args) {
  Invocation call;
  const Call *launch = readFirstLaunch(args, call);
  if (!launch)
    return nullptr;
  Result<Plan> chosen =
      withoutGil([&] { return engine().choose(*launch, call.options); });
  return chosen ? toPython(toString(chosen->config()))
                : raise(PyExc_ValueError, chosen.error());
}

/// Configs as text, with their predicted microseconds.
using Predictions = std::vector<std::pair<std::string, double>>;

static Result<Predictions> predict(const Call &call,
                                   const MatmulOptions &options) {
  TILEGEMM_TRY_ASSIGN(Request request, requestFor(call, options));
  TILEGEMM_TRY_ASSIGN(
      auto candidates,
      tilegemm::rankCandidates(request.problem, request.target, request.pins));
  Predictions predictions;
  predictions.reserve(candidates.size());
  for (const Candidate &candidate : candidates)
    predictions.emplace_back(toString(candidate.config), candidate.predictedUs);
  return predictions;
}

PyObject *rankCandidates(PyObject *, PyObject *args) {
  Invocation call;
  const Call *launch = readFirstLaunch(args, call);
  if (!launch)
    return nullptr;
  Result<Predictions> predictions =
      withoutGil([&] { return predict(*launch, call.options); });
  if (!predictions)
    return raise(PyExc_ValueError, predictions.error());
  PyObject *list = PyList_New(std::ssize(*predictions));
  for (Py_ssize_t i = 0; list && i < std::ssize(*predictions); ++i) {
    const auto &[config, microseconds] = (*predictions)[i];
    if (PyObject *item = Py_BuildValue("(sd)", config.c_str(), microseconds))
      PyList_SetItem(list, i, item);
    else
      Py_CLEAR(list);
  }
  return list;
}

} // namespace tilegemm::python
