//===- InstructionTable.cpp - Which function does each GPU op -------------===//
//
// To add an instruction, write its function in Instructions/ and a row here
// that lists its operands in the order of the function's parameters.
//
//===----------------------------------------------------------------------===//

#include "InstructionTable.h"

#include "Instructions/Instructions.h"
#include "tilegemm/Dialect/IR/Gemm.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::emulator;

template <auto Function>
static Calls perThread(ValueRange operands = {}, Value predicate = {}) {
  return {{instruction<Function>(Scope::Thread), operands, predicate}};
}

template <auto Function>
static Calls perWarp(ValueRange operands = {}) {
  return {{instruction<Function>(Scope::Warp), operands}};
}

template <auto Function>
static Calls perWarpgroup(ValueRange operands = {}) {
  return {{instruction<Function>(Scope::Warpgroup), operands}};
}

static bool isIn(NVVM::NVVMMemorySpace space, Value pointer) {
  return cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace() ==
         static_cast<unsigned>(space);
}

static bool isGlobal(Value pointer) {
  return isIn(NVVM::NVVMMemorySpace::Global, pointer);
}

static bool isShared(Value pointer) {
  return isIn(NVVM::NVVMMemorySpace::Shared, pointer);
}

static uint32_t bytesOf(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return ceilDiv(getElementTypeOrSelf(value).getIntOrFloatBitWidth() *
                     (vector ? vector.getNumElements() : 1),
                 8);
}

/// Whether one instruction can load or store `value`.
static bool isOneAccess(Value value) {
  return getElementTypeOrSelf(value).isIntOrFloat() &&
         llvm::isPowerOf2_32(bytesOf(value)) && bytesOf(value) <= sizeof(Bits);
}

template <typename Op>
static bool isM8N8B16(Op op) {
  return op.getShape().getM() == 8 && op.getShape().getN() == 8 &&
         op.getEltType() == NVVM::LdStMatrixEltType::B16;
}

/// Whether `op` is a TMA copy of a box that is one layer thick.
template <typename Op>
static bool isTiled2D(Op op) {
  return llvm::is_contained({2u, 3u, 4u}, op.getCoordinates().size()) &&
         op.getMode() == decltype(op.getMode())::TILE;
}

static ShuffleMode modeOf(NVVM::ShflKind kind) {
  switch (kind) {
  case NVVM::ShflKind::up:
    return ShuffleMode::Up;
  case NVVM::ShflKind::down:
    return ShuffleMode::Down;
  case NVVM::ShflKind::bfly:
    return ShuffleMode::Butterfly;
  case NVVM::ShflKind::idx:
    return ShuffleMode::Index;
  }
  llvm_unreachable("unknown shuffle");
}

static MmaForm formOf(const Atom &atom, int n) {
  return {static_cast<uint16_t>(n),
          static_cast<uint8_t>(atom.m),
          static_cast<uint8_t>(atom.k),
          atom.a,
          atom.b,
          atom.accumulator};
}

/// Whether `op` only computes on values or directs one thread's control flow.
static bool runsOnHost(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect == "scf" || isa<LLVM::ReturnOp>(op))
    return true;
  return llvm::is_contained({"arith", "math", "vector", "ub", "llvm"},
                            dialect) &&
         isMemoryEffectFree(op) && !isa<LLVM::InlineAsmOp>(op);
}

namespace {
/// The rows. Each gives nothing for a form of its op that is not emulated.
class Table {
public:
  using Row = std::optional<Calls>;

  Table(Operation *op, OpBuilder &builder) : op(op), builder(builder) {}

  Row lookUp() {
    for (auto part :
         {&Table::control, &Table::memory, &Table::asyncCopies,
          &Table::multiplies, &Table::tensorMemory, &Table::approximations})
      if (Row row = (this->*part)())
        return row;
    return std::nullopt;
  }

private:
  using Switch = llvm::TypeSwitch<Operation *, Row>;

