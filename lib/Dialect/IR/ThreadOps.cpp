//===- ThreadOps.cpp - What one thread does -------------------------------===//

#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/IR/Matrices.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// The type of the registers that hold one thread's share of `role`.
static VectorType fragmentType(MLIRContext *context, const Atom &atom,
                               Role role) {
  ElementType type = atom.typeOf(role);
  int values = atom.fragment(role).values();
  if (role == Role::Acc || type == ElementType::F64)
    return VectorType::get(values, toMlirType(context, type));
  return VectorType::get(values * bitsOf(type) / 32,
                         IntegerType::get(context, 32));
}

LogicalResult MmaSyncOp::verify() {
  const Atom &atom = getAtom().getAtom();
  if (atom.kind != AtomKind::MmaSync)
    return emitOpError() << "needs an mma.sync atom, not " << getAtom();
  for (auto [operand, role] :
       llvm::zip(getOperands(), std::array{Role::Lhs, Role::Rhs, Role::Acc}))
    if (Type wanted = fragmentType(getContext(), atom, role);
        operand.getType() != wanted)
      return emitOpError() << "has " << operand.getType() << " where "
                           << getAtom() << " takes " << wanted;
  if (getScales().size() != (atom.scale ? 2 : 0))
    return emitOpError() << "takes " << (atom.scale ? "two" : "no")
                         << " scales with " << getAtom();
  return success();
}

LogicalResult WgmmaOp::verify() {
  const Atom &atom = getAtom().getAtom();
  if (atom.kind != AtomKind::Wgmma)
    return emitOpError() << "needs a wgmma atom, not " << getAtom();
  VectorType unit = fragmentType(getContext(), atom, Role::Acc);
  int64_t length = getType().getNumElements();
  if (getType().getElementType() != unit.getElementType() ||
      length % unit.getNumElements() != 0 || 2 * length > Atom::kMaxWgmmaN)
    return emitOpError() << "gives a multiple of " << unit << " with at most "
                         << Atom::kMaxWgmmaN / 2 << " elements, not "
                         << getType();
  if ((getTransposeLhs() || getTransposeRhs()) && bitsOf(atom.a) != 16)
    return emitOpError("can transpose only 16-bit operands");
  if (getTransposeLhs() && hasLhsInRegisters())
    return emitOpError("cannot transpose a lhs in registers");
  return success();
}
