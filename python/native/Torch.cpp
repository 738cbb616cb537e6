//===- Torch.cpp - The bindings that serve PyTorch's own products ---------===//

#include "TorchKernels.h"

#include "tilegemm/Support/Try.h"

#include <atomic>
#include <map>
#include <mutex>

namespace tilegemm::python {
using namespace torch;

namespace {
struct Tally {
  /// A reason from the engine may name sizes, so there could be no end of them.
  static constexpr size_t kMostReasons = 256;

  void add(std::string_view op, std::string_view reason) {
    std::lock_guard lock(mutex);
    auto &counts = calls[op];
    auto found = counts.find(reason);
    if (found == counts.end()) {
      bool isKept = reason.empty() || counts.size() < kMostReasons;
      found = counts.emplace(isKept ? reason : "other reasons", 0).first;
    }
    ++found->second;
  }

  std::mutex mutex;
  /// By the operator, and by the reason. A call that was served has none.
  std::map<std::string_view, std::map<std::string, int64_t, std::less<>>> calls;
};

/// Lends the stable ABI the tensors of Python objects, whose `_cdata` is the
/// one pointer that an at::Tensor holds.
class Borrowed {
public:
  bool read(PyObject *tensor, Handle &handle) {
    void *&implementation = implementations[count++];
    handle = reinterpret_cast<Handle>(&implementation);
    return readField<"_cdata">(tensor, implementation);
  }

private:
  std::array<void *, 6> implementations;
  size_t count = 0;
};
} // namespace

/// Neither is ever freed, since other threads may still be multiplying.
static std::atomic<const Options *> current = nullptr;
static Tally &tally = *new Tally;

static Library library = nullptr;

static Status multiplyAsSet(const Product &product) {
  Options options = *current;
  TILEGEMM_TRY_ASSIGN(Tensor a, read(product.a));
  options.tf32 = a.type == ElementType::F32 && allowsTf32();
  return multiply(product, std::move(options));
}

Status torch::serve(const Product &product) {
  beginWork();
  Status status = multiplyAsSet(product);
  endWork();
  if (status)
    tally.add(product.name(), "");
  return status;
}

void torch::decline(const Product &product, const Error &reason) {
  tally.add(product.name(), reason.message);
}

/// A converter for the "O&" of PyArg_ParseTuple.
static int toOperator(PyObject *object, Operator *op) {
  std::string_view name;
  if (!fromPython(object, name))
    return false;
  using enum Operator;
  for (Operator each : {Mm, Bmm, IntMm, ScaledMm, GroupedMm}) {
    Product product;
    product.op = *op = each;
    if (product.name() == name)
      return true;
  }
  raise(PyExc_ValueError, makeError("there is no operator '", name, "'"));
  return false;
}

static bool loadShim() {
  Status status = load();
  if (!status)
    raise(PyExc_RuntimeError, status.error());
  return static_cast<bool>(status);
}

PyObject *torchConfigure(PyObject *, PyObject *given) {
  static auto &known = *new std::map<PyObject *, Options>;
  Options options;
  if (!readOptions(given, options) || !loadShim())
    return nullptr;
  auto [entry, isNew] = known.try_emplace(given, std::move(options));
  if (isNew)
    Py_INCREF(given);
  current = &entry->second;
  return Py_NewRef(Py_None);
}

static Status registerKernels() {
  if (!current || library)
    return makeError("the kernels are registered, or have no options yet");
  bool isOnHost = current.load()->emulate.has_value();
  TILEGEMM_TRY_ASSIGN(library, openLibrary(isOnHost ? "CPU" : "CUDA"));
  return addKernels(library, isOnHost ? "cpu" : "cuda");
}

PyObject *torchEnable(PyObject *, PyObject *) {
  Status status = registerKernels();
  return status ? Py_NewRef(Py_None)
                : raise(PyExc_RuntimeError, status.error());
}

PyObject *torchDisable(PyObject *, PyObject *) {
  if (library)
    closeLibrary(std::exchange(library, nullptr));
  return Py_NewRef(Py_None);
}

PyObject *torchCalls(PyObject *, PyObject *) {
  std::vector<std::tuple<std::string_view, std::string, int64_t>> rows;
  {
    std::lock_guard lock(tally.mutex);
    for (const auto &[op, counts] : tally.calls)
      for (const auto &[reason, count] : counts)
        rows.emplace_back(op, reason, count);
  }
  return toTuple(rows, [](const auto &row) {
    const auto &[op, reason, count] = row;
    return Py_BuildValue("(NNL)", toPython(op), toPython(reason),
                         static_cast<long long>(count));
  });
}

/// A complex number is a reason to decline.
static Status readFactor(PyObject *keywords, const char *name, double &value) {
  PyObject *given = keywords ? PyDict_GetItemString(keywords, name) : nullptr;
  if (!given || fromPython(given, value))
    return {};
  PyErr_Clear();
  return makeError(name, " is not a real number");
}

static PyObject *newResult(PyObject *a, const Tensor &like, PyObject *dtype) {
  PyObject *name = stringOf<"new_empty">();
  Object method(name ? PyObject_GetAttr(a, name) : nullptr);
  Object sizes(method ? toTuple(like.sizes, PyLong_FromLongLong) : nullptr);
  Object keywords(sizes && dtype ? Py_BuildValue("{sO}", "dtype", dtype)
                                 : nullptr);
  if (PyErr_Occurred())
    return nullptr;
  return PyObject_Call(method.get(), sizes.get(), keywords.get());
}

/// The kernel for addmm and baddbmm. The stable ABI cannot carry their alpha
/// and beta, so the dispatcher calls it as it would a Python function. `self`
/// has the operator, whether it works in place, and PyTorch's own kernel.
static PyObject *addProduct(PyObject *self, PyObject *args,
                            PyObject *keywords) {
  PyObject *keys = nullptr, *addend = nullptr, *a = nullptr, *b = nullptr,
           *dtype = nullptr;
  Product product;
  Borrowed tensors;
  if (!PyArg_UnpackTuple(args, "addmm", 4, 5, &keys, &addend, &a, &b, &dtype) ||
      !toOperator(PyTuple_GetItem(self, 0), &product.op) ||
      !tensors.read(addend, product.addend) || !tensors.read(a, product.a) ||
      !tensors.read(b, product.b))
    return nullptr;
  Object out(Py_XNewRef(PyTuple_GetItem(self, 1) == Py_True ? addend
                        : keywords ? PyDict_GetItemString(keywords, "out")
                                   : nullptr));
  auto prepare = [&]() -> Status {
    TILEGEMM_TRY(readFactor(keywords, "alpha", product.alpha));
    TILEGEMM_TRY(readFactor(keywords, "beta", product.beta));
    product.mayWiden = dtype != nullptr;
    if (!out) {
      TILEGEMM_TRY_ASSIGN(Tensor like, describeResult(product));
      out.reset(newResult(a, like, dtype));
    }
    return {};
  };
  Status status = prepare();
  if (status) {
    if (!out || !tensors.read(out.get(), product.out))
      return nullptr;
    PyThreadState *thread = PyEval_SaveThread();
    status = serve(product);
    PyEval_RestoreThread(thread);
  }
  if (status)
    return out.release();
  decline(product, status.error());
  out.reset();
  return PyObject_Call(PyTuple_GetItem(self, 2), args, keywords);
}

PyObject *torchAddKernel(PyObject *, PyObject *args) {
  static PyMethodDef definition = {
      "addmm",
      reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(addProduct)),
      METH_VARARGS | METH_KEYWORDS, nullptr};
  if (PyTuple_Size(args) != 3)
    return raise(PyExc_TypeError, makeError("expected three arguments"));
  return loadShim() ? PyCFunction_New(&definition, args) : nullptr;
}

