// A pass that runs too early names the one that has to come first.

// DEFINE: %{matmul} = not gemm-opt %s --gemm-attach-target=target=sm_80
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix

// RUN: not gemm-opt %s --gemm-select-atom %{check}=TARGET
// RUN: not gemm-opt %s --gemm-select-config %{check}=TARGET
// TARGET: error: the module has no target; run gemm-attach-target first

// DEFINE: %{kernel} = not gemm-opt %{root}/examples/tile_kernel.mlir --gemm-attach-target=target=sm_80
// RUN: %{kernel} --gemm-assign-layouts %{check}=CONFIG
// RUN: %{kernel} --gemm-repack %{check}=CONFIG
// RUN: %{kernel} --gemm-build-vector-loop %{check}=CONFIG
// RUN: %{kernel} --gemm-pipeline %{check}=CONFIG
// RUN: %{kernel} --gemm-overlap-launches %{check}=CONFIG
// RUN: %{kernel} --gemm-lower-schedule %{check}=CONFIG
// RUN: %{kernel} --gemm-lower-to-threads %{check}=CONFIG
// CONFIG: error: the kernel's config is not complete; run gemm-select-config first

// RUN: %{matmul} %{through-tiles} --gemm-repack %{check}=LAYOUTS
// RUN: %{matmul} %{through-tiles} --gemm-pipeline %{check}=LAYOUTS
// LAYOUTS: error: 'gemm.dot' op has no layouts; run gemm-assign-layouts first

// RUN: %{matmul} %{through-pipeline} --gemm-allocate-shared %{check}=MANIFEST
// RUN: %{matmul} %{through-pipeline} --gemm-lower-to-threads %{check}=MANIFEST
// MANIFEST: error: the kernel has no manifest; run gemm-lower-schedule first

// RUN: %{matmul} %{through-layouts} --gemm-lower-schedule --gemm-allocate-shared %{check}=RING
// RING: error: 'gemm.kernel' op needs one gemm.ring or gemm.reduce; run gemm-pipeline first

// RUN: %{matmul} %{through-schedule} --gemm-lower-to-threads %{check}=OFFSET
// OFFSET: error: 'gemm.kernel' op has no ring in shared memory; run gemm-pipeline and gemm-allocate-shared first

// RUN: %{matmul} %{through-schedule} --gemm-lower-schedule %{check}=TWICE
// TWICE: error: 'gemm.kernel' op needs a gemm.for_each_work in its body

!matrix = memref<256x256xf16>
func.func @f(%a: !matrix, %b: !matrix, %c: !matrix) {
  gemm.matmul %a, %b into %c {config = #gemm.config<
      "atom=m16n8k16,tile=64x64x32,warps=2x2,stages=3,schedule=data_parallel,swap=0">}
      : !matrix, !matrix into !matrix
  return
}
