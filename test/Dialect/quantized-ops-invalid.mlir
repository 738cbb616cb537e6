// RUN: gemm-opt --split-input-file --verify-diagnostics %s

func.func @f(%a: memref<8x64xf16>, %b: memref<64x8xi4, strided<[1, 64]>>, %c: memref<8x8xf32>, %weight_scale: memref<2x8xf16>) {
  // expected-error @below {{the group size is 48; it must be a power of two from 16 to 16384}}
  gemm.matmul %a, %b into %c weight_scale(%weight_scale : memref<2x8xf16>) {group_size = 48 : i32}
      : memref<8x64xf16>, memref<64x8xi4, strided<[1, 64]>> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x64xf16>, %b: memref<64x8xi4, strided<[1, 64]>>, %c: memref<8x8xf32>, %weight_scale: memref<2x8xf16>) {
  // expected-error @below {{needs 4 blocks of scales along K, not the 2 of 'memref<2x8xf16>'}}
  gemm.matmul %a, %b into %c weight_scale(%weight_scale : memref<2x8xf16>) {group_size = 16 : i32}
      : memref<8x64xf16>, memref<64x8xi4, strided<[1, 64]>> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x64xf16>, %b: memref<64x8xi4, strided<[1, 64]>>, %c: memref<8x8xf32>, %weight_scale: memref<2x8xf16>) {
  // expected-error @below {{needs a 'group_size' for the groups of 'memref<2x8xf16>'}}
  gemm.matmul %a, %b into %c weight_scale(%weight_scale : memref<2x8xf16>) {}
      : memref<8x64xf16>, memref<64x8xi4, strided<[1, 64]>> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x64xf16>, %b: memref<64x8xi4, strided<[1, 64]>>, %c: memref<8x8xf32>) {
  // expected-error @below {{has a 'group_size', but neither 'weight_scale' nor 'weight_zero'}}
  gemm.matmul %a, %b into %c {group_size = 32 : i32}
      : memref<8x64xf16>, memref<64x8xi4, strided<[1, 64]>> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x64xf32>, %b: memref<64x8xi4, strided<[1, 64]>>, %c: memref<8x8xf32>, %weight_scale: memref<2x8xf16>) {
  // expected-error @below {{take an A of f16 or bf16 and a B of 4 or 8 bits, not f32 by s4}}
  gemm.matmul %a, %b into %c weight_scale(%weight_scale : memref<2x8xf16>) {group_size = 32 : i32}
      : memref<8x64xf32>, memref<64x8xi4, strided<[1, 64]>> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x64xf16>, %b: memref<64x8xi4, strided<[1, 64]>>, %c: memref<8x8xf32>, %weight_scale: memref<2x8xi8>) {
  // expected-error @below {{weight_scale holds s8; expected f16, bf16, f32, e4m3 or e8m0}}
  gemm.matmul %a, %b into %c weight_scale(%weight_scale : memref<2x8xi8>) {group_size = 32 : i32}
      : memref<8x64xf16>, memref<64x8xi4, strided<[1, 64]>> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x64xf16>, %b: memref<64x8xi4, strided<[1, 64]>>, %c: memref<8x8xf32>, %weight_zero: memref<2x8xui8>) {
  // expected-error @below {{weight_zero holds u8; beside codes of s4 it must hold s8}}
  gemm.matmul %a, %b into %c weight_zero(%weight_zero : memref<2x8xui8>) {group_size = 32 : i32}
      : memref<8x64xf16>, memref<64x8xi4, strided<[1, 64]>> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x64xf16>, %b: memref<64x8xf4E2M1FN>, %c: memref<8x8xf32>, %weight_zero: memref<2x8xi8>) {
  // expected-error @below {{weight_zero is for integer codes, but B holds e2m1}}
  gemm.matmul %a, %b into %c weight_zero(%weight_zero : memref<2x8xi8>) {group_size = 32 : i32}
      : memref<8x64xf16>, memref<64x8xf4E2M1FN> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x64xf16>, %b: memref<64x8xi4>, %c: memref<8x8xf32>) {
  // expected-error @below {{an interleaved B must have contiguous columns}}
  gemm.matmul %a, %b into %c {interleaved}
      : memref<8x64xf16>, memref<64x8xi4> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x48xf16>, %b: memref<48x8xi4, strided<[1, 64]>>, %c: memref<8x8xf32>) {
  // expected-error @below {{a K that is a multiple of 32}}
  gemm.matmul %a, %b into %c {interleaved}
      : memref<8x48xf16>, memref<48x8xi4, strided<[1, 64]>> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x64xf16>, %b: memref<64x8xi4, strided<[1, 64]>>, %c: memref<8x8xf32>, %weight_scale: memref<2x8xf16>, %weight_scale_up: memref<2x8xf16>) {
  // expected-error @below {{needs 'weight_scale_up' if and only if it has 'up' and 'weight_scale'}}
  gemm.matmul %a, %b into %c weight_scale(%weight_scale : memref<2x8xf16>) weight_scale_up(%weight_scale_up : memref<2x8xf16>) {group_size = 32 : i32}
      : memref<8x64xf16>, memref<64x8xi4, strided<[1, 64]>> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x64xf16>, %b: memref<64x8xf8E8M0FNU>, %c: memref<8x8xf32>) {
  // expected-error @below {{e8m0 is only for the scales of quantised weights}}
  gemm.matmul %a, %b into %c {}
      : memref<8x64xf16>, memref<64x8xf8E8M0FNU> into memref<8x8xf32>
  return
}

