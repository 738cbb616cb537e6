//===- GemmRun.cpp - Run, check, time and tune a kernel -------------------===//

#include "Check.h"
#include "Function.h"
#include "GpuOperands.h"
#include "KernelArguments.h"
#include "KernelCheck.h"
#include "Randomize.h"
#include "ReferenceEpilogue.h"
#include "RunSizes.h"
#include "SelfTest.h"
#include "StandardEpilogue.h"
#include "Tune.h"
#include "common/Process.h"
#include "common/ProductFlags.h"
#include "common/Tools.h"
#include "tilegemm/Emulator/Emulator.h"
#include "tilegemm/Planner/Report.h"
#include "tilegemm/Runtime/Binding.h"
#include "tilegemm/Support/Try.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

#include <iomanip>

using namespace tilegemm;
using namespace tilegemm::tools;
using llvm::formatv;
using llvm::outs;
namespace cl = llvm::cl;

static constexpr const char *kDefaultTuningFile = "tilegemm-tuning.json";

namespace {
struct Flags : KernelFlags {
  cl::cat category{toolCategory()};
  cl::opt<bool> check{"check", category,
                      cl::desc("Compare the result with a reference in f64")};
  cl::opt<bool> integers{
      "integers", category,
      cl::desc("Check exactly, on inputs that are small integers")};
  cl::opt<std::string> offsets{
      "offsets", category, cl::value_desc("end,end,..."),
      cl::desc("Where each group ends (default random)")};
  cl::list<std::string> arguments{
      "arg", category, cl::CommaSeparated, cl::value_desc("number=value"),
      cl::desc("A gemm.kernel's argument, counted from 0: a matrix's "
               "sizes, as in 1=64x?,\nor a scalar's value, as in 3=0.5")};
  cl::opt<bool> bench{
      "bench", category,
      cl::desc("Time the kernel, with L2 cold, or a function of --on-gpu")};
  cl::opt<bool> tune{
      "tune", category,
      cl::desc("Time the best candidates, and add the fastest to "
               "the --tuning file\n(default tilegemm-tuning.json)")};
  DecimalFlag<unsigned> tuneCount{
      "tune-count", category, cl::value_desc("count"),
      cl::init(kUsualTunedCandidates),
      cl::desc("The candidates that --tune times (default 24)")};
  cl::opt<bool> selfTest{
      "self-test", category,
      cl::desc(
          "Check and time each atom in each main loop, and print a report")};
  cl::opt<double> timeout{
      "timeout", category, cl::value_desc("seconds"), cl::init(30),
      cl::desc("How long --self-test waits for each kernel (default 30)")};
  DecimalFlag<int> device{"device", category, cl::value_desc("number"),
                          cl::desc("The GPU to run on (default 0)")};
  cl::opt<bool> emulate{"emulate", category,
                        cl::desc("Run the kernel on the CPU")};
  /// Only for scripts/run.sh.
  cl::opt<bool> emulateWithoutGpu{"emulate-without-gpu", category, cl::Hidden,
                                  cl::desc("Emulate only if there is no GPU")};
  DecimalFlag<int64_t> emulateLimit{
      "emulate-limit", category, cl::value_desc("count"),
      cl::init(kDefaultEmulationLimit),
      cl::desc("The most multiply-adds to emulate (default 2^32)")};
  DecimalFlag<uint64_t> seed{
      "seed", category, cl::value_desc("number"),
      cl::desc("Picks the inputs, and the emulator's order of warps")};

  bool checks() const { return check || integers; }
  bool times() const { return bench || tune; }
  bool needsKernel() const {
    return tune || integers || shape.getNumOccurrences() || device != 0 ||
           batch || mGroups || kGroups || !offsets.empty();
  }
  EmulatorOptions emulatorOptions() const { return {seed, emulateLimit}; }
  std::string tuningFile() const {
    return tuning.empty() ? kDefaultTuningFile : tuning.getValue();
  }
};

/// One run of the tool, a step to a method.
class Runner {
public:
  /// If it `checksQuickly`, it compares a smaller sample of a large result.
  explicit Runner(const Flags &flags, bool checksQuickly = false)
      : flags(flags), checksQuickly(checksQuickly), random(flags.seed) {}
  Status run();

private:
  Status chooseDevice();
  bool runsFunction() const;
  Status runWholeFunction();
  Status findHandWritten();
  Result<RunSizes> chooseHandWrittenSizes();
  Status chooseShape();
  Status loadTuning();
  Status makeArguments(const Manifest &manifest);
  Status execute(const Program &program);
  Result<Arithmetic> expectedArithmetic(const Manifest &manifest);
  Status executeAndCheck(const Program &program);
  Status executeAndInterpret(const Program &program);
  Status printTime(const Stopwatch &stopwatch);

