//===- AtomSelection.cpp - The instruction for a problem's types ----------===//

#include "tilegemm/Planner/AtomSelection.h"

#include "ExpectedWork.h"
#include "Microscaled.h"
#include "tilegemm/Hardware/VectorMmaTiling.h"
#include "tilegemm/Hardware/VectorTiling.h"
#include "tilegemm/Support/Text.h"

#include <set>
#include <tuple>
#include <vector>

using namespace tilegemm;

namespace {
/// How an atom suits a pinned tile, from best to worst.
enum class Fit : uint8_t { Whole, NotAmongWarps, None };
} // namespace

/// In the better of the orientations that are allowed.
static Fit fitOf(const Atom &atom, const Config &pins) {
  if (!pins.tile)
    return Fit::Whole;
  auto fitIn = [&](const Config &own) {
    auto [m, n, k] = *own.tile;
    if (own.swap == true || m % atom.m || n % atom.n || k % atom.depthUnit())
      return Fit::None;
    int64_t rows = m / atom.warpRows(), cols = n / atom.n;
    bool sharesOut = own.warps
                         ? rows % own.warps->m == 0 && cols % own.warps->n == 0
                         : rows * cols % own.warpCount.value_or(1) == 0;
    return sharesOut || atom.readsShared() ? Fit::Whole : Fit::NotAmongWarps;
  };
  return std::min(fitIn(pins), fitIn(pins.transposed()));
}

static bool isNamed(const Atom &atom, std::string_view name) {
  std::string wanted = normalizeName(name);
  return wanted == normalizeName(atom.name()) || wanted == nameOf(atom.kind);
}

static bool isNarrow(const Shape &shape, int most) {
  auto isFew = [&](int64_t size) { return size != kDynamic && size <= most; };
  return isFew(shape.m) || isFew(shape.n);
}

/// Accumulators in tensor memory are out of the threads' reach until K ends,
/// and both operands must be in shared memory. Returns what rules them out, if
/// anything does.
static std::string_view obstacleToTensorMemory(const Problem &problem,
                                               const Config &pins) {
  if (problem.program)
    return "a general kernel";
  if (problem.hasBlockScales)
    return "block scales";
  if (problem.isQuantized())
    return "quantised weights";
  if (problem.norm)
    return "a norm";
  if (pins.loadA == Load::Packed || pins.loadB == Load::Packed)
    return "a packed operand";
  return "";
}

static bool suitsTypes(const Atom &atom, const Problem &problem) {
  if (atom.accumulator != problem.accumulator)
    return false;
  if (problem.microscales)
    return suitsMicroscales(atom, problem);
  auto [a, b] = multipliedTypes(problem.a.type, problem.b.type);
  return !atom.scale && holdsExactly(atom.a, a) && holdsExactly(atom.b, b);
}

static bool suits(const Atom &atom, const Problem &problem,
                  const Config &pins) {
  return suitsTypes(atom, problem) &&
         (!atom.usesTensorMemory() ||
          obstacleToTensorMemory(problem, pins).empty());
}

/// The target to opt into on the GPUs of `arch` that has `atom`, if any has.
static const Arch *optInArchWith(const Atom &atom, const Arch &arch) {
  for (const Arch &other : allArchs())
    if (other.isOptIn && other.version == arch.version && atom.existsOn(other))
      return &other;
  return nullptr;
}

/// The error for a pinned atom that is none of the `usable` ones.
static Error lacksAtom(const Problem &problem, const Arch &arch,
                       const Config &pins,
                       std::span<const Atom *const> usable) {
  std::string obstacle, elsewhere;
  if (problem.accumulator == ElementType::F16)
    obstacle = " with sums in f16";
  for (const Atom &atom : allAtoms()) {
    if (!isNamed(atom, *pins.atom) || !suitsTypes(atom, problem))
      continue;
    if (!suits(atom, problem, pins))
      obstacle = concat(" with ", obstacleToTensorMemory(problem, pins));
    else if (const Arch *own = optInArchWith(atom, arch))
      elsewhere = concat(" or, ", describeOptIn(*own));
  }
  std::set<std::string> names;
  for (const Atom *atom : usable)
    names.insert(atom->name());
  return makeError(arch.name, " has no atom '", *pins.atom, "' for ",
                   nameOf(problem.a.type), " by ", nameOf(problem.b.type),
                   obstacle, "; use one of ",
                   commaSeparated(names, std::identity()), elsewhere);
}

