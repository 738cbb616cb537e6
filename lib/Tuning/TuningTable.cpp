//===- TuningTable.cpp - Configs that were found by timing ----------------===//

#include "tilegemm/Tuning/TuningTable.h"

#include "Features.h"
#include "tilegemm/Planner/Planner.h"
#include "tilegemm/Support/File.h"
#include "tilegemm/Support/Text.h"
#include "tilegemm/Support/Try.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <bit>
#include <cstring>
#include <fcntl.h>
#include <set>
#include <sys/file.h>
#include <unistd.h>

using namespace tilegemm;
namespace json = llvm::json;

/// Version 2 adds features, which a reader of version 1 would overlook.
static constexpr int kBareVersion = 1, kVersion = 2;

static TuningTable::Key keyOf(const Problem &problem, const Target &target,
                              const Config &pins) {
  return {bareProductOf(problem), featuresOf(problem, pins),
          std::string(target.arch->name), target.smCount};
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

/// Null if there is none. Letter case and punctuation do not matter.
static const json::Value *findField(const json::Value &object,
                                    llvm::StringRef name) {
  const json::Object *fields = object.getAsObject();
  if (!fields)
    return nullptr;
  if (const json::Value *exact = fields->get(name))
    return exact;
  for (const auto &[key, value] : *fields)
    if (lettersAndDigits(key.str()) == lettersAndDigits(name))
      return &value;
  return nullptr;
}

/// The field `name`, of one of the types that llvm::json reads.
template <typename T>
static Result<T> readField(const json::Value &object, llvm::StringRef name) {
  const json::Value *field = findField(object, name);
  if (!field)
    return makeError("'", name.str(), "' is missing");
  T value = {};
  json::Path::Root root(name);
  if (!fromJSON(*field, value, root))
    return makeError(llvm::toString(root.getError()));
  return value;
}

/// The string field `name`, put through `parse`.
template <typename T>
static Result<T> parseField(const json::Value &object, llvm::StringRef name,
                            Result<T> (*parse)(std::string_view)) {
  TILEGEMM_TRY_ASSIGN(auto text, readField<std::string>(object, name));
  return parse(text);
}

static Result<Major> parseMajor(std::string_view name) {
  const auto *found =
      std::ranges::find(kMajorNames, lettersAndDigits(name), lettersAndDigits);
  if (found == kMajorNames.end())
    return makeError("'major' is '", name, "', not one of ",
                     commaSeparated(kMajorNames, std::identity()));
  return static_cast<Major>(found - kMajorNames.begin());
}

static Result<MatrixTraits> readTraits(const json::Value &entry,
                                       llvm::StringRef name) {
  const json::Value *matrix = findField(entry, name);
  if (!matrix)
    return makeError("'", name.str(), "' is missing");
  MatrixTraits traits;
  TILEGEMM_TRY_ASSIGN(traits.type,
                      parseField(*matrix, "type", parseElementType));
  TILEGEMM_TRY_ASSIGN(traits.major, parseField(*matrix, "major", parseMajor));
  TILEGEMM_TRY_ASSIGN(traits.alignBits, readField<int>(*matrix, "align_bits"));
  TILEGEMM_TRY_ASSIGN(traits.extentBits,
                      readField<int>(*matrix, "extent_bits"));
  return traits;
}

/// `exact` has the keys whose architecture was spelt as --tune writes it.
static Status readEntry(const json::Value &entry, TuningTable::Entries &into,
                        std::set<TuningTable::Key> &exact) {
  TuningTable::Key key;
  Problem &problem = key.problem;
  TILEGEMM_TRY_ASSIGN(problem.shape, parseField(entry, "shape", parseShape));
  TILEGEMM_TRY_ASSIGN(problem.a, readTraits(entry, "a"));
  TILEGEMM_TRY_ASSIGN(problem.b, readTraits(entry, "b"));
  TILEGEMM_TRY_ASSIGN(problem.c, readTraits(entry, "c"));
  TILEGEMM_TRY_ASSIGN(problem.accumulator,
                      parseField(entry, "accumulator", parseElementType));
  if (findField(entry, "features")) {
    TILEGEMM_TRY_ASSIGN(auto text, readField<std::string>(entry, "features"));
    key.features = normalizeName(text);
  }
  TILEGEMM_TRY_ASSIGN(key.arch, readField<std::string>(entry, "arch"));
  TILEGEMM_TRY_ASSIGN(key.smCount, readField<int>(entry, "sm_count"));
  TuningTable::Winner winner;
  TILEGEMM_TRY_ASSIGN(winner.config, parseField(entry, "config", parseConfig));
  TILEGEMM_TRY_ASSIGN(winner.measuredUs,
                      readField<double>(entry, "measured_us"));

  // Of two entries for one call, the one that --tune wrote is kept.
  if (findArch(key.arch)) {
    exact.insert(key);
  } else if (Result<Target> target = resolveTarget(key.arch)) {
    key.arch = target->arch->name;
    if (exact.contains(key))
      return {};
  }
  into[key] = winner;
  return {};
}

/// llvm::json recurses without limit, so a damaged file could exhaust the
/// stack.
static bool nestsTooDeeply(llvm::StringRef text) {
  constexpr int kMaxDepth = 64;
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size() && depth <= kMaxDepth; ++i) {
    char c = text[i];
    if (c == '\\')
      ++i;
    else if (c == '"')
      inString = !inString;
    else if (!inString)
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
  }
  return depth > kMaxDepth;
}

