//===- Checks.cpp - Whether a call's arguments suit a kernel --------------===//

#include "Checks.h"

#include "Overlap.h"
#include "tilegemm/Runtime/Binding.h"
#include "tilegemm/Support/Try.h"

#include <cmath>

using namespace tilegemm;

/// No address space is larger, and offsets in bits stay far from overflow.
static constexpr double kMaxSpanBits = 0x1p58;

/// What the caller knows an argument as.
static std::string nameOf(const ArgumentSpec &spec, size_t index) {
  return spec.part == Part::Input ? concat("argument ", index)
                                  : std::string(infoOf(spec.part).name);
}

std::ostream &tilegemm::operator<<(std::ostream &out, const Named &named) {
  const auto &[data, type, sizes, strides, layers, layerStride] = named.matrix;
  out << ::nameOf(named.spec, named.index);
  if (named.spec.form == Form::List)
    out << "[" << named.member << "]";
  bool isStack = named.spec.form == Form::Stack || layers != 1;
  return out << " (" << (isStack ? concat(layers, "x") : "") << sizes[0] << "x"
             << sizes[1] << " " << nameOf(type) << ", strides "
             << (isStack ? concat(layerStride, ", ") : "") << strides[0]
             << " and " << strides[1] << ")";
}

//===----------------------------------------------------------------------===//
// What every kernel needs
//===----------------------------------------------------------------------===//

static Status checkAddressable(const Named &named) {
  const MatrixRef &matrix = named.matrix;
  int bits = bitsOf(matrix.type);
  for (int dim : {0, 1, kGroupDim}) {
    int64_t size = sizeAlong(matrix, dim);
    if (size < 0 || size > kMaxExtent)
      return makeError(named, " has a size outside 0 to ", kMaxExtent);
    double stride = std::abs(static_cast<double>(usedStride(matrix, dim)));
    if (stride * static_cast<double>(size * bits) > kMaxSpanBits)
      return makeError(named, " spans more memory than can be addressed");
  }
  if (named.spec.form != Form::Stack && matrix.layers != 1)
    return makeError(named, " must be one matrix, without a batch dimension");
  if (matrix.empty())
    return {};
  if (!matrix.data)
    return makeError(named, " has a null address");
  if (bits > 8 && reinterpret_cast<uintptr_t>(matrix.data) % (bits / 8) != 0)
    return makeError(named, " must start at a multiple of ", bits / 8,
                     " bytes");
  return {};
}

Status Checks::checkForms() const {
  if (arguments.size() != specs.size())
    return makeError("the kernel takes ", specs.size(),
                     " arguments but was given ", arguments.size());
  for (size_t i = 0; i < specs.size(); ++i) {
    Form form = specs[i].form;
    const double *scalar = std::get_if<double>(&arguments[i]);
    if (form == Form::Scalar
            ? !scalar
            : scalar || (form == Form::List) ==
                            std::holds_alternative<MatrixRef>(arguments[i]))
      return makeError(::nameOf(specs[i], numberOf(i)), " must be a ",
                       form == Form::Scalar ? "scalar"
                       : form == Form::List ? "list of matrices"
                                            : "matrix");
    if (scalar && specs[i].traits.type == ElementType::S32 &&
        !(*scalar >= -0x1p31 && *scalar < 0x1p31))
      return makeError(::nameOf(specs[i], numberOf(i)), " is ", *scalar,
                       "; it must fit in 32 bits");
    size_t count = matricesOf(arguments[i]).size();
    if (form == Form::List &&
        count != matricesOf(arguments[positionOf(Part::A)]).size())
      return makeError(::nameOf(specs[i], numberOf(i)), " has ", count,
                       " matrices; it must have as many as A, which has ",
                       matricesOf(arguments[positionOf(Part::A)]).size());
    if (count > kMaxListMembers)
      return makeError(::nameOf(specs[i], numberOf(i)), " has ", count,
                       " matrices, and the limit is ", kMaxListMembers);
    for (const MatrixRef &matrix : matricesOf(arguments[i]))
      TILEGEMM_TRY(checkAddressable(named(i, matrix)));
  }
  return {};
}

/// Tiled microscales that are given the plain ones' shape would be misread, so
/// a complaint names both shapes.
static std::string sizesIfTiled(ArgumentSpec spec, const Sizes &sizes) {
  if (kindOf(spec.part) != PartKind::Microscale || spec.isTiled)
    return "";
  spec.isTiled = true;
  auto [rows, cols] = spec.indexing().sizesIn(sizes);
  return concat("; tiled scales must be ", rows, "x", cols, " instead");
}

