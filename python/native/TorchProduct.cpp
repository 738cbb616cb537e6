//===- TorchProduct.cpp - One of PyTorch's own products -------------------===//

#include "TorchProduct.h"

#include "Rehearsal.h"
#include "tilegemm/Support/Try.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace tilegemm::python::torch {

using enum ElementType;
using llvm::is_contained;

/// _grouped_mm starts each row of its result at a multiple of this.
static constexpr int kGroupedPitchBits = 128;

std::string_view Product::name() const {
  switch (op) {
  case Operator::Mm:
    return addend ? "addmm" : "mm";
  case Operator::Bmm:
    return addend ? "baddbmm" : "bmm";
  case Operator::IntMm:
    return "_int_mm";
  case Operator::ScaledMm:
    return "_scaled_mm";
  case Operator::GroupedMm:
    return "_grouped_mm";
  }
  llvm_unreachable("unknown operator");
}

static Error shapesDisagree() { return makeError("the shapes do not agree"); }

static Result<Dimensions> groupedShape(const Product &product, const Tensor &a,
                                       const Tensor &b, Dimensions shape) {
  TILEGEMM_TRY_ASSIGN(Tensor offsets, read(product.offsets));
  if (offsets.rank() != 1 || a.rank() + b.rank() > 5)
    return shapesDisagree();
  if (a.rank() == b.rank())
    shape.insert(shape.begin(), offsets.sizes[0]);
  else if ((a.rank() == 3 ? a : b).sizes[0] != offsets.sizes[0])
    return shapesDisagree();
  return shape;
}

static Result<Dimensions> shapeOf(const Product &product, const Tensor &a,
                                  const Tensor &b) {
  if (a.rank() < 2 || b.rank() < 2 || a.sizes.back() != b.matrix().sizes[0])
    return shapesDisagree();
  Dimensions shape = {a.matrix().sizes[0], b.sizes.back()};
  if (product.offsets)
    return groupedShape(product, a, b, shape);
  bool isBatch = is_contained({Operator::Bmm, Operator::GroupedMm}, product.op);
  if (a.rank() != 2 + isBatch || b.rank() != a.rank() ||
      (isBatch && a.sizes[0] != b.sizes[0]))
    return shapesDisagree();
  if (isBatch)
    shape.insert(shape.begin(), a.sizes[0]);
  return shape;
}

Result<Tensor> describeResult(const Product &product) {
  TILEGEMM_TRY_ASSIGN(Tensor a, read(product.a));
  TILEGEMM_TRY_ASSIGN(Tensor b, read(product.b));
  Tensor result;
  result.type = product.op == Operator::IntMm ? S32 : a.type;
  if (product.outType) {
    TILEGEMM_TRY_ASSIGN(result.type, typeOf(*product.outType));
  }
  TILEGEMM_TRY_ASSIGN(result.sizes, shapeOf(product, a, b));
  Dimensions padded = result.sizes;
  if (product.op == Operator::GroupedMm)
    padded.back() = static_cast<int64_t>(
        llvm::alignTo(padded.back(), kGroupedPitchBits / bitsOf(result.type)));
  // PyTorch steps over a dimension without elements as if it had one.
  std::ranges::replace(padded, 0, 1);
  result.strides = denseStrides(padded);
  return result;
}

static bool takesTypes(const Product &product, ElementType a, ElementType b,
                       ElementType out) {
  if (product.op == Operator::IntMm)
    return a == S8 && b == S8 && out == S32;
  if (product.op == Operator::ScaledMm)
    return is_contained({E4M3, E5M2}, a) && is_contained({E4M3, E5M2}, b) &&
           is_contained({F16, BF16, F32, E4M3, E5M2}, out);
  return a == b && is_contained({F16, BF16, F32, F64}, a) &&
         (out == a || (product.mayWiden && out == F32 && a != F64));
}

static bool broadcastsTo(const Tensor &tensor, const Tensor &result) {
  auto fits = [](int64_t own, int64_t size) { return own == 1 || own == size; };
  return tensor.rank() <= result.rank() &&
         std::ranges::equal(
             tensor.sizes,
             llvm::ArrayRef(result.sizes).take_back(tensor.rank()), fits);
}

static void transpose(Tensor &tensor) {
  std::swap(tensor.sizes.back(), tensor.sizes[tensor.rank() - 2]);
  std::swap(tensor.strides.back(), tensor.strides[tensor.rank() - 2]);
}

namespace {
/// Turns a product into the engine's terms.
class Translation {
public:
  explicit Translation(const Product &product) : product(product) {}
  Status run();

  Call shared;
  llvm::SmallVector<Operand, 6> operands;

private:
  Status add(Part part, Handle tensor);
  Status addAddend();
  Status addScale(Part part, Handle scale);
  Status addOffsets();
  Tensor &a() { return operands[0].tensor; }
  Tensor &b() { return operands[1].tensor; }
  Tensor &out() { return operands[2].tensor; }