  Problem sizedProblem() const {
    Problem problem = *job.problem;
    problem.shape = shape;
    problem.groups = sizes.groups;
    return problem;
  }

  const Flags &flags;
  bool checksQuickly;
  std::mt19937_64 random;
  /// Null when emulating.
  Device *device = nullptr;
  Job job;
  /// The source, if it is a gemm.kernel that the interpreter is to judge.
  std::optional<Program> handWritten;
  KernelSizes handWrittenSizes;
  RunSizes sizes;
  /// As --shape gives it; the first, of a list.
  Shape shape;
  std::vector<Operand> operands;
  std::optional<Kernel> kernel;
};
} // namespace

Status Runner::chooseDevice() {
  if (!flags.emulate) {
    Result<Device *> gpu = Device::open(flags.device);
    if (gpu) {
      device = *gpu;
      return {};
    }
    if (!flags.emulateWithoutGpu)
      return makeError(gpu.error().message,
                       "; add --emulate to run the kernel on the CPU");
    llvm::WithColor::note()
        << "emulating, since " << gpu.error().message << "\n";
  }
  if (flags.times())
    return makeError(flags.bench ? "--bench" : "--tune",
                     " needs a GPU; the emulator says nothing about speed");
  return {};
}

/// Otherwise the file's only kernel runs alone, as if it were a gemm.matmul.
bool Runner::runsFunction() const {
  return job.host &&
         !(job.host->isOneLaunch() &&
           (flags.needsKernel() || (flags.bench && !flags.onGpu) ||
            (flags.check && !checkReferenceCost(*job.host, kDefaultSize))));
}

Status Runner::runWholeFunction() {
  if (flags.needsKernel())
    return makeError("--tune, --integers, --shape, --device and the flags of "
                     "groups are for one kernel, and ",
                     job.sourceName, " has other code too; drop them");
  if (flags.bench && (flags.check || !flags.onGpu))
    return makeError("--bench times a whole function only with --on-gpu, and "
                     "without --check");
  if (device)
    TILEGEMM_TRY(device->checkRuns(*job.target.arch));
  job.host->configure(job.target, job.pins, flags.tuning);
  return runFunction(
      job,
      {device ? std::nullopt : std::optional(flags.emulatorOptions()),
       flags.check, flags.seed, kDefaultSize, flags.bench ? device : nullptr});
}

Status Runner::findHandWritten() {
  if (job.source && !job.host) {
    TILEGEMM_TRY_ASSIGN(Program source, job.open());
    if (isHandWritten(source))
      handWritten = std::move(source);
  }
  if (!handWritten && !flags.arguments.empty())
    return makeError("--arg is only for a hand-written gemm.kernel; drop it");
  return {};
}

Result<RunSizes> Runner::chooseHandWrittenSizes() {
  TILEGEMM_TRY_ASSIGN(GivenSizes given, readSizes(flags));
  if (given.grouping != Grouping::None || flags.offsets.getNumOccurrences())
    return makeError(job.sourceName,
                     " is a gemm.kernel, which has no groups; give one "
                     "--shape, and drop --offsets and the flags of groups");
  std::vector<std::string> arguments(flags.arguments.begin(),
                                     flags.arguments.end());
  given.shapes.resize(1, {kDynamic, kDynamic, kDynamic});
  TILEGEMM_TRY_ASSIGN(
      handWrittenSizes,
      chooseKernelSizes(*handWritten, given.shapes.front(), arguments));
  return RunSizes{Grouping::None, {handWrittenSizes.shape}};
}

Status Runner::chooseShape() {
  std::optional<std::string> offsets;
  if (flags.offsets.getNumOccurrences())
    offsets = flags.offsets;
  TILEGEMM_TRY_ASSIGN(sizes, handWritten
                                 ? chooseHandWrittenSizes()
                                 : chooseSizes(job, flags, offsets, random));
  shape = sizes.shapes.front();
  if (job.problem)
    shape.n *= job.problem->halves.size();
  if (device)
    TILEGEMM_TRY(device->checkRuns(*job.target.arch));
  else if (sizes.grouping != Grouping::List)
    TILEGEMM_TRY(checkEmulationLimit({shape, sizes.groups}, sizes.grouping,
                                     flags.emulatorOptions()));
  if (flags.times() && llvm::all_of(sizes.shapes, [&](const Shape &own) {
        return own.m == 0 || own.n == 0;
      }))
    return makeError(shape,
                     " has an empty result, so there is nothing to time");
  return {};
}

