// DEFINE: %{pipeline} = gemm-opt --gemm-select-config --gemm-assign-layouts --gemm-pipeline
// DEFINE: %{for} = gemm-opt %s --gemm-attach-target=target
// DEFINE: %{tiles} = gemm-opt --gemm-select-atom --gemm-select-config --gemm-lower-to-tiles

// The kernel is planned a second time, from its own tiles.
// RUN: %{for}=sm_120f | %{tiles} | %{pipeline} | FileCheck %s --check-prefixes=CHECK,SCALED
// RUN: %{for}=sm_120 | %{tiles} 2>%t | %{pipeline} | FileCheck %s --check-prefixes=CHECK,WIDENED
// RUN: FileCheck %s --check-prefix=REMARK <%t

// REMARK: is dequantised to bf16 for the atom m16n8k16; on a GPU of compute capability 12.x, the target sm_120f has instructions for it

// CHECK:             gemm.ring
// CHECK:             scf.for
// SCALED-NOT:        gemm.dequantize
// SCALED:            gemm.fragment_scales {{.*}} at 64
// SCALED-COUNT-2:    gemm.dot_scaled
// WIDENED:           gemm.dequantize {{.*}}origin = array<i32: 0, 16>
// WIDENED:           gemm.dequantize {{.*}}origin = array<i32: 16, 0>
// WIDENED-COUNT-8:   gemm.dot %
// CHECK-NOT:         gemm.dot
// CHECK:             gemm.store

!w = memref<512x128xf4E2M1FN, strided<[1, 512]>>
!w_scales = memref<16x128xf8E8M0FNU, strided<[1, 16]>>
func.func @mxfp4(%x: memref<128x512xf4E2M1FN>, %w: !w, %y: memref<128x128xbf16>,
                 %x_scales: memref<128x16xf8E8M0FNU>, %w_scales: !w_scales) {
  gemm.matmul %x, %w into %y microscale_a(%x_scales : memref<128x16xf8E8M0FNU>)
      microscale_b(%w_scales : !w_scales)
      {config = #gemm.config<"tile=64x64x128,split_k=1,swap=0">}
      : memref<128x512xf4E2M1FN>, !w into memref<128x128xbf16>
  return
}
