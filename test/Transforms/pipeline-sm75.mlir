// RUN: gemm-opt %s --gemm-attach-target=target=sm_75 %{through-pipeline} \
// RUN:   | FileCheck %s --implicit-check-not=gemm.copy

// CHECK:      !ring = !gemm.ring<2,
// CHECK:      gemm.ring : !ring
// CHECK:      gemm.for_each_work
// CHECK:        gemm.drain

// The first stage is filled before the loop.
// CHECK:        gemm.fetch %arg0[%row, %k_begin]
// CHECK:        gemm.fetch %arg1[%k_begin, %col]
// CHECK-COUNT-2: gemm.stash
// CHECK:        gemm.wait

// The next step's loads are in flight while this one multiplies.
// CHECK:        scf.for %[[K:.*]] = %k_begin to %k_end
// CHECK:          %[[LHS:lhs_[0-9]+]], %[[RHS:rhs_[0-9]+]] = gemm.stage
// CHECK:          %[[NEXT:.*]] = arith.addi %[[K]], %c16
// CHECK:          %[[A:.*]] = gemm.fetch %arg0[%row, %[[NEXT]]] if
// CHECK:          %[[B:.*]] = gemm.fetch %arg1[%[[NEXT]], %col] if
// CHECK:          gemm.dot
// CHECK:          gemm.stash %[[A]] from %arg0 to %[[LHS]]
// CHECK:          gemm.stash %[[B]] from %arg1 to %[[RHS]]
// CHECK:          gemm.wait
// CHECK:          gemm.dot
// CHECK:          scf.yield
// CHECK:        gemm.drain
// CHECK:        gemm.store

!matrix = memref<256x256xf16>
func.func @f(%a: !matrix, %b: !matrix, %c: !matrix) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=m16n8k8,tile=64x64x16,warps=2x2,stages=2,schedule=data_parallel,swap=0">}
      : !matrix, !matrix into !matrix
  return
}
