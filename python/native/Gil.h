//===- Gil.h - Working while other threads run Python -----------*- C++ -*-===//

#ifndef TILEGEMM_PYTHON_GIL_H
#define TILEGEMM_PYTHON_GIL_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

namespace tilegemm::python {

/// Makes the process wait at its exit for threads that have released the GIL.
/// A daemon thread may be among them, and exit destroys the static objects of
/// LLVM and of the driver, which it uses.
void waitForWorkAtExit();

/// The same wait, for a thread that PyTorch has called without the GIL.
void beginWork();
void endWork();

void releaseGil();
/// If Python is exiting, this does not return.
void takeGil();

/// Lets other threads run Python during `work`, which may not touch it.
template <typename Work>
auto withoutGil(Work work) {
  releaseGil();
  auto result = work();
  takeGil();
  return result;
}

/// The inverse, for a call back to Python from within withoutGil.
template <typename Work>
auto withGil(Work work) {
  takeGil();
  auto result = work();
  releaseGil();
  return result;
}

} // namespace tilegemm::python

#endif // TILEGEMM_PYTHON_GIL_H
