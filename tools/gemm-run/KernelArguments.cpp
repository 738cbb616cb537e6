//===- KernelArguments.cpp - Arguments for a hand-written kernel ----------===//

#include "KernelArguments.h"

#include "Check.h"
#include "Elements.h"
#include "KernelIndices.h"
#include "Randomize.h"
#include "RowIndices.h"
#include "RunSizes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Support/DebugStringHelper.h"
#include "tilegemm/Dialect/IR/Matrices.h"
#include "tilegemm/Support/Try.h"

#include <unistd.h>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;
using namespace tilegemm::tools;

bool tools::isHandWritten(const Program &source) {
  KernelOp kernel = kernelOf(source);
  return kernel && !kernel.getParts();
}

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

static Status readValue(StringRef text, Type type, std::optional<double> &to) {
  double value = 0;
  int32_t integer = 0;
  if (type.isInteger() ? text.getAsInteger(10, integer)
                       : text.getAsDouble(value))
    return makeError("is a scalar; give it a value of ", debugString(type));
  to = type.isInteger() ? integer : roundTo(elementTypeOf(type), value);
  return {};
}

static Status readSizes(StringRef text, Type type, std::array<int64_t, 2> &to) {
  std::string lower = text.lower();
  auto [rows, cols] = StringRef(lower).split('x');
  for (auto [size, word] :
       llvm::zip(to, std::array{rows.trim(), cols.trim()})) {
    int64_t own = 0;
    if (word == "?")
      continue;
    if (word.getAsInteger(10, own) || own < 0 || own > kMaxExtent)
      return makeError("is a matrix; give its rows and columns, as in 64x128, "
                       "each '?' or from 0 to ",
                       kMaxExtent);
    if (size != kDynamic && size != own)
      return makeError("is a ", debugString(type),
                       "; change only the sizes that are '?', and only once");
    size = own;
  }
  return {};
}

/// Takes "2=64x128" or "3=0.5".
static Status readArgument(StringRef text, TypeRange types,
                           KernelSizes &sizes) {
  auto [name, value] = text.split('=');
  size_t place = 0;
  if (name.trim().getAsInteger(10, place) || place >= types.size())
    return makeError("--arg is '", text.str(),
                     "'; start it with an argument's number, from 0 to ",
                     std::ssize(types) - 1, ", as in 0=64x128");
  KernelSizes::OfArgument &own = sizes.arguments[place];
  Status status = isa<MemRefType>(types[place])
                      ? readSizes(value, types[place], own.sizes)
                      : readValue(value.trim(), types[place], own.value);
  if (!status)
    return makeError("--arg is '", text.str(), "', but argument ", place, " ",
                     status.error().message);
  return {};
}

/// Gives the work's bounds to the axes that they measure.
static Status chooseBounds(ForEachWorkOp work, const Shape &given,
                           KernelSizes &sizes) {
  std::array dims = {&Shape::m, &Shape::n, &Shape::k};
  // One axis may be two bounds, so a default must wait for all that is given.
  for (const Shape &wanted :
       {given, Shape{kDefaultSize, kDefaultSize, kDefaultSize}})
    for (auto [dim, bound] : llvm::zip(dims, work->getOperands())) {
      int64_t constant = getConstantIntValue(bound).value_or(kDynamic);
      std::optional<ArgumentDim> axis = axisMeasuredBy(bound);
      int64_t &size =
          axis ? sizes.arguments[axis->argument].sizes[axis->dim] : constant;
      if (size == kDynamic)
        size = wanted.*dim;
      sizes.shape.*dim = size;
    }
  for (auto dim : dims)
    if (given.*dim != kDynamic && given.*dim != sizes.shape.*dim)
      return makeError("--shape is ", given, " but the kernel's work is ",
                       sizes.shape, "; change only the sizes that are '?'");
  return {};
}

static int64_t largestBound(const Shape &shape) {
  return std::max({shape.m, shape.n, shape.k, int64_t{1}});
}

