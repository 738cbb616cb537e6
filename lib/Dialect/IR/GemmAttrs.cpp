//===- GemmAttrs.cpp - Targets, decisions and layouts ---------------------===//

#include "tilegemm/Dialect/IR/Gemm.h"

#include "mlir/IR/DialectImplementation.h"
#include "tilegemm/Hardware/TensorMemory.h"
#include "tilegemm/Manifest/Keywords.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

template <typename Enum>
static FailureOr<Enum> parseKeywordOf(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return failure();
  if (std::optional<Enum> value = fromKeyword<Enum>(keyword))
    return *value;
  return parser.emitError(loc)
         << "expected one of "
         << commaSeparated(keywords(Enum()), std::identity());
}

template <typename Enum>
static FailureOr<Enum> parseNamed(AsmParser &parser,
                                  std::span<const std::string_view> names) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return failure();
  if (auto found = std::ranges::find(names, std::string_view(keyword));
      found != names.end())
    return static_cast<Enum>(found - names.begin());
  return parser.emitError(loc)
         << "expected one of " << commaSeparated(names, std::identity());
}

/// A Shape or a Grid, with an `x` between its sizes.
template <typename Sizes>
static FailureOr<Sizes> parseSizes(AsmParser &parser) {
  constexpr size_t kCount = std::is_same_v<Sizes, Shape> ? 3 : 2;
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t, 3> sizes;
  if (parser.parseDimensionList(sizes, /*allowDynamic=*/false,
                                /*withTrailingX=*/false))
    return failure();
  if (sizes.size() != kCount || *llvm::min_element(sizes) < 1 ||
      *llvm::max_element(sizes) > kMaxTileExtent)
    return parser.emitError(loc)
           << "expected " << kCount << " sizes from 1 to " << kMaxTileExtent;
  if constexpr (kCount == 3)
    return Shape{sizes[0], sizes[1], sizes[2]};
  else
    return Grid{static_cast<int>(sizes[0]), static_cast<int>(sizes[1])};
}

namespace tilegemm {
static llvm::hash_code hash_value(const Shape &shape) {
  return llvm::hash_combine(shape.m, shape.n, shape.k);
}
static llvm::hash_code hash_value(const Manifest &manifest) {
  return llvm::hash_combine(manifest.entry, manifest.threads,
                            manifest.sharedBytes);
}
static llvm::hash_code hash_value(const Grid &grid) {
  return llvm::hash_combine(grid.m, grid.n);
}
} // namespace tilegemm

#include "tilegemm/Dialect/IR/GemmEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tilegemm/Dialect/IR/GemmAttrs.cpp.inc"

void GemmDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tilegemm/Dialect/IR/GemmAttrs.cpp.inc"
      >();
}

using EmitError = function_ref<InFlightDiagnostic()>;

TargetAttr TargetAttr::get(MLIRContext *context, const Target &target) {
  return get(context, target.arch->name, target.smCount, target.l2KiB,
             target.bandwidth, target.clockMHz, target.mmaRate,
             target.leavesSmsFree, target.halvesF32Accumulation);
}

Target TargetAttr::getTarget() const {
  return {findArch(getArch()), getSmCount(),
          getL2Kib(),          getBandwidth(),
          getClockMhz(),       getMmaRate(),
          getLeavesSmsFree(),  getHalvesF32Accumulation()};
}

LogicalResult TargetAttr::verify(EmitError emitError, StringRef arch,
                                 int smCount, int l2KiB, int bandwidth,
                                 int clockMHz, int mmaRate, bool, bool) {
  if (!findArch(arch))
    return emitError() << "unknown architecture '" << arch << "'; use one of "
                       << commaSeparated(allArchs(), [](const Arch &known) {
                            return known.name;
                          });
  if (Result<Target> target = resolveTarget(arch, nullptr, smCount); !target)
    return emitError() << target.error().message;
  if (std::min({l2KiB, bandwidth, clockMHz}) < 1 || mmaRate < 0)
    return emitError() << "a target's figures must all be positive, though "
                          "mma_rate may be 0";
  return success();
}

ConfigAttr ConfigAttr::get(MLIRContext *context, const Config &config) {
  return get(context, toString(config));
}

Config ConfigAttr::getConfig() const { return *parseConfig(getText()); }

