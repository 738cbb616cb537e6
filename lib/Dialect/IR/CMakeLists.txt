add_tilegemm_mlir_library(TileGemmDialect
  GemmAttrs.cpp
  GemmDialect.cpp
  GemmTypes.cpp
  ManifestAttr.cpp
  Matrices.cpp
  ProblemOps.cpp
  ThreadOps.cpp
  TileOps.cpp
  LINK TileGemmPlanner MLIRFunctionInterfaces MLIRLLVMDialect MLIRMemRefDialect)
