//===- Source.cpp - A program before it is lowered ------------------------===//

#include "Source.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static constexpr size_t kMaxSourceBytes = size_t{64} << 20;
static constexpr int kMaxNesting = 100;

static MemRefType matrixType(MLIRContext *context, const MatrixTraits &traits,
                             int64_t rows, int64_t cols, bool dense) {
  if (!dense)
    rows = cols = kDynamic;
  Type element = toMlirType(context, storageOf(traits.type));
  if (dense && traits.major == Major::Row)
    return MemRefType::get({rows, cols}, element);
  int64_t strides[] = {traits.major == Major::Column ? 1 : kDynamic,
                       traits.major == Major::Row ? 1 : rows};
  return MemRefType::get({rows, cols}, element,
                         StridedLayoutAttr::get(context, 0, strides));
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

OwningOpRef<ModuleOp> tilegemm::buildMatmul(MLIRContext *context,
                                            const Problem &problem,
                                            bool dense) {
  context->loadDialect<GemmDialect, func::FuncDialect>();
  ImplicitLocOpBuilder e(NameLoc::get(StringAttr::get(context, "matmul")),
                         context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(e);
  const auto &[shape, a, b, c, accumulator] = problem;
  Type matrices[] = {matrixType(context, a, shape.m, shape.k, dense),
                     matrixType(context, b, shape.k, shape.n, dense),
                     matrixType(context, c, shape.m, shape.n, dense)};

  e.setInsertionPointToStart(module->getBody());
  auto function =
      func::FuncOp::create(e, "matmul", e.getFunctionType(matrices, {}));
  if (!dense)
    for (auto [index, traits] : llvm::enumerate(std::array{a, b, c}))
      promise(function, index, traits);

  e.setInsertionPointToStart(function.addEntryBlock());
  auto matmul = MatmulOp::create(e, TypeRange(), function.getArguments());
  matmul.setTf32(a.type == ElementType::TF32 || b.type == ElementType::TF32);
  if (accumulator != defaultAccumulator(a.type, b.type))
    matmul.setAccumulator(toMlirType(context, accumulator));
  func::ReturnOp::create(e);
  return module;
}

Status tilegemm::checkSourceLimits(std::string_view source,
                                   std::string_view name) {
  if (source.size() > kMaxSourceBytes)
    return makeError(name, " is larger than ", kMaxSourceBytes >> 20, " MiB");
  int depth = 0;
  char last = 0;
  for (char c : source) {
    if (StringRef("([{<").contains(c) && ++depth > kMaxNesting)
      return makeError(name, " nests brackets more than ", kMaxNesting,
                       " deep");
    if (StringRef(")]}>").contains(c) && last != '-' && depth > 0)
      --depth;
    last = c;
  }
  return {};
}
