//===- Expect.h - Assertions about a Result ---------------------*- C++ -*-===//

#ifndef TILEGEMM_TEST_UNIT_EXPECT_H
#define TILEGEMM_TEST_UNIT_EXPECT_H

#include "tilegemm/Support/Result.h"

#include <gtest/gtest.h>

namespace tilegemm {

template <typename T>
testing::AssertionResult succeeds(const Result<T> &result) {
  if (result)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.error().message;
}

template <typename T>
testing::AssertionResult failsWith(const Result<T> &result,
                                   std::string_view words) {
  if (result)
    return testing::AssertionFailure() << "it succeeded";
  if (result.error().message.find(words) == std::string::npos)
    return testing::AssertionFailure() << result.error().message;
  return testing::AssertionSuccess();
}

} // namespace tilegemm

#endif // TILEGEMM_TEST_UNIT_EXPECT_H
