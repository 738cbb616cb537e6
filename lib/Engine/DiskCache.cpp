//===- DiskCache.cpp - Kernels that outlive the process -------------------===//

#include "tilegemm/Engine/DiskCache.h"

#include "BuildId.h"
#include "tilegemm/Engine/Ptxas.h"
#include "tilegemm/Manifest/ManifestFields.h"
#include "tilegemm/Support/Parallel.h"
#include "tilegemm/Support/Try.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/raw_ostream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace tilegemm;
namespace fs = llvm::sys::fs;

static constexpr uint32_t kDefaultMiB = 256;

//===----------------------------------------------------------------------===//
// Keys
//===----------------------------------------------------------------------===//

// The structs are taken apart by bindings, so that a new field does not compile
// until it is in the key.

static void spellFields(std::string &text, ArgumentSpec spec);

template <typename T>
static void spell(std::string &text, const T &value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
    text += std::to_string(static_cast<int64_t>(value));
  else if constexpr (std::ranges::range<T>)
    for (const auto &item : value)
      spell(text, item);
  else
    spellFields(text, value);
  text += ';';
}

static void spellFields(std::string &text, ArgumentSpec spec) {
  fields(spec, [&](std::string_view, auto field) { spell(text, field); });
}

static std::string hash(std::string_view product, const Target &target,
                        const Config &config) {
  const auto &[arch, smCount, l2KiB, bandwidth, clockMHz, mmaRate,
               leavesSmsFree, halvesF32Accumulation] = target;
  std::string text =
      llvm::join_items('\n', llvm::toHex(buildId()),
                       llvm::StringRef(arch->name), toString(config), "");
  spell(text, std::array{smCount, l2KiB, bandwidth, clockMHz, mmaRate,
                         int{leavesSmsFree}, int{halvesF32Accumulation}});
  text += product;
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(text)),
                     /*LowerCase=*/true);
}

std::string tilegemm::keyOf(const Signature &signature, const Target &target,
                            const Config &config) {
  const auto &[arguments, grouping, precision, activation, isInterleaved] =
      signature;
  const auto &[accumulator, tf32, fastAccumulation] = precision;
  std::string text = "signature\n";
  [&](const auto &...values) {
    (spell(text, values), ...);
  }(arguments, grouping, accumulator, tf32, fastAccumulation, activation,
    isInterleaved);
  return hash(text, target, config);
}

std::string tilegemm::keyOf(std::string_view source, const Target &target,
                            const Config &pins) {
  return hash(concat("source\n", source), target, pins);
}

//===----------------------------------------------------------------------===//
// Entries
//===----------------------------------------------------------------------===//

Result<DiskCache> DiskCache::fromEnvironment() {
  uint32_t mebibytes = kDefaultMiB;
  llvm::StringRef limit = llvm::StringRef(getenv("TILEGEMM_CACHE_MIB")).trim();
  if (!limit.empty() && limit.getAsInteger(10, mebibytes))
    return makeError("TILEGEMM_CACHE_MIB is '", limit.str(), "'; set it to a ",
                     "whole number of MiB, or to 0 for no cache");
  if (mebibytes == 0 || buildId().empty())
    return DiskCache();
  llvm::SmallString<128> folder{llvm::StringRef(getenv("TILEGEMM_CACHE_DIR"))};
  if (folder.empty()) {
    if (!llvm::sys::path::cache_directory(folder) || folder.empty())
      return DiskCache();
    llvm::sys::path::append(folder, "tilegemm");
  }
  // Pruning deletes files, so it gets a folder that holds nobody else's.
  llvm::sys::path::append(folder, "kernels");
  return DiskCache{std::string(folder), uint64_t{mebibytes} << 20};
}

