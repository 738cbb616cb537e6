//===- TorchShim.h - PyTorch's stable C ABI ---------------------*- C++ -*-===//
//
// Its functions are looked up in the libraries that `import torch` has loaded,
// so one build serves every release from 2.9 on, and needs none of them.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PYTHON_TORCHSHIM_H
#define TILEGEMM_PYTHON_TORCHSHIM_H

#include "Tensor.h"

#include "tilegemm/Runtime/Device.h"

#include <memory>

namespace tilegemm::python::torch {

/// An AtenTensorHandle, which points to an at::Tensor.
using Handle = struct OpaqueTensor *;
using Library = struct OpaqueLibrary *;
/// A StableIValue: a handle, a number, or the address of an optional's value.
using Value = uint64_t;
/// It owns the arguments on the stack, and leaves its results there.
using BoxedKernel = void (*)(Value *stack, uint64_t arguments,
                             uint64_t results);

/// Must succeed once before anything else here is used. It needs the GIL.
Status load();

/// A function of PyTorch's libraries, or null.
void *findSymbol(const std::string &name);

struct DeleteTensor {
  void operator()(Handle tensor) const;
};
using OwnedTensor = std::unique_ptr<OpaqueTensor, DeleteTensor>;

struct Place {
  int32_t deviceType = 0, index = 0;

  bool operator==(const Place &) const = default;
  bool isHost() const;
  bool isCuda() const;
};

bool isDefined(Handle tensor);
Place placeOf(Handle tensor);
/// Fails for a dtype that no kernel takes.
Result<ElementType> typeOf(int32_t dtype);
Result<Tensor> read(Handle tensor);

/// Another reference to `tensor`.
OwnedTensor share(Handle tensor);
OwnedTensor makeUndefined();
/// From PyTorch's allocator, for its current stream.
Result<OwnedTensor> allocate(const Tensor &like, Place place);
/// `from` is broadcast.
Status copy(Handle into, Handle from);
Result<Stream> currentStream(int device);
/// Whether this thread's f32 products on CUDA may round to tf32.
bool allowsTf32();

/// The kernels of a library take the place of PyTorch's own until it is closed.
Result<Library> openLibrary(const char *dispatchKey);
Status addKernel(Library library, const char *name, BoxedKernel kernel);
void closeLibrary(Library library);

} // namespace tilegemm::python::torch

#endif // TILEGEMM_PYTHON_TORCHSHIM_H
