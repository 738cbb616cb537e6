//===- AssignLayouts.cpp - Give every tile its layout ---------------------===//

#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "tilegemm/Dialect/Utils/TileClasses.h"
#include "tilegemm/Dialect/Utils/Work.h"
#include "tilegemm/Passes.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMASSIGNLAYOUTS
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
class LayoutAssigner {
public:
  LayoutAssigner(KernelOp kernel, const Decisions &decisions)
      : kernel(kernel), decisions(decisions), classes(kernel) {}
  LogicalResult run();

private:
  WarpTiling tilingOf(DotOp dot) const;
  FragmentsAttr layoutOf(Value tile) const;
  LogicalResult assignRegisters(Value tile);
  LogicalResult assignShared(CopyOp copy, const Staging &staging);
  LogicalResult feedFromShared(DotOp dot, OpOperand &operand);
  void feedFromRegisters(DotOp dot, OpOperand &operand);
  LogicalResult feedThreads(Value tile);
  LogicalResult feedMicroscaled(DotOp dot);
  LogicalResult feedMap(MapOp map, OpOperand &input);

  KernelOp kernel;
  const Decisions &decisions;
  const Arch &arch = *decisions.target.arch;
  MLIRContext *context = kernel.getContext();
  Grid warps = decisions.tiling.warps;
  TileClasses classes;
  /// The ops whose copies feedMicroscaled has laid out.
  DenseSet<Operation *> microscaled;
  /// The operands that they give to tcgen05, which are never in registers.
  DenseSet<Value> unheld;
};
} // namespace

static InFlightDiagnostic blame(Value tile) {
  Operation *op = tile.getDefiningOp();
  return (op ? op : tile.getParentBlock()->getParentOp())->emitOpError()
         << "gives " << tile.getType();
}

/// Refuses to replace what the source wrote in the type of `tile`.
static LogicalResult refuseType(Value tile, Type assigned) {
  return blame(tile)
         << ", but the config needs " << assigned
         << "; write tiles without layouts, a copy's in its matrix's element "
            "type, and pin the atom and the warps in the config";
}

static LogicalResult refusePlan(Value tile) {
  return blame(tile)
         << ", which does not suit the plan; run gemm-select-config again";
}

WarpTiling LayoutAssigner::tilingOf(DotOp dot) const {
  WarpTiling tiling = decisions.tiling;
  auto [m, n] = shapeOf(dot.getType());
  tiling.atom = &decisions.atomOf(dot);
  tiling.tile = {m, n, shapeOf(dot.getLhs().getType()).col};
  return tiling;
}

FragmentsAttr LayoutAssigner::layoutOf(Value tile) const {
  Role role = Role::Acc;
  const Atom *atom = decisions.tiling.atom;
  if (OpOperand *operand = classes.operandOf(tile)) {
    const Atom &own = decisions.atomOf(cast<DotOp>(operand->getOwner()));
    role = roleInRegisters(own, roleOf(*operand));
    atom = role == Role::Acc ? atom : &own;
  }
  return FragmentsAttr::get(context, role, AtomAttr::get(context, atom),
                            warps.m, warps.n);
}

LogicalResult LayoutAssigner::assignRegisters(Value tile) {
  auto written = dyn_cast<TileType>(tile.getType());
  if (!written || unheld.contains(tile))
    return success();
  FragmentsAttr layout = layoutOf(tile);
  const Atom &atom = layout.getAtom().getAtom();
  if (!atom.isVector() &&
      !RegisterLayout::of(atom, warps, layout.getRole(), shapeOf(written)))
    return refusePlan(tile);
  auto assigned = TileType::get(context, written.getRows(), written.getCols(),
                                written.getElementType(), layout);
  if (written.getLayout() && written != assigned)
    return refuseType(tile, assigned);
  tile.setType(assigned);
  return success();
}

