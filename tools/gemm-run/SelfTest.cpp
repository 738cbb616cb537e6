//===- SelfTest.cpp - Checking every atom and main loop -------------------===//

#include "SelfTest.h"

#include "tilegemm/Hardware/MainLoop.h"
#include "tilegemm/Runtime/Device.h"
#include "tilegemm/Support/Try.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <set>
#include <sys/wait.h>

using namespace tilegemm;
using namespace tilegemm::tools;
using llvm::outs;

static constexpr double kLeastTimeout = 1e-3, kMostTimeout = 86400;

namespace {
/// One kernel, as a row of the report and as the flags that make it.
struct Case {
  /// `atom` is empty where microscaled codes are dequantised.
  std::string atom, inputs;
  MainLoop loop;
  std::vector<std::string> flags;
  /// What follows the atom and the main loop in its config.
  std::string pins = {};
};
} // namespace

/// The other pairs of a row of the table differ only in a type's name.
static bool standsForItsRow(const Atom &atom) {
  return atom.a == atom.b && isSigned(atom.a) && atom.a != ElementType::E5M2;
}

static std::string formatOf(const Atom &atom) {
  if (atom.scale == ElementType::E4M3)
    return "nvfp4";
  return bitsOf(atom.a) == 8 ? "mxfp8" : "mxfp4";
}

/// They have no main loop yet.
static std::vector<Case> casesOf(const Atom &atom, const Arch &arch) {
  if (atom.scale) {
    // Other targets dequantise, for the mma.sync that suits them best.
    Case plain = {atom.existsOn(arch) ? atom.name() : "",
                  formatOf(atom),
                  {},
                  {"--microscaled", formatOf(atom)}};
    if (!atom.usesTensorMemory())
      return {plain};
    Case tiled = plain;
    tiled.inputs += ", tiled";
    tiled.flags.back() += "-tiled";
    return {plain, tiled};
  }
  // The atom vector widens integers to its own type.
  std::string type(
      nameOf(atom.a == ElementType::S32 ? ElementType::S8 : atom.a)),
      sums(nameOf(atom.accumulator));
  return {{atom.name(),
           concat(type, " into ", sums),
           {},
           {"--dtype", type, "--acc-dtype", sums}}};
}

static Shape shapeFor(const Atom &atom, bool emulates) {
  // M ends within a tile, and K takes the ring round more than once. On a GPU,
  // most blocks take several tiles.
  Shape shape = emulates ? Shape{72, 64, 1024} : Shape{4000, 2048, 2048};
  // Most GPUs would take too long over these.
  if (!emulates && (atom.kind == AtomKind::Fma || atom.a == ElementType::F64))
    shape = {1000, 1024, 1024};
  // Each block of a pair has rows, and TMA takes the scales of both operands.
  if (emulates && atom.usesTensorMemory())
    shape = {200, 128, 1024};
  if (atom.isVector())
    shape.m = 1;
  return shape;
}

static std::string configOf(const Case &own, const Arch &arch) {
  // Unless it is told otherwise, a target with tcgen05 dequantises nothing.
  std::string atom =
      own.atom.empty() && arch.hasTensorMemory ? "mma" : own.atom;
  return concat(atom.empty() ? "" : concat("atom=", atom, ","),
                "main_loop=", nameOf(own.loop), own.pins);
}

/// Each of `cases` for lone blocks, and for pairs.
static std::vector<Case> withPairs(std::vector<Case> cases) {
  for (size_t i = 0, count = cases.size(); i < count; ++i) {
    Case paired = cases[i];
    paired.inputs += ", pairs";
    paired.pins = ",swap=0,cluster=2x1";
    cases[i].pins = ",cluster=1x1";
    cases.push_back(paired);
  }
  return cases;
}

static std::vector<Case> casesOf(const Arch &arch, bool emulates) {
  std::vector<Case> cases;
  for (const Atom &atom : allAtoms()) {
    bool isDequantized = atom.scale && !atom.usesTensorMemory();
    if (!standsForItsRow(atom) || !(isDequantized || atom.existsOn(arch)))
      continue;
    for (MainLoop loop :
         {MainLoop::Multistage, MainLoop::WarpSpecialized, MainLoop::Direct}) {
      if (!whyNotFed(loop, arch, atom, {kWarpgroupWarps, 1}).empty())
        continue;
      for (Case own : atom.usesTensorMemory() ? withPairs(casesOf(atom, arch))
                                              : casesOf(atom, arch)) {
        own.loop = loop;
        own.flags.insert(own.flags.end(),
                         {"--shape", concat(shapeFor(atom, emulates)),
                          "--layout", "nt", "--target", std::string(arch.name),
                          "--config", configOf(own, arch), "--check",
                          emulates ? "--emulate" : "--bench"});
        cases.push_back(own);
      }
    }
  }
  return cases;
}

