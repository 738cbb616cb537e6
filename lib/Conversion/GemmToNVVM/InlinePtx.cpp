//===- InlinePtx.cpp - The thread ops as inline PTX -----------------------===//

#include "InlinePtx.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/Utils/Emitter.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
/// One inline assembly statement. Its outputs are declared before its inputs,
/// and each declaration gives the text that names it.
class Ptx {
public:
  explicit Ptx(Operation *op) : op(op), e(op) {}

  std::string output(Type type) { return declareOutput(type, {}); }
  /// An output that starts as `value`.
  std::string update(Value value) {
    return declareOutput(value.getType(), value);
  }
  std::string input(Value value);
  std::string address(Value pointer) { return "[" + input(pointer) + "]"; }
  /// "@p ", or nothing if `mask` is known to be true.
  std::string guard(Value mask) {
    return matchPattern(mask, m_One()) ? "" : "@" + input(mask) + " ";
  }
  Value zero(Type type) { return e.zero(type); }

  /// The outputs replace the op's results.
  void replaceOp(const std::string &text, bool ordersMemory);

private:
  std::string declareOutput(Type type, Value start);
  Values toRegisters(Value value);

  Operation *op;
  Emitter e;
  SmallVector<Type> outputs;
  Values inputs, starts;
  SmallVector<std::string> inputConstraints, startConstraints;
};
} // namespace

/// The type in which registers hold a value: halves pair up, and bytes widen.
static Type inRegisters(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (vector && vector.getElementType().isF16())
    return VectorType::get(vector.getNumElements() / 2,
                           IntegerType::get(type.getContext(), 32));
  return type.isInteger(8) ? IntegerType::get(type.getContext(), 16) : type;
}

static int64_t registerCount(Type type) {
  auto vector = dyn_cast<VectorType>(inRegisters(type));
  return vector ? vector.getNumElements() : 1;
}

static std::string constraintFor(Type type) {
  if (type.isFloat())
    return type.isF32() ? "f" : "d";
  if (!type.isInteger() || type.isInteger(64))
    return "l";
  return type.isInteger(1) ? "b" : type.isInteger(16) ? "h" : "r";
}

/// "$3", or "{$3, $4}" for a vector.
static std::string spell(size_t first, Type type) {
  std::string names =
      commaSeparated(llvm::seq<size_t>(first, first + registerCount(type)),
                     [](size_t index) { return concat("$", index); });
  return isa<VectorType>(type) ? "{" + names + "}" : names;
}

Values Ptx::toRegisters(Value value) {
  Type type = value.getType();
  // Addresses in shared memory have 32 bits.
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
      pointer && pointer.getAddressSpace() !=
                     llvm::to_underlying(NVVM::NVVMMemorySpace::Global))
    return {LLVM::PtrToIntOp::create(e, e.getI32Type(), value)};
  return e.unpack(type.isInteger() ? e(value).to(inRegisters(type))
                                   : e(value).as(inRegisters(type)));
}

std::string Ptx::declareOutput(Type type, Value start) {
  assert(inputs.empty() && "outputs come first");
  size_t first = outputs.size();
  outputs.append(registerCount(type), getElementTypeOrSelf(inRegisters(type)));
  if (start) {
    starts.append(toRegisters(start));
    for (size_t tied : llvm::seq(first, outputs.size()))
      startConstraints.push_back(std::to_string(tied));
  }
  return spell(first, type);
}

std::string Ptx::input(Value value) {
  size_t first = outputs.size() + inputs.size();
  for (Value scalar : toRegisters(value)) {
    inputs.push_back(scalar);
    inputConstraints.push_back(constraintFor(scalar.getType()));
  }
  return spell(first, value.getType());
}