Status Runner::loadTuning() {
  if (!flags.tune)
    return job.problem ? job.applyTuning(flags.tuning, sizedProblem())
                       : Status();
  TILEGEMM_TRY(job.problem);
  if (flags.tuneCount == 0)
    return makeError("--tune-count must be at least 1");
  // A damaged file should not come to light only after the timing.
  if (llvm::sys::fs::exists(flags.tuningFile()))
    TILEGEMM_TRY(TuningTable::load(flags.tuningFile()));
  return {};
}

/// As --arg takes it.
static std::string describeOperand(const Operand &operand) {
  if (operand.refs.empty())
    return concat(std::setprecision(10), operand.scalar);
  return concat(operand.refs[0].sizes[0], "x", operand.refs[0].sizes[1]);
}

/// The scales of codes are small, as in a real model. Otherwise many results
/// would be infinite in f16, and would hide any fault.
static double largestValueOf(Part part, std::span<const ArgumentSpec> specs) {
  ElementType a = specs[0].traits.type, codes = specs[1].traits.type;
  bool scalesCodes =
      findPart(specs, Part::WeightScale)
          ? part == Part::WeightScale || part == Part::WeightScaleUp
          : part == Part::FactorB || part == Part::FactorUp;
  bool areLarge = multipliedTypes(a, codes).second != codes;
  return scalesCodes && areLarge ? 4.0 / (1 << bitsOf(codes)) : 1;
}

Status Runner::makeArguments(const Manifest &manifest) {
  if (handWritten) {
    TILEGEMM_TRY_ASSIGN(operands,
                        makeKernelArguments(*handWritten, handWrittenSizes,
                                            manifest.arguments, flags.integers,
                                            random));
    outs() << "arguments: " << commaSeparated(operands, describeOperand)
           << "\n";
    TILEGEMM_TRY(bindArguments(manifest, argumentsOf(operands)));
    return {};
  }
  TILEGEMM_TRY_ASSIGN(operands, allocateOperands(manifest, sizes));
  TILEGEMM_TRY(bindArguments(manifest, argumentsOf(operands)));
  // Only the signature tells the inputs of the flags' epilogue apart.
  std::span<const ArgumentSpec> specs =
      job.source ? manifest.arguments : job.signature.arguments;
  for (auto [operand, given] : llvm::zip_equal(operands, specs)) {
    const ArgumentSpec &spec = operand.spec;
    // Thread-level source does not say whether it rounds to tf32, so it gets
    // values that such rounding leaves alone.
    ElementType values = spec.traits.type;
    if (values == ElementType::F32 && !job.problem)
      values = ElementType::TF32;
    if (kindOf(spec.part) != PartKind::Indices &&
        (!spec.written || spec.updated))
      randomize(operand, values, flags.integers, random,
                largestValueOf(given.part, specs));
    if (spec.part == Part::NormEpsilon)
      operand.scalar = std::abs(operand.scalar);
  }
  // An index that is out of range saves work, and would flatter the time.
  drawIndexOperands(operands, sizes, /*strays=*/!flags.times(), random);
  for (auto [operand, spec] : llvm::zip(operands, job.signature.arguments))
    if (kindOf(spec.part) == PartKind::Coefficient)
      operand.scalar = spec.part == Part::Alpha ? flags.alpha : flags.beta;
  return {};
}

static void printBankConflicts(const EmulationReport &report) {
  outs() << formatv("bank conflicts: {0} in the main loop, {1} in all\n",
                    report.mainLoopBankConflicts, report.bankConflicts);
  for (const SharedAccessCount &count : report.sharedAccesses)
    if (count.conflicts > 0)
      outs() << formatv("  {0} in {1} accesses by {2} at {3}{4}\n",
                        count.conflicts, count.accesses, count.op,
                        count.location,
                        count.inMainLoop ? ", in the main loop" : "");
}

