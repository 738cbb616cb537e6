//===- Microscaled.cpp - Plans with scales on both operands ---------------===//

#include "Microscaled.h"

using namespace tilegemm;

/// Estimates: to load, decode and scale two codes, and to load and decode a
/// scale.
static constexpr int kInstructionsPerPair = 8, kInstructionsPerScale = 4;

bool tilegemm::suitsMicroscales(const Atom &atom, const Problem &problem) {
  if (atom.scale)
    return atom.scale == problem.microscales->a.type &&
           holdsExactly(atom.a, problem.a.type) &&
           holdsExactly(atom.b, problem.b.type);
  // Both operands are dequantised in registers.
  return !atom.readsShared() && !atom.isVector() &&
         holdsExactly(atom.a, kScaledCodeType);
}

static int64_t leastStep(const Problem &problem) {
  return int64_t{kMinStepScales} * problem.microscales->block();
}

std::vector<int64_t> tilegemm::microscaledSteps(const Problem &problem) {
  std::vector<int64_t> steps = {leastStep(problem)};
  int bits = std::max(bitsOf(problem.a.type), bitsOf(problem.b.type));
  while (steps.back() <
         std::min<int64_t>(problem.shape.k, kCacheLineBits / bits))
    steps.push_back(2 * steps.back());
  return steps;
}

std::string tilegemm::whyNotMicroscaled(const Problem &problem,
                                        const Plan &plan) {
  if (!problem.microscales)
    return "";
  if (plan.lhsLoad != Load::Direct || plan.rhsLoad != Load::Direct)
    return "operands with microscales are loaded only as direct";
  if (problem.halves.n > 1)
    return "a gated product with microscales needs swap=1";
  if (plan.tiling.tile.k % leastStep(problem))
    return concat("with these microscales, its K must be a multiple of ",
                  leastStep(problem));
  return "";
}

int tilegemm::stageMicroscaledOperands(const Arch &arch, const Problem &problem,
                                       Plan &plan) {
  const WarpTiling &tiling = plan.tiling;
  const Atom &atom = *tiling.atom;
  int depth = static_cast<int>(tiling.tile.k), slices = depth / atom.k,
      blocks = depth / problem.microscales->block(), allocated = 0;
  Converting &own = plan.converting;
  for (Role role : {Role::Lhs, Role::Rhs}) {
    bool isLhs = role == Role::Lhs;
    int tiles = isLhs ? plan.lhsTiles() : 1;
    int lines = static_cast<int>(isLhs ? tiling.tile.m : tiling.tile.n) / tiles;
    auto stage = [&](auto how, const MatrixTraits &source, int alongK) {
      Staging staging =
          how(arch, plan.mainLoop, atom, role,
              isLhs ? Coord{lines, alongK} : Coord{alongK, lines}, source);
      allocated += tiles * staging.layout.allocatedBytes();
      return staging;
    };
    const MatrixTraits &codes = isLhs ? problem.a : problem.b,
                       &scales = isLhs ? problem.microscales->a
                                       : problem.microscales->b;
    (isLhs ? plan.lhs : plan.rhs) = stage(stageCodes, codes, depth);
    Staging ofScales = stage(stageScales, scales, blocks);
    plan.addSideTiles(ofScales, tiles);
    own.usesCpAsync |= ofScales.method == CopyMethod::Async;
    if (atom.usesTensorMemory()) {
      if (ofScales.method != CopyMethod::Tma)
        own.scatteredWords += tiles * lines * blocks / kChunkScales;
      continue;
    }
    // The copies of the scales have addresses of their own.
    if (!plan.hasProducer())
      own.registers +=
          4 * tiles * ThreadCopy(ofScales, tiling.threads()).units();

    int repeats = isLhs ? tiling.repeats().m : tiling.repeats().n;
    if (atom.scale) {
      own.instructions += repeats * slices;
      own.registers += 2 * repeats;
      continue;
    }
    int pairs = repeats * atom.fragment(role).values() / 2,
        held = repeats * (isLhs ? 2 : 1);
    own.instructions +=
        slices * (pairs * kInstructionsPerPair + held * kInstructionsPerScale);
    own.registers += 2 * (pairs + held);
  }
  return allocated;
}
