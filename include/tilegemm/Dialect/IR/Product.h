//===- Product.h - The operands of a matmul ---------------------*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_IR_PRODUCT_H
#define TILEGEMM_DIALECT_IR_PRODUCT_H

#include "mlir/IR/ValueRange.h"
#include "tilegemm/Problem/Problem.h"

namespace tilegemm::gemm {

/// What a gemm.matmul and a gemm.grouped_matmul have in common, but for their
/// regions. What an op lacks is null.
struct Product {
  mlir::Value a, b, c;
  mlir::Value offsets = {}, up = {};
  mlir::Value scaleA = {}, scaleB = {}, scaleUp = {};
  mlir::Value weightScale = {}, weightZero = {};
  mlir::Value weightScaleUp = {}, weightZeroUp = {};
  mlir::Value counts = {}, layers = {}, aRows = {}, cRows = {};
  mlir::Value normWeight = {}, normEpsilon = {};
  mlir::Value aux = {}, auxUp = {};
  llvm::SmallVector<mlir::Value> inputs = {};
  mlir::Type accumulator = {};
  bool tf32 = false, fastAccumulation = false;
  int groupSize = kWholeAxis;
  bool isInterleaved = false;
  mlir::Value microscaleA = {}, microscaleB = {}, microscaleUp = {};
  bool tilesMicroscaleA = false, tilesMicroscaleB = false;

  /// The member that holds `part`, which is not an input of the epilogue.
  static mlir::Value Product::*memberFor(Part part) {
    switch (part) {
    case Part::A:
      return &Product::a;
    case Part::B:
      return &Product::b;
    case Part::C:
      return &Product::c;
    case Part::Offsets:
      return &Product::offsets;
    case Part::Up:
      return &Product::up;
    case Part::ScaleA:
      return &Product::scaleA;
    case Part::ScaleB:
      return &Product::scaleB;
    case Part::ScaleUp:
      return &Product::scaleUp;
    case Part::WeightScale:
      return &Product::weightScale;
    case Part::WeightZero:
      return &Product::weightZero;
    case Part::WeightScaleUp:
      return &Product::weightScaleUp;
    case Part::WeightZeroUp:
      return &Product::weightZeroUp;
    case Part::MicroscaleA:
      return &Product::microscaleA;
    case Part::MicroscaleB:
      return &Product::microscaleB;
    case Part::MicroscaleUp:
      return &Product::microscaleUp;
    case Part::Counts:
      return &Product::counts;
    case Part::Layers:
      return &Product::layers;
    case Part::ARows:
      return &Product::aRows;
    case Part::CRows:
      return &Product::cRows;
    case Part::NormWeight:
      return &Product::normWeight;
    case Part::NormEpsilon:
      return &Product::normEpsilon;
    case Part::Aux:
      return &Product::aux;
    case Part::AuxUp:
      return &Product::auxUp;
    default:
      llvm_unreachable("the epilogue's inputs are in `inputs`");
    }
  }
  mlir::Value &operator[](Part part) { return this->*memberFor(part); }
  mlir::Value operator[](Part part) const { return this->*memberFor(part); }

  /// Those of its kernel. An input that is `c` is not repeated.
  llvm::SmallVector<std::pair<Part, mlir::Value>> arguments() const;
  /// Puts `values` in the places of those arguments.
  void setArguments(mlir::ValueRange values);

  /// C, and any others in the order in which the epilogue yields them.
  llvm::SmallVector<mlir::Value> results() const;

  /// Whether `part` is microscales that lie as TiledScales.h says.
  bool isTiled(Part part) const {
    return kindOf(part) == PartKind::Microscale &&
           (part == Part::MicroscaleA ? tilesMicroscaleA : tilesMicroscaleB);
  }

  /// Whether some rows of its results may stay as they were.
  bool keepsRows() const { return counts || layers || cRows; }

  Grouping grouping() const;
  Signature signature() const;
  Problem problem() const;

  /// What the epilogue gets a sum as.
  mlir::Type sumType() const;
};

} // namespace tilegemm::gemm

#endif // TILEGEMM_DIALECT_IR_PRODUCT_H
