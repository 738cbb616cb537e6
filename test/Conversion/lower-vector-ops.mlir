// DEFINE: %{pins} = atom=vector,tile=8x1x512,warps=4,schedule=data_parallel,swap=0,load_a=direct,load_b=direct
// DEFINE: %{check} = %{through-shared} --gemm-lower-to-threads | gemm-opt | FileCheck %s \
// DEFINE:   --implicit-check-not=mma_sync --implicit-check-not=cp.async.shared --check-prefixes=CHECK

// RUN: %{opt sm_75 %{pins}} %{check}
// RUN: %{opt sm_90a %{pins},pdl=1} %{check},PDL

// PDL: nvvm.griddepcontrol wait

// A thread loads 16 bytes of four rows and of the vector, and nothing is staged.
// CHECK:         scf.for {{.*}} iter_args
// CHECK-COUNT-5:   gemm.ld_global {{.*}} -> vector<4xi32>
// CHECK-NOT:       {{gemm.ld_global|llvm.store}}
// CHECK:         nvvm.shfl.sync
// CHECK:         llvm.store {{.*}} !llvm.ptr<3>
// CHECK:         nvvm.barrier0
// CHECK:         gemm.st_global

!column = memref<4096x1xf16, strided<[1, 4096]>>
func.func @f(%a: memref<64x4096xf16>, %b: !column, %c: memref<64x1xf16>) {
  gemm.matmul %a, %b into %c {config = #gemm.config<"PINS">}
      : memref<64x4096xf16>, !column into memref<64x1xf16>
  return
}
