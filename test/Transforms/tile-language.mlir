// The kernel below is one product. Each edit breaks a rule of the tile language,
// or makes it a general kernel.

// RUN: gemm-opt %s --gemm-attach-target=target=sm_80 %{through-shared} | FileCheck %s
// CHECK: gemm.copy_async

// DEFINE: %{fails} = %s | not gemm-opt --gemm-attach-target=target=sm_80 --gemm-select-atom 2>&1 \
// DEFINE:   | FileCheck %s --check-prefix

//===--- The work loop ----------------------------------------------------===//

// RUN: sed '/^  gemm.for_each_work/,/^  }/d' %{fails}=NO-WORK
// NO-WORK: error: 'gemm.kernel' op needs a gemm.for_each_work in its body

// RUN: sed -e 's/64, 32] {/64, 32] iter_args(%%i = %%n) {/' \
// RUN:   -e 's|^ *// Last.|gemm.yield %%i : index|' %{fails}=ITER-ARGS
// ITER-ARGS: error: 'gemm.for_each_work' op cannot have iter_args until it is pipelined

// RUN: sed 's|^ *// Last.|gemm.for_each_work (%%p, %%q, %%r, %%t) in (%%n, %%n, %%n) tile [8, 8, 8] {}|' \
// RUN:   %{fails}=SECOND
// RUN: sed 's|^ *// First.|gemm.for_each_work (%%p, %%q, %%r, %%t) in (%%n, %%n, %%n) tile [8, 8, 8] {}|' \
// RUN:   %{fails}=SECOND
// SECOND: error: 'gemm.for_each_work' op is one too many, since a kernel has one, at its top level

// RUN: sed 's/^  }$/  } {groups = "batch"}/; s/%%k_end)/%%k_end, %%p, %%q, %%r)/' %{fails}=GROUPS
// GROUPS: error: 'gemm.for_each_work' op can have groups only in a kernel with 'parts'; use gemm.grouped_matmul

// RUN: sed 's/constant 256/constant -1/' %{fails}=BOUNDS
// RUN: sed 's/constant 256/addi %%step, %%step/' %{fails}=BOUNDS
// BOUNDS: error: 'gemm.for_each_work' op needs bounds that are a memref.dim of an argument, or constants from 0 to

// RUN: gemm-opt %s --gemm-attach-target=target=sm_80 %{through-pipeline} \
// RUN:   | sed 's/constant 256/constant -1/' | not gemm-opt --gemm-lower-schedule 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LATE-BOUNDS
// LATE-BOUNDS: error: 'gemm.for_each_work' op needs bounds that are constants or sizes

//===--- Loops and branches -----------------------------------------------===//

// RUN: sed 's/constant 32/constant 16385/' %{fails}=STEP
// RUN: sed 's/step %%step/step %%row/' %{fails}=STEP
// STEP: error: 'scf.for' op needs a constant step from 1 to 16384

// RUN: sed 's/scf.for %%k/scf.for unsigned %%k/' %{fails}=COUNTER
// RUN: sed 's|^ *// Last.|%%i = arith.constant 1 : i32 scf.for %%j = %%i to %%i step %%i : i32 {}|' \
// RUN:   %{fails}=COUNTER
// COUNTER: error: 'scf.for' op must count with a signed index

// RUN: sed 's|^ *// After the copies.|scf.for %%j = %%k to %%n step %%n iter_args(%%t = %%lhs) -> !lhs { scf.yield %%t : !lhs }|' \
// RUN:   %{fails}=CARRIED -DOP=for
// RUN: sed 's|^ *// Last.|scf.if %%true -> !matrix { scf.yield %%a : !matrix } else { scf.yield %%b : !matrix }|' \
// RUN:   %{fails}=CARRIED -DOP=if
// CARRIED: error: 'scf.[[OP]]' op cannot give '{{.*}}'; carry only scalars and tiles in registers

// RUN: sed 's|^ *// First.|scf.for %%j = %%n to %%n step %%n {}|' %{fails}=OUTSIDE -DOP=scf.for
// RUN: sed 's|^ *// First.|scf.if %%true {}|' %{fails}=OUTSIDE -DOP=scf.if
// RUN: sed 's|^ *// First.|gemm.copy %%a[%%n, %%n] : !matrix -> !lhs|' %{fails}=OUTSIDE -DOP=gemm.copy
// OUTSIDE: error: '[[OP]]' op must stand in the gemm.for_each_work

// RUN: sed 's|^ *// Last.|memref.transpose %%a (i, j) -> (j, i) : !matrix to memref<256x256xf16, strided<[1, 256]>>|' \
// RUN:   %{fails}=INSIDE
// INSIDE: error: 'memref.transpose' op must stand at the kernel's top level

//===--- Dots and stores --------------------------------------------------===//

