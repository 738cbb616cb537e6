//===- Job.cpp - The kernel that a command line asks for ------------------===//

#include "common/Job.h"

#include "common/ProductFlags.h"
#include "tilegemm/Engine/Engine.h"
#include "tilegemm/Hardware/Devices.h"
#include "tilegemm/Planner/Planner.h"
#include "tilegemm/Support/File.h"
#include "tilegemm/Support/Try.h"
#include "llvm/Support/WithColor.h"

using namespace tilegemm;
using namespace tilegemm::tools;
namespace cl = llvm::cl;

cl::OptionCategory &tools::kernelCategory() {
  static cl::OptionCategory category("Choosing the kernel");
  return category;
}

cl::OptionCategory &tools::toolCategory() {
  static cl::OptionCategory category("Choosing what to do");
  return category;
}

static llvm::StringRef targetHelp() {
  // A flag keeps only a reference to its description.
  static const std::string help = [] {
    constexpr size_t kWidth = 64;
    std::string text = "An architecture, a device or native\n"
                       "(default the file's, else the GPU's, else sm_90a)";
    auto list = [&](std::string_view title, auto rows) {
      text += concat("\n", title);
      for (const auto &row : rows) {
        bool fits = text.size() - text.rfind('\n') + row.name.size() <= kWidth;
        text += concat(fits ? " " : "\n  ", row.name);
      }
    };
    list("Architectures:", allArchs());
    list("Devices:", allDevices());
    return text;
  }();
  return help;
}