void Ptx::replaceOp(const std::string &text, bool ordersMemory) {
  SmallVector<std::string> constraints;
  for (Type type : outputs)
    constraints.push_back("=" + constraintFor(type));
  llvm::append_range(constraints, inputConstraints);
  llvm::append_range(constraints, startConstraints);
  if (ordersMemory)
    constraints.push_back("~{memory}");
  inputs.append(starts);

  SmallVector<Type> resultType = outputs;
  if (outputs.size() > 1)
    resultType = {LLVM::LLVMStructType::getLiteral(e.getContext(), outputs)};
  auto statement = LLVM::InlineAsmOp::create(
      e, resultType, inputs, text, llvm::join(constraints, ","),
      /*has_side_effects=*/!isPure(op), /*is_align_stack=*/false,
      LLVM::TailCallKind::None, nullptr, nullptr);

  int64_t next = 0;
  for (Value result : op->getResults()) {
    Type type = result.getType();
    Values scalars;
    for (int64_t i = 0; i < registerCount(type); ++i)
      scalars.push_back(
          outputs.size() == 1
              ? statement.getRes()
              : LLVM::ExtractValueOp::create(e, statement.getRes(), next++));
    result.replaceAllUsesWith(isa<VectorType>(type) ? e.pack(scalars).as(type)
                                                    : e(scalars[0]).to(type));
  }
  op->erase();
}

/// ".f32.bf16.bf16".
static std::string typeSuffixes(const Atom &atom) {
  return concat(".", nameOf(atom.accumulator), ".", nameOf(atom.a), ".",
                nameOf(atom.b));
}

/// ".b16", or ".v4.b32".
static std::string accessSuffix(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? concat(".v", vector.getNumElements(), ".b32")
                : concat(".b", type.getIntOrFloatBitWidth());
}

// The braces in the functions below fix the order of the declarations.
static std::string operands(std::initializer_list<std::string> names) {
  return " " + llvm::join(names, ", ") + ";";
}

/// Both selectors of each scale are zero: its lowest bytes, in the first lanes.
static void convertScaled(Ptx &ptx, MmaSyncOp op) {
  const Atom &atom = op.getAtom().getAtom();
  ptx.replaceOp(
      concat("mma.sync.aligned.m", atom.m, "n", atom.n, "k", atom.k,
             ".row.col.kind::", bitsOf(atom.a) == 4 ? "mxf4nvf4" : "mxf8f6f4",
             ".block_scale.scale_vec::", atom.k / microscaleBlock(*atom.scale),
             "X", typeSuffixes(atom), ".", nameOf(atom.accumulator),
             atom.scale == ElementType::E8M0 ? ".ue8m0" : ".ue4m3",
             operands({ptx.output(op.getType()), ptx.input(op.getLhs()),
                       ptx.input(op.getRhs()), ptx.input(op.getAcc()),
                       ptx.input(op.getScales()[0]), "{0, 0}",
                       ptx.input(op.getScales()[1]), "{0, 0}"})),
      /*ordersMemory=*/false);
}

static void convert(Ptx ptx, MmaSyncOp op) {
  const Atom &atom = op.getAtom().getAtom();
  if (atom.scale)
    return convertScaled(ptx, op);
  ptx.replaceOp(
      concat("mma.sync.aligned.", atom.name(), ".row.col", typeSuffixes(atom),
             ".", nameOf(atom.accumulator),
             operands({ptx.output(op.getType()), ptx.input(op.getLhs()),
                       ptx.input(op.getRhs()), ptx.input(op.getAcc())})),
      /*ordersMemory=*/false);
}

static void convert(Ptx ptx, WgmmaOp op) {
  const Atom &atom = op.getAtom().getAtom();
  // Whether to add the accumulators, the signs of the inputs, and their
  // transposes.
  std::string flags = op.getAcc() ? "1" : "0";
  if (!isInteger(atom.a))
    flags += ", 1, 1";
  if (bitsOf(atom.a) == 16 && !op.hasLhsInRegisters())
    flags += concat(", ", op.getTransposeLhs());
  if (bitsOf(atom.a) == 16)
    flags += concat(", ", op.getTransposeRhs());
  ptx.replaceOp(
      concat("wgmma.mma_async.sync.aligned.m", atom.m, "n",
             2 * op.getType().getNumElements(), "k", atom.k, typeSuffixes(atom),
             operands({op.getAcc() ? ptx.update(op.getAcc())
                                   : ptx.output(op.getType()),
                       ptx.input(op.getLhs()), ptx.input(op.getRhs()), flags})),
      /*ordersMemory=*/true);
}

