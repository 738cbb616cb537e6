//===- Atom.cpp - The table of multiply instructions ----------------------===//

#include "tilegemm/Hardware/Atom.h"

#include <algorithm>
#include <vector>

using namespace tilegemm;

namespace {
/// Stands for an atom for each pair of its input types.
struct AtomRow {
  AtomKind kind;
  int firstArch, lastArch;
  int m, n, k;
  std::vector<ElementType> inputs;
  ElementType accumulator;
  double rate;
  bool truncatesAccumulator = false;
  std::optional<ElementType> scale = std::nullopt;
};
} // namespace

static std::vector<AtomRow> atomRows() {
  using enum AtomKind;
  using enum ElementType;
  constexpr int kAny = 999;
  // Among atoms that serve equally well, the earlier row is preferred.
  // ptxas accepts the 4-bit atoms after sm_89, but emulates them slowly.
  // Hopper's f64 m16n8k8 and m16n8k16 take more registers for the same rate.
  // The rates of tcgen05 and of the atoms with scales are estimates, from
  // NVIDIA's figures.
  // clang-format off
  return {
    // kind   first last   m   n   k   inputs        acc  rate  truncates  scale
    {Tcgen05, 100,  100,   128,16, 16, {F16},        F32, 1},
    {Tcgen05, 100,  100,   128,16, 16, {BF16},       F32, 1},
    {Tcgen05, 100,  100,   128,16, 8,  {TF32},       F32, 0.5},
    {Tcgen05, 100,  100,   128,16, 32, {E4M3, E5M2}, F32, 2},
    {Tcgen05, 100,  100,   128,16, 32, {S8, U8},     S32, 2},
    {Tcgen05, 100,  100,   128,16, 64, {E2M1},       F32, 4,    false,     E8M0},
    {Tcgen05, 100,  100,   128,16, 64, {E2M1},       F32, 4,    false,     E4M3},
    {Tcgen05, 100,  100,   128,16, 32, {E4M3, E5M2}, F32, 2,    false,     E8M0},
    {Wgmma,   90,   90,    64, 8,  16, {F16},        F32, 1},
    {Wgmma,   90,   90,    64, 8,  16, {F16},        F16, 1},
    {Wgmma,   90,   90,    64, 8,  16, {BF16},       F32, 1},
    {Wgmma,   90,   90,    64, 8,  8,  {TF32},       F32, 0.5},
    {Wgmma,   90,   90,    64, 8,  32, {E4M3, E5M2}, F32, 2,    true},
    {Wgmma,   90,   90,    64, 16, 32, {S8, U8},     S32, 2},
    {MmaSync, 120,  120,   16, 8,  64, {E2M1},       F32, 4,    false,     E8M0},
    {MmaSync, 120,  120,   16, 8,  64, {E2M1},       F32, 4,    false,     E4M3},
    {MmaSync, 120,  120,   16, 8,  32, {E4M3, E5M2}, F32, 2,    false,     E8M0},
    {MmaSync, 89,   kAny,  16, 8,  32, {E4M3, E5M2}, F32, 2,    true},
    {MmaSync, 80,   kAny,  16, 8,  16, {F16},        F32, 1},
    {MmaSync, 80,   kAny,  16, 8,  16, {F16},        F16, 1},
    {MmaSync, 80,   kAny,  16, 8,  16, {BF16},       F32, 1},
    {MmaSync, 80,   kAny,  16, 8,  8,  {TF32},       F32, 0.5},
    {MmaSync, 90,   90,    16, 8,  4,  {F64},        F64, 2},
    {MmaSync, 80,   kAny,  8,  8,  4,  {F64},        F64, 1},
    {MmaSync, 80,   kAny,  16, 8,  32, {S8, U8},     S32, 2},
    {MmaSync, 80,   kAny,  16, 8,  16, {S8, U8},     S32, 2},
    {MmaSync, 80,   89,    16, 8,  64, {S4, U4},     S32, 4},
    {MmaSync, 75,   kAny,  16, 8,  8,  {F16},        F32, 1},
    {MmaSync, 75,   kAny,  16, 8,  8,  {F16},        F16, 1},
    {MmaSync, 75,   kAny,  8,  8,  16, {S8, U8},     S32, 2},
    {MmaSync, 75,   89,    8,  8,  32, {S4, U4},     S32, 4},
    {Fma,     75,   kAny,  16, 8,  2,  {F32},        F32, 1},
    {Fma,     75,   kAny,  16, 8,  2,  {F64},        F64, 1},
    {Vector,  75,   kAny,  1,  1,  1,  {F16},        F16, 1},
    {Vector,  75,   kAny,  1,  1,  1,  {F32},        F32, 1},
    {Vector,  75,   kAny,  1,  1,  1,  {F64},        F64, 1},
    {Vector,  75,   kAny,  1,  1,  1,  {S32},        S32, 0.5},
    {VectorMma, 80, kAny,  16, 1,  16, {F16},        F32, 1},
    {VectorMma, 80, kAny,  16, 1,  16, {BF16},       F32, 1},
  };
  // clang-format on
}

