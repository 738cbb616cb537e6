//===- RunLoad.h - How a thread loads neighbouring elements -----*- C++ -*-===//
//
// A run is up to 16 bytes of one line of a matrix. If the line is not aligned,
// the run can be loaded in narrow pieces, or cut out of the two aligned chunks
// that hold it:
//
//     | low chunk       | high chunk      |
//     | shift | run             |
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_RUNLOAD_H
#define TILEGEMM_HARDWARE_RUNLOAD_H

#include "tilegemm/Hardware/Matrix.h"

namespace tilegemm {

struct RunLoad {
  /// A run of `elements`, a power of two, that starts at a multiple of that
  /// many in its line.
  RunLoad(const MatrixTraits &source, int elements, bool mayRealign);

  int elements, elementBits;
  /// Whether to load whole chunks, and then to shift and to mask them.
  bool realigns, shifts, masks;
  /// The elements of the widest load that is aligned and inside the line.
  int pieceElements;
  /// Runs that are a multiple of this many lines apart have the same shift.
  int period;

  int bits() const { return elements * elementBits; }
  int words() const { return (bits() + 31) / 32; }
  int pieces() const { return elements / pieceElements; }
  int pieceBits() const { return pieceElements * elementBits; }
  int loads() const { return realigns ? 1 + shifts : pieces(); }
  /// The 32-bit registers that its loads fill.
  int loadedWords() const {
    return realigns ? loads() * words() : std::max(pieces(), words());
  }
  /// Those, then the shift in bits, then the elements before the line's end.
  int pendingWords() const { return loadedWords() + shifts + masks; }
};

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_RUNLOAD_H
