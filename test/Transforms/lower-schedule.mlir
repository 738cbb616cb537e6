// C has 16 by 8 tiles, and K has 8 steps. The K loop is left unpipelined, to be short.

// DEFINE: %{pins} = atom=wgmma,tile=64x128x64,warps=4x1,stages=3,swap=0
// DEFINE: %{check} = %{through-layouts} --gemm-lower-schedule --cse | FileCheck %s \
// DEFINE:   --implicit-check-not=gemm.for_each_work --implicit-check-not=gemm.combine \
// DEFINE:   --implicit-check-not=gemm.sum_in --implicit-check-not=scf.for --check-prefixes=CHECK

// CHECK:      gemm.manifest = #gemm.manifest<{arch = "sm_90a", arguments = [
// CHECK-SAME:   sizes = [1024, 512], strides = [512, 1], type = "f16"}
// CHECK-SAME:   sizes = [512, 1024], strides = [1024, 1], type = "f16"}
// CHECK-SAME:   sizes = [1024, 1024], strides = [1024, 1], type = "f32", written = true}

// RUN: %{opt sm_90a %{pins},cluster=1x1,schedule=data_parallel} %{check},PARALLEL
// PARALLEL-SAME: schedule = "data_parallel"
// PARALLEL:      nvvm.read.ptx.sreg.ctaid.x
// PARALLEL:      %[[SUMS:.*]] = scf.for %{{.*}} = %c0 to %c512 step %c64
// PARALLEL:      gemm.store %[[SUMS]],

// RUN: %{opt sm_90a %{pins},cluster=1x1,schedule=persistent} %{check},PERSISTENT
// PERSISTENT-SAME: schedule = "persistent"
// PERSISTENT:      nvvm.read.ptx.sreg.ctaid.x
// PERSISTENT-NEXT: %[[BLOCK:.*]] = arith.index_cast
// PERSISTENT:      nvvm.read.ptx.sreg.nctaid.x
// PERSISTENT-NEXT: %[[BLOCKS:.*]] = arith.index_cast
// PERSISTENT:      scf.for %{{.*}} = %[[BLOCK]] to %c128 step %[[BLOCKS]]
// PERSISTENT:        %[[SUMS:.*]] = scf.for %{{.*}} = %c0 to %c512 step %c64
// PERSISTENT:        gemm.store %[[SUMS]],

// The two blocks of a multicast cluster take their turns as one.
// RUN: %{opt sm_90a %{pins},cluster=2x1,schedule=persistent} %{check},MULTICAST
// MULTICAST-SAME: cluster_m = 2 : i64, cluster_n = 1 : i64
// MULTICAST:      scf.for %{{.*}} to %c64 step
// MULTICAST:        scf.for %{{.*}} = %c0 to %c512 step %c64

// RUN: %{opt sm_90a %{pins},schedule=split_k,split_k=3} %{check},SPLIT
// SPLIT-SAME: partial_bytes = 32768 : i64, {{.*}} schedule = "split_k", split_k = 3
// SPLIT:      %[[PARTS:.*]], %{{.*}} = gemm.split_count
// SPLIT:      %[[UNITS:.*]] = arith.muli %[[PARTS]], %c128
// SPLIT:      scf.for %[[TURN:.*]] = %{{.*}} to %[[UNITS]] step
// SPLIT-NOT:    arith.divui
// SPLIT:        %[[TILE:.*]] = arith.index_castui %{{.*}} : i64 to index
// SPLIT:        %[[PART:.*]] = arith.subi %[[TURN]],
// SPLIT:        %[[FIRST:.*]] = arith.subi %[[TURN]], %[[PART]]
// SPLIT:        %[[SUMS:.*]] = scf.for
// SPLIT:        %total, %finishes = gemm.sum_in_workspace %[[SUMS]] tile %[[TILE]] slots %[[FIRST]] part %[[PART]] of %[[PARTS]]
// SPLIT-NEXT:   scf.if %finishes
// SPLIT-NEXT:     gemm.store %total,

// RUN: %{opt sm_90a %{pins},schedule=cluster_split_k,split_k=2} %{check},CLUSTER
// CLUSTER-SAME: schedule = "cluster_split_k", split_k = 2
// CLUSTER:      %[[SUMS:.*]] = scf.for
// CLUSTER:      %total, %finishes = gemm.sum_in_cluster %[[SUMS]]
// CLUSTER-NEXT: scf.if %finishes
// CLUSTER-NEXT:   gemm.store %total,

// A streamed tile has a part for each block that meets it, and a whole tile has one.
// A block takes its streamed tiles from the last to the first.
// RUN: %{opt sm_90a %{pins},schedule=stream_k} %{check},STREAM
// STREAM-SAME: schedule = "stream_k"
// STREAM:      scf.for %[[TURN:.*]] = %c0 to %{{.*}} step %c1
// STREAM-NEXT:   %[[STREAMS:.*]] = arith.cmpi slt, %[[TURN]],
// STREAM:        %[[STREAMED:.*]] = arith.subi %{{.*}}, %[[TURN]] :
// STREAM:        arith.select %[[STREAMS]], %[[STREAMED]],
// STREAM:        %[[PARTS:.*]] = arith.select %[[STREAMS]], %{{.*}}, %c1 :
// STREAM:        %[[SUMS:.*]] = scf.for
// STREAM:        %total, %finishes = gemm.sum_in_workspace %[[SUMS]] {{.*}} of %[[PARTS]]
// STREAM-NEXT:   scf.if %finishes
// STREAM-NEXT:     gemm.store %total,

func.func @f(%a: memref<1024x512xf16>, %b: memref<512x1024xf16>, %c: memref<1024x1024xf32>) {
  gemm.matmul %a, %b into %c {config = #gemm.config<"PINS">}
      : memref<1024x512xf16>, memref<512x1024xf16> into memref<1024x1024xf32>
  return
}
