# Each tool is a library, which the Python package links too, and a main.
add_subdirectory(common)
add_subdirectory(gemm-opt)
add_subdirectory(gemm-compile)
add_subdirectory(gemm-run)
# For those who change the cost model. It is not installed.
add_subdirectory(gemm-fit)