// RUN: gemm-opt %S/../kernels/selected_rows.mlir --gemm-attach-target=target=sm_90a \
// RUN:   --gemm-select-config | FileCheck %s --check-prefix=NO-DOT
// NO-DOT: plan = #gemm.plan<atom = <fma{{.*}}main_loop = multistage

// RUN: sed '/gemm.store/d' %{fails}=NO-STORE
// NO-STORE: error: 'gemm.for_each_work' op needs a gemm.store

// RUN: sed 's/gemm.copy %%a.*/builtin.unrealized_conversion_cast to !lhs/' %{fails}=FOREIGN
// FOREIGN: error: 'builtin.unrealized_conversion_cast' op cannot be lowered in a gemm.kernel; docs/kernels.md lists

// DEFINE: %{old} = %%old = gemm.load %%c[%%row, %%col] block [1, 1] : !matrix -> !gemm.tile<64x64xf16>
// RUN: sed 's/%%relu, %%c/%%relu, %%b/' %{fails}=OVERWRITE
// RUN: sed 's|^ *// Last.|%{old}|' %{fails}=OVERWRITE
// RUN: sed 's|^ *// Before the K loop.|%{old}|; s/%%col] block/%%row] block/' %{fails}=OVERWRITE
// RUN: sed 's|^ *// Before the K loop.|%{old}|; s/block .1/block [0/' %{fails}=OVERWRITE
// RUN: sed 's|^ *// First.|memref.load %%c[%%n, %%n] : !matrix|' %{fails}=OVERWRITE
// OVERWRITE: error: 'gemm.store' op cannot write to a matrix that the kernel reads, unless an earlier gemm.load

//===--- Edits that leave a kernel ----------------------------------------===//

// DEFINE: %{lowers} = %s | gemm-opt --gemm-to-nvvm=target=sm_80 | FileCheck %s --check-prefix=LOWERS
// RUN: sed 's|^ *// Before the K loop.|%{old}|' %{lowers}
// RUN: sed 's/constant 32/constant 16/' %{lowers}
// RUN: sed 's/to %%k_end/to %%n/' %{lowers}
// RUN: sed 's/%%rhs, %%acc/%%rhs/' %{lowers}
// RUN: sed 's/tile .64,/tile [128,/' %{lowers}
// RUN: sed 's/%%row, %%k]/%%k, %%row]/' %{lowers}
// RUN: sed 's/constant 0.0/constant 1.0/' %{lowers}
// RUN: sed 's/map %%total/map %%product/' %{lowers}
// RUN: sed 's/%%row, %%col]/%%col, %%row]/' %{lowers}
// RUN: sed '/^ *gemm.store/p' %{lowers}
// RUN: sed 's|^ *// Last.|gemm.copy %%a[%%row, %%col] : !matrix -> !lhs|' %{lowers}
// RUN: sed 's|^ *// Last.|gemm.splat %%zero : !gemm.tile<8x8xf32>|' %{lowers}
// LOWERS: mma.sync.aligned.m16n8k16

//===--- Other ops --------------------------------------------------------===//

// RUN: sed 's/arith.maximumf/arith.remf/' %{fails}=REMAINDER
// REMAINDER: error: 'arith.remf' op has no instruction on the GPU

// RUN: sed 's|^ *// In the map.|arith.truncf %%x : f32 to f8E4M3FN|' %{fails}=FP8
// FP8: error: 'arith.truncf' op cannot compute in 'f8E4M3FN'; use scalars of f16, bf16, f32, f64,

// RUN: sed 's|^ *// In the map.|arith.truncf %%x upward : f32 to f16|' %{fails}=ROUNDING
// ROUNDING: error: 'arith.truncf' op can only round to nearest even; remove its rounding mode

// RUN: sed 's|^ *// In the map.|memref.load %%a[%%row, %%col] : !matrix|' %{fails}=IN-MAP
// IN-MAP: error: 'memref.load' op cannot be lowered in a gemm.map, which takes arith and math ops on scalars

// RUN: sed 's|^ *// Last.|memref.dim %%a, %%row : !matrix|' %{fails}=DIM
// DIM: error: 'memref.dim' op takes an argument of the kernel, and a constant dimension

// RUN: sed 's|^ *// Last.|memref.load %%a[%%row, %%col] : !matrix|; s/256xf16/256xf8E5M2/' %{fails}=SCALAR
// SCALAR: error: 'memref.load' op takes a 2-D matrix of i8, i32, f16, bf16, f32 or f64

// DEFINE: %{branch} = s/^ *gemm.store.*/scf.if %%true { & }/
// RUN: sed -e '%{branch}' -e 's|^ *// Last.|gemm.prefetch %%a[%%row, %%col] size [%%n, %%n] : !matrix|' \
// RUN:   %{fails}=INTERNAL
// INTERNAL: error: 'gemm.prefetch' op can be lowered only in a kernel that is one product and its epilogue

