//===- TorchKernels.cpp - Kernels for PyTorch's dispatcher ----------------===//
//
// The stable ABI cannot reach the kernel that ours replaces, and it turns every
// exception into a code. So a call that we decline goes to a public C++
// function such as at::cuda::mm. The name of its symbol spells its signature,
// so a release that changed it would keep its own kernel.
//
// PyTorch's exceptions pass through this file, which is compiled for them.
//
//===----------------------------------------------------------------------===//

#include "TorchKernels.h"

#include "tilegemm/Support/Try.h"

namespace tilegemm::python::torch {
namespace {

/// An at::Tensor is one pointer, and is returned as a class with a destructor.
struct AtTensor {
  AtTensor(const AtTensor &) = delete;
  ~AtTensor() {}
  void *implementation;
};

/// A c10::ScalarType.
using ScalarType = int8_t;

std::optional<Value> takeOptional(Value value) {
  std::unique_ptr<Value> boxed(reinterpret_cast<Value *>(value));
  return boxed ? std::optional(*boxed) : std::nullopt;
}

// Each kind of argument takes its value from the stack and notes it in the
// product. `unboxed` gives it to PyTorch's C++ function.

template <Handle Product::*Field>
struct TensorArgument {
  TensorArgument(Value value, Product &product)
      : tensor(reinterpret_cast<Handle>(value)) {
    product.*Field = tensor.get();
  }
  Handle unboxed() const { return tensor.get(); }
  OwnedTensor tensor;
};

template <Handle Product::*Field>
struct OptionalTensorArgument {
  OptionalTensorArgument(Value value, Product &product)
      : tensor(reinterpret_cast<Handle>(takeOptional(value).value_or(0))) {
    if (!tensor || !isDefined(tensor.get()))
      return;
    product.*Field = tensor.get();
    view = reinterpret_cast<AtTensor *>(tensor.get())->implementation;
  }
  const std::optional<void *> &unboxed() const { return view; }
  OwnedTensor tensor;
  std::optional<void *> view;
};

struct TypeArgument {
  TypeArgument(Value value, Product &product)
      : type(static_cast<ScalarType>(value)) {
    product.outType = static_cast<int32_t>(value);
    product.mayWiden = true;
  }
  ScalarType unboxed() const { return type; }
  ScalarType type;
};

struct OptionalTypeArgument {
  OptionalTypeArgument(Value value, Product &product) {
    if (std::optional<Value> given = takeOptional(value)) {
      type = static_cast<ScalarType>(*given);
      product.outType = static_cast<int32_t>(*given);
    }
  }
  std::optional<ScalarType> unboxed() const { return type; }
  std::optional<ScalarType> type;
};

struct FastAccumulationArgument {
  FastAccumulationArgument(Value value, Product &product)
      : isSet(static_cast<uint8_t>(value)) {
    product.fastAccumulation = isSet;
  }
  bool unboxed() const { return isSet; }
  bool isSet;
};

using A = TensorArgument<&Product::a>;
using B = TensorArgument<&Product::b>;
using Out = TensorArgument<&Product::out>;
using Bias = OptionalTensorArgument<&Product::addend>;

Result<OwnedTensor> serveIntoResult(Product product) {
  OwnedTensor result;
  if (product.out) {
    result = share(product.out);
  } else {
    TILEGEMM_TRY_ASSIGN(Tensor like, describeResult(product));
    TILEGEMM_TRY_ASSIGN(result, allocate(like, placeOf(product.a)));
    product.out = result.get();
  }
  TILEGEMM_TRY(serve(product));
  return result;
}

template <Operator Op, typename... Arguments>
class Kernel {
public:
  static void call(Value *stack, uint64_t, uint64_t) {
    Product product;
    product.op = Op;
    // Braces evaluate in order.
    Value *next = stack;
    std::tuple<Arguments...> arguments{Arguments(*next++, product)...};
    Result<OwnedTensor> result = serveIntoResult(product);
    if (!result) {
      decline(product, result.error());
      result = std::apply(callStock, arguments);
    }
    if (!result->get())
      *result = share(product.out);
    stack[0] = reinterpret_cast<Value>(result->release());
  }

