find_package(CudaHeaders 12 REQUIRED)

add_tilegemm_library(TileGemmRuntime
  Binding.cpp
  Bundle.cpp
  Call.cpp
  Checks.cpp
  Device.cpp
  Driver.cpp
  EarlyStart.cpp
  GpuQuery.cpp
  HostCall.cpp
  HostMemory.cpp
  HostScope.cpp
  Interleave.cpp
  Kernel.cpp
  LoadedBundle.cpp
  Module.cpp
  Overlap.cpp
  Stopwatch.cpp
  TensorMap.cpp
  Timing.cpp
  WorkspacePool.cpp
  LINK TileGemmManifest ${CMAKE_DL_LIBS})
target_link_libraries(TileGemmRuntime PRIVATE CudaHeaders::CudaHeaders)
