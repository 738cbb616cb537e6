// RUN: gemm-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{cannot return values; store them in a matrix}}
gemm.kernel @k(%a: memref<8x8xf16>) -> f32 {
}

// -----

// expected-error @below {{takes only 2-D strided memrefs}}
gemm.kernel @k(%alpha: f16) {
}

// -----

// expected-error @below {{in global memory (memory space 1, or none), and scalars of f32, f64 or i32, not 'memref<8x8xf16, 3>'}}
gemm.kernel @k(%global: memref<8x8xf16, 1>, %shared: memref<8x8xf16, 3>) {
}

// -----

// expected-error @below {{has no attribute 'confg'; did you mean 'config'?}}
gemm.kernel @k(%a: memref<8x8xf16>) attributes {confg = #gemm.config<"stages=3">} {
}

// -----

// expected-error @below {{a config, written as #gemm.config<"stages=3">}}
gemm.kernel @k(%a: memref<8x8xf16>) attributes {config = "stages=3"} {
}

// -----

gemm.kernel @k() {
  // expected-error @below {{cannot be in a gemm.kernel, which ends without a terminator; remove it}}
  return
}

// -----

gemm.kernel @k() {
  %n = arith.constant 8 : index
  gemm.for_each_work (%row, %col, %begin, %end) in (%n, %n, %n) tile [8, 8, 8] {
    // expected-error @below {{cannot be in a gemm.kernel}}
    return
  }
}

// -----

func.func @f(%lhs: !gemm.shared<8x8xf32>) {
  // expected-error @below {{has no attribute 'tf23'; did you mean 'tf32'?}}
  gemm.dot %lhs, %lhs {tf23} : !gemm.shared<8x8xf32>, !gemm.shared<8x8xf32> -> !gemm.tile<8x8xf32>
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @below {{gives its body four indices: the row, the column, and the start and end of K}}
  gemm.for_each_work (%row, %col) in (%n, %n, %n) tile [8, 8, 8] {
  }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @below {{must yield one index for each of its iter_args}}
  gemm.for_each_work (%row, %col, %begin, %end) in (%n, %n, %n) tile [8, 8, 8] iter_args(%i = %n) {
  }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @below {{attribute 'tile' failed to satisfy constraint}}
  gemm.for_each_work (%row, %col, %begin, %end) in (%n, %n, %n) tile [8, 0, 8] {
  }
  return
}

// -----

func.func @f(%a: memref<8x8xf32>, %i: index) {
  // expected-error @below {{cannot narrow 'f32' to 'f16'}}
  %0 = gemm.copy %a[%i, %i] : memref<8x8xf32> -> !gemm.shared<8x8xf16>
  return
}

// -----

func.func @f(%lhs: !gemm.shared<8x16xf16>, %rhs: !gemm.shared<32x8xf16>) {
  // expected-error @below {{cannot multiply '!gemm.shared<8x16xf16>' by '!gemm.shared<32x8xf16>' into '!gemm.tile<8x8xf32>'}}
  %0 = gemm.dot %lhs, %rhs
      : !gemm.shared<8x16xf16>, !gemm.shared<32x8xf16> -> !gemm.tile<8x8xf32>
  return
}

// -----

func.func @f(%lhs: !gemm.shared<8x16xf16>, %rhs: !gemm.shared<16x8xf16>) {
  // expected-error @below {{into '!gemm.tile<8x16xf32>'}}
  %0 = gemm.dot %lhs, %rhs
      : !gemm.shared<8x16xf16>, !gemm.shared<16x8xf16> -> !gemm.tile<8x16xf32>
  return
}

// -----

func.func @f(%lhs: !gemm.shared<8x8xbf16>, %rhs: !gemm.shared<8x8xbf16>) {
  // expected-error @below {{cannot sum in 'bf16'; use f16, f32, f64 or i32}}
  %0 = gemm.dot %lhs, %rhs
      : !gemm.shared<8x8xbf16>, !gemm.shared<8x8xbf16> -> !gemm.tile<8x8xbf16>
  return
}

// -----

!tile = !gemm.tile<8x8xf32>
func.func @f(%n: index, %tile: !tile) {
  gemm.for_each_work (%row, %col, %begin, %end) in (%n, %n, %n) tile [8, 8, 8] {
    // expected-error @below {{gives its body one '!gemm.tile<8x8xf32>'}}
    gemm.combine %tile : !tile {
    ^bb0(%total: f32):
    }
  }
  return
}

// -----

