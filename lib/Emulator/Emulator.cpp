//===- Emulator.cpp - Run any target's kernel on the CPU ------------------===//

#include "tilegemm/Emulator/Emulator.h"

#include "Device/Scheduler.h"
#include "Device/SharedMemory.h"
#include "HostCode.h"
#include "HostLowering.h"
#include "tilegemm/Compiler/Program.h"
#include "tilegemm/Hardware/Atom.h"
#include "tilegemm/Support/Try.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Module.h"

#include <iomanip>

using namespace tilegemm;
using namespace tilegemm::emulator;

Status tilegemm::checkEmulationLimit(const Sizes &sizes, Grouping grouping,
                                     const EmulatorOptions &options) {
  // A thin problem costs as much as the tiles that cover it. Small groups get
  // small tiles.
  int tile = grouping == Grouping::None ? 64 : 16;
  auto [shape, groups] = sizes;
  WorkGrid grid = {.tile = {tile, tile, tile}, .grouping = grouping};
  double work = grid.workOf(shape, groups).steps * tile * tile * tile;
  if (work <= static_cast<double>(options.limit))
    return {};
  return makeError(std::fixed, std::setprecision(0),
                   groups > 1 ? concat(groups, " groups of ") : "", shape,
                   " is too large to emulate: it takes ", work,
                   " multiply-adds in whole tiles, and the limit is ",
                   options.limit,
                   ". Raise it with --emulate-limit, or with "
                   "emulate_limit= in Python");
}

/// Refuses a launch that the target's driver would.
static Status checkLaunch(const Manifest &manifest) {
  if (manifest.threads < kWarpSize || manifest.threads > 1024 ||
      manifest.threads % kWarpSize)
    return makeError("a block of ", manifest.threads,
                     " threads cannot be emulated; use 1 to 32 whole warps");
  if (manifest.sharedBytes < 0 ||
      manifest.sharedBytes > manifest.arch->sharedBytes)
    return makeError("the kernel asks for ", manifest.sharedBytes,
                     " bytes of shared memory, but ", manifest.arch->name,
                     " gives a block ", manifest.arch->sharedBytes);
  return {};
}

namespace {
/// One function of the program, compiled for the host.
struct Entry {
  Manifest manifest;
  HostCode code;
  Kernel kernel;
};
} // namespace

struct EmulatedKernel::State {
  Entry main;
  std::optional<Entry> repack;
};

EmulatedKernel::EmulatedKernel(std::unique_ptr<State> state)
    : state(std::move(state)) {}
EmulatedKernel::EmulatedKernel(EmulatedKernel &&) noexcept = default;
EmulatedKernel &EmulatedKernel::operator=(EmulatedKernel &&) noexcept = default;
EmulatedKernel::~EmulatedKernel() = default;

static Result<Entry> compileEntry(const Program &program,
                                  const Manifest &manifest) {
  if (Status legal = checkLaunch(manifest); !legal)
    return legal.error();

  mlir::OwningOpRef<mlir::ModuleOp> module = program.module().clone();
  mlir::MLIRContext &context = *module->getContext();
  mlir::registerBuiltinDialectTranslation(context);
  mlir::registerLLVMDialectTranslation(context);
  std::string diagnostics;
  mlir::ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic &error) {
    diagnostics +=
        concat(describe(error.getLocation()), ": ", error.str(), "\n");
  });

  auto llvmContext = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> llvmModule;
  llvm::FailureOr<std::vector<Site>> sites = lowerToHost(*module, manifest);
  if (succeeded(sites))
    llvmModule = mlir::translateModuleToLLVMIR(*module, *llvmContext);
  if (!llvmModule)
    return makeError(llvm::StringRef(diagnostics).rtrim().str());

  Result<HostCode> code = compileForHost(std::move(llvmContext),
                                         std::move(llvmModule), kEntrySymbol);
  if (!code)
    return code.error();
  Kernel kernel{code->entry, std::move(*sites), code->frameBytes};
  return Entry{manifest, std::move(*code), std::move(kernel)};
}

Result<EmulatedKernel> EmulatedKernel::compile(const Program &program) {
  const Manifest &manifest = program.manifest();
  auto state = std::make_unique<State>();
  TILEGEMM_TRY_ASSIGN(state->main, compileEntry(program, manifest));
  if (!manifest.repacks.empty()) {
    TILEGEMM_TRY_ASSIGN(state->repack,
                        compileEntry(program, repackManifest(manifest)));
  }
  return EmulatedKernel(std::move(state));
}

EmulatedKernel EmulatedKernel::withSplit(int count) const {
  auto other = std::make_unique<State>(*state);
  other->main.manifest.grid.splitK = count;
  return EmulatedKernel(std::move(other));
}

const Manifest &EmulatedKernel::manifest() const {
  return state->main.manifest;
}

Result<EmulationReport>
EmulatedKernel::run(std::span<const Argument> arguments,
                    const EmulatorOptions &options) const {
  Result<Binding> binding = bindArguments(manifest(), arguments);
  if (!binding)
    return binding.error();
  if (Status small = checkEmulationLimit(binding->sizes,
                                         manifest().grid.grouping, options);
      !small)
    return small.error();
  std::vector<std::byte> repacked(binding->size.repackedBytes, kPoison);
  auto launch = [&](const Entry &entry, int64_t blocks, bool repacks) {
    return runGrid(entry.kernel, entry.manifest, *binding, blocks,
                   GlobalMemory(entry.manifest, *binding, repacked, repacks),
                   options.seed);
  };
  if (state->repack)
    TILEGEMM_TRY(
        launch(*state->repack, binding->repackBlocks, /*repacks=*/true));
  return launch(state->main, binding->size.blocks, /*repacks=*/false);
}
