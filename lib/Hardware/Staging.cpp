//===- Staging.cpp - How tiles travel through shared memory ---------------===//

#include "tilegemm/Hardware/Staging.h"

using namespace tilegemm;

/// The most that one piece of a warp's results may take, for each 16 rows.
static constexpr int kResultPieceBytes = 2048;
static constexpr int kMinRealignedLineBytes = 64;
/// The narrowest cp.async.
static constexpr int kMinAsyncBits = 32;

std::string_view tilegemm::nameOf(Load load) {
  return kLoadNames[static_cast<size_t>(load)];
}

/// An operand's K-major layout.
static Major majorAlongK(Role role) {
  return role == Role::Lhs ? Major::Row : Major::Column;
}

bool tilegemm::suitsLoadMatrix(const Atom &atom, Role role,
                               const SharedLayout &layout) {
  int bits = bitsOf(layout.type);
  return atom.kind == AtomKind::MmaSync &&
         (layout.major == majorAlongK(role) ? bits <= 32 : bits == 16);
}

/// K-major operands suit every atom. wgmma and ldmatrix can transpose 16-bit
/// elements, and wider ones fill a register each, so threads load them singly.
static Major sharedMajor(const Atom &atom, Role role, Major source) {
  int bits = bitsOf(atom.typeOf(role));
  bool readsAcrossK = bits == 16 || (bits > 16 && !atom.readsShared());
  return readsAcrossK && source != Major::None ? source : majorAlongK(role);
}

/// A box is whole periods of the swizzle, unless it is the only one and has
/// none.
static bool isBoxes(const SharedLayout &layout) {
  return (layout.lines() % 8 == 0 ||
          (layout.panels() == 1 && !layout.swizzleBytes())) &&
         layout.lines() <= kMaxBoxLines &&
         layout.width * 8 / std::max(bitsOf(layout.type), 8) <= kMaxBoxLines;
}

static CopyMethod copyMethod(const Arch &arch, MainLoop loop,
                             const MatrixTraits &source,
                             const SharedLayout &layout) {
  if (source.major != layout.major ||
      storageOf(source.type) != storageOf(layout.type))
    return CopyMethod::Registers;
  // Both engines count the bytes before a line's end, so none may be half used.
  if (source.extentBits < 8)
    return CopyMethod::Registers;
  // Unlike TMA, cp.async cannot round to tf32, and a wgmma would only truncate.
  if (loop == MainLoop::WarpSpecialized && source.isIndexed)
    return source.alignBits == kMaxAccessBits &&
                   source.type != ElementType::TF32
               ? CopyMethod::Async
               : CopyMethod::Registers;
  if (loop == MainLoop::WarpSpecialized)
    return source.alignBits == kMaxAccessBits && isBoxes(layout)
               ? CopyMethod::Tma
               : CopyMethod::Registers;
  return arch.hasAsyncCopy() && source.alignBits >= kMinAsyncBits
             ? CopyMethod::Async
             : CopyMethod::Registers;
}

/// How an operand that lies as `major` in global memory lies for its atom.
static SharedLayout operandLayout(const WarpTiling &tiling, Role role,
                                  Major major) {
  const Atom &atom = *tiling.atom;
  bool isLhs = role == Role::Lhs;
  SharedLayout layout;
  layout.type = atom.typeOf(role);
  layout.rows = static_cast<int>(isLhs ? tiling.tile.m : tiling.tile.k);
  layout.cols = static_cast<int>(isLhs ? tiling.tile.k : tiling.tile.n);
  layout.major = sharedMajor(atom, role, major);
  layout.width = powerOfTwoDivisor(layout.lineBytes(), kBankRowBytes);

  // A wgmma must start at the edge of a panel that runs across K.
  if (atom.readsShared() && !isLhs && layout.major != majorAlongK(role))
    layout.width = powerOfTwoDivisor(tiling.cols() * bitsOf(layout.type) / 8,
                                     kBankRowBytes);
  if (tiling.halvesTileOf(role))
    layout.width =
        powerOfTwoDivisor(halfOf(layout, role).lineBytes(), layout.width);
  return layout;
}

