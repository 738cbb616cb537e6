// RUN: gemm-opt %s --gemm-attach-target=target=sm_90a %{through-pipeline} | FileCheck %s

!f16 = memref<1024x1024xf16>

// CHECK-LABEL: @roles
// CHECK:      %[[RING:.*]] = gemm.ring {producers = 1 : i32}
// CHECK:      gemm.roles warps [8, 4] threads [256, 1] registers [232, 40] {

// One dot stays in flight, so each step releases the stage of the one before.
// CHECK:        gemm.for_each_work
// CHECK:          scf.for %[[K:.*]] = %k_begin
// CHECK-NEXT:       gemm.wait
// CHECK:            gemm.dot_async %{{[0-9]+}}#0, %{{[0-9]+}}#1, %{{.*}} :
// CHECK-NEXT:       gemm.dot_wait pending 1
// CHECK-NEXT:       %[[NOT_FIRST:.*]] = arith.cmpi sgt, %[[K]], %k_begin
// CHECK-NEXT:       scf.if %[[NOT_FIRST]]
// CHECK:              gemm.release
// CHECK:          %[[SUMS:.*]] = gemm.dot_wait pending 0 on
// CHECK:          gemm.release
// CHECK:          gemm.combine %[[SUMS]]

// The position goes on from one tile to the next, and wraps after two laps.
// CHECK:      }, {
// CHECK:        gemm.for_each_work {{.*}} iter_args(%[[START:.*]] = %c0
// CHECK:          %[[END:.*]] = scf.for %[[K:.*]] = %k_begin {{.*}} iter_args(%[[AT:.*]] = %[[START]])
// CHECK-NEXT:       gemm.acquire %[[RING]][%[[AT]]]
// CHECK:            %[[LHS:.*]] = gemm.copy_tma %arg0[%row, %[[K]]] to %{{.*}}#0 on %[[RING]][%[[AT]]] {trim = 0 : i32}
// CHECK:            %[[RHS:.*]] = gemm.copy_tma %arg1[%[[K]], %col] to %{{.*}}#1 on %[[RING]][%[[AT]]] {trim = 1 : i32}
// CHECK:            gemm.commit %[[RING]][%[[AT]]] after %[[LHS]], %[[RHS]] :
// CHECK:            arith.cmpi eq, %[[AT]], %c7
// CHECK:          gemm.yield %[[END]]
func.func @roles(%a: !f16, %b: !f16, %c: !f16) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=wgmma,tile=128x64x64,warps=8x1,stages=4,cluster=1x1,schedule=persistent,swap=0">}
      : !f16, !f16 into !f16
  return
}

// Neighbours along M want the same tile of B.
// CHECK-LABEL: @multicast
// CHECK: gemm.copy_tma %arg0{{.*}}] {trim
// CHECK: gemm.copy_tma %arg1{{.*}}] {multicast = 0 : i32,
func.func @multicast(%a: !f16, %b: !f16, %c: !f16) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=wgmma,tile=128x64x64,warps=8x1,stages=4,cluster=2x1,schedule=persistent,swap=0">}
      : !f16, !f16 into !f16
  return
}

!rows = memref<1024x1024xf8E4M3FN>
!columns = memref<1024x1024xf8E4M3FN, strided<[1, 1024]>>

// wgmma truncates fp8 accumulators, so each step starts from zero and is added in f32.
// CHECK-LABEL: @promotion
// CHECK:      %[[STARTED:.*]] = gemm.dot_async %{{[0-9]+}}#0, %{{[0-9]+}}#1 :
// CHECK-NEXT: %[[STEP:.*]] = gemm.dot_wait pending 0 on %[[STARTED]]
// CHECK-NEXT: gemm.release
// CHECK-NOT:  gemm.
// CHECK:      gemm.map %{{.*}}, %[[STEP]]
// CHECK:        arith.addf {{.*}} : f32
func.func @promotion(%a: !rows, %b: !columns, %c: !f16) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=wgmma,tile=128x64x128,warps=8x1,stages=4,cluster=1x1,schedule=persistent,swap=0">}
      : !rows, !columns into !f16
  return
}

// TMA cannot widen, so a whole warpgroup copies B.
// CHECK-LABEL: @widened
// CHECK: gemm.ring {producers = 128 : i32}
// CHECK: %[[BYTES:.*]] = gemm.copy_tma %arg0
// CHECK: gemm.copy_sync %arg1
// CHECK: gemm.commit {{.*}} after %[[BYTES]] :
func.func @widened(%a: !f16, %b: !columns, %c: !f16) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=wgmma,tile=128x64x64,warps=8x1,stages=4,cluster=1x1,schedule=persistent,swap=0,load_b=direct">}
      : !f16, !columns into !f16
  return
}

// The atom decides the main loop, unless that is pinned.
// CHECK-LABEL: @mma_sync
// CHECK-NOT: gemm.roles
// CHECK: gemm.copy_async
func.func @mma_sync(%a: !f16, %b: !f16, %c: !f16) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=m16n8k16,tile=64x64x32,warps=2x2,stages=3,schedule=data_parallel,swap=0">}
      : !f16, !f16 into !f16
  return
}
