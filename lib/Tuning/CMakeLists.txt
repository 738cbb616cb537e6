add_tilegemm_library(TileGemmTuning Features.cpp TuningTable.cpp
  LINK TileGemmPlanner)
target_link_libraries(TileGemmTuning PRIVATE TileGemmLLVMHeaders LLVMSupport)
