//===- Runs.h - Loading neighbouring elements at any alignment --*- C++ -*-===//
//
// Loading has two halves, so that many loads can be in flight between them.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_RUNS_H
#define TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_RUNS_H

#include "Addresses.h"

namespace tilegemm::gemm {

/// Starts the run at each of `steps`, and gives its pendingWords().
Values startRuns(ThreadEmitter &e, const RunLoad &run,
                 const GlobalCursor &cursor, llvm::ArrayRef<Coord> steps);

/// The elements of one run, packed into words. Those beyond an edge are zero.
Values finishRun(ThreadEmitter &e, const RunLoad &run,
                 mlir::ValueRange pending);

/// Cheaper than shifting, for a run that needs no mask: each element stays
/// where it lies in its chunk, so they come rotated up by `shift` bits.
Values finishRotated(ThreadEmitter &e, const RunLoad &run,
                     mlir::ValueRange pending, Val shift);

/// The half of `words` that starts `shift` bits in. The shift is a multiple of
/// `granule` bits.
Values shiftDown(ThreadEmitter &e, mlir::ValueRange words, Val shift,
                 int granule);

} // namespace tilegemm::gemm

#endif // TILEGEMM_LIB_CONVERSION_TILESTOTHREADS_RUNS_H