  Row control();
  Row memory();
  Row asyncCopies();
  Row multiplies();
  Row tensorMemory();
  Row approximations();

  Value constant(uint32_t value) {
    return LLVM::ConstantOp::create(builder, op->getLoc(), builder.getI32Type(),
                                    static_cast<int32_t>(value));
  }
  Value constant(MmaForm form) {
    return LLVM::ConstantOp::create(builder, op->getLoc(), builder.getI64Type(),
                                    llvm::bit_cast<int64_t>(form));
  }
  Value constant(Tcgen05Form form) {
    return constant(llvm::bit_cast<uint32_t>(form));
  }
  Value coordinate(ValueRange all, size_t dim) {
    return dim < all.size() ? all[dim] : constant(0);
  }
  Value valueOr(Value value, uint32_t fallback) {
    return value ? value : constant(fallback);
  }

  Operation *op;
  OpBuilder &builder;
};
} // namespace

Table::Row Table::control() {
  using namespace NVVM;
  return Switch(op)
      .Case([](ThreadIdXOp) { return perThread<readThreadId>(); })
      .Case([](BlockIdXOp) { return perThread<readBlockId>(); })
      .Case([](GridDimXOp) { return perThread<readGridSize>(); })
      .Case([](ClusterId) { return perThread<readClusterRank>(); })
      .Case<LLVM::FenceOp, MembarOp, FenceMbarrierInitOp, FenceProxyAcquireOp,
            FenceSyncRestrictOp>([](auto) { return perThread<doNothing>(); })
      .Case([](SetMaxRegisterOp) { return perWarpgroup<doNothing>(); })
      .Case([](GriddepcontrolOp op) {
        return op.getKind() == GridDepActionKind::wait
                   ? perThread<waitForEarlierKernel>()
                   : perThread<doNothing>();
      })
      .Case([](scf::ConditionOp) { return perThread<spin>(); })
      .Case([&](Barrier0Op) {
        return perWarp<syncBlock>({constant(0), constant(0)});
      })
      .Case([&](BarrierOp op) -> Row {
        if (op.getReductionOp())
          return std::nullopt;
        return perWarp<syncBlock>({valueOr(op.getBarrierId(), 0),
                                   valueOr(op.getNumberOfThreads(), 0)});
      })
      .Case([](SyncWarpOp op) { return perWarp<syncWarp>(op.getMask()); })
      .Case([&](ElectSyncOp op) {
        return perWarp<elect>(valueOr(op.getMembermask(), ~0u));
      })
      .Case([&](ShflOp op) -> Row {
        if (op.getReturnValueAndIsValid())
          return std::nullopt;
        return perWarp<emulator::shuffle>(
            {constant(llvm::to_underlying(modeOf(op.getKind()))),
             op.getThreadMask(), op.getVal(), op.getOffset(),
             op.getMaskAndClamp()});
      })
      .Case<ClusterArriveOp, ClusterArriveRelaxedOp>(
          [](auto) { return perThread<arriveAtCluster>(); })
      .Case([](ClusterWaitOp) { return perThread<waitForCluster>(); })
      .Case([](MBarrierInitOp op) {
        return perThread<initMbarrier>({op.getAddr(), op.getCount()},
                                       op.getPredicate());
      })
      // Their result, the barrier's state, serves only waits that we lack.
      .Case([&](MBarrierArriveOp op) {
        return perThread<arriveAtMbarrier>(
            {op.getAddr(), valueOr(op.getCount(), 1), constant(0)});
      })
      .Case([&](MBarrierArriveExpectTxOp op) {
        return perThread<arriveAtMbarrier>(
            {op.getAddr(), constant(1), op.getTxcount()}, op.getPredicate());
      })
      .Case([&](gemm::ArriveIfOp op) {
        return perThread<arriveAtMbarrier>(
            {op.getBarrier(), constant(1), constant(0)}, op.getMask());
      })
      .Case([](gemm::MbarrierWaitOp op) {
        return perThread<waitForMbarrier>({op.getBarrier(), op.getParity()});
      })
      .Default(std::nullopt);
}

