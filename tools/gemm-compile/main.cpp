//===- main.cpp - The gemm-compile executable -----------------------------===//

#include "common/Tools.h"

int main(int argc, char **argv) {
  return tilegemm::gemmCompileMain(argc, argv);
}
