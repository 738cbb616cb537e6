//===- Addresses.h - Where an element lies ----------------------*- C++ -*-===//
//
// Both classes take positions in lines: `row` is a line of the layout that they
// are given, and `col` is a place in it, in elements.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_ADDRESSES_H
#define TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_ADDRESSES_H

#include "ThreadEmitter.h"

#include <map>

namespace tilegemm::gemm {

/// The kernel's argument that `matrix` is a view of.
const ArgumentSpec &argumentOf(ThreadEmitter &e, mlir::Value matrix);

/// The size of `matrix` along `dim`, as an index.
Val sizeOf(ThreadEmitter &e, mlir::Value matrix, int dim);

/// A parameter of the list that `member` picks from, or of any other argument.
Val paramOfGroup(ThreadEmitter &e, const Param &param, Val member);

/// How many groups the kernel has, without that of the lines left over.
Val groupCount(ThreadEmitter &e);

/// An i32 as it is, or the two words of an i64 as the nearest i32.
Val saturatedIndex(ThreadEmitter &e, Val loaded);

/// Element `position` of a row of indices, as an i32. It is zero past their
/// end.
Val loadIndex(ThreadEmitter &e, mlir::Value indices, Val position);

/// Whether `matrix` has elements, without which it has no tensor map. A product
/// never touches an empty operand, so it does not ask.
Val hasTensorMap(ThreadEmitter &e, mlir::Value matrix);

/// A tensor map whose box is `lines` lines of one of `layout`'s panels.
class TensorMap {
public:
  enum class Box : uint8_t {
    Whole,
    /// Only the lines that whole boxes leave over.
    Last,
    /// Whole, and it may run on into the next group's lines.
    Unclipped,
  };

  TensorMap(ThreadEmitter &e, mlir::Value matrix, const SharedLayout &layout,
            int lines, Box box = Box::Whole);

  /// Those of the box that starts at `corner`.
  Values coordinates(Point corner) const;

  Val address;

private:
  ThreadEmitter &e;
  int lines;
  /// A map of 4-bit elements counts bytes.
  int elementsPerByte;
  /// That of tiled scales counts words, and has a line for each 128 of theirs.
  bool isTiled;
  /// Null where the matrix is not a layer, not cut by offsets, or not clipped.
  Val layer, start, size;
};

/// A place in a matrix, from which others are a constant step away.
class GlobalCursor {
public:
  GlobalCursor(ThreadEmitter &e, mlir::Value matrix, Major major, Point at);

  /// Puts every place outside the matrix unless `condition` holds.
  void requireThat(Val condition);
  /// Without masks, it leaves out all checks of the matrix's edges.
  void setMasks(bool masks) { isMasked = masks; }
  bool masks() const { return isMasked; }
  Val isInside(Coord step) const;
  /// The elements from there to the end of a line; negative beyond it.
  Val elementsLeft(Coord step) const;
  Val elementsBefore() const { return sizes.col - left.col; }
  GlobalCursor movedAlongLine(Val elements) const;

  /// The bits of the element at the cursor, or zeros if that is outside.
  Val load() const;
  /// Of the byte that holds the element.
  Val address(Coord step) const;
  /// The distance that `lines` lines make, which must be whole bytes.
  Val bytesOfLines(int lines) const;
  /// Where in that byte a 4-bit element starts.
  Val bitInByte(Coord step) const;
  /// The addresses of the matrix's lowest byte, and of the one past its
  /// highest.
  std::pair<Val, Val> span() const;

private:
  /// What a view's indices say of the rows, or the columns, near the cursor.
  class Selection {
  public:
    struct Line {
      /// In elements. It is zero if the index is out of range.
      Val offset, exists;
    };

    /// `first` is the cursor's place among the indices, which run along `dim`
    /// of `matrix`.
    Selection(ThreadEmitter &e, mlir::Value matrix, int dim, Val first);
    const Line &at(int step);

  private:
    ThreadEmitter &e;
    mlir::Value indices;
    Val first, stride, count;
    /// Each index is loaded once, before this op, where all of its uses can see
    /// it.
    mlir::Operation *anchor;
    std::map<int, Line> lines;
  };

  Val offsetOf(Coord step) const;

  ThreadEmitter &e;
  int bits;
  Val base, start;
  /// From `base` to the first element of the group's matrix.
  Val first;
  /// Strides and offsets count elements, in 64 bits.
  Point strides;
  Val offset;
  Point sizes, left;
  bool isMasked = true;
  /// In a view of tiled scales, the place that steps count from. No strides
  /// lead there, so `offset` leaves it out.
  std::optional<Point> amongTiled;
  /// Null unless indices give the places along `selectedDim`, whose stride is
  /// then zero.
  std::shared_ptr<Selection> selection;
  int selectedDim = 0;
};

/// A place in a swizzled tile, from which others are a constant step away.
class SharedCursor {
public:
  SharedCursor(ThreadEmitter &e, mlir::Value tile, const SharedLayout &layout,
               Point at)
      : e(e), tile(tile), layout(layout), at(at) {}

  Val address(Coord step);

private:
  ThreadEmitter &e;
  mlir::Value tile;
  SharedLayout layout;
  Point at;
  /// The addresses within the swizzle's period, which most steps share.
  std::map<std::pair<int, int>, Val> swizzled;
};

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_ADDRESSES_H
