find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(DLPack 1.1 REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/tilegemm)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

Python_add_library(TileGemmPython MODULE
  native/Batch.cpp
  native/Call.cpp
  native/Compile.cpp
  native/DLPack.cpp
  native/Fields.cpp
  native/Framework.cpp
  native/Gil.cpp
  native/Matmul.cpp
  native/Module.cpp
  native/Plan.cpp
  native/Rehearsal.cpp
  native/Tables.cpp
  native/Tensor.cpp
  native/Torch.cpp
  native/TorchKernels.cpp
  native/TorchProduct.cpp
  native/TorchShim.cpp)
# PyTorch's own kernels throw through ours, which must then free their tensors.
set_source_files_properties(native/TorchKernels.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions)
set_target_properties(TileGemmPython PROPERTIES
  OUTPUT_NAME _native
  SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY ${package}
  LINK_DEPENDS ${exports})
target_compile_definitions(TileGemmPython PRIVATE
  Py_LIMITED_API=0x030A0000 TILEGEMM_VERSION="${PROJECT_VERSION}")
target_include_directories(TileGemmPython PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(TileGemmPython PRIVATE
  TileGemmEngine TileGemmPortability TileGemmReport GemmOptMain GemmCompileMain
  GemmRunMain DLPack::DLPack TileGemmLLVMHeaders LLVMSupport)
target_link_options(TileGemmPython PRIVATE LINKER:--version-script=${exports})

# Links to the sources make this build folder importable, and keep it current.
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tilegemm
     tilegemm/*.py tilegemm/*.pyi)
foreach(entry IN LISTS sources ITEMS bench kernels py.typed)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tilegemm/${entry}
       ${package}/${entry} SYMBOLIC)
endforeach()

# torch.compile finds its backends among the entry points of what is importable.
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/tilegemm_build-0.dist-info)
file(WRITE ${metadata}/METADATA
     "Metadata-Version: 2.1\nName: tilegemm-build\nVersion: 0\n")
file(WRITE ${metadata}/entry_points.txt "[torch_dynamo_backends]\n"
     "tilegemm = tilegemm._torch_backend:compile_graph\n")

# A wheel is the Python sources and this component.
install(TARGETS TileGemmPython
  LIBRARY DESTINATION tilegemm COMPONENT python EXCLUDE_FROM_ALL)
