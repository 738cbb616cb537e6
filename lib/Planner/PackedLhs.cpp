//===- PackedLhs.cpp - Plans that dequantise in registers -----------------===//

#include "PackedLhs.h"

using namespace tilegemm;

std::string tilegemm::whyNotPacked(const Problem &problem, const Plan &plan) {
  bool isPackable = problem.canPackLhs();
  if (!plan.loadsEitherBy(Load::Packed) && !problem.isQuantized())
    return "";
  if (!isPackable && !dequantizesTo(problem.b.type, problem.a.type))
    return "only an operand of 4 or 8 bits beside one of f16 or bf16 is packed";
  if (!isPackable || plan.rhsLoad == Load::Packed)
    return "only the narrower operand is packed, and it must be the kernel's "
           "lhs, which B is with swap=1";
  if (!plan.packsLhs())
    return "quantised weights must be loaded as packed";
  if (plan.tiling.atom->kind == AtomKind::Vector)
    return "the atom vector takes no packed operand";

  int64_t depth = plan.tiling.tile.k;
  if (depth % codesPerChunk(problem.a.type))
    return concat("its K must be a multiple of 16 bytes of codes, which is ",
                  codesPerChunk(problem.a.type));
  if (int group = problem.quantization.groupSize;
      group && depth % group && group % depth)
    return concat("its K must divide the groups of ", group,
                  " weights, or be a multiple of that");
  return "";
}

double tilegemm::decodingInstructions(const Problem &problem) {
  ElementType codes = problem.a.type;
  bool isWideInteger =
      bitsOf(codes) == 8 && problem.b.type == ElementType::BF16;
  double decoding = isInteger(codes)     ? 2.75 + isWideInteger
                    : bitsOf(codes) == 4 ? 3.75
                                         : 6.5;
  return decoding + problem.quantization.scale.has_value() -
         problem.dividesLhs();
}

/// Each takes a load, and half of what decodes two.
int tilegemm::parameterInstructions(ElementType type) {
  return type == ElementType::E4M3 ? 5 : 2;
}

/// For two codes, from shared memory to their register.
static double instructionsPerPair(const Problem &problem) {
  double loading = problem.quantization.isInterleaved ? 0.1
                   : problem.a.major == Major::Row    ? 1.75
                                                      : 4;
  return loading + decodingInstructions(problem);
}

int tilegemm::stagePackedLhs(const Arch &arch, const Problem &problem,
                             Plan &plan) {
  const WarpTiling &tiling = plan.tiling;
  const Quantization &quantization = problem.quantization;
  int rows = static_cast<int>(tiling.tile.m) / plan.lhsTiles(),
      depth = static_cast<int>(tiling.tile.k);
  plan.lhs = stageTile(arch, plan.mainLoop, {rows, depth}, problem.a);

  int lines = tiling.repeats().m * tiling.atom->warpRows() / 8;
  int pairs = tiling.repeats().m * tiling.atom->fragment(Role::Lhs).values() /
              2 * depth / tiling.atom->k;
  Converting &own = plan.converting;
  own.instructions += static_cast<int>(pairs * instructionsPerPair(problem));
  int allocated = plan.lhs.layout.allocatedBytes();
  for (const std::optional<MatrixTraits> &source :
       {quantization.scale, quantization.zero}) {
    if (!source)
      continue;
    int groups = quantization.groupsIn(depth);
    Staging staging = stageTile(arch, plan.mainLoop, {rows, groups}, *source);
    allocated += staging.layout.allocatedBytes();
    plan.addSideTiles(staging, plan.lhsTiles());
    own.registers += lines * quantization.groupsIn(dequantizedDepth(tiling));
    own.instructions += parameterInstructions(source->type) * lines *
                        std::max(groups, depth / dequantizedDepth(tiling));
  }
  return plan.lhsTiles() * allocated;
}
