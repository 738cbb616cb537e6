//===- GemmCompile.cpp - From a matmul to a plan, IR, PTX or a cubin ------===//

#include "EmitBundle.h"
#include "common/Job.h"
#include "common/Process.h"
#include "common/Tools.h"
#include "tilegemm/Engine/Ptxas.h"
#include "tilegemm/Planner/AtomSelection.h"
#include "tilegemm/Planner/Planner.h"
#include "tilegemm/Planner/Report.h"
#include "tilegemm/Support/Try.h"
#include "llvm/Support/WithColor.h"

using namespace tilegemm;
using namespace tilegemm::tools;
namespace cl = llvm::cl;

namespace {
enum class Emit : uint8_t { Plan, Mlir, Llvm, Ptx, Cubin, Bundle, Host };

/// Ignores letter case and spaces, as the other flags do.
struct EmitParser : cl::parser<Emit> {
  using parser::parser;
  // cl::opt finds a parser's methods by its type, so none is virtual.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  bool parse(cl::Option &option, llvm::StringRef name, llvm::StringRef text,
             Emit &value) {
    return parser::parse(option, name, text.trim().lower(), value);
  }
};

struct Flags : KernelFlags {
  cl::opt<Emit, false, EmitParser> emit{
      "emit", cl::desc("What to write (default ptx)"), cl::init(Emit::Ptx),
      cl::values(
          clEnumValN(Emit::Plan, "plan", "The planner's choice, as JSON"),
          clEnumValN(Emit::Mlir, "mlir",
                     "MLIR at the thread level, for debugging"),
          clEnumValN(Emit::Llvm, "llvm", "LLVM IR for the GPU"),
          clEnumValN(Emit::Ptx, "ptx", "PTX"),
          clEnumValN(Emit::Cubin, "cubin", "Machine code, from ptxas"),
          clEnumValN(Emit::Bundle, "bundle",
                     "Kernels for the C API, for each target of --target a,b"),
          clEnumValN(
              Emit::Host, "host",
              "LLVM IR for the CPU, with a function's kernels embedded")),
      cl::cat(toolCategory())};
  cl::opt<bool> explain{"explain",
                        cl::desc("Write the candidates as a table; beside "
                                 "--emit, to standard error"),
                        cl::cat(toolCategory())};
  cl::opt<std::string> output{
      "o", cl::value_desc("file"), cl::init("-"),
      cl::desc("Where to write (default standard output)"),
      cl::cat(toolCategory())};
  cl::opt<std::string> ptxas{"ptxas", cl::value_desc("file"),
                             cl::desc("The assembler for --emit cubin"),
                             cl::cat(toolCategory())};
};
} // namespace

static Result<std::string> emitPlan(const Job &job) {
  TILEGEMM_TRY(job.problem);
  TILEGEMM_TRY_ASSIGN(Ranking ranking,
                      rankPlans(*job.problem, job.target, job.pins));
  const Atom *atom = ranking.plans.front().tiling.atom;
  if (std::string note = describeFallback(*job.problem, job.target, *atom);
      !note.empty())
    llvm::WithColor::remark() << note << "\n";
  return planAsJson(*job.problem, job.target, job.pins);
}

static Result<std::string> emitCubin(const Flags &flags, const Job &job,
                                     std::string_view ptx) {
  const Arch &arch = *job.target.arch;
  Result<Ptxas> ptxas =
      flags.ptxas.empty() ? Ptxas::find() : Ptxas{flags.ptxas};
  if (!ptxas)
    return makeError("--emit cubin needs the assembler, but ",
                     ptxas.error().message,
                     "; install the CUDA Toolkit or NVIDIA's wheel ",
                     "nvidia-cuda-nvcc, and name it with --ptxas");
  return ptxas->assemble(ptx, arch,
                         versionOfTarget(flags.target).value_or(arch.version));
}

/// The host's code with its kernels embedded, or else all of the kernels.
static Result<std::string> emitHostProgram(const Flags &flags, const Job &job) {
  HostProgram &program = *job.host;
  program.configure(job.target, job.pins, flags.tuning);
  TILEGEMM_TRY_ASSIGN(std::string text,
                      flags.emit == Emit::Host   ? program.emitHost()
                      : flags.emit == Emit::Mlir ? program.emitMLIR()
                      : flags.emit == Emit::Llvm ? program.emitLLVM()
                                                 : program.emitPtx());
  printRemarks(program);
  if (flags.emit == Emit::Cubin)
    return emitCubin(flags, job, text);
  return text;
}

static Result<std::string> emit(const Flags &flags, const Job &job) {
  if (flags.emit == Emit::Plan)
    return emitPlan(job);
  if (flags.emit == Emit::Host && !job.host)
    return makeError("--emit host needs a file of linalg ops or of products; "
                     "for any other kernel, use --emit bundle");
  if (job.host && (flags.emit == Emit::Host || !job.host->isOneLaunch()))
    return emitHostProgram(flags, job);
  TILEGEMM_TRY_ASSIGN(Program program, job.lower(job.pins));
  printRemarks(program);
  if (flags.emit == Emit::Mlir)
    return program.emitMLIR();
  if (flags.emit == Emit::Llvm)
    return program.emitLLVM();
  TILEGEMM_TRY_ASSIGN(std::string ptx, program.emitPtx());
  if (flags.emit == Emit::Ptx)
    return ptx;
  return emitCubin(flags, job, ptx);
}

static Status compile(Flags &flags) {
  for (const cl::Option *size : std::initializer_list<const cl::Option *>{
           &flags.shape, &flags.batch, &flags.mGroups, &flags.kGroups})
    if (!flags.input.empty() && size->getNumOccurrences())
      return makeError("give either a file or --", size->ArgStr.str(),
                       ", not both");
  if (flags.emit == Emit::Cubin && flags.output == "-" &&
      llvm::outs().is_displayed())
    return makeError("a cubin is not text; name a file for it with -o");
  if (flags.emit == Emit::Bundle)
    return flags.explain
               ? makeError("a bundle has many plans; drop --explain or --emit")
               : emitBundle(flags, flags.output);
  TILEGEMM_TRY_ASSIGN(
      Job job, Job::load(flags, /*gpu=*/nullptr, flags.emit == Emit::Host));
  // Host code looks up each range of its sizes for itself.
  if (job.problem && flags.emit != Emit::Host)
    TILEGEMM_TRY(job.applyTuning(flags.tuning, *job.problem));
  // A file that would not compile has no plan either.
  if (job.source && (flags.explain || flags.emit == Emit::Plan))
    TILEGEMM_TRY(job.lower(job.pins));

  if (flags.explain) {
    TILEGEMM_TRY(job.problem);
    TILEGEMM_TRY_ASSIGN(std::string table,
                        planAsTable(*job.problem, job.target, job.pins));
    if (!flags.emit.getNumOccurrences())
      return writeOutput(flags.output, table);
    llvm::errs() << table;
  }
  TILEGEMM_TRY_ASSIGN(std::string contents, emit(flags, job));
  return writeOutput(flags.output, contents);
}

int tilegemm::gemmCompileMain(int argc, char **argv) {
  Flags flags;
  return runTool(argc, argv,
                 "Compiles a matmul for an NVIDIA GPU.\n\n"
                 "  gemm-compile in.mlir --target a10 -o out.ptx\n"
                 "  gemm-compile --shape 256x4096x4096 --dtype bf16 "
                 "--layout nt --explain\n",
                 [&] { return compile(flags); });
}
