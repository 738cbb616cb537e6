add_tilegemm_library(TileGemmHardware
  Atom.cpp
  ElementType.cpp
  Matrix.cpp
  Staging.cpp
  Target.cpp
  WorkGrid.cpp)
# The planner calls these for every candidate.
target_compile_options(TileGemmHardware PRIVATE -O2)
