//===- Errors.h - A Status, as C sees it ------------------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_CAPI_ERRORS_H
#define TILEGEMM_LIB_CAPI_ERRORS_H

#include "tilegemm-c/tilegemm.h"
#include "tilegemm/Support/Result.h"

namespace tilegemm {

// The codes are in the order of ErrorKind.
static_assert(static_cast<int>(ErrorKind::OutOfMemory) + TILEGEMM_INVALID ==
              TILEGEMM_OUT_OF_MEMORY);

inline const tilegemm_error *report(const Status &status) {
  if (status)
    return nullptr;
  thread_local std::string message;
  thread_local tilegemm_error error;
  message = status.error().message;
  error = {static_cast<tilegemm_code>(static_cast<int>(status.error().kind) +
                                      TILEGEMM_INVALID),
           message.c_str()};
  return &error;
}

/// The inverse of report.
inline Status statusOf(const tilegemm_error *error) {
  if (!error)
    return {};
  return makeError(static_cast<ErrorKind>(error->code - TILEGEMM_INVALID),
                   error->message);
}

Status checkGiven(const auto *pointer, std::string_view name) {
  return pointer ? Status() : makeError("'", name, "' must not be null");
}

} // namespace tilegemm

#endif // TILEGEMM_LIB_CAPI_ERRORS_H
