//===- Manifest.h - All that is needed to launch a kernel -------*- C++ -*-===//
//
// The compiler writes a manifest; the runtime and the emulator launch from it.
// A kernel has arguments, the matrices and scalars that its caller gives, and
// parameters, the machine words that are derived from them.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_MANIFEST_MANIFEST_H
#define TILEGEMM_MANIFEST_MANIFEST_H

#include "tilegemm/Hardware/Matrix.h"
#include "tilegemm/Hardware/Repack.h"
#include "tilegemm/Hardware/Target.h"
#include "tilegemm/Hardware/WorkGrid.h"
#include "tilegemm/Problem/Signature.h"
#include "tilegemm/Support/Math.h"

#include <string>
#include <vector>

namespace tilegemm {

enum class ParamKind : uint8_t {
  /// The address of the argument's first element.
  Pointer,
  /// The argument's size along `dim`, which may be kGroupDim, in 32 bits.
  Size,
  /// The argument's stride along `dim`, in elements, in 64 bits.
  Stride,
  /// A tiled tensor map, by value, whose inner dimension is `dim` and which
  /// fills with zeros out of bounds. That of a stack has a third, for layers.
  TensorMap,
  /// The addresses of the workspace's two parts; see GridSize.
  Partials,
  Counters,
  /// A scalar argument, in its own type.
  Scalar,
  /// The grid's `splitK`, in 32 bits, and 2^64 over it, rounded up.
  SplitCount,
  SplitReciprocal,
};

struct Param {
  ParamKind kind = ParamKind::Pointer;
  int argument = 0;
  int dim = 0;
  /// A tensor map's box, in elements.
  int boxInner = 0, boxOuter = 0;
  /// A tensor map's swizzle: 32, 64 or 128 bytes, or 0 for none.
  int swizzleBytes = 0;
  /// Whether a tensor map rounds f32 to tf32 as it loads.
  bool roundToTf32 = false;
  /// Which of the manifest's repacks stands in for the argument, counting from
  /// 1; or 0 for the argument itself.
  int repacked = 0;
  /// Whether a tensor map's box has only the lines that whole boxes leave over.
  bool isLastBox = false;
  /// Whether a tensor map lets each box choose where the matrix ends. With R
  /// for kRaggedLines, its box at (place, R - n, line + n, R) has only the n
  /// lines from `line` on.
  bool isRagged = false;
  /// Whether the tile that a tensor map's boxes fill is at least two cache
  /// lines wide, so that L2 need not fetch more than each box asks for.
  bool hasWideTile = false;
  /// Whether a tensor map takes a matrix of bytes as words, for a longer box.
  bool countsWords = false;

  bool isOfSplit() const {
    return kind == ParamKind::SplitCount || kind == ParamKind::SplitReciprocal;
  }

  bool operator==(const Param &) const = default;
};

/// One of the work loop's bounds: a constant, or an argument's size.
struct Extent {
  int64_t constant = kDynamic;
  int argument = 0, dim = 0;

  bool operator==(const Extent &) const = default;
};

/// A copy of an argument in the workspace; see Repack.h.
struct Repack {
  int argument = 0;
  ElementType type = ElementType::F16;
  Major major = Major::Row;

  bool operator==(const Repack &) const = default;
};

/// The launch that makes all of a kernel's repacks, just before it. Its blocks
/// take tiles in turn, so any number of them will do.
struct RepackLaunch {
  std::string entry;
  std::vector<Param> params;
  int maxBlocks = 0;

  bool operator==(const RepackLaunch &) const = default;
};

struct Manifest {
  std::string entry;
  const Arch *arch = nullptr;
  std::vector<ArgumentSpec> arguments;
  std::vector<Param> params;
  /// The work loop's M, N and K.
  std::array<Extent, 3> extents;
  WorkGrid grid;
  int threads = 0;
  /// All of it dynamic. The kernel takes its start to be 1024-byte aligned.
  int sharedBytes = 0;
  /// Whether to launch with programmatic stream serialization.
  bool dependentLaunch = false;
  /// Whether the arguments are the parts of a product, whose sizes must agree.
  /// A hand-written kernel masks whatever it is given.
  bool isMatmul = false;
  std::vector<Repack> repacks;
  RepackLaunch repackLaunch;

  /// Whether the runtime can index and divide by its numbers.
  bool isConsistent() const;

  /// Whether each member of a list has its own value of `param`. The kernel
  /// then gets the address of an array of them.
  bool isTabled(const Param &param) const {
    return param.kind <= ParamKind::TensorMap && param.dim != kGroupDim &&
           arguments[param.argument].form == Form::List;
  }

  bool operator==(const Manifest &) const = default;
};

inline constexpr int kTensorMapBytes = 128;
inline constexpr int64_t kRaggedLines = int64_t{1} << 30;

/// From one value to the next in such an array.
constexpr int tabledBytes(ParamKind kind) {
  if (kind == ParamKind::TensorMap)
    return kTensorMapBytes;
  return kind == ParamKind::Size ? 4 : 8;
}

/// The launch that makes the repacks, as a kernel of its own.
inline Manifest repackManifest(const Manifest &manifest) {
  Manifest launch = manifest;
  launch.entry = manifest.repackLaunch.entry;
  launch.params = manifest.repackLaunch.params;
  launch.grid = {};
  launch.threads = kRepackThreads;
  launch.sharedBytes = 0;
  return launch;
}

} // namespace tilegemm

#endif // TILEGEMM_MANIFEST_MANIFEST_H
