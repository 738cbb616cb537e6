// The start of a kernel of 128 threads, for a product of 128x16x1 in f32. Each thread stores its
// row in tensor memory. Each warp then loads its two sets of 16 rows into %done, and has the
// address of its first row of C in %rows.
%c32 = arith.constant 32 : i32
%lanes32 = arith.constant 0x200000 : i32
%lanes16 = arith.constant 0x100000 : i32
%thread = nvvm.read.ptx.sreg.tid.x : i32
%lane = arith.remui %thread, %c32 : i32
%warp = arith.divui %thread, %c32 : i32
%leads = arith.cmpi ult, %thread, %c32 : i32
%slot = llvm.mlir.addressof @global_smem : !llvm.ptr<3>
scf.if %leads {
  nvvm.tcgen05.alloc %slot, %c32 : !llvm.ptr<3>, i32
}
nvvm.barrier0
%base = llvm.load %slot : !llvm.ptr<3> -> i32
%quarter = arith.muli %warp, %lanes32 : i32
%upper = arith.addi %base, %quarter : i32
%lower = arith.addi %upper, %lanes16 : i32
%at_upper = llvm.inttoptr %upper : i32 to !llvm.ptr<6>
%at_lower = llvm.inttoptr %lower : i32 to !llvm.ptr<6>

%at_a = llvm.getelementptr %arg0[%thread] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
%a = gemm.ld_global %at_a if %always : !llvm.ptr<1> -> i32
%zeros = arith.constant dense<0> : vector<16xi32>
%c0 = arith.constant 0 : i32
%c1 = arith.constant 1 : i32
%c16 = arith.constant 16 : i32
%row = scf.for %n = %c0 to %c16 step %c1 iter_args(%before = %zeros) -> vector<16xi32> : i32 {
  %at_b = llvm.getelementptr %arg1[%n] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
  %b = gemm.ld_global %at_b if %always : !llvm.ptr<1> -> i32
  %x = arith.bitcast %a : i32 to f32
  %y = arith.bitcast %b : i32 to f32
  %product = arith.mulf %x, %y : f32
  %bits = arith.bitcast %product : f32 to i32
  %after = llvm.insertelement %bits, %before[%n : i32] : vector<16xi32>
  scf.yield %after : vector<16xi32>
}
nvvm.tcgen05.st %at_upper, %row {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : vector<16xi32>
nvvm.tcgen05.wait <store>

%first = nvvm.tcgen05.ld %at_upper {shape = #nvvm.tcgen05_ldst_shape<shape_16x256b>} : vector<8xi32>
%second = nvvm.tcgen05.ld %at_lower {shape = #nvvm.tcgen05_ldst_shape<shape_16x256b>} : vector<8xi32>
%done:2 = gemm.tcgen05_wait_ld %first, %second : vector<8xi32>, vector<8xi32>
nvvm.tcgen05.fence <before>
nvvm.barrier0
nvvm.tcgen05.fence <after>
scf.if %leads {
  nvvm.tcgen05.dealloc %at_upper, %c32 : !llvm.ptr<6>, i32
}
%rows = llvm.getelementptr %arg2[%warp] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !llvm.array<512 x i32>