PyObject *torchMultiply(PyObject *, PyObject *args) {
  PyObject *given = nullptr;
  std::array<PyObject *, 6> objects = {};
  Product product;
  Options options;
  if (!PyArg_ParseTuple(args, "O&OddOOO|OOO", toOperator, &product.op, &given,
                        &product.alpha, &product.beta, &objects[0], &objects[1],
                        &objects[2], &objects[3], &objects[4], &objects[5]) ||
      !readOptions(given, options) || !loadShim())
    return nullptr;
  product.mayWiden = true;
  llvm::SmallVector<Handle *, 6> fields = {&product.out, &product.a,
                                           &product.b};
  if (product.op == Operator::ScaledMm)
    fields.append({&product.scaleA, &product.scaleB});
  if (product.op == Operator::GroupedMm)
    fields.push_back(&product.offsets);
  fields.push_back(&product.addend);
  Borrowed tensors;
  for (auto [object, field] : llvm::zip(objects, fields))
    if (object && !tensors.read(object, *field))
      return nullptr;
  if (product.op == Operator::ScaledMm && !product.scaleB)
    return raise(PyExc_TypeError, makeError("_scaled_mm needs both scales"));
  Status status = withoutGil([&] { return multiply(product, options); });
  return status ? Py_NewRef(Py_None) : toPython(status.error().message);
}

} // namespace tilegemm::python
