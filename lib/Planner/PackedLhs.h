//===- PackedLhs.h - Plans that dequantise in registers ---------*- C++ -*-===//
//
// Each function takes the problem in the plan's orientation.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_PLANNER_PACKEDLHS_H
#define TILEGEMM_LIB_PLANNER_PACKEDLHS_H

#include "tilegemm/Planner/Plan.h"

namespace tilegemm {

/// Empty if the plan packs an operand that must be packed, packs none that
/// cannot be, and has a tile that suits the codes and their groups.
std::string whyNotPacked(const Problem &problem, const Plan &plan);

/// For two codes that are in a register, and for a scale or a zero with its
/// load; see Codes.cpp.
double decodingInstructions(const Problem &problem);
int parameterInstructions(ElementType type);

/// Sets the plan's `lhs`, adds to its `converting`, and gives the bytes that
/// the codes, scales and zeros take of a stage.
int stagePackedLhs(const Arch &arch, const Problem &problem, Plan &plan);

} // namespace tilegemm

#endif // TILEGEMM_LIB_PLANNER_PACKEDLHS_H
