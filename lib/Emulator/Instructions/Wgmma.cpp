//===- Wgmma.cpp - wgmma, its descriptors and its waits -------------------===//
//
// A wgmma holds its operands in shared memory until the wait that retires it,
// and any write to them before that is an error. Its accumulators stay here
// until then: the threads get poison, marked with the wgmma's number.
//
//===----------------------------------------------------------------------===//

#include "Instructions/Arithmetic.h"
#include "Instructions/Instructions.h"
#include "Instructions/SharedOperand.h"

namespace tilegemm::emulator {

static constexpr int kM = 64, kMaxN = 256, kMaxK = 32, kWarpRows = 16;

namespace {
/// The first eight bytes of accumulators that are in flight; no accumulators
/// are shorter.
struct Handle {
  /// A NaN as f32 and as two f16, and an integer that accumulators seldom
  /// reach.
  static constexpr uint32_t kMark = 0x7fed7c5b;
  uint32_t mark, wgmma;
};
} // namespace

static Warpgroup &wholeWarpgroup(Thread &thread) {
  requireAllThreads(thread, thread.warpgroup->rendezvous, kWarpgroupSize);
  return *thread.warpgroup;
}

/// Takes the accumulators that `operand` stands for, unless it holds plain
/// values.
static std::optional<AccumulatorsInFlight>
takeAccumulators(Thread &thread, int operand, size_t bytes) {
  Warpgroup &group = *thread.warpgroup;
  auto handle = thread.operand<Handle>(operand);
  if (handle.mark != Handle::kMark || handle.wgmma > group.issued)
    return std::nullopt;
  auto found = std::ranges::find(group.accumulators, handle.wgmma,
                                 &AccumulatorsInFlight::wgmma);
  if (found == group.accumulators.end() ||
      found->bytes.size() != bytes * kWarpgroupSize)
    thread.fail("uses the result of a wgmma that has gone to another op");
  AccumulatorsInFlight accumulators = std::move(*found);
  group.accumulators.erase(found);
  return accumulators;
}

/// The accumulators that a wgmma adds to: another's, the threads' own, or
/// zeros.
static AccumulatorsInFlight startingAccumulators(Thread &thread, MmaForm form,
                                                 size_t bytes) {
  enum { kSums = 3 };
  if (form.hasAccumulator)
    if (std::optional<AccumulatorsInFlight> accumulators =
            takeAccumulators(thread, kSums, bytes))
      return std::move(*accumulators);

  Warpgroup &group = *thread.warpgroup;
  if (!group.fenced)
    thread.fail("race: needs a wgmma.fence after the threads' last use of its "
                "accumulator");
  AccumulatorsInFlight accumulators{
      std::vector<std::byte>(bytes * kWarpgroupSize), 0};
  for (int i = 0; form.hasAccumulator && i < kWarpgroupSize; ++i)
    std::memcpy(&accumulators.bytes[i * bytes],
                group.threads[i].operandBytes(kSums), bytes);
  return accumulators;
}

/// Each warp holds 16 rows. In each register, a group of four lanes holds 16
/// bytes of one row: rows 0 to 7 in the even registers, and the second half of
/// K in the last two.
static void gatherA(Warpgroup &group, int operand, MmaForm form,
                    float *values) {
  int perRegister = 32 / bitsOf(form.a);
  for (int i = 0; i < kWarpgroupSize; ++i) {
    int lane = i % kWarpSize;
    for (int index = 0; index < 4; ++index) {
      int row = i / kWarpSize * kWarpRows + index % 2 * 8 + lane / 4;
      int k = (index / 2 * 4 + lane % 4) * perRegister;
      decode(form.a, group.threads[i].operandBytes(operand) + 4 * index,
             perRegister, values + row * form.k + k);
    }
  }
}

void wgmma(Thread &thread, MmaForm form, uint64_t a, uint64_t b) {
  enum { kOperandA = 1, kDescriptorB };
  Warpgroup &group = wholeWarpgroup(thread);
  for (Thread &other : group.threads)
    if ((!form.hasAInRegisters && other.operand<uint64_t>(kOperandA) != a) ||
        other.operand<uint64_t>(kDescriptorB) != b)
      other.fail("divergence: its descriptors differ from thread ", thread.id,
                 "'s");

  float lhs[kM * kMaxK], rhs[kMaxK * kMaxN];
  AsyncRead read{thread.site, {}};
  if (form.hasAInRegisters)
    gatherA(group, kOperandA, form, lhs);
  else
    Operand{form.a, form.transposeA, kM, form.k, form.k, 1}.load(
        thread, {thread, a}, read, lhs);
  Operand{form.b, form.transposeB, form.n, form.k, 1, form.n}.load(
      thread, {thread, b}, read, rhs);
  group.wgmmas.add(std::move(read));

  size_t bytes = form.n / 2 * bitsOf(form.accumulator) / 8;
  AccumulatorsInFlight accumulators = startingAccumulators(thread, form, bytes);
  accumulators.wgmma = ++group.issued;
  for (int warp = 0; warp < kWarpgroupWarps; ++warp) {
    float product[kWarpRows * kMaxN];
    multiply(lhs + warp * kWarpRows * form.k, rhs, product, kWarpRows, form.n,
             form.k);
    for (int lane = 0; lane < kWarpSize; ++lane)
      accumulate(form.accumulator,
                 &accumulators.bytes[(warp * kWarpSize + lane) * bytes],
                 form.n / 2, product, form.n, lane);
  }

  for (Thread &member : group.threads) {
    std::fill_n(member.registers.result, bytes, kPoison);
    member.setResult(Handle{Handle::kMark, accumulators.wgmma});
  }
  group.accumulators.push_back(std::move(accumulators));
}

void fenceWgmma(Thread &thread) { wholeWarpgroup(thread).fenced = true; }

void commitWgmmas(Thread &thread) { wholeWarpgroup(thread).wgmmas.commit(); }

void waitForWgmmas(Thread &thread, uint32_t pending) {
  Warpgroup &group = wholeWarpgroup(thread);
  group.wgmmas.wait(pending, [&](const AsyncRead &read) {
    read.end(thread.block->shared);
    ++group.retired;
  });
}

void collectSums(Thread &thread, uint32_t bytes) {
  enum { kSums = 1 };
  Warpgroup &group = wholeWarpgroup(thread);
  std::optional<AccumulatorsInFlight> accumulators =
      takeAccumulators(thread, kSums, bytes);
  if (accumulators && accumulators->wgmma > group.retired)
    thread.fail(
        "race: hands back accumulators whose wgmma may still be running; "
        "commit it, and leave fewer groups pending");
  for (int i = 0; i < kWarpgroupSize; ++i) {
    Thread &member = group.threads[i];
    std::memcpy(member.registers.result,
                accumulators ? &accumulators->bytes[i * bytes]
                             : member.operandBytes(kSums),
                bytes);
  }
  group.fenced = false;
}

} // namespace tilegemm::emulator