Status Runner::execute(const Program &program) {
  const Manifest &manifest = program.manifest();
  std::vector<Argument> refs = argumentsOf(operands);
  TILEGEMM_TRY_ASSIGN(Binding binding, bindArguments(manifest, refs));
  outs() << formatv("kernel: {0} blocks of {1} threads, {2} bytes of shared "
                    "memory, schedule {3}\n",
                    binding.size.blocks, manifest.threads, manifest.sharedBytes,
                    nameOf(manifest.grid.schedule));
  outs().flush();
  if (device) {
    TILEGEMM_TRY_ASSIGN(kernel, loadKernel(*device, program));
    outs() << formatv("each thread: {0} registers, {1} bytes of local memory\n",
                      kernel->registers(), kernel->localBytes());
    return runOnce(*device, *kernel, operands);
  }
  TILEGEMM_TRY_ASSIGN(auto emulated, EmulatedKernel::compile(program));
  TILEGEMM_TRY_ASSIGN(auto report, emulated.run(refs, flags.emulatorOptions()));
  printBankConflicts(report);
  return {};
}

Result<Arithmetic> Runner::expectedArithmetic(const Manifest &manifest) {
  Arithmetic arithmetic;
  arithmetic.smallIntegers = flags.integers;
  if (checksQuickly)
    arithmetic.multiplyAdds /= 16;
  if (!job.source) {
    arithmetic.epilogue = standardEpilogue(job.signature);
    arithmetic.auxEpilogues = {standardEpilogue(job.signature, Part::Aux),
                               standardEpilogue(job.signature, Part::AuxUp)};
    arithmetic.epilogueRoundsLess = !!arithmetic.epilogue.compute;
  } else if (job.problem) {
    TILEGEMM_TRY_ASSIGN(Program original, job.open());
    auto [ofC, ofAux, ofAuxUp] = referenceEpilogues(std::move(original));
    arithmetic.epilogue = ofC;
    arithmetic.auxEpilogues = {ofAux, ofAuxUp};
  } else if (!manifest.isMatmul ||
             llvm::any_of(manifest.arguments, [](const ArgumentSpec &spec) {
               return spec.updated || spec.part == Part::Up ||
                      spec.part == Part::Aux || spec.part == Part::Input;
             })) {
    return makeError(
        "--check cannot tell what a lowered epilogue or "
        "hand-written kernel is meant to compute; check its source");
  }
  arithmetic.isInterleaved =
      job.problem && job.problem->quantization.isInterleaved;
  if (job.problem)
    arithmetic.precision = {job.problem->accumulator,
                            job.problem->a.type == ElementType::TF32 ||
                                job.problem->b.type == ElementType::TF32,
                            job.problem->fastAccumulation};
  else
    arithmetic.precision.accumulator = defaultAccumulator(
        operands[0].spec.traits.type, operands[1].spec.traits.type);
  return arithmetic;
}

static void printPassed(const CheckSummary &summary) {
  outs() << formatv("check passed: {0} of {1} elements compared, {2}; guards "
                    "intact\n",
                    summary.compared, summary.elements,
                    summary.exact ? "all exact" : "all within rounding error");
}

Status Runner::executeAndInterpret(const Program &program) {
  auto launch = [&] { return execute(program); };
  TILEGEMM_TRY_ASSIGN(KernelCheckSummary summary,
                      checkKernel(*handWritten, operands, random, launch));
  printPassed(summary);
  if (summary.loose > 0)
    outs() << formatv("{0} of them have loose bounds, which a fault might be "
                      "within\n",
                      summary.loose);
  return {};
}

Status Runner::executeAndCheck(const Program &program) {
  if (handWritten)
    return executeAndInterpret(program);
  TILEGEMM_TRY_ASSIGN(auto arithmetic, expectedArithmetic(program.manifest()));
  Result<CheckSummary> summary = checkProduct(
      operands, sizes, arithmetic, random, [&] { return execute(program); });
  if (!summary)
    return makeError(summary.error().message,
                     job.problem ? ""
                                 : "; if the lowered kernel has an epilogue or "
                                   "interleaved weights, check its source");
  printPassed(*summary);
  return {};
}

