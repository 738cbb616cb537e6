//===- Overlap.cpp - Whether strided matrices share memory ----------------===//

#include "Overlap.h"

#include <cstdlib>
#include <numeric>

using namespace tilegemm;

bool tilegemm::overlapsItself(const MatrixRef &matrix) {
  if (matrix.empty())
    return false;
  if (matrix.layers > 1) {
    std::array dims = {0, 1, kGroupDim};
    auto step = [&](int dim) { return std::abs(usedStride(matrix, dim)); };
    std::ranges::sort(dims, {}, step);
    int64_t reach = 0;
    for (int dim : dims) {
      if (sizeAlong(matrix, dim) > 1 && step(dim) <= reach)
        return true;
      reach += step(dim) * (sizeAlong(matrix, dim) - 1);
    }
    return false;
  }
  auto [rows, columns] = matrix.sizes;
  int64_t down = std::abs(usedStride(matrix, 0));
  int64_t across = std::abs(usedStride(matrix, 1));
  int64_t divisor = std::gcd(down, across);
  if (divisor == 0)
    return rows * columns > 1;
  // The fewest steps down that go as far as some number of steps across.
  return across / divisor < rows && down / divisor < columns;
}

namespace {
/// The memory of a matrix, in bits, with its strides made positive.
struct Footprint {
  explicit Footprint(const MatrixRef &matrix)
      : start(
            static_cast<int64_t>(reinterpret_cast<uintptr_t>(matrix.data) * 8)),
        elementBits(bitsOf(matrix.type)) {
    for (int dim : {0, 1, kGroupDim}) {
      int64_t stride = usedStride(matrix, dim) * elementBits;
      strides[dim] = std::abs(stride);
      reaches[dim] = strides[dim] * (sizeAlong(matrix, dim) - 1);
      if (stride < 0)
        start -= reaches[dim];
    }
  }

  int64_t end() const {
    return start + reaches[0] + reaches[1] + reaches[kGroupDim] + elementBits;
  }

  /// The length of a range that holds all of its addresses modulo `period`.
  int64_t widthModulo(int64_t period) const {
    int64_t width = elementBits;
    for (int dim : {0, 1, kGroupDim})
      if (strides[dim] % period != 0)
        width += reaches[dim];
    return width;
  }

  int64_t start, elementBits;
  std::array<int64_t, 3> strides, reaches;
};
} // namespace

std::span<std::byte> tilegemm::memoryOf(const MatrixRef &matrix) {
  if (matrix.empty())
    return {};
  Footprint bits(matrix);
  return {reinterpret_cast<std::byte *>(bits.start / 8),
          static_cast<size_t>(ceilDiv(bits.end(), 8) - bits.start / 8)};
}

bool tilegemm::mayOverlap(const MatrixRef &first, const MatrixRef &second) {
  if (first.empty() || second.empty())
    return false;
  Footprint x(first), y(second);
  if (x.end() <= y.start || y.end() <= x.start)
    return false;

  // Disjoint slices of one array keep to different parts of some period, such
  // as the array's row.
  auto apartModulo = [&](int64_t period) {
    if (period == 0)
      return false;
    int64_t gap = ((y.start - x.start) % period + period) % period;
    return x.widthModulo(period) <= gap &&
           gap + y.widthModulo(period) <= period;
  };
  for (int64_t xStride : x.strides)
    for (int64_t yStride : y.strides)
      if (apartModulo(std::gcd(xStride, yStride)))
        return false;
  return true;
}

//===----------------------------------------------------------------------===//
// Many matrices
//===----------------------------------------------------------------------===//

using Accesses = std::vector<Access>;
using Conflict = std::optional<std::pair<Access, Access>>;

/// So few are quicker to compare in pairs than to sort.
static constexpr size_t kFewAccesses = 16;
/// Slices of an array come apart after a cut along each of its dimensions.
static constexpr int kMaxCuts = 8;