// RUN: sed -e '%{branch}; s/^  }$/  } {groups = "batch"}/; s/%%k_end)/%%k_end, %%p, %%q, %%r)/' \
// RUN:   -e 's/attributes {/&parts = ["a", "b", "c"],/' %{fails}=GENERAL-GROUPS
// GENERAL-GROUPS: error: 'gemm.for_each_work' op can have groups only in a kernel that is one product

// RUN: awk '/^ *\/\/ Last/ { while (i++ < 512) print "arith.constant 0 : i32" } 1' %{fails}=LONG
// LONG: error: 'gemm.kernel' op has more than 512 ops

//===--- Pins that the body rules out -------------------------------------===//

// RUN: sed 's/swap=0/swap=1/' %{fails}=FIXED
// RUN: sed 's/swap=0/tile=128x128x32/' %{fails}=FIXED
// FIXED: error: 'gemm.for_each_work' op fixes tile=64x64x32,swap=0, which the config '{{.*}}' cannot change

// RUN: sed -e 's/data_parallel/stream_k/' -e '/^    gemm.combine/,/^    }/d' \
// RUN:   -e 's|^ *// Last.|gemm.store %%product, %%c[%%row, %%col] : !acc, !matrix|' %{fails}=UNSPLIT
// UNSPLIT: error: 'gemm.for_each_work' op has no gemm.combine, so K cannot be split; add one, or use split_k=1

// DEFINE: %{later} = %s | not gemm-opt --gemm-to-nvvm=target=sm_80 2>&1 | FileCheck %s --check-prefix

// The error is the tile's only if no config suits it.
// RUN: sed 's/64/60/g' %{later}=ILLEGAL
// ILLEGAL: error: 'gemm.for_each_work' op has a tile of 60x60x32, which cannot work on sm_80: it is not a multiple of the atom, which is 16x8x16; change it here, {{.*}} for example to {{[0-9]+x[0-9]+x[0-9]+$}}
// RUN: sed 's/warps=2x2/warps=3x2/' %{later}=WARPS
// WARPS: error: the config '{{.*}}warps=3x2{{.*}}' cannot work on sm_80

//===--- Layouts that the source writes -----------------------------------===//

// RUN: sed '/^!acc/s/f32/f32, #gemm.fragments<acc, <m16n8k16, f16, f16, f32>, warps = 4 by 1>/' \
// RUN:   %{later}=FRAGMENTS
// FRAGMENTS: error: 'gemm.splat' op gives '{{.*}}warps = 4 by 1>>', but the config needs '{{.*}}warps = 2 by 2>>'; write tiles without layouts

// RUN: sed '/^!lhs/s/f16/f16, #gemm.swizzle<row_major, width = 32, unit = 16>/' %{later}=SHARED
// RUN: sed '/^!lhs/s/f16/f32/' %{later}=SHARED
// SHARED: error: 'gemm.copy' op gives '{{.*}}', but the config needs '!gemm.shared<64x32xf16, #gemm.swizzle<row_major, width = 64, unit = 16>>'

!matrix = memref<256x256xf16>
!lhs = !gemm.shared<64x32xf16>
!rhs = !gemm.shared<32x64xf16>
!acc = !gemm.tile<64x64xf32>

gemm.kernel @k(%a: !matrix, %b: !matrix, %c: !matrix) attributes {
    config = #gemm.config<"atom=m16n8k16,warps=2x2,stages=3,schedule=data_parallel,swap=0">} {
  %step = arith.constant 32 : index
  %n = arith.constant 256 : index
  %true = arith.constant true
  %zero = arith.constant 0.0 : f32
  // First.
  gemm.for_each_work (%row, %col, %k_begin, %k_end) in (%n, %n, %n) tile [64, 64, 32] {
    %zeros = gemm.splat %zero : !acc
    // Before the K loop.
    %product = scf.for %k = %k_begin to %k_end step %step iter_args(%acc = %zeros) -> !acc {
      %lhs = gemm.copy %a[%row, %k] : !matrix -> !lhs
      %rhs = gemm.copy %b[%k, %col] : !matrix -> !rhs
      // After the copies.
      %next = gemm.dot %lhs, %rhs, %acc : !lhs, !rhs -> !acc
      scf.yield %next : !acc
    }
    gemm.combine %product : !acc {
    ^bb0(%total: !acc):
      %relu = gemm.map %total : !acc -> !acc {
      ^bb0(%x: f32):
        // In the map.
        %y = arith.maximumf %x, %zero : f32
        gemm.yield %y : f32
      }
      gemm.store %relu, %c[%row, %col] : !acc, !matrix
    }
    // Last.
  }
}