Status Runner::printTime(const Stopwatch &stopwatch) {
  TILEGEMM_TRY_ASSIGN(double us, stopwatch.measure(*kernel));
  TILEGEMM_TRY_ASSIGN(double backToBackUs,
                      stopwatch.measureBackToBack(*kernel));
  double operations = 0, bytes = 0;
  int64_t busyGroups = 0;
  for (int64_t i = 0; i < sizes.groups; ++i) {
    auto [m, n, k] = sizes.product(i).shape;
    operations += 2.0 * double(m) * double(n) * double(k);
    busyGroups += m > 0;
  }
  for (const Operand &operand : operands) {
    operations *= operand.spec.part == Part::Up ? 2 : 1;
    // The layers of a group without rows are never read.
    for (const MatrixRef &matrix : operand.refs)
      bytes += bitsOf(matrix.type) / 8.0 * double(matrix.sizes[0]) *
               double(matrix.sizes[1]) *
               double(std::min(matrix.layers, busyGroups)) *
               (operand.spec.updated ? 2 : 1);
  }
  outs() << formatv("bench: {0:f2} us, {1:f1} TFLOP/s, {2:f0} GB/s\n", us,
                    operations / us / 1e6, bytes / us / 1e3);
  outs() << formatv("that is in a model; back to back: {0:f2} us\n",
                    backToBackUs);
  return {};
}

Status Runner::run() {
  TILEGEMM_TRY(chooseDevice());
  TILEGEMM_TRY_ASSIGN(job,
                      Job::load(flags, device ? &device->info() : nullptr));
  TILEGEMM_TRY(findHandWritten());
  if (runsFunction())
    return runWholeFunction();
  TILEGEMM_TRY(chooseShape());
  TILEGEMM_TRY(loadTuning());
  outs() << concat("running ",
                   sizes.grouping == Grouping::List
                       ? concat("a list of ", sizes.groups)
                       : describe({shape, sizes.groups}, sizes.grouping),
                   " for ", job.target.arch->name, " on ",
                   device ? "the GPU " + device->info().name : "the emulator",
                   "\n");
  outs().flush();

  TILEGEMM_TRY_ASSIGN(Program program, job.lower(job.pins));
  TILEGEMM_TRY(makeArguments(program.manifest()));
  std::optional<Stopwatch> stopwatch;
  if (flags.times()) {
    TILEGEMM_TRY_ASSIGN(auto onGpu, GpuOperands::upload(*device, operands));
    TILEGEMM_TRY_ASSIGN(stopwatch, Stopwatch::create(*device, onGpu.arguments));
  }
  TuningTable::Winner winner;
  if (flags.tune) {
    TILEGEMM_TRY_ASSIGN(winner, tune(job, sizedProblem(), flags.tuneCount,
                                     *device, *stopwatch));
    TILEGEMM_TRY_ASSIGN(program, job.lower(winner.config));
  }
  printRemarks(program);

  TILEGEMM_TRY(flags.checks() ? executeAndCheck(program) : execute(program));
  if (flags.bench)
    TILEGEMM_TRY(printTime(*stopwatch));
  if (flags.tune) {
    TILEGEMM_TRY(TuningTable::record(flags.tuningFile(), sizedProblem(),
                                     job.target, merge(winner.config, job.pins),
                                     winner.measuredUs));
    outs() << "tune: saved in " << flags.tuningFile() << "\n";
  }
  return {};
}

static Status runSelfTest(Flags &flags) {
  for (const auto &[name, flag] : cl::getRegisteredOptions())
    if (flag->getNumOccurrences() &&
        !llvm::is_contained(
            {"self-test", "timeout", "device", "emulate", "target", "seed"},
            name))
      return makeError("--self-test chooses its own products; drop --",
                       name.str());
  if (flags.input.getNumOccurrences())
    return makeError("--self-test chooses its own products; drop ",
                     flags.input.getValue());
  SelfTestOptions options = {flags.target, flags.device, flags.emulate,
                             flags.timeout, flags.seed};
  return selfTest(options, [&](llvm::ArrayRef<const char *> words) -> Status {
    cl::ResetAllOptionOccurrences();
    if (!cl::ParseCommandLineOptions(static_cast<int>(words.size()),
                                     words.data(), "", &llvm::errs()))
      return makeError("the self-test's own flags were refused");
    return Runner(flags, /*checksQuickly=*/true).run();
  });
}

int tilegemm::gemmRunMain(int argc, char **argv) {
  Flags flags;
  return runTool(
      argc, argv,
      "Compiles a matmul and runs it on random inputs.\n\n"
      "  gemm-run --shape 4096x4096x4096 --dtype f16 --check --bench\n"
      "  gemm-run in.mlir --target sm_75 --emulate --check\n",
      [&]() -> Status {
        if (flags.selfTest)
          return runSelfTest(flags);
        if (flags.timeout.getNumOccurrences())
          return makeError("--timeout is only for --self-test; drop it");
        return Runner(flags).run();
      });
}
