# The data and the reference, which know nothing of the compiler.
add_tilegemm_library(GemmRunCheck Check.cpp Elements.cpp Operands.cpp
  HostMatrix.cpp Randomize.cpp Reference.cpp RowIndices.cpp StandardEpilogue.cpp
  LINK TileGemmIntervals TileGemmRuntime TileGemmLLVMHeaders LLVMSupport)
target_include_directories(GemmRunCheck PUBLIC .)

add_tilegemm_mlir_library(GemmRunFunction CallTimer.cpp Function.cpp Harness.cpp
  HostRuntime.cpp ReferenceEpilogue.cpp
  LINK TileGemmInterpreter TileGemmToolSupport)

add_tilegemm_mlir_library(GemmRunKernel KernelArguments.cpp KernelCheck.cpp
  KernelIndices.cpp
  LINK GemmRunCheck TileGemmCompiler TileGemmInterpreter)
target_include_directories(GemmRunKernel PRIVATE ..)

add_tilegemm_library(GemmRunMain CommandQueue.cpp GemmRun.cpp GpuOperands.cpp
  RunSizes.cpp SelfTest.cpp Tune.cpp
  LINK GemmRunCheck GemmRunFunction GemmRunKernel TileGemmToolSupport)
target_compile_definitions(GemmRunMain PRIVATE
  TILEGEMM_VERSION="${PROJECT_VERSION}")

add_executable(gemm-run main.cpp)
target_link_libraries(gemm-run PRIVATE GemmRunMain)
install(TARGETS gemm-run EXPORT TileGemmTargets)
