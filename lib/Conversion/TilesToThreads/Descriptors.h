//===- Descriptors.h - How tensor cores find a shared tile ------*- C++ -*-===//

#ifndef TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_DESCRIPTORS_H
#define TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_DESCRIPTORS_H

#include "Lowering.h"

namespace tilegemm::gemm {

/// The matrix descriptors by which wgmma or tcgen05 reads one shared tile.
class Descriptors {
public:
  /// `start` is the instruction's first row of a lhs, or column of a rhs.
  Descriptors(Lowering &e, mlir::TypedValue<SharedType> tile, Role role,
              Val start);

  /// For the block that is `across` further along M or N, and at `k`.
  Val at(int across, int k) const;
  bool isTransposed() const { return !isAlongK; }

private:
  /// Addresses and offsets are in units of 16 bytes.
  static constexpr int kUnit = 16;
  static constexpr int kAddressMask = (1 << 14) - 1;

  SharedLayout layout;
  bool isAlongK;
  Val lowWord;
  int64_t highWord;
};

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_DESCRIPTORS_H