static void convert(Ptx ptx, WgmmaWaitOp op) {
  for (Value accumulators : op.getAccumulators())
    ptx.update(accumulators);
  ptx.replaceOp(concat("wgmma.wait_group.sync.aligned ", op.getPending(), ";"),
                /*ordersMemory=*/true);
}

static void convert(Ptx ptx, Tcgen05WaitLdOp op) {
  for (Value words : op.getLoaded())
    ptx.update(words);
  ptx.replaceOp("tcgen05.wait::ld.sync.aligned;", /*ordersMemory=*/true);
}

static void convert(Ptx ptx, MbarrierWaitOp op) {
  ptx.replaceOp(concat("{ .reg .pred done; retry: mbarrier.try_wait.parity",
                       op.getCluster() ? ".acquire.cluster" : "",
                       ".shared::cta.b64",
                       operands({"done", ptx.address(op.getBarrier()),
                                 ptx.input(op.getParity())}),
                       " @!done bra retry; }"),
                /*ordersMemory=*/true);
}

static void convert(Ptx ptx, ArriveIfOp op) {
  bool isRemote = cast<LLVM::LLVMPointerType>(op.getBarrier().getType())
                      .getAddressSpace() ==
                  llvm::to_underlying(NVVM::NVVMMemorySpace::SharedCluster);
  std::string guard = ptx.guard(op.getMask());
  ptx.replaceOp(concat(guard,
                       "mbarrier.arrive.shared::", isRemote ? "cluster" : "cta",
                       ".b64", operands({"_", ptx.address(op.getBarrier())})),
                /*ordersMemory=*/true);
}

static void convert(Ptx ptx, Lop3Op op) {
  ptx.replaceOp("lop3.b32" +
                    operands({ptx.output(op.getType()), ptx.input(op.getA()),
                              ptx.input(op.getB()), ptx.input(op.getC()),
                              concat(op.getTable())}),
                /*ordersMemory=*/false);
}

static void convert(Ptx ptx, LdGlobalOp op) {
  std::string result = matchPattern(op.getMask(), m_One())
                           ? ptx.output(op.getType())
                           : ptx.update(ptx.zero(op.getType()));
  std::string guard = ptx.guard(op.getMask());
  ptx.replaceOp(concat(guard, "ld.global", op.getCoherent() ? ".cg" : "",
                       accessSuffix(op.getType()),
                       operands({result, ptx.address(op.getAddress())})),
                /*ordersMemory=*/false);
}

static void convert(Ptx ptx, StGlobalOp op) {
  std::string guard = ptx.guard(op.getMask());
  ptx.replaceOp(
      concat(
          guard, "st.global", accessSuffix(op.getValue().getType()),
          operands({ptx.address(op.getAddress()), ptx.input(op.getValue())})),
      /*ordersMemory=*/false);
}

static void convert(Ptx ptx, PrefetchGlobalOp op) {
  ptx.replaceOp("prefetch.global.L2" + operands({ptx.address(op.getAddress())}),
                /*ordersMemory=*/false);
}

static void convert(Ptx ptx, StAsyncOp op) {
  ptx.replaceOp(
      concat(
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32",
          operands({ptx.address(op.getAddress()), ptx.input(op.getValue()),
                    ptx.address(op.getBarrier())})),
      /*ordersMemory=*/true);
}

void gemm::convertToInlinePtx(Operation *root) {
  root->walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<MmaSyncOp, WgmmaOp, WgmmaWaitOp, Tcgen05WaitLdOp, MbarrierWaitOp,
              ArriveIfOp, Lop3Op, LdGlobalOp, StGlobalOp, PrefetchGlobalOp,
              StAsyncOp>([](auto op) { convert(Ptx(op), op); });
  });
}
