// C has 16 by 8 tiles, and K has 7 steps, in a ring of 6 positions.

// DEFINE: %{pins} = atom=wgmma,tile=64x128x64,warps=4x1,stages=3,swap=0,cluster=1x1,schedule=ping_pong

// A consumer finds its place in the ring from its turn, and lets the other start
// as soon as it has waited for its last stage.
// RUN: %{opt sm_90a %{pins}} %{through-pipeline} | FileCheck %s --check-prefix=LOOP
// LOOP:      gemm.roles warps [8, 4]
// LOOP:        %[[TEAM:.*]] = gemm.team
// LOOP:        gemm.for_each_work {{.*}}, %[[TURN:.*]] = %[[TEAM]])
// LOOP:          arith.remui %[[TURN]], %c6
// LOOP:          gemm.begin_turn %[[TURN]]
// LOOP:          gemm.end_turn %[[TURN]] if
// LOOP:          scf.for
// LOOP:            gemm.wait
// LOOP-NOT:        gemm.
// LOOP:            gemm.end_turn %[[TURN]] if
// LOOP:            gemm.dot_async
// LOOP:          %[[NEXT:.*]] = arith.addi %[[TURN]], %c2
// LOOP-NEXT:     gemm.dot_wait
// LOOP:          gemm.store
// LOOP:          gemm.yield %{{.*}}, %[[NEXT]]

// The producer takes all of the block's tiles, and a consumer every other one.
// RUN: %{opt sm_90a %{pins},pdl=0} %{through-pipeline} --gemm-lower-schedule --cse \
// RUN:   | FileCheck %s --check-prefix=TILES
// TILES:      schedule = "ping_pong"
// TILES-SAME: threads = 384
// TILES:      gemm.roles
// TILES:        nvvm.read.ptx.sreg.nctaid.x
// TILES-NEXT:   %[[BLOCKS:.*]] = arith.index_cast
// TILES:        %[[STEP:.*]] = arith.muli %[[BLOCKS]], %c2
// TILES:        scf.for %{{.*}} to %c128 step %[[STEP]]
// TILES:      }, {
// TILES:        nvvm.read.ptx.sreg.nctaid.x
// TILES-NEXT:   %[[BLOCKS:.*]] = arith.index_cast
// TILES:        scf.for %{{.*}} to %c128 step %[[BLOCKS]]

func.func @f(%a: memref<1024x448xf16>, %b: memref<448x1024xf16>, %c: memref<1024x1024xf32>) {
  gemm.matmul %a, %b into %c {config = #gemm.config<"PINS">}
      : memref<1024x448xf16>, memref<448x1024xf16> into memref<1024x1024xf32>
  return
}