Table::Row Table::memory() {
  using namespace NVVM;
  return Switch(op)
      .Case([&](gemm::LdGlobalOp op) {
        return perThread<loadGlobal>({op.getAddress(), constant(bytesOf(op)),
                                      op.getMask(),
                                      constant(op.getCoherent())});
      })
      .Case([&](gemm::StGlobalOp op) {
        return perThread<storeGlobal>({op.getAddress(),
                                       constant(bytesOf(op.getValue())),
                                       op.getMask(), op.getValue()});
      })
      .Case([](LLVM::AtomicRMWOp op) -> Row {
        if (op.getBinOp() != LLVM::AtomicBinOp::uinc_wrap ||
            !isGlobal(op.getPtr()) || !op.getType().isInteger(32))
          return std::nullopt;
        return perThread<incrementAtomically>({op.getPtr(), op.getVal()});
      })
      .Case([](LLVM::AddressOfOp) { return perThread<addressOfShared>(); })
      .Case([](MapaOp op) {
        return perThread<mapToBlock>({op.getA(), op.getB()});
      })
      .Case([&](LLVM::LoadOp op) -> Row {
        if (!isShared(op.getAddr()) || !isOneAccess(op))
          return std::nullopt;
        return perThread<loadShared>({op.getAddr(), constant(bytesOf(op))});
      })
      .Case([&](LLVM::StoreOp op) -> Row {
        if (!isShared(op.getAddr()) || !isOneAccess(op.getValue()))
          return std::nullopt;
        return perThread<storeShared>(
            {op.getAddr(), constant(bytesOf(op.getValue())), op.getValue()});
      })
      .Case([&](LdMatrixOp op) -> Row {
        if (!isM8N8B16(op))
          return std::nullopt;
        return perWarp<loadMatrices>(
            {constant(op.getNum()), constant(op.getLayout() == MMALayout::col),
             op.getPtr()});
      })
      .Case([&](StMatrixOp op) -> Row {
        if (!isM8N8B16(op))
          return std::nullopt;
        SmallVector<Value> operands = {
            constant(op.getSources().size()),
            constant(op.getLayout() == MMALayout::col), op.getPtr()};
        llvm::append_range(operands, op.getSources());
        return perWarp<storeMatrices>(operands);
      })
      .Default(std::nullopt);
}

