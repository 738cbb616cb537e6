# Finds cuda.h, of CUDA 12 or later, in a Toolkit or in NVIDIA's wheels, and
# defines CudaHeaders::CudaHeaders. Nothing links the driver: it is loaded at
# run time.

# The wheels lie in the project's environment, or in the one that pip builds in.
file(GLOB wheel_folders ${PROJECT_SOURCE_DIR}/.venv/lib/python*/site-packages)
list(APPEND wheel_folders ${CMAKE_PREFIX_PATH})

find_path(CudaHeaders_INCLUDE_DIR cudaTypedefs.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH
  PATHS /usr/local/cuda ${wheel_folders}
  PATH_SUFFIXES include nvidia/cu13/include nvidia/cuda_runtime/include)

if(CudaHeaders_INCLUDE_DIR)
  file(STRINGS ${CudaHeaders_INCLUDE_DIR}/cuda.h version_line
       REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" version_number "${version_line}")
  math(EXPR CudaHeaders_VERSION "${version_number} / 1000")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(CudaHeaders
  REQUIRED_VARS CudaHeaders_INCLUDE_DIR
  VERSION_VAR CudaHeaders_VERSION
  REASON_FAILURE_MESSAGE
    "Run scripts/setup.sh, or point -DCudaHeaders_INCLUDE_DIR at the folder of cuda.h.")

if(CudaHeaders_FOUND AND NOT TARGET CudaHeaders::CudaHeaders)
  add_library(CudaHeaders::CudaHeaders INTERFACE IMPORTED)
  target_include_directories(CudaHeaders::CudaHeaders INTERFACE
    ${CudaHeaders_INCLUDE_DIR})
endif()
