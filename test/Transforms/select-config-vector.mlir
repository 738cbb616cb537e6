// For a result of few columns, the vector atom is scored beside the tensor cores.
// RUN: %{opt sm_80 swap=0} --gemm-select-atom | FileCheck %s --check-prefix=OPEN
// OPEN: gemm.matmul {{.*}} {config = #gemm.config<"swap=0">}

// RUN: %{opt sm_80 atom=vector} --gemm-select-atom | FileCheck %s --check-prefix=PINNED
// PINNED: atom = #gemm.atom<vector, f32, f32, f32>

// DEFINE: %{refuses} = --gemm-select-config 2>&1 | FileCheck %s --check-prefix

// RUN: %{not-opt sm_80 atom=vector,tile=8x16x512,warps=4,swap=0} %{refuses}=COLUMNS
// COLUMNS: the atom vector takes at most 8 columns

// RUN: %{not-opt sm_80 atom=vector,tile=16x8x512,warps=4,swap=1} %{refuses}=ROWS
// ROWS: the atom vector takes at most 8 rows

// RUN: %{not-opt sm_80 atom=vector,tile=6x1x512,warps=4,swap=0} %{refuses}=UNEVEN
// UNEVEN: the matrix's tile must be powers of two that give each of 128 threads 8 elements of 1 to 16 lines

// RUN: %{not-opt sm_80 atom=vector,tile=8x1x512,warps=4,swap=0,load_a=repack} %{refuses}=REPACK
// REPACK: the atom vector reads its matrix once, so it repacks nothing

// RUN: %{not-opt sm_80 atom=vector,tile=8x1x512,warps=4,swap=0,stages=2} %{refuses}=STAGES
// STAGES: the atom vector has 1 stage

func.func @f(%a: memref<64x4096xf16>, %b: memref<4096x1xf16>, %c: memref<64x1xf16>) {
  gemm.matmul %a, %b into %c {config = #gemm.config<"PINS">}
      : memref<64x4096xf16>, memref<4096x1xf16> into memref<64x1xf16>
  return
}
