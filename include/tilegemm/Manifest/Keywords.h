//===- Keywords.h - The hardware's enums, as they are spelt -----*- C++ -*-===//
//
// These enums belong to libraries without MLIR, so ODS cannot define them. The
// IR and bundles both hold these words.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_MANIFEST_KEYWORDS_H
#define TILEGEMM_MANIFEST_KEYWORDS_H

#include "tilegemm/Hardware/Atom.h"
#include "tilegemm/Manifest/Manifest.h"

#include <cassert>

namespace tilegemm {

using Keywords = std::vector<std::string_view>;

// Each in the order of its enum.
inline Keywords keywords(Role) { return {"lhs", "rhs", "acc"}; }
inline Keywords keywords(Major) {
  return {kMajorNames.begin(), kMajorNames.end()};
}
inline Keywords keywords(ParamKind) {
  return {"pointer",  "size",   "stride",      "tensor_map",      "partials",
          "counters", "scalar", "split_count", "split_reciprocal"};
}
inline Keywords keywords(Grouping) {
  return {kGroupingNames.begin(), kGroupingNames.end()};
}
inline Keywords keywords(Form) { return {"matrix", "stack", "list", "scalar"}; }
/// The standard epilogue's inputs, which come last, are only in a Signature.
inline Keywords keywords(Part) {
  Keywords known;
  for (const PartInfo &info : kParts)
    if (!isStandardEpilogueInput(info.part))
      known.push_back(info.keyword);
  return known;
}

template <typename Enum>
std::string_view keywordOf(Enum value) {
  if constexpr (requires { keywords(value); }) {
    Keywords known = keywords(value);
    assert(static_cast<size_t>(value) < known.size() && "it has no keyword");
    return known[static_cast<size_t>(value)];
  } else {
    return nameOf(value);
  }
}

template <typename Enum>
std::optional<Enum> fromKeyword(std::string_view keyword) {
  auto held = [](const Result<Enum> &parsed) {
    return parsed ? std::optional(*parsed) : std::nullopt;
  };
  if constexpr (std::is_same_v<Enum, ElementType>) {
    return held(parseElementType(keyword));
  } else if constexpr (std::is_same_v<Enum, Schedule>) {
    return held(parseSchedule(keyword));
  } else {
    Keywords known = keywords(Enum());
    auto found = std::ranges::find(known, keyword);
    if (found == known.end())
      return std::nullopt;
    return static_cast<Enum>(found - known.begin());
  }
}

} // namespace tilegemm

#endif // TILEGEMM_MANIFEST_KEYWORDS_H
