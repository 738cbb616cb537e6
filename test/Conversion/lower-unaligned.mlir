// Every row of A and of C starts at another alignment.

// DEFINE: %{tiles} = tile=64x64x64,warps=4,stages=2,schedule=data_parallel,swap=0,pdl=0,load_b=direct
// DEFINE: %{check} = | FileCheck %s --check-prefixes
// DEFINE: %{threads} = %{through-shared} --gemm-lower-to-threads | gemm-opt %{check}

// RUN: %{opt sm_80 atom=mma,%{tiles},load_a=realign} %{through-pipeline} %{check}=FETCH
// FETCH: gemm.fetch %arg0{{.*}} {realign}
// FETCH: gemm.stash %{{.*}} from %arg0 {{.*}} {realign}

// RUN: %{opt sm_90a atom=wgmma,%{tiles},load_a=realign} %{through-pipeline} %{check}=PRODUCER
// PRODUCER: gemm.copy_sync %arg0{{.*}} {realign}

// ptxas 13.0 can miscompile a TMA copy that no elected thread starts.
// RUN: %{opt sm_90a atom=wgmma,%{tiles},load_a=realign} %{threads}=ELECTED
// ELECTED:      %[[ELECTED:.*]] = nvvm.elect.sync
// ELECTED-NEXT: scf.if %[[ELECTED]]
// ELECTED:        nvvm.cp.async.bulk.tensor.shared.cluster.global

// B goes by cp.async, so the loads into registers are A's.
// RUN: %{opt sm_80 atom=mma,%{tiles},load_a=direct} %{threads}=DIRECT,STORE
// RUN: %{opt sm_80 atom=mma,%{tiles},load_a=realign} %{threads}=REALIGN,STORE
// DIRECT-NOT: gemm.ld_global {{.*}} -> vector<4xi32>
// REALIGN:    gemm.ld_global {{.*}} -> vector<4xi32>
// STORE:      gemm.st_global {{.*}} : vector<4xi32>

// A repack is a function of its own, which the kernel's manifest names.
// RUN: %{opt sm_80 atom=mma,%{tiles},load_a=repack} %{threads}=REPACK
// REPACK:      llvm.func @tilegemm_f_repack(
// REPACK:        gemm.ld_global {{.*}} -> vector<4xi32>
// REPACK:        gemm.st_global {{.*}} : vector<4xi32>
// REPACK:      llvm.func @tilegemm_f(
// REPACK-SAME:   repack_launch = {entry = "tilegemm_f_repack"
// REPACK-SAME:   repacks = [{major = "row_major", type = "f16"}]
// REPACK-NOT:    gemm.ld_global

!b = memref<255x127xf16, strided<[128, 1]>>
func.func @f(%a: memref<128x255xf16>, %b: !b, %c: memref<128x127xf16>) {
  gemm.matmul %a, %b into %c {config = #gemm.config<"PINS">}
      : memref<128x255xf16>, !b into memref<128x127xf16>
  return
}
