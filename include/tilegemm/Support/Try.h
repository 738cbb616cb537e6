//===- Try.h - Passing an error on to the caller ----------------*- C++ -*-===//

#ifndef TILEGEMM_SUPPORT_TRY_H
#define TILEGEMM_SUPPORT_TRY_H

#include "tilegemm/Support/Result.h"

/// Evaluates a Result, and returns its error if it has one.
#define TILEGEMM_TRY(...)                                                      \
  do {                                                                         \
    if (const auto &tried = (__VA_ARGS__); !tried)                             \
      return tried.error();                                                    \
  } while (false)

/// Likewise, and otherwise moves its value into `target`, a variable or the
/// declaration of one. It expands to several statements.
#define TILEGEMM_TRY_ASSIGN(target, ...)                                       \
  TILEGEMM_TRY_ASSIGN_VIA(TILEGEMM_JOIN(result, __LINE__), target, __VA_ARGS__)

#define TILEGEMM_TRY_ASSIGN_VIA(result, target, ...)                           \
  auto result = (__VA_ARGS__);                                                 \
  if (!result)                                                                 \
    return result.error();                                                     \
  target = std::move(*result)

#define TILEGEMM_JOIN(left, right) TILEGEMM_JOIN_EXPANDED(left, right)
#define TILEGEMM_JOIN_EXPANDED(left, right) left##right

#endif // TILEGEMM_SUPPORT_TRY_H
