// RUN: gemm-opt %s --gemm-attach-target=target=sm_100f --gemm-select-atom --gemm-select-config \
// RUN:   --gemm-lower-to-tiles --gemm-assign-layouts --gemm-pipeline | FileCheck %s

// The consumers have no K loop.
// CHECK:       gemm.roles
// CHECK:       gemm.for_each_work
// CHECK-NOT:     scf.for
// CHECK:         gemm.tmem_take
// CHECK:         gemm.store

// The issuer.
// CHECK:       gemm.for_each_work
// CHECK:         gemm.tmem_acquire %[[TURN:.*]]
// CHECK:         scf.for
// CHECK:           gemm.wait
// CHECK:           gemm.tmem_dot {{.*}} into %[[TURN]] adding
// CHECK:           gemm.release
// CHECK:         gemm.tmem_commit %[[TURN]]

// The producer.
// CHECK:       gemm.for_each_work
// CHECK-COUNT-2: gemm.copy_tma

func.func @product(%a: memref<512x512xf16>, %b: memref<512x512xf16>, %c: memref<512x512xf16>) {
  gemm.matmul %a, %b into %c {config = #gemm.config<"tile=128x128x64,cluster=1x1,schedule=persistent">}
      : memref<512x512xf16>, memref<512x512xf16> into memref<512x512xf16>
  return
}