Table::Row Table::asyncCopies() {
  using namespace NVVM;
  return Switch(op)
      .Case([&](CpAsyncOp op) {
        return perThread<copyAsync>({op.getDst(), op.getSrc(),
                                     constant(op.getSize()),
                                     valueOr(op.getCpSize(), op.getSize())});
      })
      .Case([&](CpAsyncMBarrierArriveOp op) {
        Calls calls = perThread<trackCopies>(op.getAddr());
        if (op.getNoinc())
          calls.append(perThread<arriveAtMbarrier>(
              {op.getAddr(), constant(1), constant(0)}));
        return calls;
      })
      .Case([](CpAsyncCommitGroupOp) { return perThread<commitCopies>(); })
      .Case([&](CpAsyncWaitGroupOp op) {
        return perThread<waitForCopies>(constant(op.getN()));
      })
      .Case([](gemm::StAsyncOp op) {
        return perThread<storeAsync>(
            {op.getAddress(), op.getBarrier(), op.getValue()});
      })
      .Case([&](CpAsyncBulkTensorGlobalToSharedClusterOp op) -> Row {
        if (!isTiled2D(op) || op.getGroup())
          return std::nullopt;
        SmallVector<Value> operands = {op.getDstMem(),
                                       op.getTmaDescriptor(),
                                       op.getCoordinates()[0],
                                       op.getCoordinates()[1],
                                       coordinate(op.getCoordinates(), 2),
                                       coordinate(op.getCoordinates(), 3),
                                       op.getMbar()};
        if (!op.getMulticastMask())
          return perThread<loadTensor>(operands, op.getPredicate());
        operands.push_back(op.getMulticastMask());
        return perThread<multicastTensor>(operands, op.getPredicate());
      })
      .Case([&](CpAsyncBulkTensorSharedCTAToGlobalOp op) -> Row {
        if (!isTiled2D(op))
          return std::nullopt;
        return perThread<storeTensor>(
            {op.getSrcMem(), op.getTmaDescriptor(), op.getCoordinates()[0],
             op.getCoordinates()[1], coordinate(op.getCoordinates(), 2),
             coordinate(op.getCoordinates(), 3)},
            op.getPredicate());
      })
      .Case([](PrefetchOp op) -> Row {
        if (!op.getTensormap())
          return std::nullopt;
        return perThread<doNothing>();
      })
      .Case([](gemm::PrefetchGlobalOp op) {
        return perThread<prefetch>({op.getAddress()});
      })
      .Case([](CpAsyncBulkCommitGroupOp) {
        return perThread<commitBulkCopies>();
      })
      .Case([&](CpAsyncBulkWaitGroupOp op) {
        return perThread<waitForBulkCopies>(
            {constant(op.getGroup()), constant(op.getRead().value_or(false))});
      })
      .Case([](FenceProxyOp op) {
        bool coversShared = op.getKind() == ProxyKind::async ||
                            op.getKind() == ProxyKind::async_shared;
        return coversShared ? perThread<fenceAsyncProxy>()
                            : perThread<doNothing>();
      })
      .Default(std::nullopt);
}

Table::Row Table::multiplies() {
  using namespace NVVM;
  return Switch(op)
      .Case([](ConvertFloatToTF32Op op) -> Row {
        if (op.getRelu() || op.getSat() != SaturationMode::NONE)
          return std::nullopt;
        if (op.getRnd() == FPRoundingMode::RN)
          return perThread<convertToEvenTf32>(op.getSrc());
        if (op.getRnd() == FPRoundingMode::RNA)
          return perThread<convertToTf32>(op.getSrc());
        return std::nullopt;
      })
      .Case([&](ConvertF32x2ToF8x2Op op) -> Row {
        std::optional<ElementType> type = gemm::toElementType(op.getDstTy());
        if (!type || op.getRelu())
          return std::nullopt;
        return perThread<convertToFp8>(
            {constant(llvm::to_underlying(*type)), op.getA(), op.getB()});
      })
      .Case([](PermuteOp op) -> Row {
        if (op.getMode() != PermuteMode::DEFAULT)
          return std::nullopt;
        return perThread<permuteBytes>(
            {op.getLo(), op.getHi(), op.getSelector()});
      })
      .Case([&](gemm::Lop3Op op) {
        return perThread<lookUpBits>(
            {op.getA(), op.getB(), op.getC(), constant(op.getTable())});
      })
      .Case([&](gemm::MmaSyncOp op) {
        const Atom &atom = op.getAtom().getAtom();
        if (atom.scale)
          return perWarp<mmaSyncScaled>(
              {constant(formOf(atom, atom.n)), op.getLhs(), op.getRhs(),
               op.getAcc(), op.getScales()[0], op.getScales()[1],
               constant(llvm::to_underlying(*atom.scale))});
        return perWarp<mmaSync>({constant(formOf(atom, atom.n)), op.getLhs(),
                                 op.getRhs(), op.getAcc()});
      })
      .Case([&](gemm::WgmmaOp op) {
        MmaForm form =
            formOf(op.getAtom().getAtom(), 2 * op.getType().getNumElements());
        form.transposeA = op.getTransposeLhs();
        form.transposeB = op.getTransposeRhs();
        form.hasAccumulator = static_cast<bool>(op.getAcc());
        form.hasAInRegisters = op.hasLhsInRegisters();
        return perWarpgroup<wgmma>({constant(form), op.getLhs(), op.getRhs(),
                                    valueOr(op.getAcc(), 0)});
      })
      .Case([](WgmmaFenceAlignedOp) { return perWarpgroup<fenceWgmma>(); })
      .Case(
          [](WgmmaGroupSyncAlignedOp) { return perWarpgroup<commitWgmmas>(); })
      .Case([&](gemm::WgmmaWaitOp op) -> Row {
        Calls calls = perWarpgroup<waitForWgmmas>(constant(op.getPending()));
        for (Value accumulators : op.getAccumulators()) {
          if (bytesOf(accumulators) > Registers::kResultBytes)
            return std::nullopt;
          calls.append(perWarpgroup<collectSums>(
              {constant(bytesOf(accumulators)), accumulators}));
        }
        return calls;
      })
      .Default(std::nullopt);
}

