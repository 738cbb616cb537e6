//===- Staging.h - How tiles travel through shared memory -------*- C++ -*-===//
//
// The atom, the warps and a matrix's traits fix how its tiles are moved and
// laid out. The planner asks here to weigh a candidate, and gemm-assign-layouts
// to write the answers into the IR.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_STAGING_H
#define TILEGEMM_HARDWARE_STAGING_H

#include "tilegemm/Hardware/MainLoop.h"
#include "tilegemm/Hardware/RunLoad.h"
#include "tilegemm/Hardware/SharedLayout.h"
#include "tilegemm/Hardware/WarpTiling.h"

namespace tilegemm {

enum class CopyMethod : uint8_t {
  /// The copy engine moves boxes of the matrix.
  Tma,
  /// Each thread starts cp.async instructions.
  Async,
  /// Threads load and store, and may widen or transpose on the way.
  Registers,
};

inline constexpr std::array<std::string_view, 3> kCopyMethodNames = {
    "tma", "async", "registers"};

/// What is done about an operand that the fastest copy cannot take as it is.
enum class Load : uint8_t {
  /// Nothing: it is read in the widest pieces that its alignment allows.
  Direct,
  /// Threads load aligned chunks, and shift them into place. See RunLoad.
  Realign,
  /// An earlier launch copies it into the workspace. See Repack.h.
  Repack,
  /// It stays as narrow as it is until it is in registers. See Quantization.h.
  Packed,
};

inline constexpr std::array<std::string_view, 4> kLoadNames = {
    "direct", "realign", "repack", "packed"};
std::string_view nameOf(Load load);

struct Staging {
  CopyMethod method = CopyMethod::Registers;
  Load load = Load::Direct;
  /// The matrix in global memory: the copy, if there is one.
  MatrixTraits matrix;
  SharedLayout layout;
};

/// How a tile of `source`, the lhs or rhs, reaches shared memory. A vector atom
/// stages nothing, and gets no layout.
Staging stageOperand(const Arch &arch, MainLoop loop, const WarpTiling &tiling,
                     Role role, MatrixTraits source, Load load);

/// The same for a tile that threads read as it is, as a map or a dequantisation
/// does. It may be as thin as one line.
Staging stageTile(const Arch &arch, MainLoop loop, Coord shape,
                  const MatrixTraits &source);

/// The least that a step holds of each row's microscales: one word.
inline constexpr int kMinStepScales = 4;

/// The same for the codes of a microscaled operand of `atom`. They become
/// K-major, and of the atom's type if it applies scales.
Staging stageCodes(const Arch &arch, MainLoop loop, const Atom &atom, Role role,
                   Coord shape, const MatrixTraits &source);

/// The same for their scales, whose lines may be as short as one word. For
/// tcgen05 they become tiled.
Staging stageScales(const Arch &arch, MainLoop loop, const Atom &atom,
                    Role role, Coord shape, const MatrixTraits &source);

/// The layout in which a tile in registers reaches a dot through shared memory.
SharedLayout layoutOfTrip(const WarpTiling &tiling, Role role);

/// Whether threads can fill a tile with this layout, 16 bytes at a time.
inline bool canBeCopied(const SharedLayout &layout) {
  return layout.width * 8 >= kMaxAccessBits;
}

/// The layout of either half of a gated operand's tile.
SharedLayout halfOf(SharedLayout whole, Role role);

/// How results leave. Each warp sends its own, a piece of `layout` at a time.
Staging stageResult(MainLoop loop, const WarpTiling &tiling,
                    MatrixTraits result);

/// Whether ldmatrix can load the fragments of `role` from `layout`.
bool suitsLoadMatrix(const Atom &atom, Role role, const SharedLayout &layout);

/// How threads share the copy of a tile. A thread moves one unit in each pass
/// over a panel: `unitElements` neighbours in each of `unitLines` lines.
struct ThreadCopy {
  ThreadCopy(const Staging &staging, int threads);

  /// Whether the source's lines cross those of shared memory.
  bool transposes;
  int unitElements;
  /// A unit is one run, or if it transposes, one for each of its elements.
  RunLoad run;
  int unitLines, runsPerUnit;
  /// The threads that span one line of a panel.
  int threadsPerLine;
  int linesPerPass, passes, panels;

  int units() const { return panels * passes; }
  int wordsPerUnit() const { return runsPerUnit * run.pendingWords(); }
  int wordsPerThread() const { return units() * wordsPerUnit(); }
};

/// A TMA box spans at most this many lines.
inline constexpr int kMaxBoxLines = 256;

/// The words that a producer's thread loads before it stores any.
inline constexpr int kProducerWordsInFlight = 40;
/// The 16-byte words of partial sums that a thread loads before it adds any.
inline constexpr int kPartialLoadsInFlight = 16;

/// The shared memory that holds a kernel's mbarriers.
inline constexpr int kBarrierBytes = 512;
inline constexpr int kMaxStages = 16;

/// The registers per thread of a kernel with a producer warpgroup. If the even
/// share is too few for the consumers, setmaxnreg moves some over.
struct RegisterShares {
  int even, producer, consumer;
  /// Of the warpgroup that issues tcgen05, if there is one.
  int issuer = 0;
};
RegisterShares shareRegisters(const WarpTiling &tiling,
                              bool producerUsesRegisters);

/// The registers that each thread may have when `threads` fill one SM.
int registersPerThread(int threads);

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_STAGING_H
