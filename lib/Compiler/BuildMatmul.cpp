//===- BuildMatmul.cpp - The IR for a signature ---------------------------===//

#include "BuildMatmul.h"

#include "StandardEpilogue.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "tilegemm/Dialect/IR/Gemm.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static Type typeOf(MLIRContext *context, const ArgumentSpec &spec) {
  Type element = toMlirType(context, spec.traits.type);
  if (spec.form == Form::Scalar)
    return element;
  SmallVector<int64_t> sizes(ArrayRef<int64_t>(spec.sizes)),
      strides(ArrayRef<int64_t>(spec.strides));
  if (spec.traits.major != Major::None)
    strides[spec.traits.major == Major::Row ? 1 : 0] = 1;
  if (kindOf(spec.part) == PartKind::Indices) {
    sizes.erase(sizes.begin());
    strides.erase(strides.begin());
  } else if (spec.form != Form::Matrix) {
    sizes.insert(sizes.begin(), spec.layers);
    strides.insert(strides.begin(), spec.layerStride);
  }
  auto type = MemRefType::get(
      sizes, element, StridedLayoutAttr::get(context, spec.offset, strides),
      spec.form == Form::List ? ListAttr::get(context) : Attribute());
  return type.hasStaticShape() ? type.canonicalizeStridedLayout() : type;
}

/// Promises what the dynamic type of argument `index` cannot say.
static void promise(func::FuncOp function, unsigned index,
                    const MatrixTraits &traits) {
  Builder builder(function);
  for (auto [name, bits] :
       {std::pair(GemmDialect::kAlignAttrName, traits.alignBits),
        std::pair(GemmDialect::kExtentAlignAttrName, traits.extentBits)})
    if (bits > bitsOf(traits.type))
      function.setArgAttr(index, name, builder.getI64IntegerAttr(bits / 8));
}

static Product productOf(const Signature &signature, ValueRange arguments) {
  Product product;
  for (auto [spec, value] : llvm::zip(signature.arguments, arguments)) {
    if (isEpilogueInput(spec.part))
      product.inputs.push_back(value);
    else
      product[spec.part] = value;
    product.groupSize = std::max(product.groupSize, spec.groupSize);
    if (spec.isTiled)
      (spec.part == Part::MicroscaleA ? product.tilesMicroscaleA
                                      : product.tilesMicroscaleB) = true;
  }
  if (signature.find(Part::C)->updated)
    product.inputs.push_back(product.c);

  ElementType a = traitsOf(product.a).type, b = traitsOf(product.b).type;
  auto [accumulator, tf32, fastAccumulation] = signature.precision;
  if (accumulator != defaultAccumulator(a, b))
    product.accumulator = toMlirType(product.a.getContext(), accumulator);
  product.tf32 = tf32 && (a == ElementType::F32 || b == ElementType::F32);
  product.fastAccumulation = fastAccumulation;
  product.isInterleaved = signature.isInterleaved;
  return product;
}

OwningOpRef<ModuleOp> tilegemm::buildMatmul(MLIRContext *context,
                                            const Signature &signature,
                                            StringRef name) {
  context->loadDialect<GemmDialect, arith::ArithDialect, func::FuncDialect,
                       math::MathDialect>();
  Emitter e(NameLoc::get(StringAttr::get(context, "matmul")), context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(e);
  SmallVector<Type> types;
  for (const ArgumentSpec &spec : signature.arguments)
    types.push_back(typeOf(context, spec));

  e.setInsertionPointToStart(module->getBody());
  auto function = func::FuncOp::create(e, name, e.getFunctionType(types, {}));
  for (auto [index, spec] : llvm::enumerate(signature.arguments))
    if (auto memref = dyn_cast<MemRefType>(types[index]);
        memref && !memref.hasStaticShape())
      promise(function, index, spec.traits);

  e.setInsertionPointToStart(function.addEntryBlock());
  Product product = productOf(signature, function.getArguments());
  Operation *op = isRagged(signature.grouping)
                      ? GroupedMatmulOp::create(e, product).getOperation()
                      : MatmulOp::create(e, product);
  func::ReturnOp::create(e);
  if (!product.inputs.empty() || product.aux ||
      signature.activation != Activation::None)
    buildStandardEpilogue(e, op->getRegion(0), signature, product);
  return module;
}
