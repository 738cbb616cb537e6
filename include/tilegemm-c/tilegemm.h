/* tilegemm.h - The C API of tilegemm.
 *
 * Link tilegemm-runtime, and for tilegemm_compile also tilegemm-compiler. Any
 * thread may call any function. Its current CUDA context stays as it is.
 */

#ifndef TILEGEMM_C_TILEGEMM_H
#define TILEGEMM_C_TILEGEMM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
/* NOLINTBEGIN: the checks are for C++. */

/** Later versions may add codes. */
enum tilegemm_code {
  /** An argument, or the source, is wrong. */
  TILEGEMM_INVALID = 1,
  /** A file cannot be read. */
  TILEGEMM_FILE = 2,
  /** The bundle lacks its end. */
  TILEGEMM_CUT_SHORT = 3,
  /** The bundle has been changed, or is no bundle. */
  TILEGEMM_DAMAGED = 4,
  /** The bundle needs a later runtime. */
  TILEGEMM_TOO_NEW = 5,
  /** None of the bundle's targets runs on this GPU. */
  TILEGEMM_WRONG_GPU = 6,
  /** The CUDA driver is missing or too old, or has reported an error. */
  TILEGEMM_DRIVER = 7,
  /** The GPU's memory is full. The call may be tried again. */
  TILEGEMM_OUT_OF_MEMORY = 8
};

/** Functions return null, or an error that belongs to the calling thread and
 *  lasts until that thread's next one. */
typedef struct tilegemm_error {
  enum tilegemm_code code;
  /** Names the cause and the fix. */
  const char *message;
} tilegemm_error;

/** Matrices that are multiplied as tf32 hold TILEGEMM_F32. 4-bit types pack two
 *  to a byte, the first in the low bits. */
enum tilegemm_type {
  TILEGEMM_F16 = 1,
  TILEGEMM_BF16 = 2,
  TILEGEMM_F32 = 3,
  TILEGEMM_F64 = 4,
  TILEGEMM_E4M3 = 5,
  TILEGEMM_E5M2 = 6,
  TILEGEMM_S8 = 7,
  TILEGEMM_U8 = 8,
  TILEGEMM_S4 = 9,
  TILEGEMM_U4 = 10,
  TILEGEMM_S32 = 11,
  /** Only for offsets. */
  TILEGEMM_S64 = 12,
  /** The 4-bit float of MXFP4 and NVFP4. */
  TILEGEMM_E2M1 = 13,
  /** Only for scales: 2^(b - 127) for a byte b, but 255 is NaN. */
  TILEGEMM_E8M0 = 14
};

/** A matrix, or a stack of them. A launch needs it on the GPU. A vector is one
 *  row. */
typedef struct tilegemm_matrix {
  /** The first element. */
  void *data;
  /** A tilegemm_type. */
  int32_t type;
  int64_t rows, columns;
  /** In elements: from one row to the next, and from one column to the next. */
  int64_t row_stride, column_stride;
  /** For a stack; otherwise leave them 0. */
  int64_t layers, layer_stride;
} tilegemm_matrix;

/** A matrix or a stack, with a count of 1; a list; or a scalar, with neither
 *  matrices nor a count. */
typedef struct tilegemm_argument {
  const tilegemm_matrix *matrices;
  size_t count;
  double scalar;
} tilegemm_argument;

/** One product, loaded on one GPU. */
typedef struct tilegemm_kernel tilegemm_kernel;

/** Loads a bundle on the GPU with the ordinal `device`. It keeps no reference
 *  to `bundle`. On an error, `*kernel` is null. */
const tilegemm_error *tilegemm_load(const void *bundle, size_t bytes,
                                    int device, tilegemm_kernel **kernel);
const tilegemm_error *tilegemm_load_file(const char *path, int device,
                                         tilegemm_kernel **kernel);

/** Compiles the text of an .mlir file for that GPU, through the disk cache, and
 *  loads it. `config` is null, or pins such as "stages=3". */
const tilegemm_error *tilegemm_compile(const char *source, const char *config,
                                       int device, tilegemm_kernel **kernel);

/** Checks the arguments, and enqueues the product on `stream`, a CUstream or a
 *  cudaStream_t. They are in the op's order: A, B, C, offsets, up, scale_a,
 *  scale_b, scale_up, weight_scale, weight_zero, weight_scale_up,
 *  weight_zero_up, microscale_a, microscale_b, microscale_up, counts, layers,
 *  a_rows, c_rows, norm_weight, norm_epsilon, aux, aux_up, and the inputs but
 *  C, less those that the op lacks.
 *
 *  With a null `workspace`, the runtime supplies any that is needed. The
 *  caller's own is on the GPU, aligned to 16 bytes, zeroed before its first use
 *  and used by one launch at a time. */
const tilegemm_error *tilegemm_launch(const tilegemm_kernel *kernel,
                                      const tilegemm_argument *arguments,
                                      size_t count, void *stream,
                                      void *workspace, size_t workspace_bytes);

/** The workspace that a launch with these arguments needs; often 0. */
const tilegemm_error *
tilegemm_workspace_bytes(const tilegemm_kernel *kernel,
                         const tilegemm_argument *arguments, size_t count,
                         size_t *bytes);

/** Reorders the codes of a B in the host's memory, in place, for a product that
 *  is `interleaved`. It needs no GPU. Call it once: a launch cannot tell which
 *  order codes are in, and a second call does not undo the first.
 *
 *  `codes` is K x N, or a stack of such matrices, with a `row_stride` of 1.
 *  K is a multiple of 32 for 4-bit codes, and of 16 for 8-bit ones. On an
 *  error, nothing has changed. */
const tilegemm_error *tilegemm_interleave(const tilegemm_matrix *codes);

/** Its launches must have ended, and no graph may hold one. Null is ignored. */
void tilegemm_unload(tilegemm_kernel *kernel);

/* The rest is for callers of the host code that gemm-to-host and gemm-to-gpu
 * compile. */

/** Until tilegemm_host_end, such code that this thread calls works on `stream`
 *  of the GPU `device`. Its first error no longer ends the process: the code
 *  skips its remaining work on the GPU, and returns undefined results. */
const tilegemm_error *tilegemm_host_begin(int device, void *stream);

/** Gives that error, if there was one. It does not wait for the stream. */
const tilegemm_error *tilegemm_host_end(void);

/** Frees a result of a gemm-to-gpu function, by the first pointer of its
 *  memref. Any work that uses it must have ended, or be on the stream of the
 *  call that returned it. Null is ignored. */
void tilegemm_host_free(void *memory);

/** Returns to the driver the freed memory that is kept for later calls. It
 *  waits for the GPUs that have any. */
void tilegemm_host_release_memory(void);

/* NOLINTEND */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* TILEGEMM_C_TILEGEMM_H */