KernelFlags::KernelFlags()
    : input(cl::Positional, cl::desc("[in.mlir, or - for standard input]")),
      shape("shape", cl::value_desc("MxNxK"),
            cl::desc(
                "C[M,N] = A[M,K] * B[K,N]; several, with commas, make a list")),
      layout("layout", cl::value_desc("nn|nt|tn|tt"),
             cl::desc("A, then B: n is row-major, t is stored transposed"
                      "\n(default nn; nt with --weights or --microscaled)")),
      dtype("dtype", cl::value_desc("type"), cl::init("f16"),
            cl::desc(
                "The inputs' type: f16 (default) bf16 f32 tf32 f64 e4m3 "
                "e5m2 s8 u8 s4 u4,\nor a name such as float16, half or int8")),
      bDtype("b-dtype", cl::value_desc("type"),
             cl::desc("The type of B, if it is not that of A; it may be e2m1")),
      accDtype(
          "acc-dtype", cl::value_desc("type"),
          cl::desc("The accumulator's type (default f32; f64 for f64; s32 for "
                   "integers)")),
      outDtype("out-dtype", cl::value_desc("type"),
               cl::desc("The result's type (default the inputs'; bf16 for "
                        "fp8 or scaled integers; else s32)")),
      weights(
          "weights", cl::value_desc("format"),
          cl::desc(
              "B holds quantised weights: int4, int8, fp8, mxfp4 or nvfp4")),
      groupSize(
          "group-size", cl::value_desc("count"),
          cl::desc("The weights along K that share a scale; -1 is all of "
                   "K\n(default 128 for int4; all of K for int8 and fp8)")),
      zeroPoint(
          "zero-point",
          cl::desc("Each group of int4 or int8 weights has a zero point")),
      weightOrder("weight-order", cl::value_desc("natural|interleaved"),
                  cl::desc("How the weights' codes lie along K\n(default "
                           "interleaved, if K and the layout allow it)")),
      microscaled(
          "microscaled", cl::value_desc("format"),
          cl::desc(
              "A and B are mxfp8, mxfp4 or nvfp4. With an MX format, --dtype"
              "\nand --b-dtype may be e4m3, e5m2 or e2m1. With -tiled after it,"
              "\nthe scales are in the order that tcgen05 reads")),
      batch("batch", cl::value_desc("count"),
            cl::desc("So many products of this shape")),
      mGroups("m-groups", cl::value_desc("count"),
              cl::desc("Offsets cut M into groups, each with its own B")),
      kGroups("k-groups", cl::value_desc("count"),
              cl::desc("Offsets cut K into groups, each with its own C")),
      alpha("alpha", cl::value_desc("number"), cl::init(1),
            cl::desc("A factor for the product")),
      beta("beta", cl::value_desc("number"),
           cl::desc("A factor for what C holds")),
      bias("bias", cl::value_desc("column|row|element"),
           cl::desc("Add a value for each of these")),
      activation("activation", cl::value_desc("name"), cl::init("none"),
                 cl::desc("relu, gelu, gelu_tanh or silu; or swiglu, geglu, "
                          "geglu_tanh or\nswiglu_oai, which halve N")),
      scales("scales", cl::value_desc("tensor|row|block"),
             cl::desc("Scale A and B as wholes, by rows and columns, or by "
                      "blocks of 1x128 and 128x128")),
      with("with", cl::value_desc("operand,..."),
           cl::desc("Any of a_rows, c_rows, counts, layers, norm, residual "
                    "and aux")),
      fastAccum("fast-accum",
                cl::desc("Let an fp8 product accumulate in the tensor cores, "
                         "which keep fewer bits")),
      batchInvariant("batch-invariant",
                     cl::desc("Sum in one order for every M, so that a row's "
                              "bits do not depend on the other rows")),
      dynamic("dynamic", cl::desc("Plan for --shape, but take sizes and "
                                  "strides at launch, as Python's kernels do")),
      target("target", cl::value_desc("name"), cl::desc(targetHelp())),
      smCount("sm-count", cl::value_desc("count"),
              cl::desc("The SMs to plan for and to use")),
      config("config", cl::value_desc("pins"),
             cl::desc("Any of atom, tile, warps, stages, cluster, split_k, "
                      "schedule, swap,\nmain_loop, pdl, load_a, load_b and "
                      "batch_invariant, as in\n"
                      "tile=128x128x64,stages=3")),
      tuning("tuning", cl::value_desc("file"),
             cl::desc("A file of configs that gemm-run --tune has found")),
      strict("strict",
             cl::desc(
                 "Make a contraction of linalg that is not imported an error")),
      onGpu("on-gpu", cl::desc("Keep a function's tensors in GPU memory, and "
                               "run all of its linalg ops there")) {
  for (cl::Option *flag : std::initializer_list<cl::Option *>{
           &input,       &shape,    &layout,     &dtype,       &bDtype,
           &accDtype,    &outDtype, &weights,    &groupSize,   &zeroPoint,
           &weightOrder, &batch,    &mGroups,    &kGroups,     &alpha,
           &beta,        &bias,     &activation, &scales,      &with,
           &fastAccum,   &dynamic,  &target,     &smCount,     &config,
           &tuning,      &strict,   &onGpu,      &microscaled, &batchInvariant})
    flag->addCategory(kernelCategory());
}

static Status readSource(const KernelFlags &flags, Job &job) {
  for (const cl::Option *flag : std::initializer_list<const cl::Option *>{
           &flags.layout, &flags.dtype, &flags.bDtype, &flags.accDtype,
           &flags.outDtype, &flags.weights, &flags.groupSize, &flags.zeroPoint,
           &flags.weightOrder, &flags.alpha, &flags.beta, &flags.bias,
           &flags.activation, &flags.scales, &flags.with, &flags.fastAccum,
           &flags.dynamic, &flags.microscaled})
    if (flag->getNumOccurrences())
      return makeError(
          "--", flag->ArgStr.str(), " does not apply to a file, ",
          "which gives the types, the layouts and the epilogue; drop it");
  bool isStdin = flags.input == "-";
  Result<std::string> text = isStdin ? readText(stdin) : readText(flags.input);
  if (!text)
    return makeError("cannot read '", flags.input.getValue(),
                     "': ", text.error().message);
  job.source = std::move(*text);
  job.sourceName = isStdin ? "<stdin>" : flags.input.getValue();
  return {};
}

