add_tilegemm_mlir_library(TileGemmTransforms
  AllocateShared.cpp
  AssignLayouts.cpp
  AttachTarget.cpp
  LowerSchedule.cpp
  LowerToTiles.cpp
  Pipeline.cpp
  SelectAtom.cpp
  SelectConfig.cpp
  LINK TileGemmDialectUtils MLIRFuncDialect MLIRNVVMDialect MLIRPass)