Result<std::vector<const Atom *>> tilegemm::selectAtoms(const Problem &problem,
                                                        const Target &target,
                                                        const Config &pins) {
  const Arch &arch = *target.arch;
  ElementType a = problem.a.type, b = problem.b.type;
  if (Status status = checkTypes(problem); !status)
    return status.error();

  std::tie(a, b) = multipliedTypes(a, b);
  std::vector<const Atom *> atoms;
  for (const Atom &atom : allAtoms())
    if (atom.existsOn(arch) && suits(atom, problem, pins))
      atoms.push_back(&atom);

  if (pins.atom) {
    auto isOther = [&](const Atom *atom) {
      return !isNamed(*atom, *pins.atom);
    };
    if (std::ranges::all_of(atoms, isOther))
      return lacksAtom(problem, arch, pins, atoms);
    std::erase_if(atoms, isOther);
  }

  auto missesMainLoop = [&](const Atom *atom) {
    return pins.mainLoop &&
           !whyNotFed(*pins.mainLoop, arch, *atom, {kWarpgroupWarps, 1})
                .empty();
  };
  // The table's order breaks ties.
  std::ranges::sort(atoms, {}, [&](const Atom *atom) {
    return std::tuple(
        missesMainLoop(atom), atom->isVector(), atom->isVectorMma(),
        atom->usesTensorCores() != target.hasTensorCores(), bitsOf(atom->a),
        fitOf(*atom, pins), (atom->a != a) + (atom->b != b), atom);
  });
  std::vector<const Atom *> chosen = {atoms.front()};
  auto alsoTry = [&](AtomKind kind) {
    auto found = std::ranges::find(atoms, kind, &Atom::kind);
    if (!pins.tile && found != atoms.end() && found != atoms.begin())
      chosen.push_back(*found);
  };
  // A wgmma's tile may be far larger than a group.
  bool suitsSmallerAtom =
      atoms.front()->readsShared() &&
      (std::min(problem.a.alignBits, problem.b.alignBits) < kMaxAccessBits ||
       (problem.grouping != Grouping::None &&
        std::max(problem.shape.m, problem.shape.n) <= atoms.front()->m));
  // Unlike wgmma and tcgen05, mma.sync takes tf32 that lies across K.
  bool crossesK =
      atoms.front()->readsShared() && bitsOf(atoms.front()->a) == 32 &&
      (problem.a.major != Major::Row || problem.b.major != Major::Column);
  // Unlike tcgen05, mma.sync can keep the narrower operand packed.
  if (suitsSmallerAtom || crossesK ||
      (atoms.front()->usesTensorMemory() && bitsOf(a) != bitsOf(b)))
    alsoTry(AtomKind::MmaSync);
  bool isBare = problem.halves == Grid() && !problem.hasBlockScales &&
                !problem.isQuantized() && !problem.hasIndexedMatrix() &&
                !problem.norm;
  if (isBare && isNarrow(problem.shape, kMaxVectors))
    alsoTry(AtomKind::Vector);
  if (target.hasTensorCores() && !problem.program && !problem.hasBlockScales &&
      !problem.microscales &&
      isNarrow({rowsPerGroup(problem), problem.shape.n}, kMaxMmaVectors))
    alsoTry(AtomKind::VectorMma);
  return chosen;
}

std::vector<const Atom *> tilegemm::atomsOfDots(const TileProgram &program,
                                                const Target &target,
                                                const Atom &main) {
  std::vector<const Atom *> atoms;
  for (const TileProgram::Dot &dot : program.dots) {
    auto rank = [&](const Atom *atom) {
      return std::tuple(atom != &main && &dot == &program.dots[program.mainDot],
                        atom->usesTensorCores() != target.hasTensorCores(),
                        bitsOf(atom->a),
                        (atom->a != dot.a) + (atom->b != dot.b), atom);
    };
    const Atom *&best = atoms.emplace_back();
    for (const Atom &atom : allAtoms())
      if (atom.existsOn(*target.arch) && atom.m == main.m && !atom.scale &&
          !atom.isVectorMma() && atom.accumulator == dot.accumulator &&
          holdsExactly(atom.a, dot.a) && holdsExactly(atom.b, dot.b) &&
          dot.shape.k % atom.depthUnit() == 0 &&
          (!best || rank(&atom) < rank(best)))
        best = &atom;
  }
  return atoms;
}

/// The target to opt into that has a tcgen05 in place of `atom`, if any has.
static const Arch *archWithTcgen05(const Problem &problem, const Arch &arch,
                                   const Atom &atom) {
  for (const Atom &other : allAtoms())
    if (other.usesTensorMemory() && !other.existsOn(arch) &&
        other.a == atom.a && other.b == atom.b &&
        suits(other, problem, Config()))
      return optInArchWith(other, arch);
  return nullptr;
}

std::string tilegemm::describeFallback(const Problem &problem,
                                       const Target &target, const Atom &atom) {
  ElementType a = problem.a.type, b = problem.b.type;
  std::string inputs = concat(nameOf(a), " by ", nameOf(b));
  if (atom.isVector() || (problem.program && problem.program->dots.empty()))
    return "";
  if (atom.kind == AtomKind::Fma)
    return concat(inputs, " runs on a tiled FMA kernel in ", nameOf(atom.a),
                  ", without tensor cores",
                  target.hasTensorCores() ? "" : ", which this GPU lacks");
  if (!target.hasTensorCores())
    return concat(inputs, " runs slowly on the atom ", atom.name(),
                  ", since this GPU lacks tensor cores");
  auto offer = [](const Arch *own, std::string_view what) {
    return own ? concat("; ", describeOptIn(*own), " has ", what,
                        " for it, which no GPU has run yet")
               : "";
  };
  const Arch &arch = *target.arch;
  const Arch *optIn = arch.isOptIn ? nullptr : optInArchFor(arch.version);
  if (problem.microscales && !atom.scale)
    return concat(inputs, " with microscales is dequantised to ",
                  nameOf(kScaledCodeType), " for the atom ", atom.name(),
                  offer(optIn, "instructions"));
  if ((atom.a != a || atom.b != b) && !problem.isQuantized())
    return concat(inputs, " is widened exactly to ", nameOf(atom.a), " by ",
                  nameOf(atom.b), " for the atom ", atom.name());
  if (const Arch *own = archWithTcgen05(problem, arch, atom))
    return concat(inputs, " takes the portable atom ", atom.name(),
                  offer(own, "tcgen05"));
  if (optIn && optIn->feedsMmaByTma)
    return concat(inputs, " takes the portable main loop", offer(optIn, "TMA"));
  return "";
}