/// llvm::sys::fs::TempFile would install signal handlers in our host. What a
/// killed process leaves is named like an entry, and so is pruned in its turn.
static void store(const std::string &path, const std::string &bytes) {
  int file = 0;
  llvm::SmallString<128> temporary;
  if (fs::createUniqueFile(path + ".%%%%%%%%", file, temporary))
    return;
  llvm::raw_fd_ostream out(file, /*shouldClose=*/true);
  out << bytes;
  out.close();
  if (out.has_error() || fs::rename(temporary, path))
    ::unlink(temporary.c_str());
  out.clear_error();
}

static void add(const DiskCache &cache, const std::string &name,
                const std::string &bytes) {
  if (fs::create_directories(cache.folder))
    return;
  int opened = ::open(cache.folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (opened < 0)
    return;
  // pruneCache ends the process if its folder is deleted under it, and
  // createUniqueFile replaces each % in a path. This name is safe from both.
  std::string folder = concat("/proc/self/fd/", opened);
  store(folder + name, bytes);
  llvm::pruneCache(folder, {.Interval = std::chrono::seconds(0),
                            .Expiration = std::chrono::seconds(0),
                            .MaxSizeBytes = cache.maxBytes});
  ::close(opened);
}

Result<Variant> DiskCache::findOrCompile(
    const std::string &key,
    const std::function<Result<Variant>()> &compile) const {
  if (folder.empty())
    return compile();
  // pruneCache sees only names that start so.
  std::string name = "/llvmcache-" + key, path = folder + name;
  if (fs::is_regular_file(path))
    if (Result<Bundle> entry = readBundle(path); entry && entry->key == key) {
      // Pruning goes by the time of use, which few file systems keep.
      ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
      return std::move(entry->variants.front());
    }
  TILEGEMM_TRY_ASSIGN(Variant variant, compile());
  add(*this, name, encodeBundle({{variant}, key}));
  return variant;
}

//===----------------------------------------------------------------------===//
// Machine code
//===----------------------------------------------------------------------===//

/// The driver gives back only relocatable machine code, which is slower.
static Result<Ptxas> chosenPtxas() {
  const char *named = getenv("TILEGEMM_PTXAS");
  TILEGEMM_TRY_ASSIGN(Ptxas ptxas,
                      named ? Ptxas{llvm::StringRef(named).trim().str()}
                            : Ptxas::find());
  ptxas.isQuiet = true;
  return ptxas;
}

static Result<Variant> assemble(const Ptxas &ptxas, Variant variant,
                                int gpuVersion) {
  std::vector<Result<std::string>> cubins(variant.kernels.size());
  parallelFor(cubins.size(), [&](size_t i) {
    cubins[i] =
        ptxas.assemble(variant.kernels[i].ptx, variant.arch(), gpuVersion);
  });
  for (size_t i = 0; i < cubins.size(); ++i) {
    TILEGEMM_TRY_ASSIGN(variant.kernels[i].ptx, std::move(cubins[i]));
  }
  return variant;
}

Status
DiskCache::load(const std::string &key, const DeviceInfo &gpu,
                const std::function<Result<Variant>()> &compile,
                const std::function<Status(const Variant &)> &use) const {
  if (folder.empty()) {
    TILEGEMM_TRY_ASSIGN(Variant variant, compile());
    return use(variant);
  }
  std::optional<Result<Variant>> withPtx;
  auto findPtx = [&]() -> const Result<Variant> & {
    return withPtx ? *withPtx : withPtx.emplace(findOrCompile(key, compile));
  };
  // Its size tells one release of ptxas from another, without running it.
  uint64_t size = 0;
  if (Result<Ptxas> ptxas = chosenPtxas();
      ptxas && !fs::file_size(ptxas->path, size)) {
    Result<Variant> assembled = findOrCompile(
        concat(key, "-sm_", gpu.version, "-", size), [&]() -> Result<Variant> {
          TILEGEMM_TRY(findPtx());
          return assemble(*ptxas, *findPtx(), gpu.version);
        });
    if (assembled && use(*assembled))
      return {};
  }
  TILEGEMM_TRY(findPtx());
  return use(*findPtx());
}
