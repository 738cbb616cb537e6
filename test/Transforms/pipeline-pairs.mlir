// RUN: gemm-opt %s --gemm-attach-target=target=sm_100f --gemm-select-atom --gemm-select-config \
// RUN:   --gemm-lower-to-tiles --gemm-assign-layouts --gemm-pipeline --mlir-print-local-scope \
// RUN:   | FileCheck %s

// A stage has half of the rhs's codes, and all of its scales.
// CHECK:       gemm.untile
// CHECK:       gemm.ring
// CHECK-SAME:    <128x128xf8E4M3FN
// CHECK-SAME:    <128x4xf8E8M0FNU, {{[^>]*}} tiled = true
// CHECK-SAME:    <128x64xf8E4M3FN
// CHECK-SAME:    <4x128xf8E8M0FNU, {{[^>]*}} tiled = true

// The first block's issuer multiplies, and the second's passes its stages on.
// CHECK:       gemm.tmem_acquire
// CHECK:       scf.for
// CHECK:         gemm.wait
// CHECK:         scf.if
// CHECK-COUNT-2:   gemm.tmem_copy
// CHECK:           gemm.tmem_dot {{.*}} scales(
// CHECK:           gemm.release
// CHECK:         else
// CHECK:           gemm.forward
// CHECK:       gemm.tmem_commit

// Threads copy the plain scales of A, and TMA the tiled ones of B.
// CHECK:       gemm.copy_tma
// CHECK:       gemm.copy_async
// CHECK-COUNT-2: gemm.copy_tma

!a = memref<512x512xf8E4M3FN>
!b = memref<512x512xf8E4M3FN, strided<[1, 512]>>
!of_a = memref<512x16xf8E8M0FNU>
!of_b = memref<2048x4xf8E8M0FNU, strided<[1, 2048]>>
func.func @product(%a: !a, %b: !b, %c: memref<512x512xf16>, %of_a: !of_a, %of_b: !of_b) {
  gemm.matmul %a, %b into %c microscale_a(%of_a : !of_a) microscale_b(%of_b : !of_b)
      {tiled_microscale_b, config = #gemm.config<"tile=128x128x128,swap=0,cluster=2x1">}
      : !a, !b into memref<512x512xf16>
  return
}
