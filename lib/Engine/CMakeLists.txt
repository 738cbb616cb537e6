add_tilegemm_library(TileGemmBundler BuildId.cpp Bundler.cpp DiskCache.cpp
  Ptxas.cpp
  LINK TileGemmCompiler TileGemmReport TileGemmRuntime)
# The disk cache tells one build of the compiler from another by this id.
target_link_options(TileGemmBundler INTERFACE LINKER:--build-id=sha1)

add_tilegemm_library(TileGemmEngine Engine.cpp SourceKernel.cpp Tuner.cpp
  LINK TileGemmBundler TileGemmEmulator TileGemmReport TileGemmRuntime
       TileGemmTuning)
