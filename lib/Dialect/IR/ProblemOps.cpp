//===- ProblemOps.cpp - What to compute -----------------------------------===//

#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/IR/Matrices.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

Problem MatmulOp::getProblem() {
  // A size that is static in either operand is static.
  ArrayRef<int64_t> a = getA().getType().getShape(),
                    b = getB().getType().getShape(),
                    c = getC().getType().getShape();
  Problem problem = {
      {std::max(a[0], c[0]), std::max(b[1], c[1]), std::max(a[1], b[0])},
      traitsOf(getA(), getTf32()),
      traitsOf(getB(), getTf32()),
      traitsOf(getC())};
  problem.accumulator =
      getAccumulatorAttr() ? elementTypeOf(getAccumulatorAttr().getValue())
                           : defaultAccumulator(problem.a.type, problem.b.type);
  return problem;
}

LogicalResult MatmulOp::verify() {
  MemRefType a = getA().getType(), b = getB().getType(), c = getC().getType();
  auto agree = [&](StringRef size, MemRefType x, int xDim, MemRefType y,
                   int yDim) -> LogicalResult {
    if (succeeded(
            verifyCompatibleDims({x.getDimSize(xDim), y.getDimSize(yDim)})))
      return success();
    return emitOpError() << "has two values for " << size << ": "
                         << x.getDimSize(xDim) << " in " << x << " and "
                         << y.getDimSize(yDim) << " in " << y;
  };
  if (failed(agree("M", a, 0, c, 0)) || failed(agree("N", b, 1, c, 1)) ||
      failed(agree("K", a, 1, b, 0)))
    return failure();
  if (getC() == getA() || getC() == getB())
    return emitOpError("cannot write its result over an input");
  if (TypeAttr sums = getAccumulatorAttr();
      sums && !toElementType(sums.getValue()))
    return emitOpError() << "cannot sum in " << sums
                         << "; use f16, f32, f64 or i32";
  if (getTf32() && !a.getElementType().isF32() && !b.getElementType().isF32())
    return emitOpError("has 'tf32' but no f32 input");

  Problem problem = getProblem();
  if (Status status = checkTypes(problem.a.type, problem.b.type,
                                 problem.accumulator, problem.c.type);
      !status)
    return emitOpError(status.error().message);
  return success();
}
