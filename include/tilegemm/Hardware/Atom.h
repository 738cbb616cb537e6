//===- Atom.h - The multiply instructions, as data --------------*- C++ -*-===//
//
// An atom is one instruction that multiplies an m×k block by a k×n block.
// Selection, verification, operand loads, stores and the instruction's own
// spelling all read the same row of one table.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_HARDWARE_ATOM_H
#define TILEGEMM_HARDWARE_ATOM_H

#include "tilegemm/Hardware/ElementType.h"
#include "tilegemm/Hardware/Target.h"

#include <array>
#include <optional>
#include <span>

namespace tilegemm {

inline constexpr int kWarpSize = 32;
inline constexpr int kWarpgroupWarps = 4;
inline constexpr int kWarpgroupSize = kWarpgroupWarps * kWarpSize;

enum class AtomKind : uint8_t {
  /// One thread starts it, from shared memory into tensor memory. Four warps
  /// then load the accumulators, 32 rows each. See TensorMemory.h.
  Tcgen05,
  /// A warpgroup multiplies from shared memory, asynchronously.
  Wgmma,
  /// A warp multiplies from registers.
  MmaSync,
  /// Plain multiply-adds, arranged so that the accumulators lie as mma.sync's
  /// do.
  Fma,
  /// Plain multiply-adds on a matrix that streams from global memory, for a rhs
  /// of a few columns. It has no fragments; see VectorTiling.
  Vector,
  /// The same on tensor cores, by mma.sync; see VectorMmaTiling.
  VectorMma,
};

/// "tcgen05", "wgmma", "mma", "fma", "vector" or "vector_mma".
std::string_view nameOf(AtomKind kind);

/// A matrix's part in lhs · rhs + acc.
enum class Role : uint8_t { Lhs, Rhs, Acc };

struct Coord {
  int row = 0, col = 0;
  Coord operator+(Coord other) const {
    return {row + other.row, col + other.col};
  }
  Coord operator-(Coord other) const {
    return {row - other.row, col - other.col};
  }
  Coord operator*(int factor) const { return {row * factor, col * factor}; }
  int operator[](int dim) const { return dim == 0 ? row : col; }
  Coord transposed() const { return {col, row}; }
  auto operator<=>(const Coord &) const = default;
};

/// One digit of an index, and how far each of its counts goes in a tile.
struct Mode {
  int size = 1;
  Coord step;
  bool operator==(const Mode &) const = default;
};

/// Where the values of a warp's threads lie in a block. Lane `l` holds value
/// `v` at `(l / 4) * quad + (l % 4) * lane + valueAt(v)`.
struct FragmentLayout {
  Coord quad, lane;
  /// The digits of a value's index, the fastest first.
  std::array<Mode, 3> modes;

  int values() const;
  Coord valueAt(int index) const;
  FragmentLayout transposed() const;
};

struct Atom {
  AtomKind kind;
  /// The architectures whose hardware has the instruction.
  int firstArch, lastArch;
  /// If it reads shared memory, its N is any multiple of `n` up to kMaxWgmmaN.
  int m, n, k;
  ElementType a, b, accumulator;
  /// Multiply-adds per clock, as a share of the target's f16 rate, or of its
  /// f32 rate without tensor cores. For f64, as a share of its f64 rate.
  double rate;
  /// The hardware keeps fewer bits of a sum than the accumulator's type has,
  /// so short sums must be added into a true accumulator.
  bool truncatesAccumulator;
  /// The type of the microscales by which it multiplies both inputs, if any.
  std::optional<ElementType> scale;

  static constexpr int kMaxWgmmaN = 256;

  bool existsOn(const Arch &arch) const {
    return firstArch <= arch.version && arch.version <= lastArch &&
           (usesTensorMemory()
                ? (isInteger(a) ? arch.hasIntegerTcgen05 : arch.hasTensorMemory)
                : !scale || arch.hasScaledMma);
  }
  /// The first architecture that has it.
  const Arch &oldestArch() const;
  /// Whether it reads its rhs, and perhaps its lhs, from shared memory. Such an
  /// instruction spans all of a warp's columns, and must be waited for.
  bool readsShared() const { return kind <= AtomKind::Wgmma; }
  bool usesTensorMemory() const { return kind == AtomKind::Tcgen05; }
  /// Whether its operands go from global memory straight to registers.
  bool isVector() const { return kind == AtomKind::Vector || isVectorMma(); }
  bool isVectorMma() const { return kind == AtomKind::VectorMma; }
  /// Whether it is one tensor core instruction, which vector_mma is not.
  bool usesTensorCores() const { return kind <= AtomKind::MmaSync; }
  /// The warps that hold one instruction's accumulators. They lie along M.
  int warps() const { return readsShared() ? kWarpgroupWarps : 1; }
  /// The rows of the result that one of those warps holds.
  int warpRows() const { return m / warps(); }
  /// What a tile's K must be a multiple of. FMA's own K is less than the 16
  /// bytes of a copy.
  int depthUnit() const { return kind == AtomKind::Fma ? 128 / bitsOf(a) : k; }
  ElementType typeOf(Role role) const;
  /// The same instruction with the types of its inputs exchanged.
  const Atom &swapped() const;

  /// One warp's share of an m×k, k×n or m×n block.
  FragmentLayout fragment(Role role) const;

  /// The shape's name: "m16n8k16", "m64nNk16", or else its kind's. With
  /// microscales it ends in "_mx" for e8m0, or "_nv" for e4m3.
  std::string name() const;
};

/// Every atom, the preferred ones first.
std::span<const Atom> allAtoms();

/// Null if there is no such atom.
const Atom *findAtom(std::string_view name, ElementType a, ElementType b,
                     ElementType accumulator);

} // namespace tilegemm

#endif // TILEGEMM_HARDWARE_ATOM_H
