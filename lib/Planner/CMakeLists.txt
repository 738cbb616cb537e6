add_tilegemm_library(TileGemmPlanner
  AtomSelection.cpp
  Candidates.cpp
  CostModel.cpp
  ExpectedWork.cpp
  Family.cpp
  Legality.cpp
  Microscaled.cpp
  NormalizedRhs.cpp
  PackedLhs.cpp
  Palette.cpp
  Plan.cpp
  Planner.cpp
  ProgramPlans.cpp
  Registers.cpp
  RowRanges.cpp
  SplitCounts.cpp
  StepCost.cpp
  StreamedLhs.cpp
  SummationOrder.cpp
  TensorMemoryPlans.cpp
  VectorTiles.cpp
  LINK TileGemmProblem)

# Apart from the planner, which links no LLVM.
add_tilegemm_library(TileGemmReport Report.cpp LINK TileGemmPlanner)
target_link_libraries(TileGemmReport PRIVATE TileGemmLLVMHeaders LLVMSupport)
