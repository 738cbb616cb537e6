// RUN: gemm-opt %s --split-input-file --verify-diagnostics

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!slice = !gemm.tile<64x16xf16, #gemm.fragments<lhs, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
func.func @f(%tile: !shared) {
  // expected-error @below {{at 8 is no slice along K of}}
  %0 = gemm.fragments %tile at 8 : !shared -> !slice
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!slice = !gemm.tile<16x64xf16, #gemm.fragments<rhs, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
func.func @f(%tile: !shared) {
  // expected-error @below {{at 64 is no slice along K of}}
  %0 = gemm.fragments %tile at 64 : !shared -> !slice
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!slice = !gemm.tile<32x16xf16, #gemm.fragments<lhs, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
func.func @f(%tile: !shared) {
  // expected-error @below {{at 0 is no slice along K of}}
  %0 = gemm.fragments %tile at 0 : !shared -> !slice
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!slice = !gemm.tile<64x64xf16, #gemm.fragments<acc, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
func.func @f(%tile: !shared) {
  // expected-error @below {{at 0 is no slice along K of}}
  %0 = gemm.fragments %tile at 0 : !shared -> !slice
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!sums = !gemm.tile<64x64xf32, #gemm.fragments<acc, <m16n8k16, f16, f16, f32>, warps = 4 by 1>>
func.func @f(%tile: !shared) {
  // expected-error @below {{needs a wgmma atom; use gemm.dot for the others}}
  %0 = gemm.dot_async %tile, %tile : !shared, !shared -> !sums
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!sums = !gemm.tile<64x32xf32, #gemm.fragments<acc, <m64nNk16, f16, f16, f32>, warps = 4 by 1>>
func.func @f(%tile: !shared) {
  // expected-error @below {{cannot multiply}}
  %0 = gemm.dot_async %tile, %tile : !shared, !shared -> !sums
  return
}

// -----

func.func @f(%a: memref<8x8xf16>, %i: index, %tile: !gemm.shared<8x8xf16>) {
  // expected-error @below {{must be tile in shared memory with a layout}}
  gemm.copy_sync %a[%i, %i] to %tile : memref<8x8xf16> to !gemm.shared<8x8xf16>
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
func.func @f() {
  // expected-error @below {{attribute 'producers' failed to satisfy constraint}}
  %0 = gemm.ring {producers = 0 : i32} : !gemm.ring<2, !shared, !shared>
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!ring = !gemm.ring<2, !shared, !shared>
func.func @f(%ring: !ring, %i: index) {
  // expected-error @below {{failed to verify that tiles are the ring's}}
  %0:2 = "gemm.stage"(%ring, %i) : (!ring, index) -> (!gemm.shared<8x8xf16>, !shared)
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!ring = !gemm.ring<2, !shared, !shared>
func.func @f(%ring: !ring, %i: index) {
  // expected-error @below {{failed to verify that tiles are the ring's}}
  %0:2 = "gemm.stage"(%ring, %i) : (!ring, index) -> (!shared, !gemm.shared<8x8xf16>)
  return
}

// -----

gemm.kernel @f(%a: memref<64x63xf16>) {
  // expected-error @below {{keep the shape and every value}}
  %0 = gemm.repack %a : memref<64x63xf16> to memref<64x64xf16, strided<[?, 1]>>
}

// -----

gemm.kernel @f(%a: memref<64x63xf32>) {
  // expected-error @below {{keep the shape and every value}}
  %0 = gemm.repack %a : memref<64x63xf32> to memref<64x63xf16, strided<[?, 1]>>
}

// -----

gemm.kernel @f(%a: memref<64x63xf16>) {
  // expected-error @below {{with the strides [?, 1] or [1, ?]}}
  %0 = gemm.repack %a : memref<64x63xf16> to memref<64x63xf16, strided<[64, 1]>>
}

// -----

!copy = memref<64x63xf16, strided<[?, 1]>>
gemm.kernel @f(%a: memref<64x63xf16>) {
  %0 = gemm.repack %a : memref<64x63xf16> to !copy
  // expected-error @below {{must copy an argument of the kernel}}
  %1 = gemm.repack %0 : !copy to !copy
}

// -----

func.func @f(%a: memref<64x63xf16>) {
  // expected-error @below {{expects parent op 'gemm.kernel'}}
  %0 = gemm.repack %a : memref<64x63xf16> to memref<64x63xf16, strided<[?, 1]>>
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs warps, threads and registers for each of its roles}}
  gemm.roles warps [4, 4] threads [128, 1] registers [0, 0] {
    gemm.team
  }
  return
}

// -----

func.func @f() {
  // expected-error @below {{runs a role in all of its 1 to 32 warps, in one warp or in one thread}}
  gemm.roles warps [4] threads [64] registers [0] {
    gemm.team
  }
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!values = !gemm.tile<64x32xf16, #gemm.fragments<acc, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
func.func @f(%tile: !shared) {
  // expected-error @below {{cannot read}}
  %0 = gemm.from_shared %tile : !shared -> !values
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!values = !gemm.tile<64x64xf32, #gemm.fragments<acc, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
func.func @f(%tile: !shared) {
  // expected-error @below {{cannot read}}
  %0 = gemm.from_shared %tile : !shared -> !values
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!values = !gemm.tile<64x32xf16, #gemm.fragments<acc, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
func.func @f(%tile: !values) {
  // expected-error @below {{cannot write}}
  %0 = gemm.to_shared %tile : !values -> !shared
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!values = !gemm.tile<64x64xf32, #gemm.fragments<acc, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
func.func @f(%tile: !values) {
  // expected-error @below {{cannot write}}
  %0 = gemm.to_shared %tile : !values -> !shared
  return
}

// -----

// Another warp holds half of each row.
!values = !gemm.tile<64x64xf16, #gemm.fragments<acc, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
!slice = !gemm.tile<64x16xf16, #gemm.fragments<lhs, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
func.func @f(%tile: !values) {
  // expected-error @below {{at 0 is no slice along K of}}
  %0 = gemm.fragments %tile at 0 : !values -> !slice
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!values = !gemm.tile<64x64xf16, #gemm.fragments<acc, <m64nNk16, f16, f16, f32>, warps = 4 by 2>>
!acc = !gemm.tile<64x64xf32, #gemm.fragments<acc, <m64nNk16, f16, f16, f32>, warps = 4 by 2>>
func.func @f(%lhs: !values, %rhs: !shared) {
  // expected-error @below {{cannot take its lhs from}}
  %0 = gemm.dot_async %lhs, %rhs : !values, !shared -> !acc
  return
}

// -----

!shared = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
func.func @f(%tile: !shared, %turn: index, %adds: i1) {
  // expected-error @below {{needs a tcgen05 atom that divides}}
  gemm.tmem_dot #gemm.atom<m128nNk16, f16, f16, f32> %tile, %tile into %turn adding if %adds
      : !shared, !shared
  return
}

// -----

!acc = !gemm.tile<64x64xf32, #gemm.fragments<acc, <m64nNk16, f16, f16, f32>, warps = 4 by 1>>
func.func @f(%turn: index, %written: i1) {
  // expected-error @below {{gives the accumulators of a tcgen05 atom}}
  %0 = gemm.tmem_take %turn if %written : !acc
  return
}
