// A pin names an atom's shape or its family.
// RUN: %{opt sm_90a atom=m16n8k8} --gemm-select-atom | FileCheck %s -DATOM=m16n8k8
// RUN: %{opt sm_90a atom=mma} --gemm-select-atom | FileCheck %s -DATOM=m16n8k16
// RUN: %{opt sm_90a atom=wgmma} --gemm-select-atom | FileCheck %s -DATOM=m64nNk16
// RUN: %{opt sm_90a atom=fma} --gemm-select-atom | FileCheck %s -DATOM=fma

// A pinned tile gets an atom that divides it.
// RUN: %{opt sm_90a tile=32x32x32} --gemm-select-atom | FileCheck %s -DATOM=m16n8k16
// RUN: %{opt sm_80 tile=32x32x8} --gemm-select-atom | FileCheck %s -DATOM=m16n8k8

// CHECK: atom = #gemm.atom<[[ATOM]],

// RUN: %{not-opt sm_75 atom=m16n8k16} --gemm-select-atom 2>&1 | FileCheck %s --check-prefix=LACKS
// LACKS: error: sm_75 has no atom 'm16n8k16' for f16 by f16; use one of fma, m16n8k8

!matrix = memref<256x256xf16>
func.func @f(%a: !matrix, %b: !matrix, %c: !matrix) {
  gemm.matmul %a, %b into %c {config = #gemm.config<"PINS">} : !matrix, !matrix into !matrix
  return
}
