//===- Emitter.cpp - Code that reads like the code it emits ---------------===//

#include "tilegemm/Dialect/Utils/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

//===----------------------------------------------------------------------===//
// Casts
//===----------------------------------------------------------------------===//

Val Val::to(Type type) const {
  if (type == getType())
    return *this;
  if (type.isIndex() || getType().isIndex())
    return emitter->emit<arith::IndexCastUIOp>(type, *this);
  if (type.getIntOrFloatBitWidth() < getType().getIntOrFloatBitWidth())
    return emitter->emit<arith::TruncIOp>(type, *this);
  return emitter->emit<arith::ExtUIOp>(type, *this);
}

Val Val::i32() const { return to(emitter->getI32Type()); }
Val Val::i64() const { return to(emitter->getI64Type()); }
Val Val::index() const { return to(emitter->getIndexType()); }

Val Val::as(Type type) const {
  return type == getType() ? *this
                           : emitter->emit<LLVM::BitcastOp>(type, *this);
}

//===----------------------------------------------------------------------===//
// Operators
//===----------------------------------------------------------------------===//

static Type commonType(Term a, Term b) {
  Value known = a.value ? a.value : b.value;
  return known ? known.getType() : Type();
}

template <typename Op, typename... Prefix>
static Val binary(Term a, Term b, Prefix... prefix) {
  Emitter *e = a.emitter ? a.emitter : b.emitter;
  assert(e && "one operand must be a Val");
  Value lhs = e->materialize(a, commonType(a, b));
  Value rhs = e->materialize(b, commonType(a, b));
  return e->emit<Op>(prefix..., lhs, rhs);
}

Val gemm::operator+(Term a, Term b) {
  if (isa<FloatType>(getElementTypeOrSelf(commonType(a, b))))
    return binary<arith::AddFOp>(a, b);
  return binary<arith::AddIOp>(a, b);
}
Val gemm::operator-(Term a, Term b) { return binary<arith::SubIOp>(a, b); }
Val gemm::operator*(Term a, Term b) { return binary<arith::MulIOp>(a, b); }
Val gemm::operator/(Term a, Term b) { return binary<arith::DivUIOp>(a, b); }
Val gemm::operator%(Term a, Term b) { return binary<arith::RemUIOp>(a, b); }
Val gemm::operator&(Term a, Term b) { return binary<arith::AndIOp>(a, b); }
Val gemm::operator|(Term a, Term b) { return binary<arith::OrIOp>(a, b); }
Val gemm::operator^(Term a, Term b) { return binary<arith::XOrIOp>(a, b); }
Val gemm::operator<<(Val a, Term b) { return binary<arith::ShLIOp>(a, b); }
Val gemm::operator>>(Val a, Term b) { return binary<arith::ShRUIOp>(a, b); }
Val gemm::min(Term a, Term b) { return binary<arith::MinSIOp>(a, b); }
Val gemm::max(Term a, Term b) { return binary<arith::MaxSIOp>(a, b); }

Val gemm::operator<(Term a, Term b) {
  return binary<arith::CmpIOp>(a, b, arith::CmpIPredicate::slt);
}
Val gemm::operator>(Term a, Term b) {
  return binary<arith::CmpIOp>(a, b, arith::CmpIPredicate::sgt);
}
Val gemm::operator>=(Term a, Term b) {
  return binary<arith::CmpIOp>(a, b, arith::CmpIPredicate::sge);
}
Val gemm::equal(Term a, Term b) {
  return binary<arith::CmpIOp>(a, b, arith::CmpIPredicate::eq);
}

Val gemm::divideUp(Term a, Term b) {
  return (b.value ? a + b - 1 : a + (b.number - 1)) / b;
}

Val gemm::divideWithReciprocal(Val a, Value reciprocal) {
  Val wide = a.i32().i64(), both = (*Term(a).emitter)(reciprocal);
  Val carry = wide * both.i32().i64() >> 32;
  return ((wide * (both >> 32) + carry) >> 32).to(a.getType());
}

Val gemm::select(Val condition, Term ifTrue, Term ifFalse) {
  ifTrue.emitter = Term(condition).emitter;
  return binary<arith::SelectOp>(ifTrue, ifFalse, Value(condition));
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Val Emitter::materialize(Term term, Type type) {
  if (term.value)
    return {*this, term.value};
  type = type ? type : getIndexType();
  unsigned bits = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                 : type.getIntOrFloatBitWidth();
  APInt number = APInt(64, term.number).trunc(bits);
  return {*this,
          arith::ConstantOp::create(*this, getIntegerAttr(type, number))};
}

Val Emitter::zero(Type type) {
  return {*this, arith::ConstantOp::create(*this, getZeroAttr(type))};
}

Val Emitter::pack(ValueRange elements) {
  auto type = VectorType::get(std::ssize(elements), elements.front().getType());
  return emit<vector::FromElementsOp>(type, elements);
}

Values Emitter::unpack(ValueRange vectors) {
  Values elements;
  for (Value value : vectors) {
    if (!isa<VectorType>(value.getType()))
      elements.push_back(value);
    else if (auto packed = value.getDefiningOp<vector::FromElementsOp>())
      llvm::append_range(elements, packed.getElements());
    else
      llvm::append_range(
          elements, vector::ToElementsOp::create(*this, value).getResults());
  }
  return elements;
}

Val Emitter::offset(Value pointer, Term bytes) {
  Val count = materialize(bytes, getI32Type());
  if (matchPattern(Value(count), m_Zero()))
    return {*this, pointer};
  Value integer = count.getType().isIndex() ? count.i32() : count;
  return emit<LLVM::GEPOp>(pointer.getType(), getI8Type(), pointer,
                           ArrayRef<LLVM::GEPArg>{integer});
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Emitter::ifThen(Value condition, Body body) {
  if (matchPattern(condition, m_Zero()))
    return;
  if (matchPattern(condition, m_One()))
    return body();
  InsertionGuard guard(*this);
  setInsertionPointToStart(
      scf::IfOp::create(*this, condition, /*withElseRegion=*/false)
          .thenBlock());
  body();
}

void Emitter::ifElse(Value condition, Body then, Body otherwise) {
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  then();
  setInsertionPointToStart(branch.elseBlock());
  otherwise();
}

Values Emitter::valuesIf(Value condition, YieldingBody body,
                         ValueRange otherwise) {
  return valuesIfElse(condition, otherwise.getTypes(), body,
                      [&] { return Values(otherwise); });
}

Values Emitter::valuesIfElse(Value condition, TypeRange types,
                             YieldingBody then, YieldingBody otherwise) {
  if (matchPattern(condition, m_One()))
    return then();
  if (matchPattern(condition, m_Zero()))
    return otherwise();
  auto branch =
      scf::IfOp::create(*this, types, condition, /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(*this, then());
  setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(*this, otherwise());
  return branch.getResults();
}

void Emitter::forLoop(Term begin, Term end, Term step,
                      function_ref<void(Val)> body) {
  forLoop(begin, end, step, {}, [&](Val i, ValueRange) {
    body(i);
    return Values();
  });
}

Values Emitter::forLoop(Term begin, Term end, Term step, ValueRange inits,
                        function_ref<Values(Val, ValueRange)> body) {
  Value bounds[] = {materialize(begin), materialize(end), materialize(step)};
  auto emitBody = [&](OpBuilder &, Location, Value i, ValueRange carried) {
    scf::YieldOp::create(*this, body({*this, i}, carried));
  };
  return scf::ForOp::create(*this, bounds[0], bounds[1], bounds[2], inits,
                            emitBody)
      .getResults();
}
