//===- PipelineOps.td - When a block does what -------------*- tablegen -*-===//
//
// The tile level once its K loop is pipelined and its work scheduled. The
// examples leave out layouts, which the aliases !ring, !lhs, !rhs, !slice,
// !values and !acc stand for.
//
//===----------------------------------------------------------------------===//

#ifndef GEMM_PIPELINE_OPS
#define GEMM_PIPELINE_OPS

include "tilegemm/Dialect/IR/EpilogueOps.td"

//===----------------------------------------------------------------------===//
// Before the work
//===----------------------------------------------------------------------===//

def Gemm_RepackOp : Gemm_Op<"repack", [HasParent<"KernelOp">]> {
  let summary = "An aligned copy of an argument, in the workspace";
  let description = [{
    A launch before the kernel's makes the copy. It may have another layout and
    a wider type, and each of its lines starts at a multiple of 16 bytes.

    ```mlir
    gemm.kernel @copies(%a: memref<64x63xf16>) {
      %copy = gemm.repack %a : memref<64x63xf16> to memref<64x63xf16, strided<[?, 1]>>
    }
    ```
  }];
  let arguments = (ins Arg<Gemm_Matrix, "", [MemRead]>:$source);
  let results = (outs Gemm_Matrix:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let extraClassDeclaration = [{
    /// Major::None unless one stride is 1 and the other is dynamic.
    Major getMajor();
  }];
  let hasVerifier = 1;
}

def Gemm_PrefetchOp : Gemm_Op<"prefetch"> {
  let summary = "Asks L2 for a part of a matrix";
  let description = [{
    The consumers ask for scales and for an epilogue's inputs before their K loop.

    ```mlir
    gemm.prefetch %a[%row, %k] size [%m, %n] : memref<64x4096xf16>
    ```
  }];
  let arguments = !con(Gemm_CopiedTile, (ins Index:$rows, Index:$cols));
  let assemblyFormat = [{
    $source `[` $row `,` $col `]` `size` `[` $rows `,` $cols `]` attr-dict
    `:` type($source)
  }];
}

//===----------------------------------------------------------------------===//
// The ring
//===----------------------------------------------------------------------===//

def Gemm_RingOp : Gemm_Op<"ring"> {
  let summary = "Reserves a ring of stages in shared memory";
  let description = [{
    A stage goes through `gemm.acquire`, copies, `gemm.commit`, `gemm.wait`,
    reads and `gemm.release`. `gemm-allocate-shared` sets `offset`, and the
    `first_barrier` of those that the ring owns.

    With `producers`, that many threads fill the stages for the others to read,
    and two mbarriers guard each stage. A position then counts up to twice the
    stages before it wraps, so it tells both the stage and the lap.

    With `cp_async`, they copy some tile by `cp.async`, and so cannot fence it for `wgmma`.
    Its readers do.

    Without producers, all threads do both in step, and a position is a stage. The barrier
    in each `gemm.wait` frees the stage before it, so there is nothing to
    acquire or release.

    ```mlir
    %ring = gemm.ring {producers = 1 : i32} : !ring
    ```
  }];
  let arguments = (ins
    OptionalAttr<ConfinedAttr<I32Attr, [IntPositive]>>:$producers, UnitAttr:$cp_async,
    OptionalAttr<I32Attr>:$offset, OptionalAttr<I32Attr>:$first_barrier);
  let results = (outs Gemm_RingType:$ring);
  let assemblyFormat = "attr-dict `:` qualified(type($ring))";
  let extraClassDeclaration = [{
    /// Whether each producer arrives once more, when its cp.async have landed.
    bool awaitsCpAsync() {
      return getCpAsync() || ::llvm::any_of(getType().getTiles(),
                            [](SharedType tile) { return !tile.getLayout(); });
    }
  }];
}

def Gemm_StageOp : Gemm_Op<"stage", [Pure,
    RangedTypesMatchWith<"tiles are the ring's", "ring", "tiles",
        "::llvm::make_range(::llvm::cast<RingType>($_self).getTiles().begin(), "
        "::llvm::cast<RingType>($_self).getTiles().end())">]> {
  let summary = "The tiles at a position of the ring";
  let description = [{
    ```mlir
    %lhs, %rhs = gemm.stage %ring[%position] : !ring
    ```
  }];
  let arguments = (ins Gemm_RingType:$ring, Index:$position);
  let results = (outs Variadic<Gemm_SharedType>:$tiles);
  let assemblyFormat = "$ring `[` $position `]` attr-dict `:` qualified(type($ring))";
  let builders = [OpBuilder<(ins "::mlir::Value":$ring, "::mlir::Value":$position), [{
    auto tiles = ::llvm::cast<RingType>(ring.getType()).getTiles();
    build($_builder, $_state, ::llvm::to_vector_of<::mlir::Type>(tiles), ring, position);
  }]>];
}

class Gemm_StageEventOp<string mnemonic, string what, dag others = (ins)>
    : Gemm_Op<mnemonic> {
  let summary = what;
  let description = "```mlir\ngemm." # mnemonic # " %ring[%position] : !ring\n```";
  let arguments = !con((ins Gemm_RingType:$ring, Index:$position), others);
  let assemblyFormat = "$ring `[` $position `]` attr-dict `:` qualified(type($ring))";
}

def Gemm_AcquireOp : Gemm_StageEventOp<"acquire",
    "Waits until a stage is free to be filled">;
def Gemm_CommitOp : Gemm_StageEventOp<"commit",
    "Says that all copies into a stage have started, and the bytes of those by TMA",
    (ins Variadic<Index>:$tma_bytes)> {
  let assemblyFormat = [{
    $ring `[` $position `]` (`after` $tma_bytes^)? attr-dict
    `:` qualified(type($ring))
  }];
}
def Gemm_WaitOp : Gemm_StageEventOp<"wait", "Waits until a stage is full">;
def Gemm_ReleaseOp : Gemm_StageEventOp<"release",
    "Says that a stage has been read, if a condition holds or there is none",
    (ins Optional<I1>:$condition)> {
  let assemblyFormat = [{
    $ring `[` $position `]` (`if` $condition^)? attr-dict `:` qualified(type($ring))
  }];
}

def Gemm_ForwardOp : Gemm_StageEventOp<"forward",
    "In the second block of a pair, tells the first that a stage is full">;

def Gemm_TeamOp : Gemm_Op<"team", [Pure]> {
  let summary = "Which ping-pong consumer a warp belongs to";
  let description = [{
    With the schedule `ping_pong`, consumer 0 takes a block's even turns and consumer 1
    the odd ones. Both read one ring, so they must wait for its stages in order,
    between a `gemm.begin_turn` and a `gemm.end_turn`.

    ```mlir
    %team = gemm.team
    ```
  }];
  let results = (outs Index:$team);
  let assemblyFormat = "attr-dict";
}

class Gemm_TurnEventOp<string mnemonic, string what> : Gemm_Op<mnemonic> {
  let summary = what;
  let description = "```mlir\ngemm." # mnemonic # " %turn\n```";
  let arguments = (ins Index:$turn);
  let assemblyFormat = "$turn attr-dict";
}

def Gemm_BeginTurnOp : Gemm_TurnEventOp<"begin_turn",
    "Waits until the other consumer has ended the turn before">;

def Gemm_EndTurnOp : Gemm_Op<"end_turn"> {
  let summary = "Ends a turn, if a condition holds";
  let description = [{
    A turn ends as soon as its consumer has waited for the last of its stages. The
    other then wakes while that stage is multiplied.

    ```mlir
    gemm.end_turn %turn if %is_last
    ```
  }];
  let arguments = (ins Index:$turn, I1:$condition);
  let assemblyFormat = "$turn `if` $condition attr-dict";
}

def Gemm_DrainOp : Gemm_Op<"drain"> {
  let summary = "Waits until no thread uses the ring's memory";
  let description = [{
    Stands before and after a K loop whose ring shares its memory with a store.

    ```mlir
    gemm.drain %ring : !ring
    ```
  }];
  let arguments = (ins Gemm_RingType:$ring);
  let assemblyFormat = "$ring attr-dict `:` qualified(type($ring))";
}

def Gemm_RolesOp : Gemm_Op<"roles", [
    RecursiveMemoryEffects, NoTerminator, SingleBlock, NoRegionArguments]> {
  let summary = "Splits the block's warps among roles, each with a region";
  let description = [{
    The roles take their `warps` in order. Of each role's threads, the first
    `threads` run its region: all of them, one warp or one elected thread. A role
    first sets its `registers` for each thread, unless that is 0. The first role
    holds the accumulators, and the last is the producer.

    ```mlir
    gemm.roles warps [4, 4] threads [128, 1] registers [0, 0] {
      gemm.release %ring[%position] : !ring
    }, {
      gemm.acquire %ring[%position] : !ring
    }
    ```
  }];
  let arguments = (ins DenseI32ArrayAttr:$warps, DenseI32ArrayAttr:$threads,
                       DenseI32ArrayAttr:$registers);
  let regions = (region VariadicRegion<SizedRegion<1>>:$roles);
  let assemblyFormat = [{
    `warps` $warps `threads` $threads `registers` $registers $roles attr-dict
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Filling a stage. Like gemm.copy, all read zeros beyond a matrix's edges.
// With `realign`, threads load the aligned chunks around what they want.
//===----------------------------------------------------------------------===//

def Gemm_DimensionAttr : ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<1>]>;

def Gemm_CopyTmaOp : Gemm_Op<"copy_tma"> {
  let summary = "Starts a TMA copy, which completes on a stage of the ring";
  let description = [{
    Gives the bytes that will arrive. With `multicast`, the cluster's blocks along M
    (0) or N (1) want the same tile, and each copies its share of the lines to all
    of them.

    TMA takes several times longer to fill a line with zeros than to copy one.
    With `trim`, what lies past the end of that dimension may be left as it was.

    ```mlir
    %bytes = gemm.copy_tma %a[%row, %k] to %lhs on %ring[%position] {trim = 0 : i32}
        : memref<64x64xf16> to !lhs on !ring
    ```
  }];
  let arguments = !con(Gemm_CopiedTile, (ins Gemm_LaidOutShared:$dest,
      Gemm_RingType:$ring, Index:$position,
      OptionalAttr<Gemm_DimensionAttr>:$multicast,
      OptionalAttr<Gemm_DimensionAttr>:$trim));
  let results = (outs Index:$bytes);
  let assemblyFormat = [{
    $source `[` $row `,` $col `]` `to` $dest `on` $ring `[` $position `]`
    attr-dict `:` type($source) `to` qualified(type($dest))
    `on` qualified(type($ring))
  }];
}

def Gemm_CopyAsyncOp : Gemm_Op<"copy_async"> {
  let summary = "Starts a copy with `cp.async`, or of zeros if not `needed`";
  let description = [{
    ```mlir
    gemm.copy_async %a[%row, %k] to %lhs if %needed : memref<64x64xf16> to !lhs
    ```
  }];
  let arguments = !con(Gemm_CopiedTile,
                       (ins Gemm_LaidOutShared:$dest, I1:$needed));
  let assemblyFormat = [{
    $source `[` $row `,` $col `]` `to` $dest `if` $needed attr-dict
    `:` type($source) `to` qualified(type($dest))
  }];
}

def Gemm_CopySyncOp : Gemm_Op<"copy_sync"> {
  let summary = "Copies a tile through the producers' registers, a bit at a time";
  let description = [{
    ```mlir
    gemm.copy_sync %a[%row, %k] to %lhs : memref<64x63xf16> to !lhs
    ```
  }];
  let arguments = !con(Gemm_CopiedTile,
                       (ins Gemm_LaidOutShared:$dest, UnitAttr:$realign));
  let assemblyFormat = [{
    $source `[` $row `,` $col `]` `to` $dest attr-dict
    `:` type($source) `to` qualified(type($dest))
  }];
}

def Gemm_CopyVectorOp : Gemm_Op<"copy_vector"> {
  let summary = "Starts to copy what a `gemm.load` of a row or a column reads";
  let description = [{
    The producers copy it into a vector of a stage. A consumer's own loads would
    queue behind all that TMA has asked for.

    ```mlir
    gemm.copy_vector %a[%row, %k] block [1, 0] to %vector
        : memref<64x64xf16> as !acc, !gemm.shared<64x1xf32>
    ```
  }];
  let arguments = !con(Gemm_CopiedTile, (ins Gemm_Pair:$block,
      Gemm_SharedType:$dest, TypeAttrOf<Gemm_LaidOutTile>:$tile));
  let assemblyFormat = [{
    $source `[` $row `,` $col `]` `block` $block `to` $dest attr-dict
    `:` type($source) `as` $tile `,` qualified(type($dest))
  }];
}

def Gemm_Words : FixedVectorOfRankAndType<[1], [I32]>;

def Gemm_FetchOp : Gemm_Op<"fetch"> {
  let summary = "Loads each thread's share of a tile, or zeros if not `needed`";
  let description = [{
    The first half of a copy to a tile of type `dest_type`. The block multiplies
    while the loads are in flight, and then calls `gemm.stash`. With `realign` on
    both, a thread loads the aligned chunks around its elements.

    ```mlir
    %words = gemm.fetch %a[%row, %k] if %needed
        : memref<64x64xf16> to !lhs -> vector<8xi32>
    ```
  }];
  let arguments = !con(Gemm_CopiedTile, (ins I1:$needed,
                       TypeAttrOf<Gemm_LaidOutShared>:$dest_type,
                       UnitAttr:$realign));
  let results = (outs Gemm_Words:$words);
  let assemblyFormat = [{
    $source `[` $row `,` $col `]` `if` $needed attr-dict
    `:` type($source) `to` $dest_type `->` type($words)
  }];
}

def Gemm_StashOp : Gemm_Op<"stash"> {
  let summary = "Stores what `gemm.fetch` loaded, widened and transposed to suit";
  let description = [{
    ```mlir
    gemm.stash %words from %a to %lhs : vector<8xi32> from memref<64x64xf16> to !lhs
    ```
  }];
  let arguments = (ins Gemm_Words:$words, Gemm_Matrix:$source,
                       Gemm_LaidOutShared:$dest, UnitAttr:$realign);
  let assemblyFormat = [{
    $words `from` $source `to` $dest attr-dict
    `:` type($words) `from` type($source) `to` qualified(type($dest))
  }];
}

//===----------------------------------------------------------------------===//
// Reading a stage
//===----------------------------------------------------------------------===//

def Gemm_LaidOutOperand : AnyTypeOf<[Gemm_LaidOutShared, Gemm_LaidOutTile]>;

def Gemm_FragmentsOp : Gemm_Op<"fragments", [MemoryEffects<[MemRead]>]> {
  let summary = "One atom's worth of K of an operand, in the atom's registers";
  let description = [{
    It loads them from shared memory, or picks them from a tile in registers whose
    threads already hold them. It widens, and rounds `f32` to `tf32`.

    ```mlir
    %slice = gemm.fragments %lhs at 16 : !lhs -> !slice
    ```
  }];
  let arguments = (ins Gemm_LaidOutOperand:$source, I32Attr:$k);
  let results = (outs Gemm_LaidOutTile:$result);
  let assemblyFormat = [{
    $source `at` $k attr-dict
    `:` qualified(type($source)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Gemm_ScaleWords : FixedVectorOfRankAndType<[1], [I32]>;

def Gemm_FragmentScalesOp : Gemm_Op<"fragment_scales", [MemoryEffects<[MemRead]>]> {
  let summary = "The microscales of one atom's worth of K, in the atom's registers";
  let description = [{
    It gives a word for each of the instructions that the thread's warp repeats along the
    operand. `k` counts codes, as in `gemm.fragments`. The source is K-major, and a
    gated lhs has one for each half.

    ```mlir
    %words = gemm.fragment_scales %scales at 32
        {layout = #gemm.fragments<lhs, <m16n8k32_mx, e4m3, e4m3, f32>, warps = 2 by 2>}
        : !gemm.shared<64x4xf8E8M0FNU, #gemm.swizzle<row_major, width = 4, unit = 4>>
        -> vector<2xi32>
    ```
  }];
  let arguments = (ins Variadic<Gemm_LaidOutShared>:$sources, I32Attr:$k,
                       Gemm_FragmentsAttr:$layout);
  let results = (outs Gemm_ScaleWords:$result);
  let assemblyFormat = [{
    $sources `at` $k attr-dict `:` qualified(type($sources)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Gemm_DotScaledOp : Gemm_Op<"dot_scaled", [Pure,
    OptionalTypesMatchWith<"acc has the result's type", "result", "acc", "$_self">]> {
  let summary = "A `gemm.dot` of two fragments, by an atom that applies their microscales";
  let description = [{
    ```mlir
    %next = gemm.dot_scaled %a, %b, %sums scales(%of_rows, %of_columns)
        : !mx_lhs, !mx_rhs, vector<2xi32>, vector<2xi32> -> !mx_acc
    ```
  }];
  let arguments = (ins Gemm_LaidOutTile:$lhs, Gemm_LaidOutTile:$rhs,
                       Gemm_ScaleWords:$lhs_scales, Gemm_ScaleWords:$rhs_scales,
                       Optional<Gemm_LaidOutTile>:$acc);
  let results = (outs Gemm_LaidOutTile:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs (`,` $acc^)? `scales` `(` $lhs_scales `,` $rhs_scales `)` attr-dict
    `:` qualified(type($lhs)) `,` qualified(type($rhs)) `,` type($lhs_scales) `,`
    type($rhs_scales) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Gemm_ReadVectorOp : Gemm_Op<"read_vector", [MemoryEffects<[MemRead]>]> {
  let summary = "The tile that `gemm.copy_vector` put in a stage";
  let description = [{
    ```mlir
    %scales = gemm.read_vector %vector block [1, 0] : !gemm.shared<64x1xf32> -> !acc
    ```
  }];
  let arguments = (ins Gemm_SharedType:$source, Gemm_Pair:$block);
  let results = (outs Gemm_LaidOutTile:$result);
  let assemblyFormat = [{
    $source `block` $block attr-dict
    `:` qualified(type($source)) `->` qualified(type($result))
  }];
}

def Gemm_FromSharedOp : Gemm_Op<"from_shared", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads a tile in shared memory into registers, in any layout";
  let description = [{
    Elements of 8 bits or fewer are widened, as by `gemm.load`.

    ```mlir
    %values = gemm.from_shared %lhs : !lhs -> !values
    ```
  }];
  let arguments = (ins Gemm_LaidOutShared:$source);
  let results = (outs Gemm_LaidOutTile:$result);
  let assemblyFormat = [{
    $source attr-dict `:` qualified(type($source)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Gemm_ToSharedOp : Gemm_Op<"to_shared"> {
  let summary = "Writes a tile in registers to shared memory, for a dot to read";
  let description = [{
    It stands where a dot needs elements that other threads hold. All threads
    that multiply meet before and after it. `gemm-allocate-shared` sets `offset`.

    ```mlir
    %shared = gemm.to_shared %values : !values -> !lhs
    ```
  }];
  let arguments = (ins Gemm_LaidOutTile:$source, OptionalAttr<I32Attr>:$offset);
  let results = (outs Gemm_LaidOutShared:$result);
  let assemblyFormat = [{
    $source attr-dict `:` qualified(type($source)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Gemm_DotAsyncOp : Gemm_DotOpBase<"dot_async"> {
  let summary = "Starts a `gemm.dot` as one group of wgmma instructions";
  let description = [{
    The result may go only to another `gemm.dot_async` or to `gemm.dot_wait`.
    The lhs may be in registers. With `k`, it is a slice, and meets only the rows of
    the rhs from there on. `atom` is as for `gemm.dot`.

    ```mlir
    %started = gemm.dot_async %lhs, %rhs, %acc : !lhs, !rhs -> !acc
    ```
  }];
  let arguments = (ins Gemm_LaidOutOperand:$lhs, Gemm_LaidOutShared:$rhs,
                       Optional<Gemm_LaidOutTile>:$acc,
                       OptionalAttr<Gemm_AtomAttr>:$atom, OptionalAttr<I32Attr>:$k);
  let results = (outs Gemm_LaidOutTile:$result);
}

def Gemm_DotWaitOp : Gemm_Op<"dot_wait", [
    RangedTypesMatchWith<"results have the operands' types", "accumulators", "results",
                         "llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "Waits until at most `pending` dots are in flight";
  let description = [{
    ```mlir
    %done = gemm.dot_wait pending 0 on %started : !acc
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending,
                       Variadic<Gemm_LaidOutTile>:$accumulators);
  let results = (outs Variadic<Gemm_LaidOutTile>:$results);
  let assemblyFormat = [{
    `pending` $pending (`on` $accumulators^ `:` qualified(type($accumulators)))? attr-dict
  }];
}

//===----------------------------------------------------------------------===//
// Accumulators in tensor memory. Its one or two buffers take turns. A turn counts
// up to twice the buffers, so that it tells both the buffer and the lap.
//===----------------------------------------------------------------------===//

def Gemm_TmemAcquireOp : Gemm_TurnEventOp<"tmem_acquire",
    "Waits until the consumers have taken what a turn's buffer of tensor memory held">;

def Gemm_TmemCopyOp : Gemm_Op<"tmem_copy"> {
  let summary = "Starts to copy tiled microscales to tensor memory";
  let description = [{
    Each chunk of 512 bytes takes 4 columns, from `column` of the kernel's allocation on.
    The same thread's later dots may read them at once.

    ```mlir
    gemm.tmem_copy %scales to %turn : !gemm.shared<128x4xf8E8M0FNU,
        #gemm.swizzle<row_major, width = 4, unit = 4, tiled = true>>
    ```
  }];
  let arguments = (ins Gemm_LaidOutShared:$source, Index:$column);
  let assemblyFormat = "$source `to` $column attr-dict `:` qualified(type($source))";
  let hasVerifier = 1;
}

def Gemm_TmemDotOp : Gemm_Op<"tmem_dot"> {
  let summary = "Starts a `gemm.dot` into a turn's buffer of tensor memory";
  let description = [{
    One thread issues it. It adds to the buffer's rows from `row` on if `adds` is true, and
    else overwrites them. A `gemm.release` by that thread takes effect once its dots have read
    the stage. An atom with microscales takes `scales`: the columns at which a `gemm.tmem_copy`
    has put those of the lhs, and those of the rhs.

    If the plan has [a pair of blocks](blackwell.md#pairs), only the first issues dots, copies,
    commits and releases, and each acts in both. The rhs is then each block's half of the columns.

    ```mlir
    gemm.tmem_dot #gemm.atom<m128nNk16, f16, f16, f32> %a, %b into %turn adding if %adds
        : !gemm.shared<128x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>, !rhs
    ```
  }];
  let arguments = (ins Gemm_AtomAttr:$atom, Gemm_LaidOutShared:$lhs,
                       Gemm_LaidOutShared:$rhs, Index:$turn, I1:$adds,
                       Variadic<Index>:$scales, DefaultValuedAttr<I32Attr, "0">:$row);
  let assemblyFormat = [{
    qualified($atom) $lhs `,` $rhs (`scales` `(` $scales^ `)`)? `into` $turn
    `adding` `if` $adds attr-dict `:` qualified(type($lhs)) `,` qualified(type($rhs))
  }];
  let hasVerifier = 1;
}

def Gemm_TmemCommitOp : Gemm_TurnEventOp<"tmem_commit",
    "Hands a turn's buffer to the consumers, once its dots have ended">;

def Gemm_TmemTakeOp : Gemm_Op<"tmem_take"> {
  let summary = "Waits for a turn's accumulators, loads them, and frees their buffer";
  let description = [{
    They are zeros unless `written` is true, as it is not for an empty range of K.

    ```mlir
    %sums = gemm.tmem_take %turn if %written : !gemm.tile<128x64xf32,
        #gemm.fragments<acc, <m128nNk16, f16, f16, f32>, warps = 4 by 1>>
    ```
  }];
  let arguments = (ins Index:$turn, I1:$written);
  let results = (outs Gemm_LaidOutTile:$result);
  let assemblyFormat = "$turn `if` $written attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Adding partial sums. Each warp does so on its own, and `finishes` is true in
// the one warp, among those that hold the same rows and columns, with the total.
//===----------------------------------------------------------------------===//

def Gemm_SumInWorkspaceOp : Gemm_Op<"sum_in_workspace",
    [AllTypesMatch<["partial", "total"]>]> {
  let summary = "Adds a tile's partial sums through global memory";
  let description = [{
    Writes `partial` to slot `first + part` and counts itself in at the counter
    of `tile`. The last of the `parts` to arrive adds them all in order, so no
    block waits for another.

    ```mlir
    %total, %finishes = gemm.sum_in_workspace %acc
        tile %tile slots %first part %part of %parts : !acc
    ```
  }];
  let arguments = (ins Gemm_LaidOutTile:$partial, Index:$tile, Index:$first,
                       Index:$part, Index:$parts);
  let results = (outs Gemm_LaidOutTile:$total, I1:$finishes);
  let assemblyFormat = [{
    $partial `tile` $tile `slots` $first `part` $part `of` $parts attr-dict
    `:` qualified(type($partial))
  }];
}

def Gemm_SplitCountOp : Gemm_Op<"split_count", [Pure]> {
  let summary = "The parts that this launch splits each tile's K into";
  let description = [{
    It is the plan's `split_k`, unless a call shares the kernel with other sizes.
    The `reciprocal` is 2⁶⁴ over it, rounded up, since a division would delay the first load.

    ```mlir
    %count, %reciprocal = gemm.split_count
    ```
  }];
  let results = (outs Index:$count, I64:$reciprocal);
  let assemblyFormat = "attr-dict";
}

def Gemm_SumInClusterOp : Gemm_Op<"sum_in_cluster",
    [AllTypesMatch<["partial", "total"]>]> {
  let summary = "Adds a cluster's partial sums through its shared memory";
  let description = [{
    The warps are dealt out to the cluster's blocks. Each sends its accumulators to its
    block's inbox, which `gemm-allocate-shared` puts at `offset`.

    ```mlir
    %total, %finishes = gemm.sum_in_cluster %acc : !acc
    ```
  }];
  let arguments = (ins Gemm_LaidOutTile:$partial, OptionalAttr<I32Attr>:$offset);
  let results = (outs Gemm_LaidOutTile:$total, I1:$finishes);
  let assemblyFormat = "$partial attr-dict `:` qualified(type($partial))";
}

#endif // GEMM_PIPELINE_OPS
