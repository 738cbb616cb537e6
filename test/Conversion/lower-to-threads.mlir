// DEFINE: %{check} = %{through-shared} --gemm-lower-to-threads | gemm-opt | FileCheck %s \
// DEFINE:   --implicit-check-not=gemm.kernel --implicit-check-not='!gemm.' \
// DEFINE:   --implicit-check-not=memref --implicit-check-not=inline_asm --check-prefixes=CHECK

// CHECK: llvm.mlir.global external @dynamic_shared() {addr_space = 3 : i32, alignment = 1024
// CHECK: llvm.func @tilegemm_f(

// A warp's 32x32 accumulators are 8 atoms.
// RUN: %{opt sm_75 atom=m16n8k8,tile=64x64x16,warps=2x2,stages=2,schedule=data_parallel,swap=0} \
// RUN:   %{check},SM75 --implicit-check-not=cp.async
// SM75-SAME:    entry = "tilegemm_f"
// SM75-SAME:    nvvm.kernel, nvvm.maxntid = array<i32: 128, 1, 1>
// SM75:         scf.for
// SM75:           nvvm.ldmatrix {{.*}} #nvvm.mma_layout<row>
// SM75:           nvvm.ldmatrix {{.*}} #nvvm.mma_layout<col>
// SM75-COUNT-8:   gemm.mma_sync #gemm.atom<m16n8k8, f16, f16, f32>
// SM75-COUNT-2:   llvm.store {{.*}} : vector<4xi32>, !llvm.ptr<3>
// SM75-COUNT-2:   gemm.ld_global {{.*}} -> vector<4xi32>
// SM75:           nvvm.barrier0
// SM75-COUNT-8:   gemm.mma_sync
// SM75-NOT:       gemm.mma_sync
// SM75:         gemm.st_global {{.*}} : vector<4xi32>

// DEFINE: %{mma} = atom=m16n8k16,tile=64x64x32,warps=2x2,stages=4,swap=0

// Of four stages, two stay in flight at each wait.
// RUN: %{opt sm_80 %{mma},schedule=data_parallel} %{check},SM80 --implicit-check-not=ld_global
// SM80:         scf.for
// SM80-COUNT-4:   nvvm.cp.async.shared.global %{{.*}}, 16, cache = cg
// SM80:           nvvm.cp.async.commit.group
// SM80-COUNT-8:   gemm.mma_sync #gemm.atom<m16n8k16, f16, f16, f32>
// SM80:           nvvm.cp.async.wait.group 2
// SM80-NEXT:      nvvm.barrier0
// SM80-COUNT-8:   gemm.mma_sync
// SM80:         nvvm.cp.async.wait.group 0
// SM80:         gemm.st_global {{.*}} : vector<4xi32>

// Each warp writes its sums and counts itself in. The last reads them all, past L1.
// RUN: %{opt sm_80 %{mma},schedule=split_k,split_k=2} %{check},WORKSPACE
// WORKSPACE-SAME:    {kind = "partials"}, {kind = "counters"}
// WORKSPACE-COUNT-8: gemm.st_global
// WORKSPACE:         llvm.fence syncscope("device") acq_rel
// WORKSPACE-NEXT:    llvm.atomicrmw uinc_wrap
// WORKSPACE-NEXT:    llvm.fence syncscope("device") acq_rel
// WORKSPACE:         gemm.ld_global {{.*}} {coherent}

// RUN: %{opt sm_80 atom=fma,tile=32x32x8,warps=2x2,stages=2,schedule=data_parallel,swap=0} \
// RUN:   %{check},FMA --implicit-check-not=mma_sync --implicit-check-not=ldmatrix
// FMA: {{math|vector}}.fma

// DEFINE: %{wgmma} = atom=wgmma,tile=128x128x64,warps=8x1,stages=4,swap=0

// RUN: %{opt sm_90a %{wgmma},cluster=1x1,schedule=persistent} %{check},SM90
// SM90-SAME:    llvm.byval = !llvm.array<128 x i8>, nvvm.grid_constant
// SM90-SAME:    kind = "tensor_map", swizzle_bytes = 128
// SM90-SAME:    nvvm.maxntid = array<i32: 384, 1, 1>
// SM90-COUNT-2: nvvm.mbarrier.init
// SM90:         nvvm.fence.mbarrier.init
// SM90:         nvvm.setmaxregister decrease
// SM90:           gemm.mbarrier_wait
// SM90:           nvvm.cp.async.bulk.tensor.shared.cluster.global
// SM90:           nvvm.mbarrier.arrive.expect_tx
// SM90:         nvvm.setmaxregister increase
// SM90:           gemm.mbarrier_wait
// SM90:           nvvm.wgmma.fence.aligned
// SM90-COUNT-4:   gemm.wgmma #gemm.atom<m64nNk16, f16, f16, f32> {{.*}} {transpose_rhs} : i64, vector<64xf32>
// SM90:           nvvm.wgmma.commit.group
// SM90:           gemm.wgmma_wait pending 1
// SM90:           nvvm.mbarrier.arrive %
// SM90:         gemm.wgmma_wait pending 0
// SM90:         nvvm.stmatrix
// SM90:         nvvm.fence.proxy
// SM90:         nvvm.cp.async.bulk.tensor.global.shared.cta
// SM90:         nvvm.cp.async.bulk.wait_group 0

// No block touches another's barriers before they exist, or ends while others may.
// RUN: %{opt sm_90a %{wgmma},cluster=2x1,schedule=persistent} %{check},MULTICAST
// MULTICAST-SAME: nvvm.cluster_dim = array<i32: 2, 1, 1>
// MULTICAST:      nvvm.cluster.wait
// MULTICAST:      nvvm.cp.async.bulk.tensor.shared.cluster.global {{.*}} multicast_mask
// MULTICAST:      nvvm.mbarrier.arrive %{{.*}} : !llvm.ptr<7>
// MULTICAST:      nvvm.cluster.wait

// The launch gives the size of a cluster that splits K.
// RUN: %{opt sm_90a %{wgmma},schedule=cluster_split_k,split_k=2} %{check},CLUSTER
// CLUSTER-SAME:     kind = "split_count"{{.*}} nvvm.cluster_dim = array<i32: 0, 0, 0>
// CLUSTER:          nvvm.cluster.wait
// CLUSTER-COUNT-16: gemm.st_async
// CLUSTER:          gemm.mbarrier_wait

// RUN: %{opt sm_90a %{wgmma},cluster=1x1,schedule=persistent,pdl=1} %{check},PDL
// RUN: %{opt sm_90a %{wgmma},cluster=1x1,schedule=persistent,pdl=0} %{check} \
// RUN:   --implicit-check-not=griddepcontrol --implicit-check-not=dependent_launch
// PDL-SAME: dependent_launch = true
// PDL-DAG:  nvvm.griddepcontrol wait
// PDL-DAG:  nvvm.griddepcontrol launch_dependents

!matrix = memref<1024x1024xf16>
func.func @f(%a: !matrix, %b: !matrix, %c: !matrix) {
  gemm.matmul %a, %b into %c {config = #gemm.config<"PINS">} : !matrix, !matrix into !matrix
  return
}
