//===- Lockstep.cpp - The K loop of mma.sync and FMA ----------------------===//

#include "MainLoop.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
/// Every thread starts the copies of a later step, and then multiplies.
class Lockstep : MainLoop {
public:
  Lockstep(KernelForm form, const Decisions &decisions)
      : MainLoop(form, decisions) {}
  void run();

private:
  bool isAsync(const Operand &operand) const {
    return operand.staging.method == CopyMethod::Async;
  }
  void copyAsync(Role role, Value position, Val k);
  Values fetch(Val k);
  void stash(ValueRange words, Value position);
  Values loadSlice(Value position, int slice);
  Values emitStep(Val k, Value sums, Value position, Values fragments,
                  ValueRange words);
};
} // namespace

void Lockstep::copyAsync(Role role, Value position, Val k) {
  for (const Operand &operand : operands) {
    if (operand.role != role || !isAsync(operand))
      continue;
    auto [row, col] = operand.origin(form.work, k);
    Value dest = operand.in(e, StageOp::create(e, ring, position));
    CopyAsyncOp::create(e, operand.copy.getLoc(), operand.copy.getSource(), row,
                        col, dest, k < form.work.getKEnd());
  }
}

/// The loaded words of each operand that goes through registers.
Values Lockstep::fetch(Val k) {
  Values words;
  for (const Operand &operand : operands) {
    if (isAsync(operand))
      continue;
    auto [row, col] = operand.origin(form.work, k);
    ThreadCopy copy(operand.staging, decisions.tiling.threads());
    words.push_back(FetchOp::create(
        e, operand.copy.getLoc(),
        VectorType::get(copy.wordsPerThread(), e.getI32Type()),
        operand.copy.getSource(), row, col, k < form.work.getKEnd(),
        operand.copy.getType(), operand.realigns()));
  }
  return words;
}

void Lockstep::stash(ValueRange words, Value position) {
  for (const Operand &operand : operands) {
    if (isAsync(operand))
      continue;
    StashOp::create(
        e, operand.copy.getLoc(), words.front(), operand.copy.getSource(),
        operand.in(e, StageOp::create(e, ring, position)), operand.realigns());
    words = words.drop_front();
  }
}

/// The fragments of both operands for one atom's worth of K.
Values Lockstep::loadSlice(Value position, int slice) {
  const auto &[atom, tile, warps, halves, teams] = decisions.tiling;
  auto stage = StageOp::create(e, ring, position);
  Values fragments;
  for (const Operand &operand : ArrayRef(operands).take_front(2)) {
    bool isLhs = operand.role == Role::Lhs;
    ElementType element = operand.staging.matrix.type == ElementType::TF32
                              ? ElementType::TF32
                              : atom->typeOf(operand.role);
    auto type = e.getType<TileType>(
        isLhs ? tile.m : atom->k, isLhs ? atom->k : tile.n,
        toMlirType(e.getContext(), element),
        e.getAttr<FragmentsAttr>(operand.role, e.getAttr<AtomAttr>(atom),
                                 warps.m, warps.n));
    fragments.push_back(
        FragmentsOp::create(e, type, stage.getResult(!isLhs), slice * atom->k));
  }
  return fragments;
}

/// Multiplies the stage at `position`, whose first slice is in `fragments`.
/// cp.async refills the stage before it, and `words` fill the one after it.
Values Lockstep::emitStep(Val k, Value sums, Value position, Values fragments,
                          ValueRange words) {
  int slices = static_cast<int>(tileK) / decisions.tiling.atom->k;
  Value refilled = before(position);
  Val laterK = k + (decisions.stages - 1) * tileK;
  // Spread cp.async among the multiplies.
  int rhsSlice = slices > 2 ? 1 : 0;

  IRMapping scales = emitScales(k, [&](LoadOp load, IRMapping &mapping) {
    return e.clone(*load, mapping)->getResult(0);
  });
  Values laterWords;
  for (int slice = 0; slice < slices; ++slice) {
    Values next;
    if (slice < slices - 1)
      next = loadSlice(position, slice + 1);
    if (slice == 0)
      copyAsync(Role::Lhs, refilled, laterK);
    if (slice == rhsSlice) {
      copyAsync(Role::Rhs, refilled, laterK);
      CommitOp::create(e, ring, refilled, ValueRange());
    }
    if (slice == slices - 1) {
      position = after(position);
      stash(words, position);
      // ptxas would sink the loads down to their stores, but not past a
      // barrier.
      laterWords = fetch(k + 2 * tileK);
      WaitOp::create(e, ring, position);
      next = loadSlice(position, 0);
    }
    Value product = DotOp::create(e, sumsType, fragments[0], fragments[1],
                                  form.scaling ? Value() : sums, /*tf32=*/false,
                                  form.dot.getFastAccum());
    sums = form.scaling ? addScaled(scales, sums, product) : product;
    fragments = next;
  }
  Values carried = {sums, position, fragments[0], fragments[1]};
  carried.append(laterWords);
  return carried;
}

void Lockstep::run() {
  createRing(/*producers=*/nullptr);
  e.setInsertionPoint(form.loop);
  e.setLoc(form.dot.getLoc());
  Val begin = e(form.work.getKBegin());
  Value first = e.index(0);

  DrainOp::create(e, ring);
  Values words = fetch(begin);
  for (int ahead = 0; ahead < decisions.stages - 1; ++ahead) {
    Value position = e.index(ahead);
    for (Role role : {Role::Lhs, Role::Rhs})
      copyAsync(role, position, begin + ahead * tileK);
    CommitOp::create(e, ring, position, ValueRange());
  }
  stash(words, first);
  words = fetch(begin + tileK);
  WaitOp::create(e, ring, first);

  Values inits = {form.loop.getInitArgs().front(), first};
  inits.append(loadSlice(first, 0));
  inits.append(words);
  Values last = e.forLoop(
      begin, form.work.getKEnd(), tileK, inits, [&](Val k, ValueRange carried) {
        return emitStep(k, carried[0], carried[1], carried.slice(2, 2),
                        carried.drop_front(4));
      });
  DrainOp::create(e, ring);
  replaceLoop(last.front());
}

void gemm::buildLockstepLoop(KernelForm form, const Decisions &decisions) {
  Lockstep(form, decisions).run();
}