namespace {
/// Fills in the sizes that are still dynamic.
class SizeFinder {
public:
  SizeFinder(KernelOp kernel, KernelSizes &sizes)
      : kernel(kernel), sizes(sizes), accesses(accessesOf(kernel)) {}
  int64_t sizeOf(ArgumentDim axis);

private:
  std::optional<int64_t> reachOf(const Access &access);

  KernelOp kernel;
  KernelSizes &sizes;
  std::vector<Access> accesses;
};
} // namespace

/// The size that the access stays within, if that can be told.
std::optional<int64_t> SizeFinder::reachOf(const Access &access) {
  if (auto select = dyn_cast<IndexSelectOp>(access.op))
    return sizeOf({cast<BlockArgument>(select.getIndices()).getArgNumber(), 1});
  if (!access.index)
    return std::nullopt;
  auto last = [&](Counting counting) {
    IndexEstimator estimator(
        sizes.shape, counting, [&](ArgumentDim axis) { return sizeOf(axis); },
        [&](unsigned place) { return sizes.arguments[place].value; });
    return static_cast<int64_t>(estimator.intervalOf(access.index).high);
  };
  int64_t end = std::max<int64_t>(last(Counting::Elements), 0) + 1;
  // An index that is loaded from memory seems to have no limit.
  if (end > std::min(64 * std::max(largestBound(sizes.shape), kDefaultSize),
                     kMaxExtent / 2))
    return std::nullopt;
  if (access.block == 0)
    return end;
  // An index that does not move within a step, such as a constant, tells only
  // where the tile starts.
  if (last(Counting::Starts) == last(Counting::WholeSteps))
    end += access.extent - 1;
  return ceilDiv(end, int64_t{access.block});
}

int64_t SizeFinder::sizeOf(ArgumentDim axis) {
  int64_t &size = sizes.arguments[axis.argument].sizes[axis.dim];
  if (size != kDynamic)
    return size;
  // A loop over the axis asks for its size again, and gets this.
  size = kDefaultSize;
  std::optional<int64_t> reach;
  for (const Access &access : accesses)
    if (access.axis == axis)
      reach = std::max(reach.value_or(0),
                       reachOf(access).value_or(axis.dim == 0 ? sizes.shape.m
                                                              : sizes.shape.n));
  MatrixTraits traits = traitsOf(kernel.getArgument(axis.argument));
  bool isContiguous =
      traits.major == (axis.dim == 0 ? Major::Column : Major::Row);
  int64_t unit = isContiguous ? traits.extentBits / bitsOf(traits.type) : 1;
  return size = roundUp(reach.value_or(size), std::max<int64_t>(unit, 1));
}

