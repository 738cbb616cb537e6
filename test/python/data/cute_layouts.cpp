// Prints CuTe's layouts and descriptors. It runs on the host:
//
//   pip install --no-deps --target /tmp/cutlass 'nvidia-cutlass==4.2.*'
//   g++ -std=c++17 -I/tmp/cutlass/cutlass_library/source/include \
//       -I$CUDA_HOME/include -I$CUDA_HOME/include/cccl cute_layouts.cpp
//   ./a.out | grep -v ERROR >cute_layouts.txt
//
// CuTe complains that a tile on the host has no address in shared memory, and
// leaves that field of its descriptor zero.

#include <cute/tensor.hpp>

#include <cute/atom/copy_traits_sm100.hpp>
#include <cute/atom/mma_traits_sm100.hpp>
#include <cute/atom/mma_traits_sm120.hpp>
#include <cute/atom/mma_traits_sm90.hpp>
#include <cutlass/detail/sm100_blockscaled_layout.hpp>

#include <iostream>

using namespace cute;
using namespace cute::SM120::BLOCKSCALED;

template <typename Instruction>
static void printLayouts(const char *atom) {
  using Traits = MMA_Traits<Instruction>;
  auto line = [&](const char *operand, auto layout) {
    std::cout << atom << " " << operand << " " << layout << "\n";
  };
  line("a", typename Traits::ALayout());
  line("b", typename Traits::BLayout());
  if constexpr (!std::is_same_v<typename Traits::ValTypeA, double>) {
    line("a_scales", typename Traits::SFALayout());
    line("b_scales", typename Traits::SFBLayout());
  }
  line("c", typename Traits::CLayout());
}

/// For 128x48, with the layouts of A and B as the tools name them.
template <typename A, typename B, typename Sum>
static void printInstruction(const char *types) {
  constexpr auto kK = UMMA::Major::K, kMN = UMMA::Major::MN;
  auto line = [&](const char *layout, UMMA::InstrDescriptor descriptor) {
    std::printf("instruction %s %s %x\n", types, layout, descriptor.desc_);
  };
  line("nt", UMMA::make_instr_desc<A, B, Sum, 128, 48, kK, kK>());
  if (sizeof(A) != 2)
    return;
  line("tn", UMMA::make_instr_desc<A, B, Sum, 128, 48, kMN, kMN>());
  line("nn", UMMA::make_instr_desc<A, B, Sum, 128, 48, kK, kMN>());
}

/// For 128x48 again. An instruction's scales start at `byte` of their columns,
/// which CuTe keeps in the top bits of their addresses.
template <typename A, typename B, typename Scale>
static void printScaled(const char *atom, std::initializer_list<int> bytes) {
  constexpr auto kK = UMMA::Major::K;
  std::printf("instructions %s", atom);
  for (uint32_t byte : bytes)
    std::printf(" %lx",
                UMMA::make_runtime_instr_desc_block_scaled<A, B, float, Scale,
                                                           128, 48, kK, kK>(
                    byte << 30, byte << 30) >>
                    32);
  std::printf("\n");
}

/// Where one block keeps the scales of A and of B for a tile of 128x192x128, in
/// shared and in tensor memory. Returns their bytes in the first.
template <typename Instruction, int kBlocks>
static int printScalesOfBlock() {
  using Config = cutlass::detail::Sm1xxBlockScaledConfig<32>;
  using Traits = MMA_Traits<Instruction>;
  auto mma = make_tiled_mma(Instruction());
  Shape<Int<128 * kBlocks>, _192, _128> tile;
  auto ofA = Config::deduce_smem_layoutSFA(mma, tile);
  auto ofB = Config::deduce_smem_layoutSFB(mma, tile);
  std::cout << "scales_of_block " << kBlocks << " " << ofA << " " << ofB << " "
            << Traits::FrgTypeSFA::make(shape(ofA)).layout() << " "
            << Traits::FrgTypeSFB::make(shape(ofB)).layout() << "\n";
  return cosize(ofA) + cosize(ofB);
}

/// For one instruction's B, of f16, whose tile is one panel of `Swizzled`.
template <UMMA::Major kMajor, typename Swizzled, int kN>
static void printMatrix(const char *name) {
  auto tile = make_tensor(make_smem_ptr<half_t>(nullptr),
                          tile_to_shape(Swizzled(), Shape<Int<kN>, _64>()));
  uint64_t descriptor = UMMA::make_umma_desc<kMajor>(
      local_tile(tile, Shape<Int<kN>, _16>(), make_coord(0, 0)));
  std::printf("matrix %s %lx\n", name, descriptor);
}

