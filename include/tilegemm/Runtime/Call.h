//===- Call.h - From a call to its arguments --------------------*- C++ -*-===//

#ifndef TILEGEMM_RUNTIME_CALL_H
#define TILEGEMM_RUNTIME_CALL_H

#include "tilegemm/Problem/Signature.h"

namespace tilegemm {

/// C = activation(alpha · (scaleA · A) · (scaleB · B) + beta · C + bias), plus
/// the residual.
struct Call {
  /// Lists, if the grouping is List. So are the scales and the bias then.
  Argument a, b, c;
  /// None, Batch, M, K or List.
  Grouping grouping = Grouping::None;
  /// Any other operands, of which each vector is one row. The sizes of ScaleA,
  /// ScaleB and Bias tell which of kGranularities each has, and those of
  /// microscales whether they are tiled. The residual may be C itself. A second
  /// half of the weights' scales or zeros is cut from the first unless it is
  /// here.
  std::vector<std::pair<Part, Argument>> auxiliaries = {};
  double alpha = 1, beta = 0;
  /// With a gated one, C is half as wide as B.
  Activation activation = Activation::None;
  Precision precision = {};
  /// Of quantised weights; see Quantization.
  int groupSize = kWholeAxis;
  bool isInterleaved = false;
};

/// A call as a kernel takes it. It refers to the call's lists.
struct Arrangement {
  Signature signature;
  std::vector<Argument> arguments;
  /// The lists that are halves of the call's.
  std::vector<std::vector<MatrixRef>> halves;
};

/// Fails if the bias or a scale has none of the accepted shapes.
Result<Arrangement> arrange(const Call &call);

/// What any kernel asks of a call: that its matrices can be addressed, that
/// their sizes and types agree, and that C overlaps nothing.
Status checkCall(const Arrangement &call);

/// That no launch of several writes what another reads or writes.
Status checkApart(std::span<const Arrangement> launches);

} // namespace tilegemm

#endif // TILEGEMM_RUNTIME_CALL_H
