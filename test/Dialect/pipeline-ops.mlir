// RUN: gemm-opt %s | gemm-opt | FileCheck %s
// RUN: gemm-opt %s --mlir-print-op-generic | gemm-opt | FileCheck %s

// Types that have a layout are printed once, as aliases.
// CHECK-DAG: !shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
// CHECK-DAG: !ring = !gemm.ring<3, !shared, !shared>
// CHECK-DAG: !slice = !gemm.tile<64x16xf16, #gemm.fragments<lhs,
// CHECK-DAG: !acc = !gemm.tile<64x64xf32, #gemm.fragments<acc,
!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!ring = !gemm.ring<3, !shared, !shared>
!slice = !gemm.tile<64x16xf16, #gemm.fragments<lhs, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
!acc = !gemm.tile<64x64xf32, #gemm.fragments<acc, <m64nNk16, f16, f16, f32>, warps = 4 by 1>>
!halves = !gemm.tile<64x64xf16, #gemm.fragments<acc, <m64nNk16, f16, f16, f32>, warps = 4 by 1>>
!matrix = memref<64x64xf16>

// CHECK-LABEL: @ring
func.func @ring(%position: index, %bytes: index) {
  // CHECK-NEXT: %0 = gemm.ring {offset = 1024 : i32, producers = 1 : i32} : !ring
  %ring = gemm.ring {producers = 1 : i32, offset = 1024 : i32} : !ring
  // CHECK-NEXT: %1:2 = gemm.stage %0[%arg0] : !ring
  %lhs, %rhs = gemm.stage %ring[%position] : !ring
  // CHECK-NEXT: gemm.roles warps [8, 1, 3] threads [256, 1, 32] registers [232, 40, 0] {
  // CHECK-NEXT:   gemm.wait %0[%arg0] : !ring
  // CHECK-NEXT:   gemm.release %0[%arg0] : !ring
  // CHECK-NEXT: }, {
  // CHECK-NEXT:   gemm.acquire %0[%arg0] : !ring
  // CHECK-NEXT:   gemm.commit %0[%arg0] after %arg1 : !ring
  // CHECK-NEXT: }, {
  // CHECK-NEXT:   gemm.acquire %0[%arg1] : !ring
  gemm.roles warps [8, 1, 3] threads [256, 1, 32] registers [232, 40, 0] {
    gemm.wait %ring[%position] : !ring
    gemm.release %ring[%position] : !ring
  }, {
    gemm.acquire %ring[%position] : !ring
    gemm.commit %ring[%position] after %bytes : !ring
  }, {
    gemm.acquire %ring[%bytes] : !ring
  }
  // CHECK:      %[[TEAM:.*]] = gemm.team
  // CHECK-NEXT: gemm.begin_turn %[[TEAM]]
  // CHECK-NEXT: gemm.end_turn %[[TEAM]] if %true
  %true = arith.constant true
  %team = gemm.team
  gemm.begin_turn %team
  gemm.end_turn %team if %true
  // CHECK: gemm.drain %0 : !ring
  gemm.drain %ring : !ring
  return
}

// CHECK-LABEL: @copies
func.func @copies(%a: !matrix, %row: index, %k: index, %tile: !shared,
                  %ring: !ring, %position: index, %needed: i1) {
  // CHECK-NEXT: gemm.copy_tma %arg0[%arg1, %arg2] to %arg3 on %arg4[%arg5] {multicast = 1 : i32, trim = 0 : i32} : memref<64x64xf16> to !shared on !ring
  %bytes = gemm.copy_tma %a[%row, %k] to %tile on %ring[%position] {multicast = 1 : i32, trim = 0 : i32}
      : !matrix to !shared on !ring
  // CHECK-NEXT: gemm.copy_async %arg0[%arg1, %arg2] to %arg3 if %arg6 : memref<64x64xf16> to !shared
  gemm.copy_async %a[%row, %k] to %tile if %needed : !matrix to !shared
  // CHECK-NEXT: gemm.copy_sync %arg0[%arg1, %arg2] to %arg3 : memref<64x64xf16> to !shared
  gemm.copy_sync %a[%row, %k] to %tile : !matrix to !shared
  // CHECK-NEXT: %1 = gemm.fetch %arg0[%arg1, %arg2] if %arg6 : memref<64x64xf16> to !shared -> vector<16xi32>
  %words = gemm.fetch %a[%row, %k] if %needed : !matrix to !shared -> vector<16xi32>
  // CHECK-NEXT: gemm.stash %1 from %arg0 to %arg3 : vector<16xi32> from memref<64x64xf16> to !shared
  gemm.stash %words from %a to %tile : vector<16xi32> from !matrix to !shared
  return
}

