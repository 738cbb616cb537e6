//===- Batch.cpp - From batch dimensions to launches ----------------------===//

#include "Batch.h"

#include "tilegemm/Support/Try.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CheckedArithmetic.h"

using llvm::ArrayRef;
using llvm::checkedMul;
using llvm::SmallVector;

namespace tilegemm::python {
namespace {
/// A batch dimension, with each operand's stride along it.
struct BatchDim {
  int64_t size = 1;
  SmallVector<int64_t, 6> strides;

  /// Makes one dimension of this and the next, if every stride allows it.
  bool absorb(const BatchDim &inner) {
    std::optional<int64_t> both = checkedMul(size, inner.size);
    auto continues = [&](int64_t outer, int64_t stride) {
      return checkedMul(stride, inner.size) == outer;
    };
    if (!both || !std::ranges::equal(strides, inner.strides, continues))
      return false;
    *this = {*both, inner.strides};
    return true;
  }
};

using Stacks = SmallVector<MatrixRef, 6>;
} // namespace

static ArrayRef<int64_t> batchOf(ArrayRef<int64_t> dimensions) {
  return dimensions.drop_back(std::min<size_t>(dimensions.size(), 2));
}

static Status checkBroadcasts(const Operand &operand, ArrayRef<int64_t> batch) {
  ArrayRef<int64_t> own = batchOf(operand.tensor.sizes);
  auto fits = [](int64_t size, int64_t wanted) {
    return size == 1 || size == wanted;
  };
  if (own.size() <= batch.size() &&
      std::ranges::equal(own, batch.take_back(own.size()), fits))
    return {};
  return makeError(
      operand.name, " has shape ", spellShape(operand.tensor.sizes),
      "; expected batch dimensions of ", spellShape(batch), ", or 1");
}

/// As few as the strides allow, and none of size 1. The largest comes last.
static SmallVector<BatchDim, 2> mergedDims(ArrayRef<Operand> operands,
                                           ArrayRef<int64_t> batch) {
  SmallVector<BatchDim, 2> dims;
  for (auto [index, size] : llvm::enumerate(batch)) {
    if (size == 1)
      continue;
    BatchDim dim = {size, {}};
    for (const Operand &operand : operands) {
      const Tensor &tensor = operand.tensor;
      int own = tensor.rank() - 2 - static_cast<int>(batch.size() - index);
      dim.strides.push_back(
          own < 0 || tensor.sizes[own] == 1 ? 0 : tensor.strides[own]);
    }
    if (dims.empty() || !dims.back().absorb(dim))
      dims.push_back(dim);
  }
  llvm::sort(dims, [](const BatchDim &left, const BatchDim &right) {
    return std::tie(left.size, left.strides) <
           std::tie(right.size, right.strides);
  });
  return dims;
}

/// A batch that shares B is one product, if its layers follow each other as
/// rows do.
static std::optional<Stacks> asMoreRows(ArrayRef<Operand> operands,
                                        Stacks stacks, int64_t m,
                                        int64_t count) {
  int64_t k = std::ranges::find(operands, Part::A, &Operand::part)
                  ->tensor.matrix()
                  .sizes[1];
  for (auto [operand, stack] : llvm::zip_equal(operands, stacks)) {
    auto [rows, cols] = stack.sizes;
    // Only tiled microscales outnumber their codes, and their rows are not A's.
    if (operand.part == Part::MicroscaleA && cols > k)
      return std::nullopt;
    int64_t step = std::exchange(stack.layerStride, 0);
    stack.layers = 1;
    // One row of block scales is for one row of A, not for all.
    bool servesAllRows = rows == 1 && isAuxiliary(operand.part) &&
                         operand.part != Part::Residual &&
                         (!operand.isColumn() || cols == 1);
    if (step == 0 &&
        (infoOf(operand.part).indexing.axes[0] != Axis::M || servesAllRows))
      continue;
    std::optional<int64_t> allRows = checkedMul(m, count);
    if (infoOf(operand.part).indexing.axes[0] != Axis::M || rows != m ||
        !allRows || (m != 1 && checkedMul(m, stack.strides[0]) != step))
      return std::nullopt;
    stack.sizes[0] = *allRows;
    stack.strides[0] = step / std::max<int64_t>(m, 1);
  }
  return stacks;
}

/// Calls `visit` with the stacks at each index along `dims`.
static Status forEachIndex(ArrayRef<Operand> operands, ArrayRef<BatchDim> dims,
                           Stacks stacks,
                           llvm::function_ref<void(const Stacks &)> visit) {
  if (dims.empty()) {
    visit(stacks);
    return {};
  }
  for (int64_t index = 0; index < dims.front().size; ++index) {
    TILEGEMM_TRY(forEachIndex(operands, dims.drop_front(), stacks, visit));
    for (auto [operand, stack, stride] :
         llvm::zip_equal(operands, stacks, dims.front().strides)) {
      std::optional<int64_t> bits =
          checkedMul<int64_t>(stride, bitsOf(stack.type));
      if (!bits)
        return makeError(operand.name,
                         " spans more memory than can be addressed");
      if (*bits % 8)
        return makeError(
            operand.name,
            " has matrices that start within a byte, along a batch dimension "
            "that takes a launch for each index; make its stride an even "
            "number of 4-bit elements, or pass contiguous tensors that all "
            "have the same batch dimensions");
      stack.data = reinterpret_cast<void *>(
          reinterpret_cast<uintptr_t>(stack.data) + *bits / 8);
    }
  }
  return {};
}

Status splitBatch(ArrayRef<Operand> operands, const Tensor &result,
                  AddLaunch addLaunch) {
  ArrayRef<int64_t> batch = batchOf(result.sizes);
  Stacks first;
  for (const Operand &operand : operands) {
    TILEGEMM_TRY(checkBroadcasts(operand, batch));
    first.push_back(operand.tensor.matrix(operand.isColumn()));
  }
  if (llvm::is_contained(batch, 0))
    return {};
  SmallVector<BatchDim, 2> dims = mergedDims(operands, batch);
  if (dims.empty()) {
    addLaunch(Grouping::None, first);
    return {};
  }

  BatchDim layers = dims.pop_back_val();
  for (auto [operand, stack, stride] :
       llvm::zip_equal(operands, first, layers.strides)) {
    stack.layers = stride || operand.part == Part::C ? layers.size : 1;
    stack.layerStride = stride;
  }
  int64_t m = result.matrix().sizes[0];
  return forEachIndex(operands, dims, first, [&](const Stacks &stacks) {
    if (auto taller = asMoreRows(operands, stacks, m, layers.size))
      addLaunch(Grouping::None, *taller);
    else
      addLaunch(Grouping::Batch, stacks);
  });
}

} // namespace tilegemm::python
