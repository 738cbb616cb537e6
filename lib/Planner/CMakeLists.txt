add_tilegemm_library(TileGemmPlanner
  AtomSelection.cpp
  Candidates.cpp
  CostModel.cpp
  DynamicM.cpp
  ExpectedWork.cpp
  Legality.cpp
  Microscaled.cpp
  NormalizedRhs.cpp
  PackedLhs.cpp
  Plan.cpp
  Planner.cpp
  ProgramPlans.cpp
  Registers.cpp
  StepCost.cpp
  StreamedLhs.cpp
  VectorTiles.cpp
  LINK TileGemmProblem)

# Apart from the planner, which links no LLVM.
add_tilegemm_library(TileGemmReport Report.cpp LINK TileGemmPlanner)
target_link_libraries(TileGemmReport PRIVATE TileGemmLLVMHeaders LLVMSupport)