/// With a vector atom, no tile passes through shared memory.
LogicalResult LayoutAssigner::assignShared(CopyOp copy,
                                           const Staging &staging) {
  SharedType written = copy.getType();
  auto bare = [&](Type element) {
    return SharedType::get(context, written.getRows(), written.getCols(),
                           element, SwizzleAttr());
  };
  bool isDirect = decisions.mainLoop() == MainLoop::Direct;
  if (!isDirect &&
      (staging.layout.width < std::clamp(staging.layout.unit, kMinStepScales,
                                         kMaxAccessBits / 8) ||
       Coord{staging.layout.rows, staging.layout.cols} != shapeOf(written)))
    return refusePlan(copy);
  SharedType plain = bare(copy.getSource().getType().getElementType());
  SharedType assigned =
      isDirect ? plain : SharedType::get(context, staging.layout);
  if (!llvm::is_contained({plain, assigned, bare(assigned.getElementType())},
                          written))
    return refuseType(copy, assigned);
  copy.getResult().setType(assigned);
  copy.setTransferAttr(
      TransferAttr::get(context, staging.method, staging.load));
  return success();
}

LogicalResult LayoutAssigner::feedFromShared(DotOp dot, OpOperand &operand) {
  Role role = roleOf(operand);
  WarpTiling tiling = tilingOf(dot);
  SmallVector<CopyOp, 2> copies = copiesOf(operand.get());
  // A trip from an earlier run of this pass.
  if (operand.get().getDefiningOp<ToSharedOp>())
    return success();
  if (copies.size() != 1u + tiling.halvesTileOf(role) ||
      !operand.get().hasOneUse())
    return refusePlan(operand.get());
  MatrixTraits source = traitsOf(copies.front().getSource(), dot.getTf32());
  if (!holdsExactly(tiling.atom->typeOf(role), source.type))
    return refusePlan(operand.get());
  Staging whole = stageOperand(arch, decisions.mainLoop(), tiling, role, source,
                               decisions.loadOf(role));
  Staging each = whole;
  if (copies.size() > 1)
    each.layout = halfOf(whole.layout, role);
  for (CopyOp copy : copies)
    if (failed(assignShared(copy, each)))
      return failure();
  if (copies.size() > 1)
    operand.get().setType(SharedType::get(context, whole.layout));
  return success();
}

void LayoutAssigner::feedFromRegisters(DotOp dot, OpOperand &operand) {
  auto tile = cast<TileType>(operand.get().getType());
  WarpTiling tiling = tilingOf(dot);
  Role role = roleOf(operand);
  if (feedsAtom(tile.getRegisterLayout(), *tiling.atom, warps, role,
                shapeOf(tile)))
    return;
  // The user of a product wrote no dot, and could change nothing.
  if (!dot->getParentOfType<KernelOp>().getParts())
    emitRemark(dot.getLoc())
        << "the " << (role == Role::Lhs ? "lhs" : "rhs")
        << " of this dot takes a trip through shared memory, since "
        << (role == Role::Rhs && tiling.atom->readsShared()
                ? "wgmma reads its rhs there"
                : "other threads hold its elements");
  SharedLayout layout = layoutOfTrip(tiling, role);
  if (dot.getTf32() && layout.type == ElementType::F32)
    layout.type = ElementType::TF32;
  Emitter e(dot);
  operand.set(ToSharedOp::create(e, SharedType::get(context, layout),
                                 operand.get(), /*offset=*/nullptr));
}

/// Lays out a copy that threads read as it is.
LogicalResult LayoutAssigner::feedThreads(Value tile) {
  auto copy = tile.getDefiningOp<CopyOp>();
  if (!copy || !copy->hasOneUse() || decisions.mainLoop() == MainLoop::Direct)
    return refusePlan(tile);
  return assignShared(copy, stageTile(arch, decisions.mainLoop(),
                                      shapeOf(copy.getType()),
                                      traitsOf(copy.getSource())));
}