namespace {
struct Interval {
  int64_t begin, end;
  Access access;
};
} // namespace

/// Where each lies modulo `period`, or in memory if that is 0, in order.
static std::vector<Interval> intervalsOf(const Accesses &accesses,
                                         int64_t period) {
  std::vector<Interval> intervals;
  intervals.reserve(accesses.size());
  for (const Access &access : accesses) {
    Footprint bits(*access.matrix);
    int64_t begin =
        period ? (bits.start % period + period) % period : bits.start;
    intervals.push_back({begin,
                         period ? begin + bits.widthModulo(period) : bits.end(),
                         access});
  }
  std::ranges::sort(intervals, {}, &Interval::begin);
  return intervals;
}

/// Groups whose addresses differ modulo `period`, so that no two overlap.
static std::vector<Accesses> cut(const Accesses &accesses, int64_t period) {
  std::vector<Interval> intervals = intervalsOf(accesses, period);
  // What runs past the period's end comes back in at its start.
  int64_t wrapped =
      period ? std::ranges::max(intervals, {}, &Interval::end).end - period : 0;
  int64_t reach = wrapped > 0 ? wrapped : INT64_MIN;
  std::vector<Accesses> groups(wrapped > 0);
  for (const auto &[begin, end, access] : intervals) {
    if (begin >= reach)
      groups.emplace_back();
    groups.back().push_back(access);
    reach = std::max(reach, end);
  }
  if (wrapped > 0 && groups.size() > 1) {
    std::ranges::copy(groups.back(), std::back_inserter(groups.front()));
    groups.pop_back();
  }
  return groups;
}

static Conflict conflictOf(const Access &x, const Access &y) {
  if ((x.isWritten || y.isWritten) && mayOverlap(*x.matrix, *y.matrix))
    return x.isWritten ? std::pair(x, y) : std::pair(y, x);
  return std::nullopt;
}

/// Each meets those that start within it. Many may share what they only read,
/// so such pairs never meet.
static Conflict sweep(const Accesses &accesses) {
  std::vector<Interval> read, written;
  for (const Interval &next : intervalsOf(accesses, 0)) {
    for (std::vector<Interval> *open : {&written, &read}) {
      if (open == &read && !next.access.isWritten)
        continue;
      std::erase_if(*open,
                    [&](const Interval &old) { return old.end <= next.begin; });
      for (const Interval &old : *open)
        if (Conflict conflict = conflictOf(old.access, next.access))
          return conflict;
    }
    (next.access.isWritten ? written : read).push_back(next);
  }
  return std::nullopt;
}

static Conflict search(const Accesses &accesses, int cutsLeft) {
  if (accesses.size() <= kFewAccesses) {
    for (size_t i = 0; i < accesses.size(); ++i)
      for (size_t j = 0; j < i; ++j)
        if (Conflict conflict = conflictOf(accesses[j], accesses[i]))
          return conflict;
    return std::nullopt;
  }
  // The longest of those that are written shows the strides of their array.
  const Access &longest =
      *std::ranges::max_element(accesses, {}, [](const Access &access) {
        Footprint bits(*access.matrix);
        return std::pair(access.isWritten, bits.end() - bits.start);
      });
  if (!longest.isWritten)
    return std::nullopt;
  auto [down, across, through] = Footprint(*longest.matrix).strides;
  for (int64_t period : {int64_t{0}, through, down, across}) {
    std::vector<Accesses> groups = cut(accesses, period);
    if (groups.size() == 1 || cutsLeft == 0)
      continue;
    for (const Accesses &group : groups)
      if (Conflict conflict = search(group, cutsLeft - 1))
        return conflict;
    return std::nullopt;
  }
  return sweep(accesses);
}

Conflict tilegemm::findOverlap(Accesses accesses) {
  std::erase_if(accesses,
                [](const Access &access) { return access.matrix->empty(); });
  return search(accesses, kMaxCuts);
}
