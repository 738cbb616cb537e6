# In order of dependence: a library links only those above it.
add_subdirectory(Hardware)
add_subdirectory(Runtime)
add_subdirectory(Planner)
add_subdirectory(Dialect)
add_subdirectory(Conversion)
add_subdirectory(Compiler)
add_subdirectory(Emulator)
