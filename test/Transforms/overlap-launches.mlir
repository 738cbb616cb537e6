// DEFINE: %{tiles} = tile=64x64x64,warps=4,stages=2,cluster=1,schedule=persistent,swap=0,load_b=direct
// DEFINE: %{check} = %{through-pipeline} | FileCheck %s \
// DEFINE:   --implicit-check-not=griddepcontrol --check-prefixes

// All threads wait before they load.
// RUN: %{opt sm_90a atom=mma,%{tiles},load_a=direct,pdl=1} %{check}=ALL
// ALL:      nvvm.griddepcontrol wait
// ALL-NEXT: nvvm.griddepcontrol launch_dependents
// ALL:      gemm.copy_async

// A producer finds its tile first, and lets the next kernel start after that tile.
// RUN: %{opt sm_90a atom=wgmma,%{tiles},load_a=direct,pdl=1} %{check}=ROLES
// ROLES:      gemm.roles
// ROLES:        nvvm.griddepcontrol wait
// ROLES:        gemm.for_each_work
// ROLES:        gemm.for_each_work
// ROLES:          gemm.acquire
// ROLES-NEXT:     nvvm.griddepcontrol wait
// ROLES:          gemm.copy_tma
// ROLES:          gemm.commit
// ROLES:          nvvm.griddepcontrol launch_dependents
// ROLES-NEXT:     gemm.yield

// RUN: %{opt sm_90a atom=wgmma,%{tiles},load_a=direct,pdl=0} %{check}=ALONE
// ALONE: gemm.copy_tma

// RUN: %{not-opt sm_90a atom=wgmma,%{tiles},pdl=1} %{through-tiles} --gemm-overlap-launches \
// RUN:   2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: error: 'gemm.copy' op has no layouts; run gemm-assign-layouts first

// RUN: %{not-opt sm_90a atom=wgmma,%{tiles},pdl=1} %{through-repack} --gemm-pipeline \
// RUN:   --gemm-lower-schedule --gemm-allocate-shared --gemm-lower-to-threads 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SKIPPED
// SKIPPED: error: {{.*}} has pdl=1, but does not wait for the kernel before it; run gemm-overlap-launches first

// RUN: %{not-opt sm_90a atom=wgmma,%{tiles},pdl=1} %{through-overlap} --gemm-overlap-launches \
// RUN:   2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: error: {{.*}} already waits for the kernel before it; run gemm-overlap-launches only once

!matrix = memref<256x256xf16>
func.func @f(%a: !matrix, %b: !matrix, %c: !matrix) {
  gemm.matmul %a, %b into %c {config = #gemm.config<"PINS">} : !matrix, !matrix into !matrix
  return
}
