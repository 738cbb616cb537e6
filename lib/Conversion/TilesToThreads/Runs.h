//===- Runs.h - Loading neighbouring elements at any alignment --*- C++ -*-===//
//
// Loading has two halves, so that many loads can be in flight between them.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_RUNS_H
#define TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_RUNS_H

#include "Addresses.h"

namespace tilegemm::gemm {

/// A thread's runs, each some step away from a cursor.
class Runs {
public:
  Runs(ThreadEmitter &e, const RunLoad &run, llvm::SmallVector<Coord> steps);

  /// Starts the loads, and gives pendingWords() for each run.
  Values start(const GlobalCursor &cursor) const;
  /// Each run's elements, packed into words. Those beyond an edge are zero.
  llvm::SmallVector<Values> finish(mlir::ValueRange pending) const;
  /// Cheaper, if many runs have one shift: each element stays where it lies in
  /// its chunk, so they come rotated up by that many bits.
  llvm::SmallVector<Values> finishRotated(mlir::ValueRange pending) const;
  Val shiftOf(mlir::ValueRange pending, size_t index) const;

private:
  /// The aligned chunk in which a run starts, `shift` bits in.
  struct Chunk {
    Val address, shift;
  };
  llvm::SmallVector<Chunk> lowChunks(const GlobalCursor &cursor) const;
  Val reachesPastAnEnd(const GlobalCursor &cursor,
                       llvm::ArrayRef<Chunk> chunks) const;
  Values loadChunks(const GlobalCursor &cursor,
                    llvm::ArrayRef<Chunk> chunks) const;
  Values loadNarrowly(const GlobalCursor &cursor) const;

  mlir::ValueRange loadedBy(mlir::ValueRange pending, size_t index) const;
  Val bitsInside(mlir::ValueRange pending, size_t index) const;

  ThreadEmitter &e;
  RunLoad run;
  llvm::SmallVector<Coord> steps;
  /// The elements from the cursor to the end of the furthest run in a line.
  int reach = 0;
};

/// The half of `words` that starts `shift` bits in. The shift is a multiple of
/// `granule` bits.
Values shiftDown(ThreadEmitter &e, mlir::ValueRange words, Val shift,
                 int granule);

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_RUNS_H
