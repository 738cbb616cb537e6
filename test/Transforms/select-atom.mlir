// The atom that each target has for each type.

// RUN: gemm-opt %s --gemm-attach-target=target=sm_75 --gemm-select-atom \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SM75
// RUN: gemm-opt %s --gemm-attach-target=target=sm_80 --gemm-select-atom \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MMA,SM80
// RUN: gemm-opt %s --gemm-attach-target=target=sm_86 --gemm-select-atom \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MMA,SM80
// RUN: gemm-opt %s --gemm-attach-target=target=sm_89 --gemm-select-atom \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MMA,SM89
// RUN: gemm-opt %s --gemm-attach-target=target=sm_90a --gemm-select-atom \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SM90
// RUN: gemm-opt %s --gemm-attach-target=target=sm_100 --gemm-select-atom \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MMA,SM100
// RUN: gemm-opt %s --gemm-attach-target=target=sm_120 --gemm-select-atom \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MMA,SM100

!columns = memref<256x256xf32, strided<[1, 256]>>
!f16 = memref<256x256xf16>
!bf16 = memref<256x256xbf16>
!f32 = memref<256x256xf32>
!f64 = memref<256x256xf64>
!e4m3 = memref<256x256xf8E4M3FN>
!e5m2 = memref<256x256xf8E5M2>
!s8 = memref<256x256xi8>
!u8 = memref<256x256xui8>
!s4 = memref<256x256xi4>
!u4 = memref<256x256xui4>
!s32 = memref<256x256xi32>

// CHECK-LABEL: @f16(
// SM75: #gemm.atom<m16n8k8, f16, f16, f32>
// MMA: #gemm.atom<m16n8k16, f16, f16, f32>
// SM90: #gemm.atom<m64nNk16, f16, f16, f32>
func.func @f16(%a: !f16, %b: !f16, %c: !f16) {
  gemm.matmul %a, %b into %c : !f16, !f16 into !f16
  return
}

// CHECK-LABEL: @f16_sums(
// SM75: #gemm.atom<m16n8k8, f16, f16, f16>
// MMA: #gemm.atom<m16n8k16, f16, f16, f16>
// SM90: #gemm.atom<m64nNk16, f16, f16, f16>
func.func @f16_sums(%a: !f16, %b: !f16, %c: !f16) {
  gemm.matmul %a, %b into %c {accumulator = f16} : !f16, !f16 into !f16
  return
}

// CHECK-LABEL: @bf16(
// SM75: #gemm.atom<fma, f32, f32, f32>
// MMA: #gemm.atom<m16n8k16, bf16, bf16, f32>
// SM90: #gemm.atom<m64nNk16, bf16, bf16, f32>
func.func @bf16(%a: !bf16, %b: !bf16, %c: !bf16) {
  gemm.matmul %a, %b into %c : !bf16, !bf16 into !bf16
  return
}

// On sm_90a, mma.sync is scored too for a B that lies across K, as this does.
// CHECK-LABEL: @tf32_across_k(
// SM90-NOT: #gemm.atom
func.func @tf32_across_k(%a: !f32, %b: !f32, %c: !f32) {
  gemm.matmul %a, %b into %c {tf32} : !f32, !f32 into !f32
  return
}

// CHECK-LABEL: @tf32(
// SM75: #gemm.atom<fma, f32, f32, f32>
// MMA: #gemm.atom<m16n8k8, tf32, tf32, f32>
// SM90: #gemm.atom<m64nNk8, tf32, tf32, f32>
func.func @tf32(%a: !f32, %b: !columns, %c: !f32) {
  gemm.matmul %a, %b into %c {tf32} : !f32, !columns into !f32
  return
}

// CHECK-LABEL: @f32(
// CHECK: #gemm.atom<fma, f32, f32, f32>
func.func @f32(%a: !f32, %b: !f32, %c: !f32) {
  gemm.matmul %a, %b into %c : !f32, !f32 into !f32
  return
}

// CHECK-LABEL: @f64(
// SM75: #gemm.atom<fma, f64, f64, f64>
// MMA: #gemm.atom<m8n8k4, f64, f64, f64>
// SM90: #gemm.atom<m16n8k4, f64, f64, f64>
func.func @f64(%a: !f64, %b: !f64, %c: !f64) {
  gemm.matmul %a, %b into %c : !f64, !f64 into !f64
  return
}

// CHECK-LABEL: @fp8(
// SM75: #gemm.atom<m16n8k8, f16, f16, f32>
// SM80: #gemm.atom<m16n8k16, f16, f16, f32>
// SM89: #gemm.atom<m16n8k32, e4m3, e5m2, f32>
// SM90: #gemm.atom<m64nNk32, e4m3, e5m2, f32>
// SM100: #gemm.atom<m16n8k32, e4m3, e5m2, f32>
func.func @fp8(%a: !e4m3, %b: !e5m2, %c: !bf16) {
  gemm.matmul %a, %b into %c : !e4m3, !e5m2 into !bf16
  return
}

// CHECK-LABEL: @int8(
// SM75: #gemm.atom<m8n8k16, s8, u8, s32>
// MMA: #gemm.atom<m16n8k32, s8, u8, s32>
// SM90: #gemm.atom<m64nNk32, s8, u8, s32>
func.func @int8(%a: !s8, %b: !u8, %c: !s32) {
  gemm.matmul %a, %b into %c : !s8, !u8 into !s32
  return
}

// CHECK-LABEL: @int4(
// SM75: #gemm.atom<m8n8k32, u4, s4, s32>
// SM80: #gemm.atom<m16n8k64, u4, s4, s32>
// SM89: #gemm.atom<m16n8k64, u4, s4, s32>
// SM90: #gemm.atom<m64nNk32, s8, s8, s32>
// SM100: #gemm.atom<m16n8k32, s8, s8, s32>
func.func @int4(%a: !u4, %b: !s4, %c: !s32) {
  gemm.matmul %a, %b into %c : !u4, !s4 into !s32
  return
}
