add_tilegemm_library(TileGemmEngine Engine.cpp
  LINK TileGemmCompiler TileGemmEmulator TileGemmReport TileGemmRuntime
       TileGemmTuning)
# It runs on every call.
target_compile_options(TileGemmEngine PRIVATE -O2)
