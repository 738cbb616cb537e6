add_tilegemm_mlir_library(TileGemmTransforms
  AllocateShared.cpp
  AssignLayouts.cpp
  AttachTarget.cpp
  Bufferization.cpp
  BuildVectorLoop.cpp
  ExpandMath.cpp
  FusedNorm.cpp
  LowerSchedule.cpp
  LowerToTiles.cpp
  MainLoops/CarriedIndices.cpp
  MainLoops/Dots.cpp
  MainLoops/MicroscaledDots.cpp
  MainLoops/Multistage.cpp
  MainLoops/Ring.cpp
  MainLoops/TensorMemory.cpp
  MainLoops/WarpSpecialized.cpp
  MathFormulas.cpp
  OutlineKernels.cpp
  OverlapLaunches.cpp
  Pipeline.cpp
  Repack.cpp
  StartManifest.cpp
  StreamedLoop.cpp
  LINK TileGemmDialectUtils MLIRBufferizationDialect MLIRFuncDialect
       MLIRGPUDialect MLIRNVVMDialect MLIRPass MLIRTensorDialect)
