// RUN: gemm-opt %s --split-input-file --verify-diagnostics

!codes = memref<64x64xf4E2M1FN>
!scales = memref<64x2xf8E8M0FNU>
func.func @one_sided(%a: !codes, %c: memref<64x64xf32>, %s: !scales) {
  // expected-error @below {{takes both microscale_a and microscale_b, or neither}}
  gemm.matmul %a, %a into %c microscale_a(%s : !scales) : !codes, !codes into memref<64x64xf32>
  return
}

// -----

!codes = memref<64x64xf4E2M1FN>
func.func @blocks_of_16(%a: !codes, %c: memref<64x64xf32>, %s: memref<64x2xf8E4M3FN>,
                        %t: memref<4x64xf8E4M3FN>) {
  // expected-error @below {{needs 4 blocks of scales along K, not the 2 of}}
  gemm.matmul %a, %a into %c microscale_a(%s : memref<64x2xf8E4M3FN>)
      microscale_b(%t : memref<4x64xf8E4M3FN>) : !codes, !codes into memref<64x64xf32>
  return
}

// -----

!codes = memref<64x64xf4E2M1FN>
!scales = memref<2x64xf8E8M0FNU>
func.func @unscaled_up(%a: !codes, %c: memref<64x64xf32>, %s: memref<64x2xf8E8M0FNU>,
                       %t: !scales) {
  // expected-error @below {{needs 'microscale_up' if and only if it has 'up' and 'microscale_b'}}
  gemm.matmul %a, %a into %c up(%a : !codes) microscale_a(%s : memref<64x2xf8E8M0FNU>)
      microscale_b(%t : !scales) : !codes, !codes into memref<64x64xf32>
  return
}

// -----

func.func @no_scales(%a: vector<4xi32>, %b: vector<2xi32>, %c: vector<4xf32>) {
  // expected-error @below {{takes two scales with}}
  %d = gemm.mma_sync #gemm.atom<m16n8k64_nv, e2m1, e2m1, f32> %a, %b, %c
      : vector<4xi32>, vector<2xi32>, vector<4xf32>
  return
}

// -----

!scales = !gemm.shared<64x4xf8E8M0FNU, #gemm.swizzle<row_major, width = 4, unit = 4>>
func.func @past_the_step(%scales: !scales) {
  // expected-error @below {{finds no scales for}}
  %words = gemm.fragment_scales %scales at 128
      {layout = #gemm.fragments<lhs, <m16n8k32_mx, e4m3, e4m3, f32>, warps = 2 by 2>}
      : !scales -> vector<2xi32>
  return
}

// -----

!lhs = !gemm.tile<32x64xf4E2M1FN, #gemm.fragments<lhs, <m16n8k64_mx, e2m1, e2m1, f32>, warps = 1 by 1>>
!rhs = !gemm.tile<64x8xf4E2M1FN, #gemm.fragments<rhs, <m16n8k64_mx, e2m1, e2m1, f32>, warps = 1 by 1>>
!acc = !gemm.tile<32x8xf32, #gemm.fragments<acc, <m16n8k64_mx, e2m1, e2m1, f32>, warps = 1 by 1>>
func.func @too_few_words(%a: !lhs, %b: !rhs, %word: vector<1xi32>) {
  // expected-error @below {{cannot give}}
  %d = gemm.dot_scaled %a, %b scales(%word, %word) : !lhs, !rhs, vector<1xi32>, vector<1xi32> -> !acc
  return
}

// -----

!codes = memref<64x64xf4E2M1FN>
func.func @plain_as_tiled(%a: !codes, %c: memref<64x64xf32>, %s: memref<1x2xf8E8M0FNU>,
                          %t: memref<2x64xf8E8M0FNU>) {
  // expected-error @below {{needs 512 bytes of tiled scales along K, not the 2 of}}
  gemm.matmul %a, %a into %c microscale_a(%s : memref<1x2xf8E8M0FNU>)
      microscale_b(%t : memref<2x64xf8E8M0FNU>) {tiled_microscale_a}
      : !codes, !codes into memref<64x64xf32>
  return
}

// -----

func.func @nothing_to_tile(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-error @below {{has 'tiled_microscale_b', but no 'microscale_b'}}
  gemm.matmul %a, %a into %c {tiled_microscale_b}
      : memref<64x64xf16>, memref<64x64xf16> into memref<64x64xf32>
  return
}

// -----

gemm.kernel @no_parts(%s: memref<1x512xf8E8M0FNU>) {
  // expected-error @below {{takes an argument that the kernel's 'parts' name as microscales}}
  %plain = gemm.untile %s : memref<1x512xf8E8M0FNU>
      to memref<?x?xf8E8M0FNU, strided<[?, ?], offset: ?>>
}

// -----

!scales = !gemm.shared<128x4xf8E8M0FNU, #gemm.swizzle<row_major, width = 4, unit = 4>>
func.func @plain_copy(%scales: !scales, %column: index) {
  // expected-error @below {{takes tiled microscales, not}}
  gemm.tmem_copy %scales to %column : !scales
  return
}

// -----

!lhs = !gemm.shared<128x128xf8E4M3FN, #gemm.swizzle<row_major, width = 128, unit = 16>>
func.func @no_columns(%a: !lhs, %turn: index, %adds: i1) {
  // expected-error @below {{takes two columns of scales if its atom applies them}}
  gemm.tmem_dot #gemm.atom<m128nNk32_mx, e4m3, e4m3, f32> %a, %a into %turn adding if %adds
      : !lhs, !lhs
  return
}
