//===- Call.cpp - A matmul's arguments, read from Python ------------------===//

#include "Call.h"

#include "Framework.h"
#include "tilegemm/Problem/Problem.h"
#include "tilegemm/Support/Try.h"

namespace tilegemm::python {

bool readOptions(PyObject *object, Options &options) {
  return readField<"target">(object, options.target) &&
         readField<"sm_count">(object, options.smCount) &&
         readField<"config">(object, options.config) &&
         readField<"tuning">(object, options.tuningFile) &&
         readField<"emulation">(object, options.emulate) &&
         readField<"tf32">(object, options.tf32) &&
         readField<"fast_accum">(object, options.fastAccumulation) &&
         readField<"accumulator">(object, options.accumulator);
}

/// Python calls each operand by its keyword, but says "out" for C.
static Result<Part> partNamed(std::string_view name) {
  if (name == "out")
    return Part::C;
  if (name == "out_rows")
    return Part::CRows;
  const auto *found = std::ranges::find(kParts, name, &PartInfo::keyword);
  if (found == kParts.end())
    return makeError("a product has no operand '", name, "'");
  return found->part;
}

static void setOperand(Call &call, Part part, const Argument &argument) {
  if (part == Part::A)
    call.a = argument;
  else if (part == Part::B)
    call.b = argument;
  else if (part == Part::C)
    call.c = argument;
  else
    call.auxiliaries.emplace_back(part, argument);
}

static Result<MatrixRef> stackOf(const Operand &operand, int mostDimensions) {
  if (operand.tensor.rank() > mostDimensions)
    return makeError(operand.name, " has shape ",
                     spellShape(operand.tensor.sizes), "; expected at most ",
                     mostDimensions, " dimensions");
  return operand.tensor.stack(operand.isColumn());
}

static bool readTensor(PyObject *object, Operand &operand) {
  return fromPython(object, operand.tensor) &&
         succeeded(operand.tensor.checkHasMemory(operand.name));
}

static bool readList(PyObject *list, Operand &member,
                     std::vector<MatrixRef> &matrices) {
  for (Py_ssize_t i = 0; i < PyList_Size(list); ++i) {
    if (!readTensor(PyList_GetItem(list, i), member))
      return false;
    Result<MatrixRef> matrix = stackOf(member, 2);
    if (!succeeded(matrix))
      return false;
    matrices.push_back(*matrix);
  }
  return true;
}

Status addLaunches(Call shared, llvm::ArrayRef<Operand> operands,
                   Invocation &call) {
  auto find = [&](Part part) {
    return std::ranges::find(operands, part, &Operand::part);
  };
  const Tensor &result = find(Part::C)->tensor;
  if (std::ranges::none_of(operands, describesGroups, &Operand::part)) {
    auto add = [&](Grouping grouping, llvm::ArrayRef<MatrixRef> stacks) {
      Call &launch = call.launches.emplace_back(shared);
      launch.grouping = grouping;
      for (auto [operand, stack] : llvm::zip_equal(operands, stacks))
        setOperand(launch, operand.part, stack);
    };
    return splitBatch(operands, result, add);
  }
  shared.grouping = result.rank() == 3 ? Grouping::K : Grouping::M;
  for (const Operand &operand : operands) {
    TILEGEMM_TRY_ASSIGN(MatrixRef stack, stackOf(operand, 3));
    setOperand(shared, operand.part, stack);
  }
  call.launches.push_back(std::move(shared));
  return {};
}

/// `tensors` is a dictionary of either tensors or lists of them, and of floats.
static bool readTensors(PyObject *tensors, Call shared, Invocation &call) {
  llvm::SmallVector<Operand, 6> operands;
  PyObject *key = nullptr, *value = nullptr;
  for (Py_ssize_t place = 0; PyDict_Next(tensors, &place, &key, &value);) {
    Operand &operand = operands.emplace_back();
    if (!fromPython(key, operand.name))
      return false;
    Result<Part> part = partNamed(operand.name);
    if (!succeeded(part))
      return false;
    operand.part = *part;
    if (PyFloat_Check(value)) {
      setOperand(shared, *part, PyFloat_AsDouble(value));
      operands.pop_back();
      continue;
    }
    if (!PyList_Check(value)) {
      if (!readTensor(value, operand))
        return false;
      continue;
    }
    if (!readList(value, operand, call.lists.emplace_back()))
      return false;
    shared.grouping = Grouping::List;
    setOperand(shared, *part, std::span<const MatrixRef>(call.lists.back()));
  }
  if (shared.grouping != Grouping::List)
    return succeeded(addLaunches(std::move(shared), operands, call));
  if (!call.lists.front().empty())
    call.launches.push_back(std::move(shared));
  return true;
}

static bool readPacking(PyObject *packing, Call &call) {
  return packing == Py_None ||
         (readField<"group_size">(packing, call.groupSize) &&
          readField<"interleaved">(packing, call.isInterleaved));
}

void setPrecision(Invocation &call) {
  for (Call &launch : call.launches)
    launch.precision = {call.options.accumulator.value_or(defaultAccumulator(
                            matricesOf(launch.a).front().type,
                            matricesOf(launch.b).front().type)),
                        call.options.tf32, call.options.fastAccumulation};
}

static bool readProduct(PyObject *product, Invocation &call) {
  Object options, tensors, packing;
  Call shared;
  std::optional<Activation> activation;
  if (!readField<"options">(product, options) ||
      !readOptions(options.get(), call.options) ||
      !readField<"alpha">(product, shared.alpha) ||
      !readField<"beta">(product, shared.beta) ||
      !readField<"activation">(product, activation) ||
      !readField<"packing">(product, packing) ||
      !readPacking(packing.get(), shared) ||
      !readField<"tensors">(product, tensors))
    return false;
  shared.activation = activation.value_or(Activation::None);
  if (!readTensors(tensors.get(), std::move(shared), call))
    return false;
  setPrecision(call);
  return true;
}

bool readCall(PyObject *args, Invocation &call) {
  PyObject *product = nullptr, *given = Py_None;
  std::optional<Tensor> workspace;
  if (!PyArg_UnpackTuple(args, "a product", 2, 3, &product, &call.framework,
                         &given) ||
      !readProduct(product, call) ||
      !useFramework(call.framework, call.options) ||
      !fromPython(given, workspace))
    return false;
  if (workspace)
    call.options.workspace = {workspace->data,
                              static_cast<size_t>(workspace->sizes.front())};
  return true;
}

const Call *readFirstLaunch(PyObject *args, Invocation &call) {
  if (!readCall(args, call))
    return nullptr;
  if (!call.launches.empty())
    return &call.launches.front();
  raise(PyExc_ValueError, makeError("the batch is empty, so no kernel runs"));
  return nullptr;
}

} // namespace tilegemm::python
