set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED CONFIG COMPONENTS context)

# The model of the GPU, which sees no LLVM.
add_tilegemm_library(TileGemmEmulatedDevice
  Device/BankConflicts.cpp
  Device/Barriers.cpp
  Device/Device.cpp
  Device/Fiber.cpp
  Device/GlobalMemory.cpp
  Device/Scheduler.cpp
  Device/SharedMemory.cpp
  Device/TensorMemory.cpp
  Instructions/Approximations.cpp
  Instructions/Arithmetic.cpp
  Instructions/AsyncCopy.cpp
  Instructions/Control.cpp
  Instructions/Memory.cpp
  Instructions/Mma.cpp
  Instructions/Tcgen05.cpp
  Instructions/Tcgen05Mma.cpp
  Instructions/Wgmma.cpp
  LINK TileGemmRuntime Boost::context)
target_include_directories(TileGemmEmulatedDevice PRIVATE .)

llvm_map_components_to_libnames(jit_libraries
  OrcJIT ${LLVM_NATIVE_ARCH}CodeGen ${LLVM_NATIVE_ARCH}Desc
  ${LLVM_NATIVE_ARCH}Info)
add_tilegemm_mlir_library(TileGemmEmulator
  Emulator.cpp
  HostCode.cpp
  HostFunction.cpp
  HostLowering.cpp
  InstructionTable.cpp
  SerialLaunches.cpp
  LINK TileGemmCompiler TileGemmConversion TileGemmEmulatedDevice
       MLIRBuiltinToLLVMIRTranslation MLIRLLVMToLLVMIRTranslation
       MLIRTargetLLVMIRExport ${jit_libraries})
target_include_directories(TileGemmEmulator PRIVATE .)
