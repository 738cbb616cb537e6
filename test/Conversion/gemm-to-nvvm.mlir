// The whole pipeline leaves only the llvm and nvvm dialects, in a form that parses back.

// DEFINE: %{check} = gemm-opt | FileCheck %s --implicit-check-not=unrealized_conversion_cast \
// DEFINE:   --implicit-check-not='{{ (arith|cf|func|gemm|math|memref|scf|vector)\.}}' \
// DEFINE:   --check-prefixes=CHECK
// DEFINE: %{mma} = tile=64x64x32,warps=2x2,stages=2,schedule=data_parallel,swap=0
// DEFINE: %{wgmma} = atom=wgmma,tile=64x64x64,warps=4x1,stages=4,schedule=persistent,swap=0

// CHECK: module

// The pipeline's target replaces the module's.
// RUN: %{opt h100 atom=m16n8k8,%{mma}} --gemm-to-nvvm="target=t4 sm-count=8" | %{check},SM75
// SM75-SAME: arch = "sm_75", sm_count = 8,
// SM75:      llvm.func @tilegemm_f({{.*}} nvvm.kernel
// SM75:      mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32

// RUN: %{opt sm_80 atom=m16n8k16,%{mma}} --gemm-to-nvvm | %{check},SM80
// SM80-SAME: arch = "sm_80"
// SM80:      llvm.func @tilegemm_f({{.*}} nvvm.kernel
// SM80:      mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32

// RUN: %{opt sm_90a %{wgmma}} --gemm-to-nvvm | %{check},SM90
// SM90-SAME: arch = "sm_90a"
// SM90:      llvm.func @tilegemm_f({{.*}} nvvm.kernel
// SM90:      wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16

// RUN: not gemm-opt %{root}/examples/matmul.mlir --gemm-to-nvvm 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NONE
// NONE: error: the module has no target; give one, as in target=sm_80

!matrix = memref<1024x1024xf16>
func.func @f(%a: !matrix, %b: !matrix, %c: !matrix) {
  gemm.matmul %a, %b into %c {config = #gemm.config<"PINS">} : !matrix, !matrix into !matrix
  return
}
