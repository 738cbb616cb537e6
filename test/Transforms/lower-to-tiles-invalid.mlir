// RUN: gemm-opt %s --gemm-lower-to-tiles --split-input-file --verify-diagnostics

!matrix = memref<64x64xf16>
func.func @two_ops(%a: !matrix, %b: !matrix, %c: !matrix) {
  // expected-error @below {{must be the only op of a func.func that returns nothing}}
  gemm.matmul %a, %a into %b : !matrix, !matrix into !matrix
  gemm.matmul %b, %b into %c : !matrix, !matrix into !matrix
  return
}

// -----

!matrix = memref<64x64xf16>
func.func @returns(%a: !matrix, %c: !matrix) -> !matrix {
  // expected-error @below {{must be the only op of a func.func that returns nothing}}
  gemm.matmul %a, %a into %c : !matrix, !matrix into !matrix
  return %c : !matrix
}

// -----

!matrix = memref<64x64xf16>
func.func @unplanned(%a: !matrix, %c: !matrix) {
  // expected-error @below {{has no plan; run gemm-select-config first}}
  gemm.matmul %a, %a into %c : !matrix, !matrix into !matrix
  return
}
