//===- ElementType.cpp - The types that a matrix may hold -----------------===//

#include "tilegemm/Hardware/ElementType.h"

#include "tilegemm/Support/Text.h"

#include <array>

using namespace tilegemm;

namespace {
struct TypeRow {
  std::string_view name;
  int bits;
  /// Zero for an integer.
  int exponentBits;
  /// A float's mantissa, or an integer's bits less its sign.
  int digits;
  bool isSigned = true;
};
} // namespace

/// In the order of ElementType.
static constexpr std::array<TypeRow, 12> kTypes = {{
    {"f16", 16, 5, 10},
    {"bf16", 16, 8, 7},
    {"f32", 32, 8, 23},
    {"tf32", 32, 8, 10},
    {"f64", 64, 11, 52},
    {"e4m3", 8, 4, 3},
    {"e5m2", 8, 5, 2},
    {"s8", 8, 0, 7},
    {"u8", 8, 0, 8, false},
    {"s4", 4, 0, 3},
    {"u4", 4, 0, 4, false},
    {"s32", 32, 0, 31},
}};

static const TypeRow &rowOf(ElementType type) {
  return kTypes[static_cast<size_t>(type)];
}

std::string_view tilegemm::nameOf(ElementType type) { return rowOf(type).name; }

Result<ElementType> tilegemm::parseElementType(std::string_view name) {
  std::string wanted = normalizeName(name);
  for (size_t i = 0; i < kTypes.size(); ++i)
    if (kTypes[i].name == wanted)
      return static_cast<ElementType>(i);
  return makeError(
      "unknown type '", name, "'; the types are ",
      commaSeparated(kTypes, [](const TypeRow &row) { return row.name; }));
}

int tilegemm::bitsOf(ElementType type) { return rowOf(type).bits; }

bool tilegemm::isInteger(ElementType type) {
  return rowOf(type).exponentBits == 0;
}

bool tilegemm::isSigned(ElementType type) { return rowOf(type).isSigned; }

ElementType tilegemm::storageOf(ElementType type) {
  return type == ElementType::TF32 ? ElementType::F32 : type;
}

bool tilegemm::holdsExactly(ElementType wide, ElementType narrow) {
  const TypeRow &to = rowOf(wide), &from = rowOf(narrow);
  return isInteger(wide) == isInteger(narrow) &&
         to.exponentBits >= from.exponentBits && to.digits >= from.digits &&
         (to.isSigned || !from.isSigned);
}
