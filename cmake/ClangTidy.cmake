# check-tilegemm-tidy runs clang-tidy on each C++ file.
#
# A file that passes gets a stamp, which depends on the file's object. So it is
# checked again exactly when it is compiled again, for a change to it, to what
# it includes or to its flags, and when clang-tidy or its settings change.

find_program(TILEGEMM_CLANG_TIDY clang-tidy-${LLVM_VERSION_MAJOR})
find_path(TILEGEMM_CLANG_INCLUDE_DIR clang/Frontend/FrontendPluginRegistry.h
          PATHS ${LLVM_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(NOT TILEGEMM_CLANG_TIDY OR NOT TILEGEMM_CLANG_INCLUDE_DIR)
  add_custom_target(check-tilegemm-tidy
    COMMAND ${CMAKE_COMMAND} -E echo
            "This needs clang-tidy-22 and clang's headers. Run scripts/setup.sh --ci."
    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

add_library(TileGemmTidyScope MODULE EXCLUDE_FROM_ALL
  ${CMAKE_CURRENT_LIST_DIR}/TidyScope.cpp)
target_link_libraries(TileGemmTidyScope PRIVATE TileGemmLLVMHeaders)
target_compile_options(TileGemmTidyScope PRIVATE -O0)

# A package's files keep the date of its release, so an upgrade may look old.
file(SHA256 ${TILEGEMM_CLANG_TIDY} tool_hash)
file(CONFIGURE OUTPUT tidy/tool.sha256 CONTENT ${tool_hash})

function(add_tidy_stamp source object)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}
             OUTPUT_VARIABLE name)
  string(MAKE_C_IDENTIFIER ${name} stamp)
  set(stamp ${PROJECT_BINARY_DIR}/tidy/${stamp})
  # Several targets may compile one file.
  if(NOT stamp IN_LIST stamps)
    add_custom_command(OUTPUT ${stamp}
      COMMAND ${TILEGEMM_CLANG_TIDY} -p ${PROJECT_BINARY_DIR} --quiet
              --config-file=${PROJECT_SOURCE_DIR}/.clang-tidy
              --load=$<TARGET_FILE:TileGemmTidyScope> ${source}
      COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
      DEPENDS TileGemmTidyScope ${PROJECT_SOURCE_DIR}/.clang-tidy
              ${PROJECT_BINARY_DIR}/tidy/tool.sha256
      COMMENT "clang-tidy ${name}")
    set(stamps ${stamps} ${stamp} PARENT_SCOPE)
  endif()
  add_custom_command(OUTPUT ${stamp} APPEND DEPENDS ${object})
endfunction()

function(add_tidy_stamps target)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder} NORMALIZE)
    cmake_path(GET source FILENAME name)
    add_tidy_stamp(${source} "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,/${name}>")
    list(REMOVE_ITEM unbuilt ${source})
  endforeach()
  set(stamps ${stamps} PARENT_SCOPE)
  set(unbuilt ${unbuilt} PARENT_SCOPE)
endfunction()

set(stamps "")
file(GLOB_RECURSE unbuilt CONFIGURE_DEPENDS lib/*.cpp python/*.cpp test/*.cpp tools/*.cpp)
# This one needs the headers of CUTLASS, which the scripts do not install.
list(REMOVE_ITEM unbuilt ${PROJECT_SOURCE_DIR}/test/python/data/cute_layouts.cpp)
set(folders ${PROJECT_SOURCE_DIR})
while(folders)
  list(POP_FRONT folders folder)
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  list(APPEND folders ${children})
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    add_tidy_stamps(${target})
  endforeach()
endwhile()

# Files that a test compiles by itself need an object too.
if(unbuilt)
  add_library(TileGemmTidyOnly OBJECT EXCLUDE_FROM_ALL ${unbuilt})
  target_include_directories(TileGemmTidyOnly SYSTEM PRIVATE ${CudaHeaders_INCLUDE_DIR})
  target_link_libraries(TileGemmTidyOnly PRIVATE TileGemmLLVMHeaders)
  add_dependencies(TileGemmTidyOnly TileGemmIncGen)
  add_tidy_stamps(TileGemmTidyOnly)
endif()

# Checks of the preprocessor see a precompiled header only while it is parsed.
set(precompiled ${PROJECT_BINARY_DIR}/CMakeFiles/TileGemmPrecompiledMLIR.dir/cmake_pch.hxx)
add_tidy_stamp(${precompiled}.cxx $<TARGET_OBJECTS:TileGemmPrecompiledMLIR>)

add_custom_target(check-tilegemm-tidy DEPENDS ${stamps})
