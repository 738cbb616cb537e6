//===- Tcgen05Mma.cpp - tcgen05.mma, with 128 rows for a block ------------===//
//
// A multiply is worked out as it is issued, and TensorMemory makes sure that no
// later moment would give another result.
//
//===----------------------------------------------------------------------===//

#include "Instructions/Instructions.h"
#include "Instructions/SharedOperand.h"

#include <bit>

namespace tilegemm::emulator {

static constexpr int kM = 128, kMaxN = 256, kBytesOfK = 32, kMaxK = 64;
/// The rows that are multiplied at a time.
static constexpr int kRows = 16;
/// A column's word has the scales of four blocks.
static constexpr int kWordScales = 4;

namespace {
/// What the qualifiers and the instruction descriptor say.
class Multiply {
public:
  Multiply(Thread &thread, Tcgen05Form form, uint32_t descriptor);

  bool isScaled() const { return kind >= Tcgen05Kind::MxF8; }

  Tcgen05Kind kind;
  ElementType a, b, scale = ElementType::E8M0;
  bool transposesA, transposesB;
  /// `block` codes share a scale.
  int n, k, block;
  /// The first bytes of their words that the scales take.
  int firstOfA = 0, firstOfB = 0;

private:
  int field(int first, int bits) const {
    return static_cast<int>(descriptor >> first & ((1 << bits) - 1));
  }
  ElementType inputType(int format) const;
  void readScales(int namedBlock);

