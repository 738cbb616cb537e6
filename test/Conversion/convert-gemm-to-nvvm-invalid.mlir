// RUN: gemm-opt %s --convert-gemm-to-nvvm --verify-diagnostics

llvm.func @tile_op(%zero: f32) {
  // expected-error @below {{failed to legalize operation 'gemm.splat'}}
  %zeros = gemm.splat %zero : !gemm.tile<8x8xf32>
  llvm.return
}