Staging tilegemm::stageOperand(const Arch &arch, MainLoop loop,
                               const WarpTiling &tiling, Role role,
                               MatrixTraits source, Load load) {
  const Atom &atom = *tiling.atom;
  if (atom.isVector())
    return {CopyMethod::Registers, load, source, {}};
  SharedLayout layout = operandLayout(tiling, role, source.major);
  // Without ldmatrix, mma.sync's fragments are 32 bytes from each of 4 lines.
  // TMA has no such swizzle.
  if (atom.kind == AtomKind::MmaSync && loop == MainLoop::Multistage &&
      !suitsLoadMatrix(atom, role, layout))
    layout.unit = 32;
  // Across K, FMA's lanes all read one line. A swizzle would only give each
  // line an address of its own to compute.
  if (atom.kind == AtomKind::Fma && layout.major != majorAlongK(role))
    layout.unit = layout.width;

  if (load == Load::Repack)
    source = {source.type == ElementType::TF32 ? source.type : layout.type,
              layout.major};
  CopyMethod method = load == Load::Realign
                          ? CopyMethod::Registers
                          : copyMethod(arch, loop, source, layout);
  // Only cp.async cannot round to tf32; then the fragments' loads do.
  if (source.type == ElementType::TF32)
    layout.type = method == CopyMethod::Async       ? ElementType::F32
                  : layout.type == ElementType::F32 ? ElementType::TF32
                                                    : layout.type;
  return {method, load, source, layout};
}

Staging tilegemm::stageTile(const Arch &arch, MainLoop loop, Coord shape,
                            const MatrixTraits &source) {
  SharedLayout layout = {source.type, shape.row, shape.col,
                         source.major == Major::None ? Major::Row
                                                     : source.major};
  // Lines that are too short to copy are laid the other way.
  if (layout.lineBytes() == 0 || layout.lineBytes() % layout.unit)
    layout.major = transposed(layout.major);
  // A few lines need no swizzle, and TMA can then take them as one box.
  SharedLayout box = layout;
  box.width = box.unit = box.lineBytes();
  if (layout.lines() % 8 && layout.lineBytes() % layout.unit == 0 &&
      layout.lineBytes() > 0 &&
      copyMethod(arch, loop, source, box) == CopyMethod::Tma)
    return {CopyMethod::Tma, Load::Direct, source, box};
  layout.width = powerOfTwoDivisor(layout.lineBytes(), kBankRowBytes);
  return {copyMethod(arch, loop, source, layout), Load::Direct, source, layout};
}

/// A K-major tile, in panels of at most `widest` bytes.
static Staging stageAlongK(const Arch &arch, MainLoop loop, Role role,
                           Coord shape, const MatrixTraits &source,
                           ElementType type, int widest) {
  SharedLayout layout = {type, shape.row, shape.col, majorAlongK(role)};
  layout.width = powerOfTwoDivisor(layout.lineBytes(), widest);
  layout.unit = std::min(layout.unit, layout.width);
  CopyMethod method = copyMethod(arch, loop, source, layout);
  // What TMA cannot take, a producer copies as a multistage loop would.
  if (method != CopyMethod::Tma || !canBeCopied(layout))
    method = copyMethod(arch, MainLoop::Multistage, source, layout);
  return {method, Load::Direct, source, layout};
}

Staging tilegemm::stageCodes(const Arch &arch, MainLoop loop, const Atom &atom,
                             Role role, Coord shape,
                             const MatrixTraits &source) {
  return stageAlongK(arch, loop, role, shape, source,
                     atom.scale ? atom.typeOf(role) : source.type,
                     kBankRowBytes);
}

Staging tilegemm::stageScales(const Arch &arch, MainLoop loop, const Atom &atom,
                              Role role, Coord shape,
                              const MatrixTraits &source) {
  // Tiled scales are neighbours only within a word.
  bool byWords = source.isTiled || atom.usesTensorMemory();
  Staging staging = stageAlongK(arch, loop, role, shape, source,
                                atom.scale.value_or(source.type),
                                byWords ? kChunkScales : kBankRowBytes);
  staging.layout.isTiled = atom.usesTensorMemory();
  // TMA moves whole chunks as they are.
  if (staging.layout.isTiled && source.isTiled &&
      source.alignBits == kMaxAccessBits &&
      staging.layout.lines() % kChunkLines == 0)
    staging.method = CopyMethod::Tma;
  return staging;
}

SharedLayout tilegemm::layoutOfTrip(const WarpTiling &tiling, Role role) {
  // A thread's neighbouring accumulators lie in a row.
  return operandLayout(tiling, role, Major::Row);
}

SharedLayout tilegemm::halfOf(SharedLayout whole, Role role) {
  (role == Role::Lhs ? whole.rows : whole.cols) /= 2;
  return whole;
}