LogicalResult ConfigAttr::verify(EmitError emitError, StringRef text) {
  if (Result<Config> config = parseConfig(text); !config)
    return emitError() << config.error().message;
  return success();
}

WarpTiling PlanAttr::getTiling() const {
  return {&getAtom().getAtom(), getTile(), getWarps(), getHalves(),
          consumersOf(getSchedule())};
}

LogicalResult PlanAttr::verify(EmitError emitError, AtomAttr atom, Shape tile,
                               Grid warps, Grid halves, MainLoop loop,
                               int stages, Schedule schedule, int splitK,
                               Grid cluster, Load, Load, int blocksPerSm,
                               int resultBuffers, bool, bool, bool, bool) {
  auto within = [](int low, int high, int value) {
    return low <= value && value <= high;
  };
  bool splits =
      schedule == Schedule::SplitK || schedule == Schedule::ClusterSplitK;
  bool isPair = cluster == Grid{kPairBlocks, 1} && keepsKWhole(schedule) &&
                tile.n % kPairColumns == 0 && halves.n == 1;
  if (!within(1, kWarpSize, warps.size() * consumersOf(schedule)) ||
      warps.m % atom.getAtom().warps() || halves.size() > 2 ||
      !within(loop == MainLoop::Direct ? 1 : 2, kMaxStages, stages) ||
      !within(1 + splits, splits ? kMaxTileExtent : 1, splitK) ||
      cluster.size() > kWarpSize || !within(1, kWarpSize, blocksPerSm) ||
      !within(1, 2, resultBuffers) ||
      (consumersOf(schedule) > 1 && loop != MainLoop::WarpSpecialized) ||
      (atom.getAtom().usesTensorMemory() &&
       (consumersOf(schedule) > 1 || blocksPerSm > 1 ||
        (cluster.size() > 1 && !isPair) || tile.n > Atom::kMaxWgmmaN ||
        !TensorMemoryMap(atom.getAtom(), tile, stages).fits())) ||
      atom.getAtom().isVector() != (loop == MainLoop::Direct))
    return emitError()
           << "no kernel can have this plan; let gemm-select-config make one";
  return success();
}

Attribute AtomAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseLess() || parser.parseKeyword(&name))
    return {};
  std::array<ElementType, 3> types = {};
  for (ElementType &type : types) {
    StringRef keyword;
    if (parser.parseComma() || parser.parseKeyword(&keyword))
      return {};
    Result<ElementType> parsed = parseElementType(keyword);
    if (!parsed)
      return parser.emitError(loc, parsed.error().message), Attribute();
    type = *parsed;
  }
  if (parser.parseGreater())
    return {};
  if (const Atom *atom = findAtom(name, types[0], types[1], types[2]))
    return get(parser.getContext(), atom);
  parser.emitError(loc) << "there is no atom " << name << " for these types";
  return {};
}

void AtomAttr::print(AsmPrinter &printer) const {
  const Atom &atom = getAtom();
  printer << concat("<", atom.name(), ", ", nameOf(atom.a), ", ",
                    nameOf(atom.b), ", ", nameOf(atom.accumulator), ">");
}

LogicalResult FragmentsAttr::verify(EmitError emitError, Role, AtomAttr atom,
                                    int warpsM, int warpsN) {
  if (warpsM < 1 || warpsN < 1 || int64_t{warpsM} * warpsN > kWarpSize)
    return emitError() << "a block has from 1 to 32 warps";
  if (warpsM % atom.getAtom().warps() != 0)
    return emitError() << "the atom needs its warps in fours along M";
  return success();
}

LogicalResult SwizzleAttr::verify(EmitError emitError, Major major, int width,
                                  int unit, bool tiled) {
  if (tiled && (width != kChunkScales || unit != width))
    return emitError() << "tiled scales have a width and a unit of "
                       << kChunkScales;
  bool permutes = llvm::is_contained({16, 32, 64, 128}, width) &&
                  llvm::is_contained({16, 32}, unit);
  bool isPlain = unit == width &&
                 (width % 16 == 0 || width == 4 || width == 8) && 0 < width &&
                 width <= kMaxBoxLines * 8;
  if (major == Major::None || !(permutes || isPlain))
    return emitError() << "a swizzle is row_major or column_major, with a "
                          "width of 16, 32, 64 or 128 and a unit of 16 or 32, "
                          "or with the same multiple of 16 as both, or 4 or 8";
  return success();
}