/// The rest of the first line that has `label`.
static std::string after(llvm::StringRef label, llvm::StringRef output) {
  return output.split(label).second.split('\n').first.str();
}

static std::string verdictOf(const Outcome &outcome, double timeout) {
  const auto &[status, output] = outcome;
  if (WIFSIGNALED(status))
    return WTERMSIG(status) == SIGALRM
               ? concat("FAILED: no result after ", timeout, " s")
               : concat("FAILED: ended by signal ", WTERMSIG(status));
  if (status != 0)
    return "FAILED: " + after("error: ", output);
  std::string time = after("bench: ", output);
  return time.empty() ? "ok" : "ok, " + time;
}

/// Each adds only the kernels that those before it lack.
static Result<std::vector<const Arch *>>
archsToTest(const SelfTestOptions &options) {
  std::optional<DeviceInfo> gpu;
  if (!options.emulates) {
    Result<DeviceInfo> found = Device::describe(options.device);
    if (!found)
      return makeError(found.error().message,
                       "; add --emulate to run the kernels on the CPU");
    gpu = *found;
  }
  TILEGEMM_TRY_ASSIGN(
      Target target,
      chooseTarget({.name = options.target, .gpu = gpu ? &*gpu : nullptr}));
  if (gpu && !target.arch->runsOn(gpu->version))
    return makeError(gpu->name, " is sm_", gpu->version, " and cannot run ",
                     target.arch->name, "; drop --target, or add --emulate");
  outs() << concat("tilegemm " TILEGEMM_VERSION " on ",
                   gpu ? concat(gpu->name, ", sm_", gpu->version, " with ",
                                gpu->smCount, " SMs")
                       : "the emulator",
                   "\n");
  std::vector<const Arch *> archs = {target.arch};
  for (const Arch &arch : allArchs())
    if (gpu && options.target.empty() && arch.isOptIn &&
        arch.runsOn(gpu->version))
      archs.push_back(&arch);
  return archs;
}

static std::string rowOf(std::string_view target, std::string_view atom,
                         std::string_view inputs, std::string_view loop) {
  return llvm::formatv("{0,-8} {1,-13} {2,-21} {3,-17} ", target, atom, inputs,
                       loop);
}

Status tools::selfTest(const SelfTestOptions &options, RunCommand run) {
  if (!(kLeastTimeout <= options.timeout && options.timeout <= kMostTimeout))
    return makeError("--timeout is ", options.timeout, "; it must be from ",
                     kLeastTimeout, " to ", kMostTimeout, " seconds");
  TILEGEMM_TRY_ASSIGN(auto archs, archsToTest(options));

  std::set<std::tuple<std::string, std::string, MainLoop>> seen;
  std::vector<std::string> rows;
  std::vector<Command> commands;
  for (const Arch *arch : archs) {
    for (const auto &[atom, inputs, loop, flags, pins] :
         casesOf(*arch, options.emulates)) {
      if (!seen.emplace(atom, inputs, loop).second)
        continue;
      rows.push_back(rowOf(arch->name, atom.empty() ? "dequantised" : atom,
                           inputs, nameOf(loop)));
      commands.push_back({"gemm-run", concat("--device=", options.device),
                          concat("--seed=", options.seed)});
      llvm::append_range(commands.back(), flags);
    }
  }

  outs() << rowOf("target", "atom", "inputs", "main loop") << "result\n";
  CommandQueue queue(commands, options.timeout, run);
  std::vector<std::string> failed;
  for (auto [row, command] : llvm::zip_equal(rows, commands)) {
    (outs() << row).flush();
    TILEGEMM_TRY_ASSIGN(Outcome outcome, queue.next());
    outs() << verdictOf(outcome, options.timeout) << "\n";
    if (outcome.status != 0)
      failed.push_back(llvm::join(command, " "));
  }
  if (failed.empty()) {
    outs() << "all " << rows.size() << " kernels passed\n";
    return {};
  }
  outs() << "\nThese commands repeat what failed:\n"
         << llvm::join(failed, "\n") << "\n";
  return makeError(failed.size(), " of ", rows.size(),
                   " kernels failed; please send in this report");
}