// CHECK-LABEL: @dots
func.func @dots(%lhs: !shared, %rhs: !shared) {
  // CHECK-NEXT: gemm.fragments %arg0 at 48 : !shared -> !slice
  %slice = gemm.fragments %lhs at 48 : !shared -> !slice
  // CHECK-NEXT: %1 = gemm.dot_async %arg0, %arg1 : !shared, !shared -> !acc
  %first = gemm.dot_async %lhs, %rhs : !shared, !shared -> !acc
  // CHECK-NEXT: %2 = gemm.dot_async %arg0, %arg1, %1 : !shared, !shared -> !acc
  %second = gemm.dot_async %lhs, %rhs, %first : !shared, !shared -> !acc
  // CHECK-NEXT: gemm.dot_wait pending 1{{$}}
  gemm.dot_wait pending 1
  // CHECK-NEXT: %3 = gemm.dot_wait pending 0 on %2 : !acc
  %done = gemm.dot_wait pending 0 on %second : !acc
  return
}

// CHECK-LABEL: @conversions
func.func @conversions(%tile: !shared) {
  // CHECK-NEXT: %0 = gemm.from_shared %arg0 : !shared -> [[HALVES:![a-z0-9]+]]
  %halves = gemm.from_shared %tile : !shared -> !halves
  // CHECK-NEXT: %1 = gemm.to_shared %0 {offset = 1024 : i32} : [[HALVES]] -> !shared
  %back = gemm.to_shared %halves {offset = 1024 : i32} : !halves -> !shared
  // CHECK-NEXT: gemm.dot_async %0, %1 : [[HALVES]], !shared -> !acc
  %started = gemm.dot_async %halves, %back : !halves, !shared -> !acc
  return
}

// CHECK-LABEL: @vectors
func.func @vectors(%a: memref<64x4xf32>, %i: index, %vector: !gemm.shared<64x1xf32>) {
  // CHECK-NEXT: gemm.copy_vector %arg0[%arg1, %arg1] block [1, 0] to %arg2 : memref<64x4xf32> as !acc, !gemm.shared<64x1xf32>
  gemm.copy_vector %a[%i, %i] block [1, 0] to %vector
      : memref<64x4xf32> as !acc, !gemm.shared<64x1xf32>
  // CHECK-NEXT: gemm.read_vector %arg2 block [1, 0] : !gemm.shared<64x1xf32> -> !acc
  %scales = gemm.read_vector %vector block [1, 0] : !gemm.shared<64x1xf32> -> !acc
  return
}

// CHECK-LABEL: @partial_sums
func.func @partial_sums(%sums: !acc, %tile: index, %first: index, %part: index,
                        %parts: index) {
  // CHECK-NEXT: = gemm.sum_in_workspace %arg0 tile %arg1 slots %arg2 part %arg3 of %arg4 : !acc
  %0:2 = gemm.sum_in_workspace %sums tile %tile slots %first part %part of %parts : !acc
  // CHECK-NEXT: = gemm.sum_in_cluster %arg0 {offset = 512 : i32} : !acc
  %1:2 = gemm.sum_in_cluster %sums {offset = 512 : i32} : !acc
  return
}

// CHECK-LABEL: @realigned_copies
func.func @realigned_copies(%a: memref<64x63xf16>, %i: index, %tile: !shared, %needed: i1) {
  // CHECK-NEXT: gemm.copy_sync %arg0[%arg1, %arg1] to %arg2 {realign} :
  gemm.copy_sync %a[%i, %i] to %tile {realign} : memref<64x63xf16> to !shared
  // CHECK-NEXT: %0 = gemm.fetch %arg0[%arg1, %arg1] if %arg3 {realign} :
  %words = gemm.fetch %a[%i, %i] if %needed {realign}
      : memref<64x63xf16> to !shared -> vector<40xi32>
  // CHECK-NEXT: gemm.stash %0 from %arg0 to %arg2 {realign} :
  gemm.stash %words from %a to %tile {realign} : vector<40xi32> from memref<64x63xf16> to !shared
  return
}

// CHECK-LABEL: @before_the_work
gemm.kernel @before_the_work(%a: !matrix, %b: memref<?x63xi4>) {
  // CHECK-NEXT: gemm.repack %arg1 : memref<?x63xi4> to memref<?x63xi8, strided<[1, ?]>>
  %copy = gemm.repack %b : memref<?x63xi4> to memref<?x63xi8, strided<[1, ?]>>
  %n = arith.constant 64 : index
  gemm.for_each_work (%row, %col, %k_begin, %k_end) in (%n, %n, %n) tile [64, 64, 64] {
    // CHECK: gemm.prefetch %arg0[%row, %k_begin] size[%c64, %c64] : memref<64x64xf16>
    gemm.prefetch %a[%row, %k_begin] size [%n, %n] : !matrix
  }
}