  Thread &thread;
  uint32_t descriptor;
};

/// For each row or column, the scale of each of an instruction's blocks.
using Scales = std::vector<std::array<float, kWordScales>>;
} // namespace

ElementType Multiply::inputType(int format) const {
  using enum ElementType;
  constexpr std::optional<ElementType> kTypes[][3] = {
      {F16, BF16},  {{}, {}, TF32}, {E4M3, E5M2}, {U8, S8},
      {E4M3, E5M2}, {{}, E2M1},     {{}, E2M1}};
  std::optional<ElementType> type =
      format < 3 ? kTypes[static_cast<int>(kind)][format] : std::nullopt;
  if (!type)
    thread.fail("its descriptor's input format ", format,
                " is not emulated for its kind");
  return *type;
}

void Multiply::readScales(int namedBlock) {
  bool hasBothBlocks = kind == Tcgen05Kind::MxF4NvF4;
  if (hasBothBlocks ? !namedBlock : namedBlock == 16)
    thread.fail("the kind mxf4nvf4 must name its block, and no other has "
                "blocks of 16");
  block = namedBlock ? namedBlock : 32;
  scale = field(23, 1) ? ElementType::E8M0 : ElementType::E4M3;
  if (scale == ElementType::E4M3 && block != 16)
    thread.fail("its descriptor has scales of ue4m3, which are only for blocks "
                "of 16");
  firstOfA = field(29, 2);
  firstOfB = field(4, 2);
  for (int first : {firstOfA, firstOfB})
    if (first % (k / block))
      thread.fail("misaligned: its ", k / block,
                  " scales cannot start at byte ", first, " of a column");
}

Multiply::Multiply(Thread &thread, Tcgen05Form form, uint32_t descriptor)
    : kind(form.kind), thread(thread), descriptor(descriptor) {
  bool sumsIntegers = kind == Tcgen05Kind::I8;
  if (const Arch &arch = *thread.launch().manifest.arch;
      sumsIntegers && !arch.hasIntegerTcgen05)
    thread.fail(arch.name, " has no tcgen05.mma of the kind i8");
  a = inputType(field(7, 3));
  b = inputType(field(10, 3));
  transposesA = field(15, 1);
  transposesB = field(16, 1);
  n = 8 * field(17, 6);
  block = k = kBytesOfK * 8 / bitsOf(a);
  int step = form.group > 1           ? (sumsIntegers ? 32 : 16)
             : sumsIntegers && n > 32 ? 16
                                      : 8;
  if (n == 0 || n > kMaxN || n % step)
    thread.fail("its descriptor's N of ", n, " is illegal");
  if (kind == Tcgen05Kind::F16 && a != b)
    thread.fail("its descriptor mixes f16 and bf16");
  bool hasOtherSums = !isScaled() && (field(4, 2) != 1 + sumsIntegers ||
                                      field(23, 1) || field(29, 2));
  if (16 * field(24, 5) != form.group * kM || hasOtherSums || field(0, 4) ||
      field(6, 1) || field(13, 2) || field(31, 1) ||
      ((transposesA || transposesB) && kind != Tcgen05Kind::F16))
    thread.fail("the emulator takes only plain, dense descriptors with an M of "
                "128 for each block and sums of 32 bits, which transpose only "
                "inputs of 16");
  if (isScaled())
    readScales(form.block);
}

/// Line i has its scales in lane i % 32 of column i / 32, and again in each
/// other quarter of the lanes.
static Scales loadScales(Thread &thread, const Multiply &mma, uint32_t rank,
                         TensorAddress address, int lines, int firstByte) {
  TensorMemory &memory = tensorMemoryOf(thread);
  memory.useColumns(thread, address, ceilDiv(lines, kWarpSize));
  Scales scales(lines);
  for (int line = 0; line < lines; ++line) {
    for (int i = 0; i < mma.k / mma.block; ++i) {
      auto byteIn = [&](int quarter) {
        return std::byte(memory.at(rank, quarter * kWarpSize + line % kWarpSize,
                                   address.column + line / kWarpSize) >>
                         8 * (firstByte + i));
      };
      for (int quarter : {1, 2, 3})
        if (byteIn(quarter) != byteIn(0))
          thread.fail("its scales must be the same in all four quarters of the "
                      "lanes");
      scales[line][i] = decodeScale(thread, mma.scale, byteIn(0));
    }
  }
  return scales;
}

/// Some rows of the product. Each block is summed by itself, and then scaled.
static void multiplyScaled(const Multiply &mma, const float *lhs,
                           const float *rhs,
                           std::span<const Scales::value_type> ofRows,
                           const Scales &ofColumns, float *product) {
  int n = mma.n, block = mma.block;
  std::vector<double> sums(size_t{kRows} * n);
  for (int i = 0; i < mma.k / block; ++i) {
    float codes[kRows * kMaxK];
    for (int row = 0; row < kRows; ++row)
      std::copy_n(lhs + row * mma.k + i * block, block, codes + row * block);
    multiply(codes, rhs + i * block * n, product, kRows, n, block);
    for (int row = 0; row < kRows; ++row)
      for (int column = 0; column < n; ++column)
        sums[row * n + column] += double{product[row * n + column]} *
                                  ofRows[row][i] * ofColumns[column][i];
  }
  std::ranges::transform(sums, product,
                         [](double sum) { return static_cast<float>(sum); });
}

/// Adds the product to the sums of the block with `rank`, or overwrites them.
static void sumInBlock(Thread &thread, const Multiply &mma, uint32_t rank,
                       const float *lhs, const float *rhs, TensorAddress sums,
                       bool adds, std::array<TensorAddress, 2> scales) {
  TensorMemory &memory = tensorMemoryOf(thread);
  int n = mma.n, k = mma.k;
  Scales ofRows, ofColumns;
  if (mma.isScaled()) {
    ofRows = loadScales(thread, mma, rank, scales[0], kM, mma.firstOfA);
    ofColumns = loadScales(thread, mma, rank, scales[1], n, mma.firstOfB);
  }
  for (int first = 0; first < kM; first += kRows) {
    float product[kRows * kMaxN];
    if (mma.isScaled())
      multiplyScaled(mma, lhs + first * k, rhs,
                     std::span(ofRows).subspan(first), ofColumns, product);
    else
      multiply(lhs + first * k, rhs, product, kRows, n, k);
    for (int row = 0; row < kRows; ++row) {
      for (int column = 0; column < n; ++column) {
        uint32_t &cell = memory.at(rank, first + row, sums.column + column);
        uint32_t before = adds ? cell : 0;
        float term = product[row * n + column];
        cell =
            mma.kind == Tcgen05Kind::I8
                ? before + static_cast<int>(term)
                : std::bit_cast<uint32_t>(std::bit_cast<float>(before) + term);
      }
    }
  }
}

/// Each block of a pair holds its own rows of A and of the sums, and the first
/// or the second half of B's columns, all at the same addresses.
void tcgen05Mma(Thread &thread, Tcgen05Form form, TensorAddress sums,
                uint64_t a, uint64_t b, uint32_t instruction, bool adds,
                TensorAddress scalesOfA, TensorAddress scalesOfB) {
  TensorMemory &memory = tensorMemoryOf(thread);
  memory.useGroup(thread, form.group);
  Multiply mma(thread, form, instruction);
  int n = mma.n, k = mma.k, share = n / form.group;

  float lhs[TensorMemory::kMaxBlocks][kM * kMaxK], rhs[kMaxK * kMaxN];
  std::vector<AsyncRead> reads;
  for (uint32_t rank : memory.ranksOf(thread)) {
    float *columns = rhs + reads.size() * share;
    reads.push_back({thread.site, {}, &thread.peer(rank).shared});
    Operand{mma.a, mma.transposesA, kM, k, k, 1}.load(
        thread, tcgen05Descriptor(thread, a), reads.back(), lhs[rank]);
    Operand{mma.b, mma.transposesB, share, k, 1, n}.load(
        thread, tcgen05Descriptor(thread, b), reads.back(), columns);
  }
  memory.beginMultiply(thread, sums, n, std::move(reads));
  for (uint32_t rank : memory.ranksOf(thread))
    sumInBlock(thread, mma, rank, lhs[rank], rhs, sums, adds,
               {scalesOfA, scalesOfB});
}

} // namespace tilegemm::emulator
