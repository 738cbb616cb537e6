add_tilegemm_mlir_library(TileGemmDialectUtils
  Decisions.cpp
  Emitter.cpp
  KernelForm.cpp
  Request.cpp
  LINK TileGemmDialect MLIRArithDialect MLIRMathDialect MLIRSCFDialect
       MLIRVectorDialect)
