//===- ThreadOps.td - What one thread does -----------------*- tablegen -*-===//
//
// The thread level is upstream's nvvm, llvm, arith, vector and scf. An op is
// here only if upstream has none for its instruction, or a weak one.
//
//===----------------------------------------------------------------------===//

#ifndef GEMM_THREAD_OPS
#define GEMM_THREAD_OPS

include "tilegemm/Dialect/IR/GemmAttrs.td"
include "mlir/Dialect/LLVMIR/LLVMOpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Gemm_ThreadLevel : NativeOpTrait<"ThreadLevel"> {
  let cppNamespace = "::tilegemm::gemm";
}

class Gemm_ThreadOp<string mnemonic, list<Trait> traits = []>
    : Gemm_Op<mnemonic, traits # [Gemm_ThreadLevel]>;

def Gemm_GlobalPointer : LLVM_PointerInAddressSpace<1>;
def Gemm_SharedPointer : LLVM_PointerInAddressSpace<3>;
def Gemm_ClusterPointer : LLVM_PointerInAddressSpace<7>;
def Gemm_Registers : FixedVectorOfRankAndType<[1], [I32, F64]>;
def Gemm_Accumulators : FixedVectorOfRankAndType<[1], [F16, F32, F64, I32]>;
def Gemm_Bits : AnyTypeOf<[
  I8, I16, I32, FixedVectorOfLengthAndType<[2, 4], [I32]>]>;

def Gemm_MmaSyncOp : Gemm_ThreadOp<"mma_sync", [AllTypesMatch<["acc", "result"]>]> {
  let summary = "One `mma.sync.aligned` instruction";
  let description = [{
    The warp computes `lhs · rhs + acc`, with `.row.col` fragments packed into
    32-bit registers (f64 is not packed). Integers wrap. Unlike `nvvm.mma.sync`
    it takes fp8, and it gets its shapes from the table of atoms.

    An atom with microscales also takes `scales`: a word for the lhs, and one for the
    rhs. Each has the scales of one row or column, from its lowest byte up. Those of
    row m are in lane 4(m mod 8) + ⌊m/8⌋, and those of column n in lane 4n.

    ```mlir
    %d = gemm.mma_sync #gemm.atom<m16n8k16, bf16, bf16, f32> %a, %b, %c
        : vector<4xi32>, vector<2xi32>, vector<4xf32>
    ```
  }];
  let arguments = (ins Gemm_AtomAttr:$atom, Gemm_Registers:$lhs,
                       Gemm_Registers:$rhs, Gemm_Accumulators:$acc,
                       Variadic<I32>:$scales);
  let results = (outs Gemm_Accumulators:$result);
  let builders = [
    OpBuilder<(ins "AtomAttr":$atom, "::mlir::Value":$lhs, "::mlir::Value":$rhs,
                   "::mlir::Value":$acc), [{
      build($_builder, $_state, acc.getType(), atom, lhs, rhs, acc);
    }]>,
    OpBuilder<(ins "::mlir::Type":$result, "AtomAttr":$atom, "::mlir::Value":$lhs,
                   "::mlir::Value":$rhs, "::mlir::Value":$acc), [{
      build($_builder, $_state, result, atom, lhs, rhs, acc, ::mlir::ValueRange());
    }]>];
  let assemblyFormat = [{
    qualified($atom) $lhs `,` $rhs `,` $acc (`scales` `(` $scales^ `)`)? attr-dict
    `:` type($lhs) `,` type($rhs) `,` type($acc)
  }];
  let hasVerifier = 1;
}