std::span<const Atom> tilegemm::allAtoms() {
  static const std::vector<Atom> atoms = [] {
    std::vector<Atom> atoms;
    for (const AtomRow &row : atomRows())
      for (ElementType a : row.inputs)
        for (ElementType b : row.inputs)
          atoms.push_back({row.kind, row.firstArch, row.lastArch, row.m, row.n,
                           row.k, a, b, row.accumulator, row.rate,
                           row.truncatesAccumulator, row.scale});
    return atoms;
  }();
  return atoms;
}

const Arch &Atom::oldestArch() const {
  return *std::ranges::find_if(
      allArchs(), [&](const Arch &arch) { return existsOn(arch); });
}

const Atom *tilegemm::findAtom(std::string_view name, ElementType a,
                               ElementType b, ElementType accumulator) {
  for (const Atom &atom : allAtoms())
    if (atom.a == a && atom.b == b && atom.accumulator == accumulator &&
        atom.name() == name)
      return &atom;
  return nullptr;
}

std::string_view tilegemm::nameOf(AtomKind kind) {
  constexpr std::array kNames = {"tcgen05", "wgmma",  "mma",
                                 "fma",     "vector", "vector_mma"};
  return kNames[static_cast<size_t>(kind)];
}

std::string Atom::name() const {
  if (!usesTensorCores())
    return std::string(nameOf(kind));
  std::string shape = "m" + std::to_string(m) + "n" +
                      (readsShared() ? "N" : std::to_string(n)) + "k" +
                      std::to_string(k);
  return scale ? shape + (scale == ElementType::E8M0 ? "_mx" : "_nv") : shape;
}

ElementType Atom::typeOf(Role role) const {
  if (role == Role::Acc)
    return accumulator;
  return role == Role::Lhs ? a : b;
}

const Atom &Atom::swapped() const {
  return a == b ? *this : *findAtom(name(), b, a, accumulator);
}

FragmentLayout Atom::fragment(Role role) const {
  Mode rowBlocks = {warpRows() / 8, {8, 0}};
  if (role == Role::Acc)
    return {{1, 0}, {0, 2}, {{{2, {0, 1}}, rowBlocks, {n / 8, {0, 8}}}}};

  // A thread holds all of K for the rows and columns of its own accumulators.
  if (kind == AtomKind::Fma) {
    if (role == Role::Lhs)
      return {{1, 0}, {0, 0}, {{{k, {0, 1}}, rowBlocks, {}}}};
    return {{0, 0}, {0, 2}, {{{k, {1, 0}}, {2, {0, 1}}, {}}}};
  }

  // A register holds neighbours along K, and a quad's four registers adjoin.
  int packed = std::max(1, 32 / bitsOf(typeOf(role)));
  FragmentLayout layout = {{1, 0},
                           {0, packed},
                           {{{packed, {0, 1}},
                             role == Role::Lhs ? rowBlocks : Mode(),
                             {k / (4 * packed), {0, 4 * packed}}}}};
  return role == Role::Lhs ? layout : layout.transposed();
}

int FragmentLayout::values() const {
  return modes[0].size * modes[1].size * modes[2].size;
}

Coord FragmentLayout::valueAt(int index) const {
  Coord at;
  for (const Mode &mode : modes) {
    int digit = index % mode.size;
    at = at + Coord{digit * mode.step.row, digit * mode.step.col};
    index /= mode.size;
  }
  return at;
}

FragmentLayout FragmentLayout::transposed() const {
  FragmentLayout layout = {quad.transposed(), lane.transposed(), modes};
  for (Mode &mode : layout.modes)
    mode.step = mode.step.transposed();
  return layout;
}