  static inline void *stock = nullptr;

private:
  /// Null if the result is the argument `out`.
  static OwnedTensor callStock(const Arguments &...arguments) {
    if constexpr ((std::is_same_v<Arguments, Out> || ...)) {
      using Function = Handle(decltype(arguments.unboxed())...);
      reinterpret_cast<Function *>(stock)(arguments.unboxed()...);
      return nullptr;
    } else {
      using Function = AtTensor(decltype(arguments.unboxed())...);
      OwnedTensor result = makeUndefined();
      // An undefined tensor owns nothing, so the result may take its place.
      new (result.get())
          AtTensor(reinterpret_cast<Function *>(stock)(arguments.unboxed()...));
      return result;
    }
  }
};

struct Entry {
  const char *name;
  /// The C++ function, and its parameters after A and B as they are mangled.
  std::string_view function, parameters;
  BoxedKernel kernel;
  void **stock;
};

template <Operator Op, typename... Others>
Entry entry(const char *name, std::string_view function,
            std::string_view parameters) {
  using Own = Kernel<Op, A, B, Others...>;
  return {name, function, parameters, &Own::call, &Own::stock};
}

template <typename... Others>
Entry scaledEntry(const char *name, std::string_view function,
                  std::string_view parameters) {
  return entry<Operator::ScaledMm, TensorArgument<&Product::scaleA>,
               TensorArgument<&Product::scaleB>, Bias,
               OptionalTensorArgument<&Product::scaleResult>,
               OptionalTypeArgument, FastAccumulationArgument, Others...>(
      name, function, parameters);
}

void *findStock(const Entry &entry, std::string_view space) {
  return findSymbol(concat("_ZN2at", space.size(), space, entry.function.size(),
                           entry.function, "ERKNS_6TensorES3_",
                           entry.parameters));
}
} // namespace

Status addKernels(Library library, std::string_view device) {
  using enum Operator;
  const Entry entries[] = {
      entry<Mm>("mm", "mm", ""),
      entry<Mm, Out>("mm.out", "mm_outf", "RS1_"),
      entry<Mm, TypeArgument>("mm.dtype", "mm", "N3c1010ScalarTypeE"),
      entry<Mm, TypeArgument, Out>("mm.dtype_out", "mm_outf",
                                   "N3c1010ScalarTypeERS1_"),
      entry<Bmm>("bmm", "bmm", ""),
      entry<Bmm, Out>("bmm.out", "bmm_outf", "RS1_"),
      entry<Bmm, TypeArgument>("bmm.dtype", "bmm", "N3c1010ScalarTypeE"),
      entry<Bmm, TypeArgument, Out>("bmm.dtype_out", "bmm_outf",
                                    "N3c1010ScalarTypeERS1_"),
      entry<IntMm>("_int_mm", "_int_mm", ""),
      entry<IntMm, Out>("_int_mm.out", "_int_mm_outf", "RS1_"),
      scaledEntry("_scaled_mm", "_scaled_mm",
                  "S3_S3_RKSt8optionalIS1_ES7_S4_IN3c1010ScalarTypeEEb"),
      scaledEntry<Out>(
          "_scaled_mm.out", "_scaled_mm_outf",
          "S3_S3_RKSt8optionalIS1_ES7_S4_IN3c1010ScalarTypeEEbRS1_"),
      entry<GroupedMm, OptionalTensorArgument<&Product::offsets>, Bias,
            OptionalTypeArgument>(
          "_grouped_mm", "_grouped_mm",
          "RKSt8optionalIS1_ES7_S4_IN3c1010ScalarTypeEE")};
  for (const Entry &entry : entries) {
    void *stock = findStock(entry, device);
    *entry.stock =
        stock ? stock : findStock(entry, "compositeexplicitautograd");
    if (*entry.stock)
      TILEGEMM_TRY(addKernel(library, entry.name, entry.kernel));
  }
  return {};
}

} // namespace tilegemm::python::torch
