add_executable(gemm-fit GemmFit.cpp)
target_link_libraries(gemm-fit PRIVATE TileGemmPlanner TileGemmLLVMHeaders LLVMSupport)
