//===- Emitter.h - Code that reads like the code it emits -------*- C++ -*-===//
//
//   e.ifThen(row < rows, [&] { store(e.offset(base, row * stride + 4)); });
//
// Each operator builds one arith op, and folds it if it can. Integers are taken
// to be non-negative when they are divided, shifted or widened, and are
// compared as signed.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_DIALECT_UTILS_EMITTER_H
#define TILEGEMM_DIALECT_UTILS_EMITTER_H

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace tilegemm::gemm {

class Emitter;
using Values = llvm::SmallVector<mlir::Value>;

/// A value, and the emitter that operators on it use.
class Val : public mlir::Value {
public:
  Val() = default;
  Val(Emitter &emitter, mlir::Value value) : Value(value), emitter(&emitter) {}

  /// The same integer in another width.
  Val to(mlir::Type type) const;
  Val i32() const;
  Val i64() const;
  Val index() const;
  /// The same bits as another scalar or vector.
  Val as(mlir::Type type) const;

private:
  friend struct Term;
  Emitter *emitter = nullptr;
};

/// An operand of an operator. A number takes the type of the other operand.
struct Term {
  Term(Val value) : emitter(value.emitter), value(value) {}
  Term(mlir::Value value) : value(value) {}
  Term(std::integral auto number) : number(static_cast<int64_t>(number)) {}

  Emitter *emitter = nullptr;
  mlir::Value value;
  int64_t number = 0;
};

Val operator+(Term a, Term b);
Val operator-(Term a, Term b);
Val operator*(Term a, Term b);
Val operator/(Term a, Term b);
Val operator%(Term a, Term b);
Val operator&(Term a, Term b);
Val operator|(Term a, Term b);
Val operator^(Term a, Term b);
Val operator<<(Val a, Term b);
Val operator>>(Val a, Term b);
Val operator<(Term a, Term b);
Val operator>(Term a, Term b);
Val operator>=(Term a, Term b);
Val equal(Term a, Term b);
Val min(Term a, Term b);
Val max(Term a, Term b);
Val divideUp(Term a, Term b);
/// `a` has at most 32 bits. `reciprocal` is 2^64 over a divisor of at least 2,
/// rounded up.
Val divideWithReciprocal(Val a, mlir::Value reciprocal);
/// Two numbers give an index.
Val select(Val condition, Term ifTrue, Term ifFalse);

class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Emits before `op`, with its location.
  explicit Emitter(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Val operator()(mlir::Value value) { return {*this, value}; }

  /// An op with one result, folded if it can be.
  template <typename Op, typename... Arguments>
  Val emit(Arguments &&...arguments) {
    return {*this, createOrFold<Op>(std::forward<Arguments>(arguments)...)};
  }

  /// A number becomes a constant of `type`, by default an index.
  Val materialize(Term term, mlir::Type type = {});
  Val index(int64_t number) { return materialize(number); }
  Val i32(int64_t number) { return materialize(number, getI32Type()); }
  Val boolean(bool truth) { return materialize(truth, getI1Type()); }
  Val zero(mlir::Type type);

  /// The vector of `elements`.
  Val pack(mlir::ValueRange elements);
  /// The elements of each vector in turn. A scalar stands for itself.
  Values unpack(mlir::ValueRange vectors);
  /// `pointer` moved on by `bytes`.
  Val offset(mlir::Value pointer, Term bytes);

  using Body = llvm::function_ref<void()>;
  using YieldingBody = llvm::function_ref<Values()>;
  void ifThen(mlir::Value condition, Body body);
  void ifElse(mlir::Value condition, Body then, Body otherwise);
  /// What `body` gives if `condition` holds, else `otherwise`.
  Values valuesIf(mlir::Value condition, YieldingBody body,
                  mlir::ValueRange otherwise);
  Values valuesIfElse(mlir::Value condition, mlir::TypeRange types,
                      YieldingBody then, YieldingBody otherwise);

  void forLoop(Term begin, Term end, Term step,
               llvm::function_ref<void(Val)> body);
  /// `body` takes the carried values, and gives the next ones.
  Values forLoop(Term begin, Term end, Term step, mlir::ValueRange inits,
                 llvm::function_ref<Values(Val, mlir::ValueRange)> body);
};

} // namespace tilegemm::gemm

#endif // TILEGEMM_DIALECT_UTILS_EMITTER_H