static Result<TuningTable::Entries> readFile(std::string_view path) {
  auto damaged = [&](const auto &...parts) {
    return makeError("the tuning file '", path, "' is damaged: ", parts...,
                     "; repair it, or delete it and tune again");
  };
  Result<std::string> file = readText(std::string(path));
  if (!file)
    return makeError("cannot read the tuning file '", path,
                     "': ", file.error().message);
  llvm::StringRef text = *file;
  text.consume_front("\xEF\xBB\xBF");
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}))
    return makeError("the tuning file '", path,
                     "' is in UTF-16; save it as UTF-8");
  if (nestsTooDeeply(text))
    return damaged("it nests too deeply");
  llvm::Expected<json::Value> root = json::parse(text);
  if (!root)
    return damaged(llvm::toString(root.takeError()));

  Result<int64_t> version = readField<int64_t>(*root, "version");
  if (!version)
    return damaged(version.error().message);
  if (*version != kBareVersion && *version != kVersion)
    return makeError("the tuning file '", path, "' has version ", *version,
                     " and this tilegemm reads versions up to ", kVersion,
                     "; update tilegemm, or tune again into a new file");
  const json::Value *field = findField(*root, "entries");
  const json::Array *list = field ? field->getAsArray() : nullptr;
  if (!list)
    return damaged("'entries' is not a list");

  TuningTable::Entries entries;
  std::set<TuningTable::Key> exact;
  for (size_t i = 0; i < list->size(); ++i)
    if (Status status = readEntry((*list)[i], entries, exact); !status)
      return damaged("in entry ", i, ", ", status.error().message);
  return entries;
}

Result<TuningTable> TuningTable::load(std::string_view path) {
  TuningTable table;
  table.path = path;
  TILEGEMM_TRY_ASSIGN(table.entries, readFile(path));
  return table;
}

/// Fails if no call has such a key.
static Status checkMatchable(const TuningTable::Key &key) {
  const Problem &problem = key.problem;
  if (!findArch(key.arch))
    return makeError(
        "its arch is '", key.arch, "', not one of ",
        commaSeparated(allArchs(), [](const Arch &arch) { return arch.name; }));
  TILEGEMM_TRY(resolveTarget(key.arch, nullptr, key.smCount));
  for (const MatrixTraits &traits : {problem.a, problem.b, problem.c})
    for (int bits : {traits.alignBits, traits.extentBits})
      if (bits < bitsOf(traits.type) || bits > kMaxAccessBits ||
          !std::has_single_bit(static_cast<unsigned>(bits)))
        return makeError("it has an align_bits or extent_bits of ", bits,
                         ", not a power of two from ", bitsOf(traits.type),
                         " to ", kMaxAccessBits);
  // Features such as microscales allow other types.
  return key.features.empty() ? checkTypes(problem) : Status();
}

