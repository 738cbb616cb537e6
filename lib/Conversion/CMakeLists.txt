add_tilegemm_mlir_library(TileGemmConversion
  GemmToNVVM/GemmToNVVM.cpp
  GemmToNVVM/InlinePtx.cpp
  TilesToThreads/Addresses.cpp
  TilesToThreads/Codes.cpp
  TilesToThreads/Copies.cpp
  TilesToThreads/Dequantize.cpp
  TilesToThreads/Descriptors.cpp
  TilesToThreads/Dots.cpp
  TilesToThreads/Elementwise.cpp
  TilesToThreads/Fragments.cpp
  TilesToThreads/Function.cpp
  TilesToThreads/Groups.cpp
  TilesToThreads/Halves.cpp
  TilesToThreads/Indices.cpp
  TilesToThreads/Inputs.cpp
  TilesToThreads/KernelState.cpp
  TilesToThreads/Numerics.cpp
  TilesToThreads/PartialSums.cpp
  TilesToThreads/Preconditions.cpp
  TilesToThreads/Prefetch.cpp
  TilesToThreads/Reductions.cpp
  TilesToThreads/Registers.cpp
  TilesToThreads/Repacking.cpp
  TilesToThreads/Ring.cpp
  TilesToThreads/Runs.cpp
  TilesToThreads/SetUp.cpp
  TilesToThreads/SharedTiles.cpp
  TilesToThreads/Store.cpp
  TilesToThreads/StreamedDot.cpp
  TilesToThreads/TensorMemory.cpp
  TilesToThreads/ThreadEmitter.cpp
  TilesToThreads/TilesToThreads.cpp
  TilesToThreads/Units.cpp
  TilesToThreads/Vectors.cpp
  LINK TileGemmDialectUtils MLIRArithToLLVM MLIRArithTransforms
       MLIRControlFlowToLLVM MLIRMathToLLVM MLIRNVVMToLLVM MLIRSCFToControlFlow
       MLIRSCFTransforms MLIRUBToLLVM MLIRVectorToLLVM)

add_tilegemm_mlir_library(TileGemmLinalgToGemm
  LinalgToGemm/Buffers.cpp
  LinalgToGemm/Consumers.cpp
  LinalgToGemm/Contraction.cpp
  LinalgToGemm/Factors.cpp
  LinalgToGemm/Formula.cpp
  LinalgToGemm/Inputs.cpp
  LinalgToGemm/LinalgToGemm.cpp
  LinalgToGemm/LoopGroups.cpp
  LinalgToGemm/Loops.cpp
  LinalgToGemm/Rewrite.cpp
  LinalgToGemm/TransformOps.cpp
  LinalgToGemm/Views.cpp
  LINK TileGemmDialectUtils MLIRAffineUtils MLIRBufferizationDialect
       MLIRLinalgDialect MLIRPass MLIRTransformDialect MLIRTransformUtils)