def Gemm_WgmmaOp : Gemm_ThreadOp<"wgmma", [
    OptionalTypesMatchWith<"acc has the result's type", "result", "acc",
                           "$_self">]> {
  let summary = "One `wgmma.mma_async` instruction";
  let description = [{
    The warpgroup starts `lhs · rhs + acc`, where `rhs` is a matrix descriptor,
    and `lhs` is one too, or four registers. The instruction's N is twice the
    length of the result. Without `acc` the sum starts at zero. A transposed
    operand is MN-major.

    The result is in flight: it may go only to the `acc` of another
    `gemm.wgmma` or to a `gemm.wgmma_wait`. `nvvm.wgmma.mma_async` has no wait
    that takes its result, so LLVM would move reads above the wait.

    ```mlir
    %d = gemm.wgmma #gemm.atom<m64nNk16, bf16, bf16, f32> %a, %b, %c
        {transpose_rhs} : i64, vector<64xf32>
    ```
  }];
  let arguments = (ins Gemm_AtomAttr:$atom,
                       AnyTypeOf<[I64, FixedVectorOfLengthAndType<[4], [I32]>]>:$lhs,
                       I64:$rhs,
                       Optional<Gemm_Accumulators>:$acc, UnitAttr:$transpose_lhs,
                       UnitAttr:$transpose_rhs);
  let results = (outs Gemm_Accumulators:$result);
  let assemblyFormat = [{
    qualified($atom) $lhs `,` $rhs (`,` $acc^)? attr-dict
    `:` type($lhs) `,` type($result)
  }];
  let extraClassDeclaration = [{
    bool hasLhsInRegisters() { return !getLhs().getType().isInteger(); }
  }];
  let hasVerifier = 1;
}

