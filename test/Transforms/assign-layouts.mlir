// RUN: gemm-opt %s --gemm-attach-target=target=sm_80 %{through-layouts} --mlir-print-local-scope \
// RUN:   | FileCheck %s

!rows = memref<256x256xf16>
!columns = memref<256x256xf16, strided<[1, 256]>>

// A swizzle is as wide as a line, up to the 128 bytes of the banks.
// CHECK-LABEL: @row_major
// CHECK: gemm.splat {{.*}} : [[SUMS:!gemm.tile<64x128xf32, #gemm.fragments<acc, <m16n8k16, f16, f16, f32>, warps = 2 by 4>>]]
// CHECK: gemm.copy {{.*}} -> !gemm.shared<64x32xf16, #gemm.swizzle<row_major, width = 64, unit = 16>>
// CHECK: gemm.copy {{.*}} -> !gemm.shared<32x128xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
// CHECK: gemm.dot {{.*}} -> [[SUMS]]
// CHECK: gemm.store {{.*}} : [[SUMS]],
func.func @row_major(%a: !rows, %b: !rows, %c: !rows) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=m16n8k16,tile=64x128x32,warps=2x4,stages=3,schedule=data_parallel,swap=0">}
      : !rows, !rows into !rows
  return
}

// ldmatrix can transpose 16-bit elements, so tiles keep their matrices' order.
// CHECK-LABEL: @column_major
// CHECK: gemm.copy {{.*}} -> !gemm.shared<64x32xf16, #gemm.swizzle<column_major, width = 128, unit = 16>>
// CHECK: gemm.copy {{.*}} -> !gemm.shared<32x128xf16, #gemm.swizzle<column_major, width = 64, unit = 16>>
func.func @column_major(%a: !columns, %b: !columns, %c: !rows) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=m16n8k16,tile=64x128x32,warps=2x4,stages=3,schedule=data_parallel,swap=0">}
      : !columns, !columns into !rows
  return
}

!f32 = memref<256x256xf32>

// Threads load wider elements singly where the lines run across K.
// CHECK-LABEL: @tf32
// CHECK: gemm.copy {{.*}} -> !gemm.shared<64x32xf32, #gemm.swizzle<row_major, width = 128, unit = 16>>
// CHECK: gemm.copy {{.*}} -> !gemm.shared<32x64xf32, #gemm.swizzle<row_major, width = 128, unit = 32>>
func.func @tf32(%a: !f32, %b: !f32, %c: !f32) {
  gemm.matmul %a, %b into %c {tf32, config = #gemm.config<
      "atom=m16n8k8,tile=64x64x32,warps=2x2,stages=3,schedule=data_parallel,swap=0">}
      : !f32, !f32 into !f32
  return
}

!e4m3 = memref<256x256xf8E4M3FN>

// CHECK-LABEL: @widened
// CHECK: gemm.copy {{.*}} : memref<256x256xf8E4M3FN> -> !gemm.shared<64x32xf16,
func.func @widened(%a: !e4m3, %b: !rows, %c: !rows) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=m16n8k16,tile=64x64x32,warps=2x2,stages=2,schedule=data_parallel,swap=0">}
      : !e4m3, !rows into !rows
  return
}

!u8 = memref<256x256xui8>
!s8 = memref<256x256xi8, strided<[1, 256]>>
!s32 = memref<256x256xi32>

// Swapped operands swap the atom's types.
// CHECK-LABEL: @swapped
// CHECK: gemm.dot {{.*}} #gemm.fragments<acc, <m16n8k32, s8, u8, s32>, warps = 1 by 2>
func.func @swapped(%a: !u8, %b: !s8, %c: !s32) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=m16n8k32,tile=64x32x128,warps=2x1,stages=3,schedule=data_parallel,swap=1">}
      : !u8, !s8 into !s32
  return
}
