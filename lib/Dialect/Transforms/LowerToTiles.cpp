//===- LowerToTiles.cpp - From a matmul to a kernel -----------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "tilegemm/Passes.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMLOWERTOTILES
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static void emitLoopNest(Emitter &e, Value a, Value b, Value c, Shape tile,
                         const Problem &problem) {
  auto dim = [&](Value matrix, int dim) {
    return e.emit<memref::DimOp>(matrix, dim);
  };
  auto work =
      ForEachWorkOp::create(e, Values{dim(c, 0), dim(c, 1), dim(a, 1)}, tile);
  e.setInsertionPointToStart(work.getBody());
  e.setInsertionPoint(YieldOp::create(e));

  auto copy = [&](Value matrix, Value row, Value col, int64_t rows,
                  int64_t cols) {
    Type element = cast<MemRefType>(matrix.getType()).getElementType();
    auto type = e.getType<SharedType>(rows, cols, element, SwizzleAttr());
    return CopyOp::create(e, type, matrix, row, col);
  };
  Type sumType = toMlirType(e.getContext(), problem.accumulator);
  auto sumsType = e.getType<TileType>(tile.m, tile.n, sumType, FragmentsAttr());
  bool tf32 = problem.a.type == ElementType::TF32 ||
              problem.b.type == ElementType::TF32;

  Value zeros = SplatOp::create(e, sumsType, e.zero(sumType));
  Values partial = e.forLoop(
      work.getKBegin(), work.getKEnd(), tile.k, zeros,
      [&](Val k, ValueRange sums) -> Values {
        Value lhs = copy(a, work.getRow(), k, tile.m, tile.k);
        Value rhs = copy(b, k, work.getCol(), tile.k, tile.n);
        return {DotOp::create(e, sumsType, lhs, rhs, sums.front(), tf32)};
      });

  auto combine = CombineOp::create(e, partial.front());
  Block *body = e.createBlock(&combine.getRegion(), {}, sumsType, e.getLoc());
  StoreOp::create(e, body->getArgument(0), c, work.getRow(), work.getCol(),
                  /*offset=*/nullptr);
}

static LogicalResult outline(MatmulOp matmul) {
  auto function = dyn_cast<func::FuncOp>(matmul->getParentOp());
  if (!function || !isa<ModuleOp>(function->getParentOp()) ||
      !function.getBody().hasOneBlock() || function.getNumResults() != 0 ||
      !llvm::hasSingleElement(function.front().without_terminator()))
    return matmul.emitOpError("must be the only op of a func.func that returns "
                              "nothing");
  ConfigAttr chosen = matmul.getConfigAttr();
  Config config = chosen ? chosen.getConfig() : Config();
  bool swap = config.swap == true;
  if (swap)
    config = config.transposed();
  if (!config.tile || !matmul.getBlocksPerSmAttr())
    return matmul.emitOpError("has no plan; run gemm-select-config first");

  Emitter e(matmul.getLoc(), function);
  auto kernel =
      KernelOp::create(e, function.getName(), matmul.getOperandTypes());
  for (OpOperand &matrix : matmul->getOpOperands())
    kernel.setArgAttrs(matrix.getOperandNumber(),
                       function.getArgAttrDict(
                           cast<BlockArgument>(matrix.get()).getArgNumber()));
  kernel.setFromMatmul(true);
  kernel.setConfigAttr(ConfigAttr::get(e.getContext(), config));
  kernel.setBlocksPerSmAttr(matmul.getBlocksPerSmAttr());
  kernel.setAtomAttr(matmul.getAtomAttr());

  e.setInsertionPointToStart(kernel.getBody());
  Values matrices(kernel.getArguments());
  if (swap)
    matrices = {transposeView(e, matrices[1]), transposeView(e, matrices[0]),
                transposeView(e, matrices[2])};
  if (AtomAttr atom = matmul.getAtomAttr(); atom && swap)
    kernel.setAtomAttr(e.getAttr<AtomAttr>(&atom.getAtom().swapped()));
  emitLoopNest(e, matrices[0], matrices[1], matrices[2], *config.tile,
               matmul.getProblem());
  function.erase();
  return success();
}

namespace {
struct LowerToTiles : gemm::impl::GemmLowerToTilesBase<LowerToTiles> {
  void runOnOperation() override {
    SmallVector<MatmulOp> matmuls;
    getOperation().walk([&](MatmulOp matmul) { matmuls.push_back(matmul); });
    for (MatmulOp matmul : matmuls)
      if (failed(outline(matmul)))
        return signalPassFailure();
  }
};
} // namespace
