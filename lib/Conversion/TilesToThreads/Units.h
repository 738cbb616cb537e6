//===- Units.h - One thread's share of a tile's copy ------------*- C++ -*-===//

#ifndef TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_UNITS_H
#define TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_UNITS_H

#include "Runs.h"

namespace tilegemm::gemm {

/// Positions are in the lines of the destination.
class Units : public ThreadCopy {
public:
  Units(ThreadEmitter &e, const Staging &staging, int threads);

  /// From the thread's first unit to each of its others.
  llvm::SmallVector<Coord> steps() const;
  /// At the thread's first unit of the tile of `matrix` at `origin`.
  GlobalCursor cursorIn(mlir::Value matrix, Point origin) const {
    return {e, matrix, layout.major, origin.inLines(layout.major) + first};
  }

  /// Starts all loads, and gives wordsPerThread() words.
  Values load(const GlobalCursor &cursor) const { return runs().start(cursor); }
  /// Of those, the 16 bytes for each line of each unit, as the destination
  /// holds them.
  llvm::SmallVector<Values> finish(mlir::ValueRange words) const;

  /// Calls `write` with each unit, unless it is past the tile's last line.
  void
  forEachIn(mlir::Value tile,
            llvm::function_ref<void(Coord, SharedCursor &, int)> write) const;
  void store(mlir::ValueRange words, mlir::Value tile) const;

  Point first;

private:
  Runs runs() const;

  ThreadEmitter &e;
  ElementType type;
  SharedLayout layout;
  bool hasRaggedPass = layout.lines() % linesPerPass != 0;
};

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_UNITS_H