Result<KernelSizes>
tools::chooseKernelSizes(const Program &source, const Shape &shape,
                         std::span<const std::string> given) {
  KernelOp kernel = kernelOf(source);
  KernelSizes sizes;
  for (Type type : kernel.getArgumentTypes()) {
    auto matrix = dyn_cast<MemRefType>(type);
    sizes.arguments.push_back({{matrix ? matrix.getDimSize(0) : 1,
                                matrix ? matrix.getDimSize(1) : 1}});
  }
  for (const std::string &text : given)
    TILEGEMM_TRY(readArgument(text, kernel.getArgumentTypes(), sizes));
  for (ForEachWorkOp work : kernel.getOps<ForEachWorkOp>())
    TILEGEMM_TRY(chooseBounds(work, shape, sizes));
  SizeFinder finder(kernel, sizes);
  for (unsigned place : llvm::seq(kernel.getNumArguments()))
    for (int dim : {0, 1})
      finder.sizeOf({place, dim});
  return sizes;
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

/// About the largest value of an integer argument with which every index that
/// is made from it stays within its matrix.
static int64_t largestIndex(unsigned argument, std::span<const Access> accesses,
                            const KernelSizes &sizes) {
  auto sizeOf = [&](ArgumentDim axis) {
    return sizes.arguments[axis.argument].sizes[axis.dim];
  };
  auto isOutside = [&](const Access &access, int64_t value) {
    IndexEstimator estimator(
        sizes.shape, Counting::Elements, sizeOf, [&](unsigned place) {
          return place == argument ? static_cast<double>(value)
                                   : sizes.arguments[place].value;
        });
    return estimator.intervalOf(access.index).low >=
           sizeOf(access.axis) * std::max(access.block, 1);
  };
  int64_t largest = largestBound(sizes.shape);
  for (const Access &access : accesses)
    if (access.index && !isOutside(access, 0))
      while (isOutside(access, largest))
        largest = largest * 7 / 8;
  return largest;
}

/// One in eight is as likely to be negative or too large as it is to be valid.
static void fillWithIndices(HostMatrix &matrix, int64_t largest,
                            std::mt19937_64 &random) {
  ElementType type = matrix.ref().type;
  std::vector<uint64_t> palette(4096);
  for (auto [i, bits] : llvm::enumerate(palette)) {
    int64_t margin = i % 8 == 0 ? largest + 1 : 0;
    int64_t index =
        std::uniform_int_distribution(-margin, largest + margin)(random);
    bits = encode(type, storedAs(type, static_cast<double>(index)));
  }
  matrix.fill(palette, random);
}

/// The indices of a matrix that is written are distinct, since two updates of
/// one line would race.
static void selectLines(KernelOp kernel, std::span<Operand> operands,
                        std::mt19937_64 &random) {
  auto operandOf = [&](Value value) -> Operand & {
    return operands[cast<BlockArgument>(value).getArgNumber()];
  };
  // Views may share their indices, and then the last one's stand.
  for (bool isWritten : {false, true})
    for (IndexSelectOp select : kernel.getOps<IndexSelectOp>())
      if (const Operand &source = operandOf(select.getSource());
          source.spec.written == isWritten)
        drawIndices(operandOf(select.getIndices()).matrices.front(),
                    source.refs.front().sizes[select.getAlong()], isWritten,
                    /*strays=*/true, random);
}

Result<std::vector<Operand>>
tools::makeKernelArguments(const Program &source, const KernelSizes &sizes,
                           std::span<const ArgumentSpec> specs,
                           bool smallIntegers, std::mt19937_64 &random) {
  KernelOp kernel = kernelOf(source);
  std::vector<Access> accesses = accessesOf(kernel);
  // A check needs as much again, for copies of the results.
  int64_t bytesLeft = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 3;
  std::vector<Operand> operands;
  for (unsigned place : llvm::seq(kernel.getNumArguments())) {
    bool isRead = false, mayHoldIndices = false;
    kernel.walk([&](Operation *op) {
      Value read = matrixReadBy(op);
      if (!read || MatrixView::of(read).argument != kernel.getArgument(place))
        return;
      isRead = true;
      mayHoldIndices |= isa<memref::LoadOp, GatherOp>(op);
    });
    const auto &[own, value] = sizes.arguments[place];
    Operand &operand = operands.emplace_back(specs[place]);
    ElementType type = operand.spec.traits.type;
    if (!isa<MemRefType>(kernel.getArgument(place).getType())) {
      randomize(operand, type, smallIntegers, random);
      // It is never zero, since it may be a divisor.
      if (isInteger(type))
        operand.scalar = static_cast<double>(
            1 + random() %
                    std::max<int64_t>(largestIndex(place, accesses, sizes), 1));
      operand.scalar = value.value_or(operand.scalar);
      continue;
    }
    TILEGEMM_TRY_ASSIGN(HostMatrix matrix,
                        HostMatrix::allocate(operand.spec, own, 1, bytesLeft));
    bytesLeft -= std::ssize(matrix.bytes());
    operand.refs.push_back(matrix.ref());
    operand.matrices.push_back(std::move(matrix));
    if (isInteger(type) && mayHoldIndices)
      fillWithIndices(operand.matrices.front(),
                      largestIndex(place, accesses, sizes), random);
    else if (isRead)
      randomize(operand, type, smallIntegers, random);
  }
  selectLines(kernel, operands, random);
  return operands;
}
