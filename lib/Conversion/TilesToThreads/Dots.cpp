//===- Dots.cpp - From a tile's product to the atom's instructions --------===//

#include "Descriptors.h"
#include "Lowering.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

//===----------------------------------------------------------------------===//
// From registers
//===----------------------------------------------------------------------===//

static Value multiplyByFma(Lowering &e, const Atom &atom, Value lhs, Value rhs,
                           Value acc) {
  Values rows = e.unpack(lhs), cols = e.unpack(rhs),
         accumulators = e.unpack(acc);
  size_t width = cols.size() / atom.k;
  for (int k = 0; k < atom.k; ++k)
    for (auto [i, sum] : llvm::enumerate(accumulators))
      sum = math::FmaOp::create(e, rows[i / width * atom.k + k],
                                cols[i % width * atom.k + k], sum);
  return e.pack(accumulators);
}

static Value multiply(Lowering &e, DotOp op, Value lhs, Value rhs, Value acc) {
  AtomAttr attr = cast<TileType>(op.getLhs().getType()).getLayout().getAtom();
  const Atom &atom = attr.getAtom();
  if (atom.kind == AtomKind::Fma)
    return multiplyByFma(e, atom, lhs, rhs, acc);
  if (atom.truncatesAccumulator && op.getAcc() && !op.getFastAccum())
    return e(acc) + e.emit<MmaSyncOp>(attr, lhs, rhs, e.zero(acc.getType()));
  return MmaSyncOp::create(e, attr, lhs, rhs, acc);
}

/// Calls `multiply` for each instruction, with the indices of its fragments and
/// its accumulators, and takes the new accumulators.
static void forEachAtom(Lowering &e, auto op,
                        function_ref<Value(size_t, size_t, Value)> multiply) {
  ValueRange lhs = e.registers(op.getLhs()), rhs = e.registers(op.getRhs());
  Values accumulators =
      op.getAcc() ? Values(e.registers(op.getAcc()))
                  : Values(lhs.size() * rhs.size(),
                           e.zero(registerTypes(op.getType()).front()));
  // Back and forth, so that each instruction shares an operand with the last.
  for (size_t m = 0; m < lhs.size(); ++m) {
    for (size_t i = 0; i < rhs.size(); ++i) {
      size_t n = m % 2 ? rhs.size() - 1 - i : i;
      Value &sum = accumulators[m * rhs.size() + n];
      sum = multiply(m, n, sum);
    }
  }
  e.yield(accumulators);
}

static void lowerDot(Lowering &e, DotOp op) {
  ValueRange lhs = e.registers(op.getLhs()), rhs = e.registers(op.getRhs());
  forEachAtom(e, op, [&](size_t m, size_t n, Value acc) {
    return multiply(e, op, lhs[m], rhs[n], acc);
  });
}

static void lowerDotScaled(Lowering &e, DotScaledOp op) {
  ValueRange lhs = e.registers(op.getLhs()), rhs = e.registers(op.getRhs());
  Values ofRows = e.unpack(e[op.getLhsScales()]),
         ofCols = e.unpack(e[op.getRhsScales()]);
  forEachAtom(e, op, [&](size_t m, size_t n, Value acc) -> Value {
    return MmaSyncOp::create(e, op.getType().getLayout().getAtom(), lhs[m],
                             rhs[n], acc, Values{ofRows[m], ofCols[n]});
  });
}

//===----------------------------------------------------------------------===//
// From shared memory
//===----------------------------------------------------------------------===//

/// The registers of each instruction's lhs, by its place along K, then M.
static SmallVector<Values> lhsRegisters(Lowering &e, TypedValue<TileType> lhs,
                                        AtomAttr attr) {
  const Atom &atom = attr.getAtom();
  FragmentsAttr held = lhs.getType().getLayout();
  auto slice = e.getType<TileType>(
      lhs.getType().getRows(), atom.k,
      toMlirType(e.getContext(), atom.typeOf(Role::Lhs)),
      e.getAttr<FragmentsAttr>(Role::Lhs, attr, held.getWarpsM(),
                               held.getWarpsN()));
  SmallVector<Values> slices;
  for (int k = 0; k < lhs.getType().getCols(); k += atom.k)
    slices.push_back(pickFragments(e, lhs, slice, k));
  return slices;
}

static void lowerDotAsync(Lowering &e, DotAsyncOp op) {
  WarpTiling tiling = op.getType().getTiling();
  AtomAttr attr = op.getAtom().value_or(op.getType().getLayout().getAtom());
  const Atom &atom = attr.getAtom();
  Point origin = e.warpOrigin(tiling);
  std::optional<Descriptors> lhs;
  SmallVector<Values> registers;
  if (auto shared = dyn_cast<TypedValue<SharedType>>(op.getLhs()))
    lhs.emplace(e, shared, Role::Lhs,
                e.warp() % tiling.warps.m / atom.warps() * tiling.rows());
  else
    registers = lhsRegisters(e, cast<TypedValue<TileType>>(op.getLhs()), attr);
  Descriptors rhs(e, op.getRhs(), Role::Rhs, origin.col);

  SmallVector<Type> types = registerTypes(op.getType());
  Values accumulators =
      op.getAcc() ? Values(e.registers(op.getAcc())) : Values(types.size());
  NVVM::WgmmaFenceAlignedOp::create(e);
  int first = static_cast<int>(op.getK().value_or(0));
  for (int k = 0; k < shapeOf(op.getLhs().getType()).col; k += atom.k) {
    for (auto [m, sum] : llvm::enumerate(accumulators)) {
      Value left = lhs ? lhs->at(static_cast<int>(m) * atom.m, k)
                       : registers[k / atom.k][m];
      sum = WgmmaOp::create(e, types[m], attr, left, rhs.at(0, first + k), sum,
                            lhs && lhs->isTransposed(), rhs.isTransposed());
    }
  }
  NVVM::WgmmaGroupSyncAlignedOp::create(e);
  e.yield(accumulators);
}

static void lowerDotWait(Lowering &e, DotWaitOp op) {
  Values accumulators;
  for (Value tile : op.getAccumulators())
    llvm::append_range(accumulators, e.registers(tile));
  ValueRange done = WgmmaWaitOp::create(e, ValueRange(accumulators).getTypes(),
                                        op.getPending(), accumulators)
                        .getResults();
  for (Value tile : op.getAccumulators()) {
    size_t count = e.registers(tile).size();
    e.yield(done.take_front(count));
    done = done.drop_front(count);
  }
}

void gemm::addDotLowerings(Lowerings &lowerings) {
  lowerings.add(lowerDot, lowerDotScaled, lowerDotAsync, lowerDotWait);
}
