//===- CheckKernel.cpp - The rules of the tile language -------------------===//

#include "Kernels.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tilegemm/Dialect/Utils/ScalarOps.h"
#include "tilegemm/Dialect/Utils/Work.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// Each op of a map is repeated for up to 256 elements.
static constexpr int kMaxOps = 512;

static LogicalResult checkWork(ForEachWorkOp work) {
  auto kernel = dyn_cast<KernelOp>(work->getParentOp());
  if (!kernel || *kernel.getOps<ForEachWorkOp>().begin() != work)
    return work.emitOpError(
        "is one too many, since a kernel has one, at its top level; give "
        "this one a kernel of its own");
  if (!work.getInits().empty())
    return work.emitOpError("cannot have iter_args until it is pipelined");
  if (!llvm::all_of(work.getOperands(), extentOf))
    return work.emitOpError()
           << "needs bounds that are a memref.dim of an argument, or constants "
           << "from 0 to " << kMaxExtent;
  Value counter = groupCounter(kernel, work.getGrouping()).first;
  if (work.getGroups() && !(counter && isa<MemRefType>(counter.getType())))
    return work.emitOpError("can have groups only in a kernel with 'parts'; "
                            "use gemm.grouped_matmul");
  return success();
}

static LogicalResult checkResults(Operation *op) {
  for (Type type : op->getResultTypes())
    if (!isa<TileType>(type) && !isScalar(type))
      return op->emitOpError() << "cannot give " << type
                               << "; carry only scalars and tiles in registers";
  return success();
}

static LogicalResult checkLoop(scf::ForOp loop) {
  if (!loop.getInductionVar().getType().isIndex() || loop.getUnsignedCmp())
    return loop.emitOpError("must count with a signed index");
  if (int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
      step < 1 || step > kMaxTileExtent)
    return loop.emitOpError()
           << "needs a constant step from 1 to " << kMaxTileExtent;
  return checkResults(loop);
}

static LogicalResult checkScalarLoad(memref::LoadOp load) {
  if (!isMatrix(load.getMemRefType()) || !isScalar(load.getType()) ||
      load.getType().getIntOrFloatBitWidth() < 8)
    return load.emitOpError(
        "takes a 2-D matrix of i8, i32, f16, bf16, f32 or f64");
  return success();
}

/// Only the copies of a product's microscales can follow their tiled order.
static bool misusesTiledScales(Operation *op) {
  auto isTiled = [](Value operand) { return MatrixView::of(operand).untile; };
  if (isa<MemberOp, memref::TransposeOp>(op) ||
      llvm::none_of(op->getOperands(), isTiled))
    return false;
  auto user = isa<CopyOp>(op) && op->hasOneUse()
                  ? dyn_cast<DequantizeOp>(*op->user_begin())
                  : nullptr;
  return !user || user.getScale() != op->getResult(0);
}

static LogicalResult checkOp(Operation *op) {
  if (misusesTiledScales(op))
    return op->emitOpError("cannot take a gemm.untile, which serves only to "
                           "copy the scales of a gemm.dequantize");
  if (isa<YieldOp, scf::YieldOp>(op))
    return success();
  if (isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return checkArithmetic(op);
  if (isa<MapOp>(op->getParentOp()))
    return op->emitOpError("cannot be lowered in a gemm.map, which takes arith "
                           "and math ops on scalars");
  bool isInWork = op->getParentOfType<ForEachWorkOp>();
  auto only = [&](bool isRight, StringRef where) {
    return isRight ? success()
                   : LogicalResult(op->emitOpError() << "must stand " << where);
  };
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case(checkWork)
      .Case(checkScalarLoad)
      .Case([&](memref::DimOp dim) -> LogicalResult {
        if (extentOf(dim))
          return success();
        return dim.emitOpError(
            "takes an argument of the kernel, and a constant dimension");
      })
      .Case<SplatOp, IotaOp, MapOp, BroadcastOp, IndexSelectOp, UntileOp>(
          [](auto) { return success(); })
      .Case<memref::TransposeOp, RepackOp>([&](auto) {
        return only(isa<KernelOp>(op->getParentOp()),
                    "at the kernel's top level");
      })
      .Case([&](scf::ForOp loop) {
        return failed(only(isInWork, "in the gemm.for_each_work"))
                   ? failure()
                   : checkLoop(loop);
      })
      .Case<scf::IfOp>([&](auto) {
        return failed(only(isInWork, "in the gemm.for_each_work"))
                   ? failure()
                   : checkResults(op);
      })
      .Case([&](DequantizeOp dequantize) -> LogicalResult {
        if (dequantize.getOrigin())
          return op->emitOpError(
              "cannot have an 'origin' until it is pipelined");
        if (copiesBehind(dequantize).empty())
          return op->emitOpError("takes only the results of gemm.copy");
        return success();
      })
      .Case<CopyOp, LoadOp, DotOp, ReduceOp, CombineOp, StoreOp, MemberOp,
            JoinOp, SplitOp, PrefetchOp, GatherOp, ScatterOp>(
          [&](auto) { return only(isInWork, "in the gemm.for_each_work"); })
      .Default([&](auto) {
        return op->emitOpError("cannot be lowered in a gemm.kernel; "
                               "docs/kernels.md lists the ops that can");
      });
}

/// No barrier orders one block's stores before another's loads, nor before its
/// own, so a tile may only be read where it is about to be overwritten.
static LogicalResult checkReadsOf(Operation *writer, KernelOp kernel) {
  MatrixView written = MatrixView::of(matrixWrittenBy(writer));
  auto store = dyn_cast<StoreOp>(writer);
  auto isOverwritten = [&](LoadOp load) {
    Operation *later = load->getBlock()->findAncestorOpInBlock(*writer);
    MatrixView read = MatrixView::of(load.getSource());
    return store && read.isTransposed == written.isTransposed &&
           read.select == written.select && load.getBlock() == ArrayRef{1, 1} &&
           load.getRow() == store.getRow() && load.getCol() == store.getCol() &&
           shapeOf(load.getType()) == shapeOf(store.getValue().getType()) &&
           later && load->isBeforeInBlock(later) &&
           !load->getParentOfType<scf::ForOp>();
  };
  auto check = [&](Operation *op) -> WalkResult {
    if (Value read = matrixReadBy(op);
        !read || MatrixView::of(read).argument != written.argument)
      return WalkResult::advance();
    if (auto load = dyn_cast<LoadOp>(op); load && isOverwritten(load))
      return WalkResult::advance();
    return writer->emitOpError(
        "cannot write to a matrix that the kernel reads, unless an earlier "
        "gemm.load reads just this tile, outside any loop");
  };
  return failure(kernel.walk(check).wasInterrupted());
}

LogicalResult gemm::checkKernel(KernelOp kernel) {
  if (failed(workOf(kernel)))
    return failure();
  int count = 0;
  auto check = [&](Operation *op) -> WalkResult {
    if (++count > kMaxOps)
      return kernel.emitOpError() << "has more than " << kMaxOps << " ops";
    return op == kernel ? success() : checkOp(op);
  };
  auto checkStore = [&](Operation *op) -> WalkResult {
    return matrixWrittenBy(op) ? checkReadsOf(op, kernel) : success();
  };
  return failure(kernel.walk<WalkOrder::PreOrder>(check).wasInterrupted() ||
                 kernel.walk(checkStore).wasInterrupted());
}
