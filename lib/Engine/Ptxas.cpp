//===- Ptxas.cpp - From PTX to a cubin ------------------------------------===//

#include "tilegemm/Engine/Ptxas.h"

#include "tilegemm/Support/Try.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

using namespace tilegemm;
namespace sys = llvm::sys;

Result<Ptxas> Ptxas::find() {
  if (auto onPath = sys::findProgramByName("ptxas"))
    return Ptxas{*onPath};
  std::string toolkit =
      sys::Process::GetEnv("CUDA_HOME").value_or("/usr/local/cuda") + "/bin";
  // Without a Toolkit, scripts/setup.sh links the wheel's beside the tools.
  std::string self = sys::fs::getMainExecutable(nullptr, nullptr);
  if (auto found = sys::findProgramByName(
          "ptxas", {toolkit, sys::path::parent_path(self)}))
    return Ptxas{*found};
  return makeError("no ptxas is on PATH or in ", toolkit);
}

static Result<std::string> createTemporary(llvm::StringRef suffix,
                                           llvm::StringRef contents = "") {
  llvm::SmallString<128> path;
  int file = 0;
  std::error_code code =
      sys::fs::createTemporaryFile("tilegemm", suffix, file, path);
  if (!code) {
    llvm::raw_fd_ostream out(file, /*shouldClose=*/true);
    out << contents;
    out.close();
    code = out.error();
    out.clear_error();
  }
  if (code)
    return makeError("cannot create a temporary file: ", code.message(),
                     "; set TMPDIR to a folder that can be written");
  return std::string(path);
}

Result<std::string> Ptxas::assemble(std::string_view ptx, const Arch &arch,
                                    int gpuVersion) const {
  TILEGEMM_TRY_ASSIGN(std::string input, createTemporary("ptx", ptx));
  llvm::FileRemover removeInput(input);
  TILEGEMM_TRY_ASSIGN(std::string output, createTemporary("cubin"));
  llvm::FileRemover removeOutput(output);

  // Thor runs the PTX of sm_100, but not its machine code.
  std::string gpuName = gpuVersion == arch.version ? std::string(arch.name)
                                                   : concat("sm_", gpuVersion);
  // An empty path stands for /dev/null.
  std::vector<std::optional<llvm::StringRef>> redirects(isQuiet ? 3 : 0, "");
  std::string failure;
  int status = sys::ExecuteAndWait(
      path, {path, "--gpu-name", gpuName, input, "-o", output},
      /*Env=*/std::nullopt, redirects, /*SecondsToWait=*/0,
      /*MemoryLimit=*/0, &failure);
  if (status < 0)
    return makeError("cannot run ", path, ": ", failure);
  if (status > 0)
    return makeError(path, " refused the kernel; ", gpuName,
                     " needs one that knows it, and PTX ", arch.ptxVersion / 10,
                     ".", arch.ptxVersion % 10);
  auto cubin = llvm::MemoryBuffer::getFile(output);
  if (!cubin)
    return makeError("cannot read what ", path,
                     " wrote: ", cubin.getError().message());
  return (*cubin)->getBuffer().str();
}