static Result<Target> targetOf(const KernelFlags &flags, const DeviceInfo *gpu,
                               std::optional<Target> ofSource) {
  std::optional<int> smCount;
  if (flags.smCount.getNumOccurrences())
    smCount = flags.smCount;
  return detectTarget({flags.target, smCount, ofSource, gpu});
}

Result<Job> Job::load(const KernelFlags &flags, const DeviceInfo *gpu,
                      bool wantsHostCode) {
  Job job;
  TILEGEMM_TRY_ASSIGN(job.pins, parseConfig(flags.config));
  job.pins.batchInvariant |= flags.batchInvariant;
  if (flags.input.empty()) {
    TILEGEMM_TRY(readProduct(flags, job));
    TILEGEMM_TRY_ASSIGN(job.target, targetOf(flags, gpu, std::nullopt));
    return job;
  }

  TILEGEMM_TRY(readSource(flags, job));
  TILEGEMM_TRY_ASSIGN(
      job.host,
      HostProgram::parse(
          *job.source, job.sourceName,
          {flags.onGpu ? gemm::TensorMemory::Gpu : gemm::TensorMemory::Host,
           flags.strict, wantsHostCode || flags.onGpu}));
  if (job.host) {
    printRemarks(*job.host);
    TILEGEMM_TRY_ASSIGN(job.target, targetOf(flags, gpu, job.host->target()));
    std::vector<HostProgram::KernelSource> kernels = job.host->kernels();
    if (kernels.size() > 1) {
      job.problem = makeError(job.sourceName, " has ", kernels.size(),
                              " products, and these flags are for one; give "
                              "it a file of its own");
      return job;
    }
    job.source = kernels.front().text;
  }
  TILEGEMM_TRY_ASSIGN(Program program, job.open());
  if (!job.host) {
    TILEGEMM_TRY_ASSIGN(job.target, targetOf(flags, gpu, program.target()));
  }
  if (auto request = program.request()) {
    job.problem = request->first;
    job.pins = merge(job.pins, request->second);
  } else if (program.isLowered()) {
    job.problem = request.error();
  } else {
    return request.error();
  }
  return job;
}

Result<Program> Job::open() const {
  if (host)
    TILEGEMM_TRY(problem);
  return source ? Program::parse(*source, sourceName)
                : Program::build(signature);
}

Result<Program> Job::lower(const Config &config) const {
  TILEGEMM_TRY_ASSIGN(Program program, open());
  Config chosen = config;
  // The program does not hold the sizes that it is to be planned for.
  if (!dense) {
    TILEGEMM_TRY_ASSIGN(Ranking ranking, rankPlans(*problem, target, config));
    chosen = ranking.plans.front().config();
  }
  TILEGEMM_TRY(program.lower(target, chosen));
  if (const Arch *arch = program.manifest().arch; arch != target.arch)
    return makeError(sourceName, " has already been lowered for ", arch->name,
                     "; drop --target, or start from its source");
  if (!problem && config != Config())
    return makeError(sourceName, " has already been lowered; drop --config, "
                                 "or start from its source");
  return program;
}

Result<TuningTable> tools::loadTuning(std::string_view path) {
  TILEGEMM_TRY_ASSIGN(TuningTable table, TuningTable::load(path));
  for (const std::string &warning : table.warnings())
    llvm::WithColor::warning() << warning << "\n";
  return table;
}

Status Job::applyTuning(std::string_view path, const Problem &tuned) {
  if (path.empty())
    return {};
  TILEGEMM_TRY_ASSIGN(TuningTable table, loadTuning(path));
  TILEGEMM_TRY_ASSIGN(pins, table.refine(tuned, target, pins));
  return {};
}

void tools::printRemarks(const Program &program) {
  for (const std::string &remark : program.remarks())
    llvm::WithColor::remark() << remark << "\n";
}

void tools::printRemarks(HostProgram &program) {
  for (const std::string &remark : program.takeRemarks())
    llvm::WithColor::remark() << remark << "\n";
}