int main() {
  using Fp8 = float_e4m3_t;
  using Fp4 = float_e2m1_t;
  printLayouts<SM90_16x8x4_F64F64F64F64_TN>("m16n8k4");
  printLayouts<SM120_16x8x32_TN_VS<Fp8, Fp8, float, float_ue8m0_t, 32>>(
      "m16n8k32_mx");
  printLayouts<SM120_16x8x64_TN_VS<Fp4, Fp4, float, float_ue8m0_t, 32>>(
      "m16n8k64_mx");
  printLayouts<SM120_16x8x64_TN_VS<Fp4, Fp4, float, float_ue4m3_t, 16>>(
      "m16n8k64_nv");

  printInstruction<half_t, half_t, float>("f16 f16");
  printInstruction<bfloat16_t, bfloat16_t, float>("bf16 bf16");
  printInstruction<tfloat32_t, tfloat32_t, float>("tf32 tf32");
  printInstruction<Fp8, Fp8, float>("e4m3 e4m3");
  printInstruction<Fp8, float_e5m2_t, float>("e4m3 e5m2");
  printInstruction<float_e5m2_t, Fp8, float>("e5m2 e4m3");
  printInstruction<float_e5m2_t, float_e5m2_t, float>("e5m2 e5m2");
  printInstruction<int8_t, int8_t, int32_t>("s8 s8");
  printInstruction<int8_t, uint8_t, int32_t>("s8 u8");
  printInstruction<uint8_t, int8_t, int32_t>("u8 s8");
  printInstruction<uint8_t, uint8_t, int32_t>("u8 u8");

  using Mx = float_ue8m0_t;
  printScaled<Fp8, Fp8, Mx>("m128nNk32_mx e4m3 e4m3", {0, 1, 2, 3});
  printScaled<Fp8, float_e5m2_t, Mx>("m128nNk32_mx e4m3 e5m2", {0, 1, 2, 3});
  printScaled<float_e5m2_t, Fp8, Mx>("m128nNk32_mx e5m2 e4m3", {0, 1, 2, 3});
  printScaled<float_e5m2_t, float_e5m2_t, Mx>("m128nNk32_mx e5m2 e5m2",
                                              {0, 1, 2, 3});
  printScaled<Fp4, Fp4, Mx>("m128nNk64_mx e2m1 e2m1", {0, 2});
  printScaled<Fp4, Fp4, float_ue4m3_t>("m128nNk64_nv e2m1 e2m1", {0});
  // The byte of each row's and each code's scale, for 200 rows of 352 codes.
  std::cout
      << "tiled_scales "
      << cutlass::detail::Sm1xxBlockScaledConfig<32>::tile_atom_to_shape_SFA(
             make_shape(200, 1, 352, 1))
      << "\n";

  using namespace UMMA;
  constexpr auto kK = Major::K;
  std::printf(
      "paired bf16 %x\n",
      make_instr_desc<bfloat16_t, bfloat16_t, float, 256, 96, kK, kK>().desc_);
  std::printf("paired e2m1 %x\n",
              make_instr_desc_block_scaled<Fp4, Fp4, float, float_ue4m3_t, 256,
                                           96, kK, kK>()
                  .desc_);
  printScalesOfBlock<
      SM100_MMA_MXF8F6F4_SS<Fp8, Fp8, float, Mx, 128, 192, kK, kK>, 1>();
  std::printf(
      "scale_bytes_of_block %d\n",
      printScalesOfBlock<
          SM100_MMA_MXF8F6F4_2x1SM_SS<Fp8, Fp8, float, Mx, 256, 192, kK, kK>,
          2>());

  printMatrix<Major::K, Layout_K_SW32_Atom<half_t>, 64>("t 32");
  printMatrix<Major::K, Layout_K_SW64_Atom<half_t>, 64>("t 64");
  printMatrix<Major::K, Layout_K_SW128_Atom<half_t>, 64>("t 128");
  printMatrix<Major::MN, Layout_MN_SW32_Atom<half_t>, 16>("n 32");
  printMatrix<Major::MN, Layout_MN_SW64_Atom<half_t>, 32>("n 64");
  printMatrix<Major::MN, Layout_MN_SW128_Atom<half_t>, 64>("n 128");

  std::cout << "load_16x256b_x2 "
            << Copy_Traits<SM100_TMEM_LOAD_16dp256b2x>::DstLayout() << "\n";
}