def Gemm_WgmmaWaitOp : Gemm_ThreadOp<"wgmma_wait", [
    RangedTypesMatchWith<"results have the operands' types", "accumulators", "results",
                         "llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "`wgmma.wait_group`, which hands back the finished accumulators";
  let description = [{
    Waits until at most `pending` groups are in flight. The accumulators pass through
    it, so that nothing can read them any earlier.

    ```mlir
    %done = gemm.wgmma_wait pending 0 on %d : vector<64xf32>
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending,
                       Variadic<Gemm_Accumulators>:$accumulators);
  let results = (outs Variadic<Gemm_Accumulators>:$results);
  let assemblyFormat = [{
    `pending` $pending (`on` $accumulators^ `:` type($accumulators))? attr-dict
  }];
}

def Gemm_Tcgen05WaitLdOp : Gemm_ThreadOp<"tcgen05_wait_ld", [
    RangedTypesMatchWith<"results have the operands' types", "loaded", "results",
                         "llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "`tcgen05.wait::ld`, which hands back the loaded registers";
  let description = [{
    The results of `nvvm.tcgen05.ld` pass through it, so that nothing can read them any
    earlier. Upstream's wait takes none.

    ```mlir
    %done = gemm.tcgen05_wait_ld %words : vector<32xi32>
    ```
  }];
  let arguments = (ins Variadic<FixedVectorOfRankAndType<[1], [I32]>>:$loaded);
  let results = (outs Variadic<FixedVectorOfRankAndType<[1], [I32]>>:$results);
  let assemblyFormat = "$loaded attr-dict `:` type($loaded)";
}

def Gemm_MbarrierWaitOp : Gemm_ThreadOp<"mbarrier_wait"> {
  let summary = "A loop on `mbarrier.try_wait.parity`";
  let description = [{
    Waits until the phase with the given parity has completed. Upstream's loop
    always passes a time limit, which makes the thread sleep. With `cluster`, it
    acquires what other blocks wrote before they arrived.

    ```mlir
    gemm.mbarrier_wait %barrier, %parity : !llvm.ptr<3>
    ```
  }];
  let arguments = (ins Gemm_SharedPointer:$barrier, I32:$parity,
                       UnitAttr:$cluster);
  let assemblyFormat = [{
    $barrier `,` $parity attr-dict `:` qualified(type($barrier))
  }];
}

def Gemm_ArriveIfOp : Gemm_ThreadOp<"arrive_if"> {
  let summary = "A predicated `mbarrier.arrive`";
  let description = [{
    Arrives, in this block or in another of the cluster, if `mask` is true.
    Upstream's op takes no predicate.

    ```mlir
    gemm.arrive_if %inside, %barrier : !llvm.ptr<3>
    ```
  }];
  let arguments = (ins AnyTypeOf<[Gemm_SharedPointer, Gemm_ClusterPointer]>:$barrier,
                       I1:$mask);
  let assemblyFormat = "$mask `,` $barrier attr-dict `:` type($barrier)";
}

def Gemm_Lop3Op : Gemm_ThreadOp<"lop3", [Pure]> {
  let summary = "`lop3.b32`, any bitwise function of three words";
  let description = [{
    `table` is what the function gives for 0xF0, 0xCC and 0xAA. `ptxas` makes this
    instruction of two others by itself, but not if both take a constant.

    ```mlir
    %either = gemm.lop3 %parity, %parity, %parity table 254
    ```
  }];
  let arguments = (ins I32:$a, I32:$b, I32:$c,
      ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<255>]>:$table);
  let results = (outs I32:$result);
  let assemblyFormat = "$a `,` $b `,` $c `table` $table attr-dict";
}

def Gemm_LdGlobalOp : Gemm_ThreadOp<"ld_global", [MemoryEffects<[MemRead]>]> {
  let summary = "A predicated `ld.global`";
  let description = [{
    Loads from an address that is aligned to the result's size, or gives zero
    if `mask` is false. There is no branch, so many can be in flight. A
    `coherent` load (`.cg`) skips L1, and so sees other blocks' writes.

    ```mlir
    %bits = gemm.ld_global %address if %inside : !llvm.ptr<1> -> vector<4xi32>
    ```
  }];
  let arguments = (ins Gemm_GlobalPointer:$address, I1:$mask,
                       UnitAttr:$coherent);
  let results = (outs Gemm_Bits:$result);
  let assemblyFormat = [{
    $address `if` $mask attr-dict
    `:` qualified(type($address)) `->` type($result)
  }];
}

def Gemm_StGlobalOp : Gemm_ThreadOp<"st_global", [MemoryEffects<[MemWrite]>]> {
  let summary = "A predicated `st.global`";
  let description = [{
    Stores to an address that is aligned to the value's size, if `mask` is true.

    ```mlir
    gemm.st_global %bits, %address if %inside : i32, !llvm.ptr<1>
    ```
  }];
  let arguments = (ins Gemm_Bits:$value, Gemm_GlobalPointer:$address, I1:$mask);
  let assemblyFormat = [{
    $value `,` $address `if` $mask attr-dict
    `:` type($value) `,` qualified(type($address))
  }];
}

def Gemm_PrefetchGlobalOp : Gemm_ThreadOp<"prefetch_global"> {
  let summary = "`prefetch.global.L2`";
  let description = [{
    Every target has it, but LLVM selects `nvvm.prefetch` only from sm_90 on.

    ```mlir
    gemm.prefetch_global %address : !llvm.ptr<1>
    ```
  }];
  let arguments = (ins Gemm_GlobalPointer:$address);
  let assemblyFormat = "$address attr-dict `:` qualified(type($address))";
}

def Gemm_StAsyncOp : Gemm_ThreadOp<"st_async"> {
  let summary = "`st.async` into another block's shared memory";
  let description = [{
    Starts a store of 16 bytes. When it lands, those bytes complete on
    `barrier`, which is in the same block as `address`.

    ```mlir
    gemm.st_async %bits, %address, %barrier
        : vector<4xi32>, !llvm.ptr<7>, !llvm.ptr<7>
    ```
  }];
  let arguments = (ins FixedVectorOfLengthAndType<[4], [I32]>:$value,
                       Gemm_ClusterPointer:$address,
                       Gemm_ClusterPointer:$barrier);
  let assemblyFormat = [{
    $value `,` $address `,` $barrier attr-dict `:` type(operands)
  }];
}

#endif // GEMM_THREAD_OPS
