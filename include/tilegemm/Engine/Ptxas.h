//===- Ptxas.h - From PTX to a cubin ----------------------------*- C++ -*-===//

#ifndef TILEGEMM_ENGINE_PTXAS_H
#define TILEGEMM_ENGINE_PTXAS_H

#include "tilegemm/Hardware/Target.h"

namespace tilegemm {

/// NVIDIA's assembler.
struct Ptxas {
  /// The first on PATH, in the CUDA Toolkit, or beside the program.
  static Result<Ptxas> find();

  /// `gpuVersion` is the compute capability, times ten, of the GPU that is to
  /// load the cubin.
  Result<std::string> assemble(std::string_view ptx, const Arch &arch,
                               int gpuVersion) const;

  std::string path;
  /// Otherwise its warnings and errors go to standard error.
  bool isQuiet = false;
};

} // namespace tilegemm

#endif // TILEGEMM_ENGINE_PTXAS_H
