// RUN: gemm-opt %s --gemm-attach-target=target=sm_80 %{through-pipeline} \
// RUN:   | FileCheck %s --implicit-check-not=gemm.fetch --implicit-check-not=gemm.copy

// CHECK:      !ring = !gemm.ring<3,
// CHECK:      %[[RING:.*]] = gemm.ring : !ring
// CHECK:      gemm.for_each_work
// CHECK:        gemm.drain

// All stages but one are started, and the first slice of K is loaded.
// CHECK-COUNT-2: gemm.copy_async
// CHECK:        gemm.commit %[[RING]][%c0
// CHECK-COUNT-2: gemm.copy_async
// CHECK:        gemm.commit %[[RING]][%c1
// CHECK:        gemm.wait %[[RING]][%c0
// CHECK-COUNT-2: gemm.fragments %{{.*}} at 0

// Copies run two steps ahead of the multiplying, and fragments one slice ahead.
// CHECK:        scf.for %[[K:.*]] = %k_begin to %k_end
// CHECK:          %[[LATER:.*]] = arith.addi %[[K]], %c64
// CHECK:          %[[LHS:.*]] = gemm.fragments %{{.*}} at 16
// CHECK:          %[[RHS:.*]] = gemm.fragments %{{.*}} at 16
// CHECK:          %[[NEEDED:.*]] = arith.cmpi slt, %[[LATER]], %k_end
// CHECK:          gemm.copy_async %arg0[%row, %[[LATER]]] to %{{.*}} if %[[NEEDED]]
// CHECK:          gemm.copy_async %arg1[%[[LATER]], %col]
// CHECK:          gemm.commit
// CHECK:          %[[FIRST:.*]] = gemm.dot %arg
// CHECK:          gemm.wait %[[RING]][%[[POSITION:.*]]] :
// CHECK:          %[[NEXT_LHS:.*]] = gemm.fragments %{{.*}} at 0
// CHECK:          %[[NEXT_RHS:.*]] = gemm.fragments %{{.*}} at 0
// CHECK:          %[[SUMS:.*]] = gemm.dot %[[LHS]], %[[RHS]], %[[FIRST]]
// CHECK:          scf.yield %[[SUMS]], %[[POSITION]], %[[NEXT_LHS]], %[[NEXT_RHS]]
// CHECK:        gemm.drain
// CHECK:        gemm.store

!matrix = memref<256x256xf16>
func.func @f(%a: !matrix, %b: !matrix, %c: !matrix) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=m16n8k16,tile=64x64x32,warps=2x2,stages=3,schedule=data_parallel,swap=0">}
      : !matrix, !matrix into !matrix
  return
}
