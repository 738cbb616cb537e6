// A pass does not trust what the passes before it have left.
// DEFINE: %{lowered} = gemm-opt %s --gemm-attach-target=target=sm_75
// DEFINE: %{threads} = not gemm-opt --gemm-lower-to-threads 2>&1 | FileCheck %s

// RUN: %{lowered} %{through-layouts} | sed 's/stages = 2/stages = 64/' \
// RUN:   | not gemm-opt --gemm-pipeline 2>&1 | FileCheck %s --check-prefix=STAGES
// STAGES: error: no kernel can have this plan; let gemm-select-config make one

// RUN: %{lowered} %{through-shared} | sed -E 's/vector<[0-9]+xi32>/vector<1xi32>/g' | %{threads}
// RUN: %{lowered} %{through-shared} | sed 's/warps = 2x2/warps = 4x1/' | %{threads}
// RUN: %{lowered} %{through-shared} | sed 's/tile = 64x64/tile = 128x64/' | %{threads}
// RUN: sed 's/tile=.*swap=0/atom=vector,tile=8x1x256,swap=0/' %s \
// RUN:   | gemm-opt --gemm-attach-target=target=sm_75 %{through-shared} \
// RUN:   | sed -E 's/vector<[0-9]+xf32>/vector<3xf32>/g' | %{threads}
// RUN: %{lowered} %{through-shared} | sed 's/gemm.ring {/&producers = 32 : i32, /' | %{threads}
// CHECK: op has registers that do not suit the kernel's plan and matrices

// RUN: %{lowered} %{through-shared} | sed 's/, transfer = #gemm.transfer<[a-z, ]*>//' \
// RUN:   | %{threads} --check-prefix=STORE
// STORE: error: 'gemm.store' op cannot be lowered yet; run gemm-assign-layouts first

// RUN: %{lowered} %{through-shared} | sed 's/gemm.ring {.*} :/builtin.unrealized_conversion_cast to/' \
// RUN:   | %{threads} --check-prefix=RING
// RING: error: 'gemm.{{.*}}' op cannot be lowered yet; run gemm-pipeline first

// RUN: %{lowered} %{through-layouts} | sed 's/tile = 64x64/tile = 128x64/' \
// RUN:   | not gemm-opt --gemm-pipeline 2>&1 | FileCheck %s --check-prefix=TILE
// TILE: error: the plan's tile is not the work's; compile the kernel again from its source

// Without its copies, a kernel that has skipped a pass fails at the next op.
// DEFINE: %{uncopied} = sed -E 's/gemm.copy .* ->/builtin.unrealized_conversion_cast to/' \
// DEFINE:   | gemm-opt --gemm-lower-schedule | %{threads}
// RUN: gemm-opt %S/../kernels/mixed_types.mlir --gemm-attach-target=target=sm_80 %{through-tiles} \
// RUN:   | %{uncopied} --check-prefix=MAP
// MAP: error: 'gemm.map' op cannot be lowered yet; run gemm-assign-layouts first
// RUN: %{lowered} %{through-layouts} | %{uncopied} --check-prefix=DOT
// DOT: error: 'gemm.dot' op cannot be lowered yet; run gemm-pipeline first

!m = memref<256x256xf16>
func.func @f(%a: !m, %c: !m) {
  gemm.matmul %a, %a into %c {config = #gemm.config<"tile=64x64x32,warps=2x2,stages=2,split_k=2,swap=0">}
      : !m, !m into !m
  return
}