/// Lays out the codes and the scales of both operands, if `dot` has
/// microscales.
LogicalResult LayoutAssigner::feedMicroscaled(DotOp dot) {
  const Atom &atom = decisions.atomOf(dot);
  if (!isMicroscaled(dot))
    return atom.scale ? refusePlan(dot) : success();
  if ((atom.readsShared() && !atom.scale) || atom.isVector())
    return refusePlan(dot);
  for (Role role : {Role::Lhs, Role::Rhs}) {
    Value operand = dot.getOperand(role == Role::Rhs);
    for (auto op : makersOf<DequantizeOp>(operand)) {
      microscaled.insert(op);
      if (atom.readsShared())
        unheld.insert_range(std::array<Value, 2>{operand, op});
      for (Value tile : op.getOperands()) {
        auto copy = tile.getDefiningOp<CopyOp>();
        if (!copy || !copy->hasOneUse())
          return refusePlan(tile);
        MatrixTraits source = traitsOf(copy.getSource());
        Staging staging = (tile == op.getCodes() ? stageCodes : stageScales)(
            arch, decisions.mainLoop(), atom, role, shapeOf(tile.getType()),
            source);
        if (!holdsExactly(staging.layout.type, source.type))
          return refusePlan(tile);
        if (failed(assignShared(copy, staging)))
          return failure();
      }
    }
  }
  return success();
}

LogicalResult LayoutAssigner::feedMap(MapOp map, OpOperand &input) {
  Value copy = input.get();
  if (failed(feedThreads(copy)))
    return failure();
  Emitter e(map);
  TileType result = map.getType();
  input.set(FromSharedOp::create(
      e,
      e.getType<TileType>(result.getRows(), result.getCols(),
                          loadedType(tileElementOf(copy.getType())),
                          result.getLayout()),
      copy));
  return success();
}

LogicalResult LayoutAssigner::run() {
  auto layOut = [&](Block *block) -> WalkResult {
    auto tiles = llvm::to_vector_of<Value>(block->getArguments());
    for (Operation &op : *block)
      llvm::append_range(tiles, op.getResults());
    return success(llvm::all_of(
        tiles, [&](Value tile) { return succeeded(assignRegisters(tile)); }));
  };
  auto feed = [&](Operation *op) -> WalkResult {
    if (auto store = dyn_cast<StoreOp>(op)) {
      TileType tile = store.getValue().getType();
      Staging staging =
          hasUnitDim(tile) ? Staging()
                           : stageResult(decisions.mainLoop(), tile.getTiling(),
                                         traitsOf(store.getDest()));
      store.setTransferAttr(
          TransferAttr::get(context, staging.method, staging.load));
    }
    // Its copies stand only for what its K loop is to load.
    if (decisions.tiling.atom->isVectorMma()) {
      auto copy = dyn_cast<CopyOp>(op);
      return copy ? assignShared(copy, {CopyMethod::Registers,
                                        Load::Direct,
                                        traitsOf(copy.getSource()),
                                        {}})
                  : success();
    }
    for (OpOperand &operand : op->getOpOperands()) {
      bool isShared = isa<SharedType>(operand.get().getType());
      auto dot = dyn_cast<DotOp>(op);
      if (auto map = dyn_cast<MapOp>(op);
          map && isShared && failed(feedMap(map, operand)))
        return WalkResult::interrupt();
      if (isa<DequantizeOp>(op) && !microscaled.contains(op) &&
          failed(feedThreads(operand.get())))
        return WalkResult::interrupt();
      if (dot && isShared && failed(feedFromShared(dot, operand)))
        return WalkResult::interrupt();
      if (dot && !isShared && operand.getOperandNumber() < 2 &&
          !unheld.contains(operand.get())) {
        if (decisions.mainLoop() == MainLoop::Direct)
          return refusePlan(operand.get());
        feedFromRegisters(dot, operand);
      }
    }
    return WalkResult::advance();
  };
  auto feedScales = [&](DotOp dot) -> WalkResult {
    return feedMicroscaled(dot);
  };
  return failure(kernel.walk(feedScales).wasInterrupted() ||
                 kernel.walk<WalkOrder::PreOrder>(layOut).wasInterrupted() ||
                 kernel.walk(feed).wasInterrupted());
}

static LogicalResult assignLayouts(KernelOp kernel) {
  FailureOr<Decisions> decisions = decisionsOf(kernel);
  if (failed(decisions) || failed(workOf(kernel)))
    return failure();
  return LayoutAssigner(kernel, *decisions).run();
}

namespace {
struct AssignLayoutsPass
    : gemm::impl::GemmAssignLayoutsBase<AssignLayoutsPass> {
  void runOnOperation() override {
    if (failed(assignLayouts(getOperation())))
      signalPassFailure();
  }
};
} // namespace
