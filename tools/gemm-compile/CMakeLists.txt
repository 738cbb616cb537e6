add_tilegemm_library(GemmCompileMain EmitBundle.cpp GemmCompile.cpp
  LINK TileGemmToolSupport)

add_executable(gemm-compile main.cpp)
target_link_libraries(gemm-compile PRIVATE GemmCompileMain)
install(TARGETS gemm-compile EXPORT TileGemmTargets)
