//===- Features.cpp - What a problem has beyond a bare product ------------===//

#include "Features.h"

#include "llvm/ADT/StringExtras.h"

using namespace tilegemm;

static std::string_view extentOf(const EpilogueInput &input) {
  constexpr std::array kNames = {"element", "row", "column", "tensor"};
  return kNames[2 * input.repeats[0] + input.repeats[1]];
}

std::string tilegemm::featuresOf(const Problem &problem, const Config &pins) {
  std::vector<std::string> words;
  auto addIf = [&](bool applies, const auto &...parts) {
    if (applies)
      words.push_back(concat(parts...));
  };
  addIf(problem.grouping != Grouping::None,
        kGroupingNames[static_cast<size_t>(problem.grouping)],
        hasOffsets(problem.grouping) ? "_groups=" : "=", problem.groups);
  addIf(problem.halves != Grid(), "gate");
  addIf(problem.a.isIndexed, "a_rows");
  addIf(problem.b.isIndexed, "b_rows");
  addIf(problem.c.isIndexed, "c_rows");
  addIf(problem.norm.has_value(), "norm");
  addIf(problem.fastAccumulation, "fast_accum");
  addIf(pins.batchInvariant, "batch_invariant");
  addIf(problem.hasBlockScales, "block_scales");

  const auto &[scale, zero, groupSize, isInterleaved] = problem.quantization;
  addIf(groupSize, "group_size=", groupSize);
  if (scale)
    addIf(true, "weight_scale=", nameOf(scale->type));
  addIf(zero.has_value(), "weight_zero");
  addIf(isInterleaved, "interleaved");
  if (problem.microscales)
    addIf(true, "microscales=", nameOf(problem.microscales->a.type),
          problem.microscales->a.isTiled ? ":tiled_a" : "",
          problem.microscales->b.isTiled ? ":tiled_b" : "");
  for (const EpilogueInput &input : problem.inputs)
    addIf(true, "input=", nameOf(input.traits.type), ":", extentOf(input));
  if (problem.program) {
    addIf(true, "tiles=", problem.program->tiles.size());
    for (const TileProgram::Dot &dot : problem.program->dots)
      addIf(true, "dot=", dot.shape);
  }
  return llvm::join(words, ",");
}

Problem tilegemm::bareProductOf(const Problem &problem) {
  Problem bare = {problem.shape, problem.a, problem.b, problem.c,
                  problem.accumulator};
  bare.a.isIndexed = bare.b.isIndexed = bare.c.isIndexed = false;
  return bare;
}
