// A pin that cannot work is refused with the rule that it breaks, and a legal value.

// DEFINE: %{refuses} = --gemm-select-config 2>&1 | FileCheck %s --check-prefix

// RUN: %{not-opt sm_80 atom=m16n8k16,tile=72x72x32,swap=0} %{refuses}=ATOM
// ATOM: the config '{{.*}}tile=72x72x32{{.*}}' cannot work on sm_80: for the tile 72x72x32,
// ATOM-SAME: it is not a multiple of the atom, which is 16x8x16; tile={{[0-9x]+}} would be legal

// RUN: %{not-opt sm_80 tile=64x64x32,warps=3x1,swap=0} %{refuses}=GRID
// GRID: a grid of 3x1 warps does not divide it into whole atoms of 16x8x16; warps={{[0-9x]+}} would be legal

// RUN: %{not-opt sm_90a atom=wgmma,tile=128x64x64,warps=2x2,swap=0} %{refuses}=FOURS
// FOURS: four warps to each; warps={{[0-9x]+}} would be legal

// RUN: %{not-opt sm_80 tile=128x128x32,warps=8x4,swap=0} %{refuses}=WARPS
// WARPS: 32 warps are more than the 16 that may multiply; warps=

// RUN: %{not-opt sm_80 tile=16x16x512,warps=1x1,swap=0} %{refuses}=DEPTH
// DEPTH: its K is more than 16 atoms, which is 256; tile=

// RUN: %{not-opt sm_90a atom=wgmma,tile=512x64x64,warps=8x1,swap=0} %{refuses}=BOX
// BOX: wgmma tiles are at most 256 in each direction; tile=

// RUN: %{not-opt sm_90a atom=wgmma,tile=256x256x64,warps=16x1,swap=0} %{refuses}=WIDTH
// WIDTH: with 16 warps a wgmma is at most {{[0-9]+}} wide;

// RUN: %{not-opt sm_80 tile=128x128x32,warps=1x1,swap=0} %{refuses}=REGISTERS
// REGISTERS: a thread needs about {{[0-9]+}} registers, and the limit is 255; warps=

// RUN: %{not-opt sm_86 tile=128x128x64,warps=2x4,stages=4,swap=0} %{refuses}=SHARED
// SHARED: with 4 stages it needs 131072 bytes of shared memory, and the limit on sm_86 is 101376; stages={{[23]}} would be legal

// RUN: %{not-opt sm_80 tile=64x64x32,warps=2x2,stages=1} %{refuses}=FEW
// FEW: a ring has at least 2 stages; stages=

// RUN: %{not-opt sm_80 tile=64x64x32,warps=2x2,stages=17} %{refuses}=MANY
// MANY: a ring has at most 16 stages; stages=

// RUN: %{not-opt sm_80 tile=64x64x32,warps=2x2,schedule=persistent,split_k=2} %{refuses}=WHOLE
// WHOLE: the schedule persistent needs a split_k of 1; split_k=1 would be legal

// RUN: %{not-opt sm_80 tile=64x64x32,warps=2x2,schedule=split_k,split_k=1} %{refuses}=SPLIT
// SPLIT: the schedule split_k needs a split_k of 2 or more; split_k=

// RUN: %{not-opt sm_80 tile=64x64x32,warps=2x2,schedule=persistent,pdl=1} %{refuses}=PDL
// PDL: sm_80 has no programmatic dependent launch; pdl=0 would be legal

// RUN: %{not-opt sm_80 tile=64x64x32,warps=2x2,schedule=persistent,cluster=2x1} %{refuses}=CLUSTER
// CLUSTER: sm_80 has no clusters; cluster=1x1 would be legal

// RUN: %{not-opt sm_90a tile=64x64x64,warps=4x1,schedule=cluster_split_k,split_k=16,swap=0} %{refuses}=BLOCKS
// BLOCKS: a cluster has at most 8 blocks; split_k=

// RUN: %{not-opt sm_90a tile=64x64x64,warps=4x1,schedule=stream_k,cluster=2x1,swap=0} %{refuses}=BOTH
// BOTH: a multicast cluster cannot also split K; cluster=1x1 would be legal

// RUN: %{not-opt sm_90a tile=128x64x64,warps=8x1,schedule=ping_pong,swap=0} %{refuses}=TEAMS
// TEAMS: the schedule ping_pong needs warps=4 for each of its two consumers; schedule=

// RUN: %{not-opt sm_90a tile=32x64x64,schedule=ping_pong,swap=0} %{refuses}=LOW
// LOW: the schedule ping_pong needs wgmma, which takes sm_90a and tiles of a multiple of 64 rows

// RUN: not gemm-compile --shape 256x256x256 --k-groups 4 --target h100 --config schedule=ping_pong 2>&1 | FileCheck %s --check-prefix=DEPTHS
// DEPTHS: the schedule ping_pong needs one K for all tiles; schedule=

// RUN: %{not-opt sm_90a atom=mma,tile=64x64x32,warps=2x2,schedule=persistent,cluster=2x1} %{refuses}=TMA
// TMA: a multicast cluster needs wgmma, and operands that TMA can load; cluster=1x1

// RUN: %{not-opt sm_90a tile=64x64x16,warps=4x1,schedule=persistent,cluster=4x2,swap=0} %{refuses}=SHARES
// SHARES: a multicast cluster shares out each common tile in multiples of 8 lines; cluster=

// No one change mends these.
// RUN: %{not-opt sm_80 tile=64x64x32,stages=1,cluster=2x1} %{refuses}=TWO
// TWO: cannot work on sm_80: {{.*}}; a legal config is {{.*}}tile=

!matrix = memref<1024x1024xf16>
func.func @f(%a: !matrix, %b: !matrix, %c: !matrix) {
  gemm.matmul %a, %b into %c {config = #gemm.config<"PINS">} : !matrix, !matrix into !matrix
  return
}