!tile = !gemm.tile<8x8xf32>
func.func @f(%tile: !tile) {
  // expected-error @below {{expects parent op 'gemm.for_each_work'}}
  gemm.combine %tile : !tile {
  ^bb0(%total: !tile):
  }
  return
}

// -----

!tile = !gemm.tile<8x8xf32>
func.func @f(%tile: !tile) {
  // expected-error @below {{cannot map '!gemm.tile<8x8xf32>' to '!gemm.tile<8x16xf32>': they differ in shape or layout}}
  %0 = gemm.map %tile : !tile -> !gemm.tile<8x16xf32> {
  ^bb0(%x: f32):
    gemm.yield %x : f32
  }
  return
}

// -----

!tile = !gemm.tile<8x8xf32>
func.func @f(%tile: !tile) {
  // expected-error @below {{gives its body an element of each input: ('f32')}}
  %0 = gemm.map %tile : !tile -> !gemm.tile<8x8xf16> {
  ^bb0(%x: f16):
    gemm.yield %x : f16
  }
  return
}

// -----

!tile = !gemm.tile<8x8xf32>
func.func @f(%tile: !tile, %y: i8) {
  // expected-error @below {{cannot give 'i8'; use f16, bf16, f32, f64 or i32}}
  %0 = gemm.map %tile : !tile -> !gemm.tile<8x8xi8> {
  ^bb0(%x: f32):
    gemm.yield %y : i8
  }
  return
}

// -----

!tile = !gemm.tile<8x8xf32>
func.func @f(%tile: !tile) {
  // expected-error @below {{must end by yielding one 'f16'}}
  %0 = gemm.map %tile : !tile -> !gemm.tile<8x8xf16> {
  ^bb0(%x: f32):
    gemm.yield %x : f32
  }
  return
}

// -----

!tile = !gemm.tile<8x8xf32>
func.func @f(%tile: !tile, %c: memref<8x8xi4>, %i: index) {
  // expected-error @below {{cannot store 'f32' as 'i4'; use a type of 8 bits or more}}
  gemm.store %tile, %c[%i, %i] : !tile, memref<8x8xi4>
  return
}

// -----

func.func @f(%zero: f16) {
  // expected-error @below {{failed to verify that value has the tile's element type}}
  %0 = "gemm.splat"(%zero) : (f16) -> !gemm.tile<8x8xf32>
  return
}

// -----

!shared = !gemm.shared<8x8xf16>
func.func @f(%tile: !shared, %sums: !gemm.tile<8x8xf16>) {
  // expected-error @below {{failed to verify that acc has the result's type}}
  %0 = "gemm.dot"(%tile, %tile, %sums)
      : (!shared, !shared, !gemm.tile<8x8xf16>) -> !gemm.tile<8x8xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{gives elements of i32}}
  %0 = gemm.iota along 0 : !gemm.tile<64x32xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{attribute 'along' failed to satisfy constraint}}
  %0 = gemm.iota along 2 : !gemm.tile<64x32xi32>
  return
}

// -----

func.func @f(%tile: !gemm.tile<64x32xf32>) {
  // expected-error @below {{along 0 gives '!gemm.tile<1x32xf32>', not '!gemm.tile<64x1xf32>'}}
  %0 = gemm.reduce add %tile along 0 : !gemm.tile<64x32xf32> -> !gemm.tile<64x1xf32>
  return
}

// -----

func.func @f(%tile: !gemm.tile<64x32xf32>) {
  // expected-error @below {{along 1 gives '!gemm.tile<64x1xf32>', not '!gemm.tile<64x1xf16>'}}
  %0 = gemm.reduce max %tile along 1 : !gemm.tile<64x32xf32> -> !gemm.tile<64x1xf16>
  return
}

// -----

func.func @f(%tile: !gemm.tile<64x32xf32>) {
  // expected-error @below {{[add, max, min]}}
  %0 = gemm.reduce mul %tile along 1 : !gemm.tile<64x32xf32> -> !gemm.tile<64x1xf32>
  return
}

// -----

func.func @f(%tile: !gemm.tile<32x1xf32>) {
  // expected-error @below {{give it '!gemm.tile<64x1xf32>' or '!gemm.tile<1x32xf32>'}}
  %0 = gemm.broadcast %tile : !gemm.tile<32x1xf32> -> !gemm.tile<64x32xf32>
  return
}

// -----

func.func @f(%zero: f32) {
  // expected-error @below {{needs an input; use gemm.splat to fill a tile}}
  %0 = "gemm.map"() ({
    gemm.yield %zero : f32
  }) : () -> !gemm.tile<64x32xf32>
  return
}