static std::optional<Tcgen05Kind> kindOf(NVVM::Tcgen05MMAKind kind) {
  switch (kind) {
  case NVVM::Tcgen05MMAKind::F16:
    return Tcgen05Kind::F16;
  case NVVM::Tcgen05MMAKind::TF32:
    return Tcgen05Kind::Tf32;
  case NVVM::Tcgen05MMAKind::F8F6F4:
    return Tcgen05Kind::F8;
  case NVVM::Tcgen05MMAKind::I8:
    return Tcgen05Kind::I8;
  }
  return std::nullopt;
}

static Tcgen05Form formOf(NVVM::Tcgen05MMABlockScaleOp op) {
  using enum NVVM::MMABlockScaleKind;
  using enum NVVM::Tcgen05MMABlockScale;
  Tcgen05Form form = {op.getKind() == MXF8F6F4 ? Tcgen05Kind::MxF8
                      : op.getKind() == MXF4   ? Tcgen05Kind::MxF4
                                               : Tcgen05Kind::MxF4NvF4};
  if (op.getBlockScale() != DEFAULT)
    form.block = op.getBlockScale() == BLOCK16 ? 16 : 32;
  return form;
}

/// The lanes of tensor memory that a load or a store of `words` spans, or 0 if
/// its shape is not emulated.
static uint32_t lanesOf(NVVM::Tcgen05LdStShape shape, Value words) {
  using enum NVVM::Tcgen05LdStShape;
  if (shape == SHAPE_16X256B && bytesOf(words) % 16 == 0)
    return 16;
  return shape == SHAPE_32X32B ? 32 : 0;
}