Status Checks::checkSizesAgree(Grouping grouping) const {
  constexpr size_t kA = positionOf(Part::A), kB = positionOf(Part::B);
  std::span<const MatrixRef> as = matricesOf(arguments[kA]);
  Sizes sizes = grouping == Grouping::List
                    ? Sizes()
                    : sizesOf(grouping, specs, arguments);
  // With `layers`, each group picks among as many layers as B has.
  int64_t layers = findPart(specs, Part::Layers) && grouping != Grouping::List
                       ? matricesOf(arguments[kB])[0].layers
                       : sizes.groups;
  if (std::optional<size_t> i = findPart(specs, Part::Counts);
      i && sizes.groups && sizes.shape.m % sizes.groups)
    return makeError(named(*i, matricesOf(arguments[*i])[0]),
                     " must give each group an equal share of the ",
                     sizes.shape.m, " rows; make their number divide that");
  for (size_t member = 0; member < as.size(); ++member) {
    const MatrixRef &a = as[member], &b = matricesOf(arguments[kB])[member];
    if (a.sizes[1] != b.sizes[0])
      return makeError(named(kA, a), " must have as many columns as ",
                       named(kB, b), " has rows");
    if (grouping == Grouping::List)
      sizes.shape = {a.sizes[0], b.sizes[1], a.sizes[1]};
    for (size_t i = 0; i < specs.size(); ++i) {
      if (specs[i].form == Form::Scalar)
        continue;
      const MatrixRef &matrix = matricesOf(arguments[i])[member];
      std::array<int64_t, 2> wanted = specs[i].indexing().sizesIn(sizes);
      if (hasRowIndices(specs, specs[i].part))
        wanted[0] = matrix.sizes[0];
      if (matrix.sizes != wanted)
        return makeError(named(i, matrix), " must be ", wanted[0], "x",
                         wanted[1], specs[i].written ? " to hold" : " for",
                         " the product of A and B",
                         sizesIfTiled(specs[i], sizes));
      if (specs[i].form == Form::Stack && matrix.layers != layers &&
          (matrix.layers != 1 || specs[i].written))
        return makeError(named(i, matrix), " must have a batch dimension of ",
                         layers, specs[i].written ? "" : " or 1");
    }
  }
  return {};
}

Status Checks::checkWritable() const {
  std::vector<Access> accesses;
  accesses.reserve(specs.size());
  for (size_t i = 0; i < specs.size(); ++i) {
    for (const MatrixRef &matrix : matricesOf(arguments[i])) {
      if (specs[i].written && overlapsItself(matrix))
        return makeError(named(i, matrix),
                         " is written, but some of its elements share memory; "
                         "give it strides that keep them apart");
      accesses.push_back({&matrix, specs[i].written, i});
    }
  }
  auto overlap = findOverlap(std::move(accesses));
  if (!overlap)
    return {};
  const auto &[written, other] = *overlap;
  return makeError(
      named(written.index, *written.matrix), " is written, but overlaps ",
      named(other.index, *other.matrix), "; give it memory of its own");
}

//===----------------------------------------------------------------------===//
// What one kernel assumes
//===----------------------------------------------------------------------===//

static Status checkLayout(const Named &named) {
  const MatrixTraits &assumed = named.spec.traits;
  if (assumed.major == Major::None)
    return {};
  const char *lines = assumed.major == Major::Row ? "rows" : "columns";
  std::optional<MatrixTraits> actual = traitsAs(named.matrix, assumed.major);
  if (!actual)
    return makeError(named, " must have contiguous ", lines,
                     " for this kernel");
  if (actual->alignBits < assumed.alignBits)
    return makeError(named, " must have ", lines, " that run forwards ",
                     "without overlap and start at multiples of ",
                     assumed.alignBits / 8, " bytes for this kernel");
  if (actual->extentBits < assumed.extentBits)
    return makeError(named, " must have ", lines, " of a multiple of ",
                     assumed.extentBits / bitsOf(assumed.type),
                     " elements for this kernel");
  return {};
}

static Status checkAgainstSpec(const Named &named) {
  const auto &[matrix, spec, index, member] = named;
  if (storageOf(matrix.type) != spec.traits.type)
    return makeError(named, " must hold ", nameOf(spec.traits.type),
                     " for this kernel");
  constexpr std::array kCounted = {" rows", " columns", " layers"};
  std::array sizes = {spec.sizes[0], spec.sizes[1], spec.layers};
  std::array strides = {spec.strides[0], spec.strides[1], spec.layerStride};
  for (int dim : {0, 1, kGroupDim})
    if (sizes[dim] != kDynamic && sizes[dim] != sizeAlong(matrix, dim))
      return makeError(named, " must have ", sizes[dim], kCounted[dim],
                       " for this kernel");
  if (matrix.empty())
    return {};
  for (int dim : {0, 1, kGroupDim})
    if (strides[dim] != kDynamic && sizeAlong(matrix, dim) > 1 &&
        strides[dim] != usedStride(matrix, dim))
      return makeError(named, " must have a stride of ", strides[dim],
                       " between its", kCounted[dim], " for this kernel");
  return checkLayout(named);
}

Status Checks::checkAssumptions() const {
  for (size_t i = 0; i < specs.size(); ++i)
    for (const MatrixRef &matrix : matricesOf(arguments[i]))
      TILEGEMM_TRY(checkAgainstSpec(named(i, matrix)));
  return {};
}