Staging tilegemm::stageResult(MainLoop loop, const WarpTiling &tiling,
                              MatrixTraits result) {
  if (tiling.atom->isVector())
    return {CopyMethod::Registers, Load::Direct, result, {}};
  int bytes = bitsOf(result.type) / 8;
  SharedLayout layout;
  layout.type = result.type;
  layout.rows = tiling.atom->warpRows();
  layout.cols = std::min(
      tiling.cols(), kResultPieceBytes / (std::min(layout.rows, 16) * bytes));
  if (result.major == Major::Column) {
    // A piece is one box, so all must be whole.
    while (tiling.cols() % layout.cols != 0)
      layout.cols -= 8;
    layout.major = Major::Column;
    layout.width = std::min(layout.lineBytes(), kBankRowBytes);
  } else {
    layout.width = powerOfTwoDivisor(tiling.cols() * bytes, kBankRowBytes);
  }
  // Eight accumulators of 8 bits make a panel narrower than the widest store.
  result.alignBits = std::min(result.alignBits, 8 * layout.width);
  bool isRegular = result.major != Major::None && !result.isIndexed;
  bool useTma = loop == MainLoop::WarpSpecialized && isRegular &&
                result.accessBits() == kMaxAccessBits;
  // A line's two ends take narrow stores, which is all that a short one has.
  bool realigns = isRegular && result.accessBits() <= 32 &&
                  layout.lineBytes() >= kMinRealignedLineBytes &&
                  8 * layout.width >= kMaxAccessBits;
  return {useTma ? CopyMethod::Tma : CopyMethod::Registers,
          realigns ? Load::Realign : Load::Direct, result, layout};
}

static RunLoad runOf(const Staging &staging, bool transposes,
                     int unitElements) {
  const MatrixTraits &source = staging.matrix;
  if (!transposes)
    return {source, unitElements, staging.load == Load::Realign};
  int most = std::min(source.accessBits(), 32) / bitsOf(source.type);
  return {source, powerOfTwoDivisor(staging.layout.lines(), std::max(most, 1)),
          false};
}

ThreadCopy::ThreadCopy(const Staging &staging, int threads)
    : transposes(staging.matrix.major == transposed(staging.layout.major)),
      unitElements(std::min(staging.method == CopyMethod::Async
                                ? staging.matrix.alignBits
                                : kMaxAccessBits,
                            8 * staging.layout.width) /
                   bitsOf(staging.layout.type)),
      run(runOf(staging, transposes, unitElements)) {
  const SharedLayout &layout = staging.layout;
  unitLines = transposes ? run.elements : 1;
  runsPerUnit = transposes ? unitElements : 1;
  threadsPerLine = layout.panelElements() / unitElements;
  linesPerPass = threads / threadsPerLine * unitLines;
  passes = static_cast<int>(ceilDiv(layout.lines(), linesPerPass));
  panels = layout.panels();
}

int tilegemm::registersPerThread(int threads) {
  // Each of an SM's four schedulers has a file of 16384 registers.
  int warpsPerFile = static_cast<int>(ceilDiv(threads, kWarpgroupSize));
  return std::min(16384 / (warpsPerFile * kWarpSize) / 8 * 8, 255);
}

/// The issuer and a producer by TMA each find their tiles, and do little else.
/// One warpgroup of consumers leaves them plenty.
static RegisterShares shareAmongThree(int consumerThreads,
                                      bool producerUsesRegisters) {
  constexpr int kMostOfConsumer = 240;
  int consumers = consumerThreads / kWarpgroupSize,
      even = registersPerThread(consumerThreads + 2 * kWarpgroupSize);
  if (consumers == 1)
    return producerUsesRegisters
               ? RegisterShares{even, even, kMostOfConsumer, 96}
               : RegisterShares{even, 128, kMostOfConsumer, 128};
  int issuer = 56,
      producer = std::min(producerUsesRegisters ? 88 : issuer, even);
  int left = even * (consumers + 2) - producer - issuer;
  return {even, producer, left / consumers / 8 * 8, issuer};
}

RegisterShares tilegemm::shareRegisters(const WarpTiling &tiling,
                                        bool producerUsesRegisters) {
  int consumerThreads = tiling.consumerThreads();
  if (tiling.atom->usesTensorMemory())
    return shareAmongThree(consumerThreads, producerUsesRegisters);
  int even = registersPerThread(consumerThreads + kWarpgroupSize);
  int producer = producerUsesRegisters ? 88 : 32;
  if (even == 255 || producer >= even)
    return {even, even, even};
  int spare = (even - producer) * kWarpgroupSize / consumerThreads / 8 * 8;
  return {even, even - spare * consumerThreads / kWarpgroupSize, even + spare};
}
