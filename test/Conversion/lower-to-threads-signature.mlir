// RUN: gemm-opt %s --gemm-attach-target=target=sm_80 %{through-shared} --gemm-lower-to-threads \
// RUN:   | FileCheck %s

// Kernels share one declaration of the shared memory.
// CHECK:     llvm.mlir.global external @dynamic_shared
// CHECK-NOT: llvm.mlir.global

#config = #gemm.config<"atom=m16n8k16,tile=64x64x32,warps=2x2,stages=3,schedule=data_parallel,swap=0">
!static = memref<256x256xf16>

// The name is one that PTX takes, and static sizes need no parameters.
// CHECK-LABEL: llvm.func @tilegemm_layer_0_out(
// CHECK-SAME:    %arg0: !llvm.ptr<1>, %arg1: !llvm.ptr<1>, %arg2: !llvm.ptr<1>)
// CHECK-SAME:    entry = "tilegemm_layer_0_out"
func.func @"layer.0/out"(%a: !static, %b: !static, %c: !static) {
  gemm.matmul %a, %b into %c {config = #config} : !static, !static into !static
  return
}

!view = memref<?x256xf16, strided<[?, 1]>>

// CHECK-LABEL: llvm.func @tilegemm_dynamic(
// CHECK-SAME:    sizes = ["?", 256], strides = ["?", 1]
// CHECK-SAME:    params = [
// CHECK-DAG:     kind = "size"
// CHECK-DAG:     kind = "stride"
func.func @dynamic(%a: !view {gemm.align = 16}, %b: !static, %c: !view {gemm.align = 16}) {
  gemm.matmul %a, %b into %c {config = #config} : !view, !static into !view
  return
}