Table::Row Table::tensorMemory() {
  using namespace NVVM;
  auto blocksOf = [](CTAGroupKind group) -> uint16_t {
    return group == CTAGroupKind::CTA_2 ? 2 : 1;
  };
  auto groupOf = [&](auto op) { return constant(blocksOf(op.getGroup())); };
  auto multiply = [&](auto op, Tcgen05Form form, Value ofA, Value ofB) -> Row {
    form.group = blocksOf(op.getCtaGroup());
    if (!op.getMatrixA().getType().isInteger(64) ||
        op.getCollectorOp() != Tcgen05MMACollectorOp::DISCARD)
      return std::nullopt;
    return perThread<tcgen05Mma>(
        {constant(form), op.getMatrixD(), op.getMatrixA(), op.getMatrixB(),
         op.getIdesc(), op.getEnableInputD(), ofA, ofB});
  };
  return Switch(op)
      .Case([&](Tcgen05AllocOp op) {
        return perWarp<allocateColumns>(
            {op.getAddr(), op.getNCols(), groupOf(op)});
      })
      .Case([&](Tcgen05DeallocOp op) {
        return perWarp<freeColumns>(
            {op.getTaddr(), op.getNCols(), groupOf(op)});
      })
      .Case([&](Tcgen05RelinquishAllocPermitOp op) {
        return perWarp<relinquishPermit>(groupOf(op));
      })
      .Case([&](Tcgen05MMAOp op) -> Row {
        std::optional<Tcgen05Kind> kind = ::kindOf(op.getKind());
        if (!kind || op.getScaleInputD() || op.getDisableOutputLane() ||
            op.getAShift())
          return std::nullopt;
        return multiply(op, {*kind}, constant(0), constant(0));
      })
      .Case([&](Tcgen05MMABlockScaleOp op) {
        return multiply(op, formOf(op), op.getScaleA(), op.getScaleB());
      })
      .Case([&](Tcgen05CpOp op) -> Row {
        if (op.getShape() != Tcgen05CpShape::SHAPE_32x128b || op.getSrcFormat())
          return std::nullopt;
        return perThread<copyToColumns>(
            {op.getTaddr(), op.getSmemDesc(), groupOf(op)});
      })
      .Case([&](Tcgen05CommitOp op) {
        if (Value ranks = op.getMulticastMask())
          return perThread<multicastCommit>({op.getAddr(), groupOf(op), ranks});
        return perThread<commitTcgen05>({op.getAddr(), groupOf(op)});
      })
      .Case([&](Tcgen05FenceOp op) {
        return perThread<fenceTcgen05>(
            constant(op.getKind() == Tcgen05FenceKind::BEFORE_THREAD_SYNC));
      })
      .Case([&](Tcgen05LdOp op) -> Row {
        uint32_t lanes = lanesOf(op.getShape(), op);
        if (!lanes || op.getPack())
          return std::nullopt;
        return perWarp<loadColumns>(
            {op.getTmemAddr(), constant(lanes), constant(bytesOf(op) / 4)});
      })
      .Case([&](Tcgen05StOp op) -> Row {
        uint32_t lanes = lanesOf(op.getShape(), op.getVal());
        if (!lanes || op.getUnpack())
          return std::nullopt;
        return perWarp<storeColumns>({op.getTmemAddr(), constant(lanes),
                                      constant(bytesOf(op.getVal()) / 4),
                                      op.getVal()});
      })
      .Case([](Tcgen05WaitOp) { return perWarp<waitForColumns>(); })
      .Case([&](gemm::Tcgen05WaitLdOp op) -> Row {
        Calls calls = perWarp<waitForColumns>();
        for (Value words : op.getLoaded()) {
          if (bytesOf(words) > Registers::kResultBytes)
            return std::nullopt;
          calls.append(
              perWarp<collectColumns>({constant(bytesOf(words) / 4), words}));
        }
        return calls;
      })
      .Default(std::nullopt);
}

Table::Row Table::approximations() {
  auto row = [&](Approximation function, bool flushes) {
    return perThread<approximate>({constant(llvm::to_underlying(function)),
                                   constant(flushes), op->getOperand(0)});
  };
  if (isa<NVVM::RcpApproxFtzF32Op>(op))
    return row(Approximation::Reciprocal, /*flushes=*/true);
  auto call = dyn_cast<LLVM::CallIntrinsicOp>(op);
  if (!call || call->getNumOperands() != 1 || call->getNumResults() != 1 ||
      !call->getResult(0).getType().isF32())
    return std::nullopt;
  for (auto [name, function] :
       {std::pair("llvm.nvvm.ex2.approx", Approximation::Exp2),
        std::pair("llvm.nvvm.lg2.approx", Approximation::Log2),
        std::pair("llvm.nvvm.rsqrt.approx", Approximation::Rsqrt)})
    if (call.getIntrin().starts_with(name))
      return row(function, call.getIntrin().contains(".ftz"));
  return std::nullopt;
}

FailureOr<Calls> emulator::selectCalls(Operation *op, OpBuilder &builder) {
  if (Table::Row row = Table(op, builder).lookUp())
    return std::move(*row);
  if (runsOnHost(op))
    return Calls();
  return op->emitOpError("is not emulated, or not in this form; "
                         "docs/emulator.md lists what is");
}