std::vector<std::string> TuningTable::warnings() const {
  std::vector<std::string> warnings;
  for (const auto &[key, winner] : entries)
    if (Status status = checkMatchable(key); !status)
      warnings.push_back(concat("in the tuning file '", path,
                                "', the entry for ", key.problem.shape,
                                " matches no call: ", status.error().message));
  return warnings;
}

Result<Config> TuningTable::refine(const Problem &problem, const Target &target,
                                   const Config &pins) const {
  auto found = entries.empty() ? entries.end()
                               : entries.find(keyOf(problem, target, pins));
  if (found == entries.end())
    return pins;
  const Config &tuned = found->second.config;
  if (Result<Ranking> alone = rankPlans(problem, target, tuned); !alone)
    return makeError("in the tuning file '", path, "', ",
                     alone.error().message);
  Result<Ranking> together = rankPlans(problem, target, merge(pins, tuned));
  if (!together)
    return pins;

  // A count of warps agrees with any grid of that size, and a family of atoms
  // with any of its members.
  Config wanted = pins;
  if (tuned.warps && wanted.warpCount == tuned.warps->size())
    wanted.warpCount = std::nullopt;
  if (tuned.atom == together->plans.front().config().atom)
    wanted.atom = std::nullopt;
  Config both = merge(wanted, tuned);
  return both == merge(tuned, wanted) ? both : pins;
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

static json::Object writeTraits(const MatrixTraits &traits) {
  return json::Object{
      {"type", llvm::StringRef(nameOf(traits.type))},
      {"major", llvm::StringRef(kMajorNames[static_cast<int>(traits.major)])},
      {"align_bits", traits.alignBits},
      {"extent_bits", traits.extentBits}};
}

static json::Value writeTable(const TuningTable::Entries &entries) {
  json::Array list;
  int version = kBareVersion;
  for (const auto &[key, winner] : entries) {
    list.push_back(json::Object{
        {"shape", concat(key.problem.shape)},
        {"a", writeTraits(key.problem.a)},
        {"b", writeTraits(key.problem.b)},
        {"c", writeTraits(key.problem.c)},
        {"accumulator", llvm::StringRef(nameOf(key.problem.accumulator))},
        {"arch", key.arch},
        {"sm_count", key.smCount},
        {"config", toString(winner.config)},
        {"measured_us", winner.measuredUs}});
    if (!key.features.empty()) {
      (*list.back().getAsObject())["features"] = key.features;
      version = kVersion;
    }
  }
  return json::Object{{"version", version}, {"entries", std::move(list)}};
}

/// Writes beside `path` and renames, so that no reader sees half a file.
static llvm::Error replaceFile(llvm::StringRef path, const json::Value &value) {
  auto temporary = llvm::sys::fs::TempFile::create(path + ".%%%%%%.tmp");
  if (!temporary)
    return temporary.takeError();
  llvm::raw_fd_ostream out(temporary->FD, /*shouldClose=*/false);
  out << llvm::formatv("{0:2}\n", value);
  out.flush();
  std::error_code code = out.error();
  out.clear_error();
  if (code)
    return llvm::joinErrors(llvm::errorCodeToError(code), temporary->discard());
  return temporary->keep(path);
}

Status TuningTable::record(std::string_view path, const Problem &problem,
                           const Target &target, const Config &config,
                           double measuredUs) {
  auto cannotWrite = [&](std::string_view reason) {
    return makeError("cannot write the tuning file '", path, "': ", reason);
  };
  // Writers lock the folder, since the file itself is replaced.
  std::string folder = llvm::sys::path::parent_path(path).str();
  int lock =
      ::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (lock < 0)
    return cannotWrite(std::strerror(errno));
  llvm::scope_exit unlock([&] { ::close(lock); });
  ::flock(lock, LOCK_EX);

  Entries entries;
  if (llvm::sys::fs::exists(path)) {
    TILEGEMM_TRY_ASSIGN(entries, readFile(path));
  }
  entries[keyOf(problem, target, config)] = {config, measuredUs};
  if (llvm::Error error = replaceFile(path, writeTable(entries)))
    return cannotWrite(llvm::toString(std::move(error)));
  return {};
}
