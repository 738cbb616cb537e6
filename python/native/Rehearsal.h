//===- Rehearsal.h - Calls whose products are not launched ------*- C++ -*-===//
//
// To explain, tune or compile ahead, Python makes the very call in question.
// Its products then go to a stand-in, so every keyword and every way to a
// product is covered without being described a second time.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PYTHON_REHEARSAL_H
#define TILEGEMM_PYTHON_REHEARSAL_H

#include "tilegemm/Engine/Engine.h"

namespace tilegemm::python {

/// Launches a product, unless this thread is in a rehearsal.
Status launchProduct(const Call &call, const MatmulOptions &options);

/// Whether this thread is to skip the kernels that are not products too.
bool skipsOtherKernels();

} // namespace tilegemm::python

#endif // TILEGEMM_PYTHON_REHEARSAL_H
