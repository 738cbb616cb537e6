// RUN: gemm-opt %s --gemm-attach-target=target=sm_75 --gemm-select-atom --verify-diagnostics

!f16 = memref<256x256xf16>
!bf16 = memref<256x256xbf16>
!e4m3 = memref<256x256xf8E4M3FN>
!s4 = memref<256x256xi4>
!s8 = memref<256x256xi8>
!s32 = memref<256x256xi32>

func.func @native(%a: !f16, %c: !f16) {
  gemm.matmul %a, %a into %c : !f16, !f16 into !f16
  return
}

func.func @no_atom(%a: !bf16, %c: !bf16) {
  // expected-remark @below {{on sm_75, bf16 by bf16 runs on a tiled FMA kernel in f32, without tensor cores}}
  gemm.matmul %a, %a into %c : !bf16, !bf16 into !bf16
  return
}

func.func @widened(%a: !e4m3, %c: !bf16) {
  // expected-remark @below {{on sm_75, e4m3 by e4m3 is widened exactly to f16 by f16 for the atom m16n8k8}}
  gemm.matmul %a, %a into %c : !e4m3, !e4m3 into !bf16
  return
}

func.func @one_widened(%a: !s8, %b: !s4, %c: !s32) {
  // expected-remark @below {{s8 by s4 is widened exactly to s8 by s8 for the atom m8n8k16}}
  gemm.matmul %a, %b into %c : !s8, !s4 into !s32
  return
}