// -----

func.func @f(%a: memref<8x64xf8E4M3FN>, %b: memref<64x8xf4E2M1FN>, %c: memref<8x8xf32>) {
  // expected-error @below {{cannot multiply e4m3 by e2m1; the other input must be f16 or bf16}}
  gemm.matmul %a, %b into %c {}
      : memref<8x64xf8E4M3FN>, memref<64x8xf4E2M1FN> into memref<8x8xf32>
  return
}

// -----

func.func @f(%codes: !gemm.shared<64x64xf4E2M1FN>, %scales: !gemm.shared<64x4xf16>) {
  // expected-error @below {{takes over_128 only for codes of f4E2M1FN with a scale of f8E4M3FN}}
  %0 = gemm.dequantize %codes scale(%scales : !gemm.shared<64x4xf16>) {over_128}
      : !gemm.shared<64x64xf4E2M1FN> -> !gemm.tile<64x64xf16>
  return
}

// -----

func.func @f(%codes: !gemm.shared<64x64xi4>) {
  // expected-error @below {{turns codes of 4 or 8 bits into f16 or bf16, not 'i4' into 'f32'}}
  %0 = gemm.dequantize %codes : !gemm.shared<64x64xi4> -> !gemm.tile<64x64xf32>
  return
}

// -----

func.func @f(%codes: !gemm.shared<64x64xi4>) {
  // expected-error @below {{cannot give '!gemm.tile<64x32xf16>' for}}
  %0 = gemm.dequantize %codes : !gemm.shared<64x64xi4> -> !gemm.tile<64x32xf16>
  return
}

// -----

func.func @f(%codes: !gemm.shared<64x64xi4>) {
  // expected-error @below {{cannot give '!gemm.tile<64x32xf16>' for}}
  %0 = gemm.dequantize %codes {origin = array<i32: 0, 64>} : !gemm.shared<64x64xi4> -> !gemm.tile<64x32xf16>
  return
}

// -----

func.func @f(%codes: !gemm.shared<64x48xi4>) {
  // expected-error @below {{needs a multiple of 32 codes along the dimension that is interleaved}}
  %0 = gemm.dequantize %codes {interleaved = 1 : i32} : !gemm.shared<64x48xi4> -> !gemm.tile<64x48xf16>
  return
}

// -----

func.func @f(%codes: !gemm.shared<64x64xi4>, %scale: !gemm.shared<64x3xf16>) {
  // expected-error @below {{that divide those of the codes}}
  %0 = gemm.dequantize %codes scale(%scale : !gemm.shared<64x3xf16>) : !gemm.shared<64x64xi4> -> !gemm.tile<64x64xf16>
  return
}

// -----

func.func @f(%codes: !gemm.shared<64x64xi4>, %scale: !gemm.shared<64x1xf64>) {
  // expected-error @below {{needs a scale of f16, bf16, f32, f8E4M3FN or f8E8M0FNU}}
  %0 = gemm.dequantize %codes scale(%scale : !gemm.shared<64x1xf64>) : !gemm.shared<64x64xi4> -> !gemm.tile<64x64xf16>
  return
}

// -----

func.func @f(%codes: !gemm.shared<64x64xi4>, %zero: !gemm.shared<64x1xui8>) {
  // expected-error @below {{takes a zero of i8 for signed integer codes}}
  %0 = gemm.dequantize %codes zero(%zero : !gemm.shared<64x1xui8>) : !gemm.shared<64x64xi4> -> !gemm.tile<64x64xf16>
  return
}
