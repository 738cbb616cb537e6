//===- StreamedLhs.cpp - Plans with the atom vector_mma -------------------===//

#include "StreamedLhs.h"

#include "ExpectedWork.h"
#include "PackedLhs.h"
#include "tilegemm/Hardware/VectorMmaTiling.h"

using namespace tilegemm;

std::string tilegemm::whyNotStreamed(const Problem &problem, const Plan &plan) {
  if (problem.hasBlockScales || problem.microscales)
    return "the atom vector_mma takes neither block scaling nor microscales";
  if (plan.rhsLoad != Load::Direct ||
      plan.lhsLoad != (problem.canPackLhs() ? Load::Packed : Load::Direct))
    return "the atom vector_mma loads packed weights as such, and all else "
           "directly";
  if (std::string why = whyNotStreamed(plan.tiling, problem.a, problem.b);
      !why.empty())
    return why;
  if (problem.norm && (problem.norm->weight.type != problem.b.type ||
                       !hasRunsAlong(problem.norm->weight, 0)))
    return "the atom vector_mma needs a norm's weight in the operand's type, "
           "in whole, aligned runs of 16 bytes";
  return "";
}

void tilegemm::streamOperands(const Problem &problem, Plan &plan) {
  plan.lhs = {CopyMethod::Registers, Load::Direct, problem.a, {}};
  plan.rhs = {CopyMethod::Registers, Load::Direct, problem.b, {}};
  const Shape &tile = plan.tiling.tile;
  VectorMmaTiling tiling(plan.tiling, problem.a.type);
  Converting &own = plan.converting;
  if (plan.packsLhs())
    own.instructions = static_cast<int>(tiling.rowsPerThread * tiling.run *
                                        decodingInstructions(problem) / 2);

  const Quantization &quantization = problem.quantization;
  for (const std::optional<MatrixTraits> &source :
       {quantization.scale, quantization.zero}) {
    if (!source)
      continue;
    int loads = tiling.rowsPerThread * quantization.groupsIn(tiling.run);
    own.bytes += static_cast<int>(tile.m) * quantization.groupsIn(tile.k) *
                 bitsOf(source->type) / 8;
    own.copiedWords += loads;
    // These reach f16 by way of f32.
    if (source->type == ElementType::E8M0 && problem.b.type == ElementType::F16)
      own.registers += 2 * loads;
    own.instructions += loads * parameterInstructions(source->type);
  }
  // Each has its own address, and is spread over a pair beside its scale.
  if (quantization.zero)
    own.registers += 5 * tiling.rowsPerThread * plan.tiling.halves.m;
  if (problem.norm) {
    // A multiply for each pair, and an mma.sync for the squares of two.
    own.instructions += tiling.columnsPerThread * tiling.run;
    own.copiedWords += 4 * tiling.loadsPerColumn();
    own.registers += 4 * tiling.columnsPerThread;
  }
}

int tilegemm::streamingRegisters(const Plan &plan) {
  constexpr int kLoopAndAddresses = 20, kDequantized = 8;
  VectorMmaTiling tiling(plan.tiling, plan.lhs.matrix.type);
  int accumulators = 2 * tiling.rowsPerThread * tiling.columnsPerThread;
  int stage = 4 * tiling.loads() + plan.converting.copiedWords;
  return kLoopAndAddresses + 2 * tiling.rowsPerThread + accumulators +
         plan.packsLhs() * kDequantized + plan.converting.registers +
         std::max(plan.stages, 1) * stage;
}
