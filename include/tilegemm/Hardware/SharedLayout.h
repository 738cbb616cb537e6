//===- SharedLayout.h - How a tile lies in shared memory --------*- C++ -*-===//
//
// A tile is a stack of lines: its rows, or its columns if it is column-major.
// The lines are cut into panels of `width` bytes, and each panel is stored
// whole, line after line:
//
//     panel 0    panel 1          in memory
//   | line 0   | line 0   |       panel 0: line 0, line 1, ...
//   | line 1   | line 1   |       panel 1: line 0, line 1, ...
//
// Eight lines at the same place in a panel would share banks, so the address's
// bits from 7 up are XORed into the index of the `unit` within the line. With
// a unit of 16 bytes that is the swizzle that TMA writes and wgmma reads.
//
// Each panel of tiled microscales is whole chunks; see TiledScales.h.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_SHAREDLAYOUT_H
#define TILEGEMM_HARDWARE_SHAREDLAYOUT_H

#include "tilegemm/Hardware/Atom.h"
#include "tilegemm/Hardware/Matrix.h"
#include "tilegemm/Hardware/TiledScales.h"
#include "tilegemm/Support/Math.h"

namespace tilegemm {

/// The bytes of one pass over the banks, and so the widest useful swizzle.
inline constexpr int kBankRowBytes = 128;
/// The period of the widest swizzle; every buffer starts at a multiple.
inline constexpr int kSharedAlignment = 1024;

struct SharedLayout {
  ElementType type = ElementType::F16;
  int rows = 0, cols = 0;
  Major major = Major::Row;
  int width = kBankRowBytes;
  int unit = 16;
  bool isTiled = false;

  /// `at` as its line (`row`) and its place in that line (`col`).
  Coord inLines(Coord at) const {
    return major == Major::Row ? at : at.transposed();
  }
  int lines() const { return inLines({rows, cols}).row; }
  int lineBytes() const { return inLines({rows, cols}).col * bitsOf(type) / 8; }
  int panels() const { return lineBytes() / width; }
  int panelElements() const { return width * 8 / bitsOf(type); }
  int storedLines() const {
    return static_cast<int>(roundUp(lines(), isTiled ? kChunkLines : 1));
  }
  int panelBytes() const { return storedLines() * width; }
  int bytes() const { return storedLines() * lineBytes(); }
  int allocatedBytes() const {
    return static_cast<int>(roundUp(bytes(), kSharedAlignment));
  }
  /// As TMA names the swizzle: the width, or 0 if there is none.
  int swizzleBytes() const { return width > unit ? width : 0; }
};

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_SHAREDLAYOUT_H
