//===- Tools.h - The command-line tools as functions ------------*- C++ -*-===//
//
// The Python wheel holds one copy of LLVM, and its commands call these. Each
// registers its options with llvm::cl, so a process runs one tool, once.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TOOLS_COMMON_TOOLS_H
#define TILEGEMM_TOOLS_COMMON_TOOLS_H

namespace tilegemm {

int gemmOptMain(int argc, char **argv);
int gemmCompileMain(int argc, char **argv);
int gemmRunMain(int argc, char **argv);

} // namespace tilegemm

#endif // TILEGEMM_TOOLS_COMMON_TOOLS_H
