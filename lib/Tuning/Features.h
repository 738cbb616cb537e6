//===- Features.h - What a problem has beyond a bare product ----*- C++ -*-===//

#ifndef TILEGEMM_LIB_TUNING_FEATURES_H
#define TILEGEMM_LIB_TUNING_FEATURES_H

#include "tilegemm/Problem/Config.h"
#include "tilegemm/Problem/Problem.h"

namespace tilegemm {

/// Such as "m_groups=8,gate", and empty for a bare product. Tuning files hold
/// this text, so a word keeps its spelling and its place in later releases.
std::string featuresOf(const Problem &problem, const Config &pins);

/// `problem` without those features.
Problem bareProductOf(const Problem &problem);

} // namespace tilegemm

#endif // TILEGEMM_LIB_TUNING_FEATURES_H
