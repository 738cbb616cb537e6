//===- Repack.h - An aligned copy of an operand -----------------*- C++ -*-===//
//
// An operand that is read many times may be worth copying into the workspace
// first: aligned, and in the type and the layout that the atom reads fastest.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_REPACK_H
#define TILEGEMM_HARDWARE_REPACK_H

#include "tilegemm/Hardware/Staging.h"

namespace tilegemm {

inline constexpr int kRepackThreads = 256;

/// A copy of `source` with those traits, at no address yet. Each line is padded
/// with zeros to a multiple of 16 bytes.
MatrixRef repackedMatrix(const MatrixRef &source, ElementType type,
                         Major major);
/// The workspace that such a copy takes.
int64_t repackedBytes(const MatrixRef &copy);

/// The tile of the copy that a block writes at a time, as if it were staged.
Staging repackTile(const MatrixTraits &source, ElementType type, Major major);

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_REPACK_H
