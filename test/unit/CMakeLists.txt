find_package(GTest CONFIG)
if(NOT GTest_FOUND)
  message(STATUS "Without GoogleTest, the unit tests are not built")
  return()
endif()
find_package(CudaHeaders 12 REQUIRED)

# It has the driver's name, so the runtime's dlopen finds it: already loaded in
# the unit tests, and through LD_LIBRARY_PATH in the tools' tests.
add_library(MockDriver SHARED MockDriver.cpp)
target_link_libraries(MockDriver PRIVATE CudaHeaders::CudaHeaders)
set_target_properties(MockDriver PROPERTIES
  OUTPUT_NAME cuda
  SOVERSION 1
  CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)

add_executable(tilegemm-unit-tests
  BindingTest.cpp
  BundleTest.cpp
  CApiTest.cpp
  CheckTest.cpp
  DevicesTest.cpp
  DiskCacheTest.cpp
  EngineTest.cpp
  FamilyTest.cpp
  HostCallTest.cpp
  InterpreterTest.cpp
  LayoutTest.cpp
  NumericsTest.cpp
  OverlapTest.cpp
  RuntimeTest.cpp
  TimingTest.cpp
  TuningTest.cpp)
set_target_properties(tilegemm-unit-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(tilegemm-unit-tests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(tilegemm-unit-tests PRIVATE
  TILEGEMM_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_compile_options(tilegemm-unit-tests PRIVATE -O0)
target_precompile_headers(tilegemm-unit-tests PRIVATE
  <gtest/gtest.h> ${TILEGEMM_STANDARD_HEADERS})
target_link_libraries(tilegemm-unit-tests PRIVATE
  CudaHeaders::CudaHeaders GemmRunCheck MockDriver TileGemmCCompiler TileGemmEngine TileGemmRuntime
  GemmRunKernel TileGemmTuning GTest::gtest_main)

add_custom_target(check-tilegemm-unit
  COMMAND tilegemm-unit-tests --gtest_brief=1
  USES_TERMINAL)
