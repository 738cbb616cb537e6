//===- main.cpp - The gemm-run executable ---------------------------------===//

#include "common/Tools.h"

int main(int argc, char **argv) { return tilegemm::gemmRunMain(argc, argv); }