  const Product &product;
};
} // namespace

Status Translation::add(Part part, Handle tensor) {
  if (placeOf(tensor) != placeOf(product.a))
    return makeError("the tensors lie on different devices");
  TILEGEMM_TRY_ASSIGN(Tensor described, read(tensor));
  operands.push_back({part, infoOf(part).keyword, std::move(described)});
  return {};
}

Status Translation::addScale(Part part, Handle scale) {
  TILEGEMM_TRY(add(part, scale));
  Tensor &own = operands.back().tensor;
  if (std::ranges::count(own.sizes, 1) == own.rank())
    own.sizes = own.strides = {1, 1};
  if (own.type != F32 || own.rank() != 2)
    return makeError("a scale is not a number or a matrix in f32");
  return {};
}

Status Translation::addOffsets() {
  TILEGEMM_TRY(add(Part::Offsets, product.offsets));
  if (operands.back().tensor.type != S32)
    return makeError("the offsets are not int32");
  // Groups of columns are the transposed product's groups of rows.
  if (a().rank() == 3) {
    std::swap(a(), b());
    for (Tensor *tensor : {&a(), &b(), &out()})
      transpose(*tensor);
  }
  return {};
}

Status Translation::addAddend() {
  if (product.op == Operator::GroupedMm)
    return makeError("it has a bias");
  TILEGEMM_TRY(add(Part::Bias, product.addend));
  const Tensor &addend = operands.back().tensor;
  if (!broadcastsTo(addend, out()))
    return shapesDisagree();
  if (product.op == Operator::ScaledMm
          ? !is_contained({F16, BF16, F32}, addend.type)
          : !is_contained({a().type, out().type}, addend.type))
    return makeError("the addend has another dtype");
  bool isResult = addend.data == out().data && addend.sizes == out().sizes &&
                  addend.strides == out().strides;
  if (product.beta == 1 && !isResult)
    return {};
  // Only the result's own elements can be scaled by beta.
  operands.pop_back();
  shared.beta = product.beta;
  return isResult || product.beta == 0 ? Status()
                                       : copy(product.out, product.addend);
}

Status Translation::run() {
  TILEGEMM_TRY(add(Part::A, product.a));
  TILEGEMM_TRY(add(Part::B, product.b));
  TILEGEMM_TRY(add(Part::C, product.out));
  if (!takesTypes(product, a().type, b().type, out().type))
    return makeError("it is not served for ", nameOf(a().type), " times ",
                     nameOf(b().type), " into ", nameOf(out().type));
  if (product.outType) {
    TILEGEMM_TRY_ASSIGN(ElementType asked, typeOf(*product.outType));
    if (asked != out().type)
      return makeError("out has another dtype than out_dtype");
  }
  TILEGEMM_TRY_ASSIGN(Dimensions shape, shapeOf(product, a(), b()));
  if (shape != out().sizes)
    return makeError("out has to be resized");
  if (product.scaleResult)
    return makeError("it has a scale_result");
  if (product.op == Operator::ScaledMm) {
    TILEGEMM_TRY(addScale(Part::ScaleA, product.scaleA));
    TILEGEMM_TRY(addScale(Part::ScaleB, product.scaleB));
  }
  if (product.offsets)
    TILEGEMM_TRY(addOffsets());
  shared.alpha = product.alpha;
  return product.addend ? addAddend() : Status();
}

Status multiply(const Product &product, Options options) {
  Place place = placeOf(product.a);
  if (options.emulate ? !place.isHost() : !place.isCuda())
    return makeError("the tensors lie on different devices");
  Translation translation(product);
  TILEGEMM_TRY(translation.run());

  // The allocator lends it again only to work that follows ours on the stream.
  OwnedTensor scratch;
  auto borrow = [&](size_t bytes, uint64_t) -> Result<std::byte *> {
    Tensor like = {nullptr, U8, {static_cast<int64_t>(bytes)}, {1}};
    TILEGEMM_TRY_ASSIGN(scratch, allocate(like, place));
    TILEGEMM_TRY_ASSIGN(Tensor memory, read(scratch.get()));
    return memory.data;
  };
  if (!options.emulate) {
    options.device = place.index;
    options.allocate = borrow;
    TILEGEMM_TRY_ASSIGN(options.stream, currentStream(place.index));
  }
  options.fastAccumulation |= product.fastAccumulation;
  Invocation call;
  call.options = std::move(options);
  TILEGEMM_TRY(
      addLaunches(std::move(translation.shared), translation.operands, call));
  setPrecision(call);
  for (const Call &launch : call.launches)
    TILEGEMM_TRY(launchProduct(launch, call.options));
  return {};
}

} // namespace tilegemm::python::torch
