//===- TorchShim.cpp - PyTorch's stable C ABI -----------------------------===//

#include "TorchShim.h"

#include "tilegemm/Support/Try.h"

#include <dlfcn.h>

namespace tilegemm::python::torch {
namespace {
/// Zero is success. PyTorch prints the reason for any other.
using Code = int32_t;

/// As in torch/csrc/inductor/aoti_torch/c/shim.h.
struct Shim {
  Code (*isDefined)(Handle, bool *);
  Code (*data)(Handle, void **);
  Code (*rank)(Handle, int64_t *);
  Code (*sizes)(Handle, int64_t **);
  Code (*strides)(Handle, int64_t **);
  Code (*dtype)(Handle, int32_t *);
  Code (*deviceType)(Handle, int32_t *);
  Code (*deviceIndex)(Handle, int32_t *);
  Code (*share)(Handle, Handle *);
  Code (*makeUndefined)(Handle *);
  Code (*emptyStrided)(int64_t rank, const int64_t *sizes,
                       const int64_t *strides, int32_t dtype,
                       int32_t deviceType, int32_t deviceIndex, Handle *);
  Code (*copy)(Handle into, Handle from, int32_t isNonBlocking);
  Code (*deleteTensor)(Handle);
  Code (*openLibrary)(const char *space, const char *dispatchKey,
                      const char *file, uint32_t line, Library *);
  Code (*addKernel)(Library, const char *name, BoxedKernel);
  Code (*closeLibrary)(Library);

  /// Null before PyTorch 2.10.
  Code (*addVersionedKernel)(Library, const char *name, BoxedKernel,
                             uint64_t version);
  /// Null in a build without CUDA.
  Code (*currentStream)(int32_t device, Stream *);

  int32_t cpu, cuda;
  std::vector<std::pair<int32_t, ElementType>> dtypes;
};
} // namespace

static Shim shim;
static bool isLoaded = false;

/// Later releases keep the form that this one gives a kernel's stack.
static constexpr uint64_t kVersion2_10 = 2ull << 56 | 10ull << 48;

void *findSymbol(const std::string &name) {
  for (const char *file : {"libtorch_cuda.so", "libtorch_cpu.so"}) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
      continue;
    void *symbol = dlsym(library, name.c_str());
    dlclose(library);
    if (symbol)
      return symbol;
  }
  return nullptr;
}

template <typename Function>
static Status find(std::string_view name, Function *&function) {
  std::string symbol = concat("aoti_torch_", name);
  function = reinterpret_cast<Function *>(findSymbol(symbol));
  if (!function)
    return makeError("PyTorch has no function ", symbol,
                     "; expected PyTorch 2.9 or later");
  return {};
}

static Result<int32_t> findConstant(std::string_view name) {
  int32_t (*get)() = nullptr;
  TILEGEMM_TRY(find(name, get));
  return get();
}

Status load() {
  if (isLoaded)
    return {};
  TILEGEMM_TRY(find("is_defined", shim.isDefined));
  TILEGEMM_TRY(find("get_data_ptr", shim.data));
  TILEGEMM_TRY(find("get_dim", shim.rank));
  TILEGEMM_TRY(find("get_sizes", shim.sizes));
  TILEGEMM_TRY(find("get_strides", shim.strides));
  TILEGEMM_TRY(find("get_dtype", shim.dtype));
  TILEGEMM_TRY(find("get_device_type", shim.deviceType));
  TILEGEMM_TRY(find("get_device_index", shim.deviceIndex));
  TILEGEMM_TRY(find("new_tensor_handle", shim.share));
  TILEGEMM_TRY(find("new_uninitialized_tensor", shim.makeUndefined));
  TILEGEMM_TRY(find("empty_strided", shim.emptyStrided));
  TILEGEMM_TRY(find("copy_", shim.copy));
  TILEGEMM_TRY(find("delete_tensor_object", shim.deleteTensor));
  TILEGEMM_TRY(find("library_init_impl", shim.openLibrary));
  TILEGEMM_TRY(find("library_impl", shim.addKernel));
  TILEGEMM_TRY(find("delete_library_object", shim.closeLibrary));
  (void)find("get_current_cuda_stream", shim.currentStream);
  shim.addVersionedKernel = reinterpret_cast<decltype(shim.addVersionedKernel)>(
      findSymbol("torch_library_impl"));
  TILEGEMM_TRY_ASSIGN(shim.cpu, findConstant("device_type_cpu"));
  TILEGEMM_TRY_ASSIGN(shim.cuda, findConstant("device_type_cuda"));
  using enum ElementType;
  for (auto [name, type] : {std::pair{"bfloat16", BF16},
                            {"float16", F16},
                            {"float32", F32},
                            {"float64", F64},
                            {"float8_e4m3fn", E4M3},
                            {"float8_e5m2", E5M2},
                            {"int8", S8},
                            {"uint8", U8},
                            {"int32", S32}}) {
    TILEGEMM_TRY_ASSIGN(int32_t dtype, findConstant(concat("dtype_", name)));
    shim.dtypes.emplace_back(dtype, type);
  }
  isLoaded = true;
  return {};
}

void DeleteTensor::operator()(Handle tensor) const {
  shim.deleteTensor(tensor);
}

bool Place::isHost() const { return deviceType == shim.cpu; }
bool Place::isCuda() const { return deviceType == shim.cuda; }

bool isDefined(Handle tensor) {
  bool result = false;
  return !shim.isDefined(tensor, &result) && result;
}

Place placeOf(Handle tensor) {
  Place place = {-1, -1};
  shim.deviceType(tensor, &place.deviceType);
  shim.deviceIndex(tensor, &place.index);
  return place;
}

Result<ElementType> typeOf(int32_t dtype) {
  for (auto [own, type] : shim.dtypes)
    if (own == dtype)
      return type;
  return makeError("no kernel takes this dtype");
}

Result<Tensor> read(Handle tensor) {
  void *data = nullptr;
  int64_t rank = 0, *sizes = nullptr, *strides = nullptr;
  int32_t dtype = 0;
  if (shim.dtype(tensor, &dtype) || shim.rank(tensor, &rank) ||
      shim.sizes(tensor, &sizes) || shim.strides(tensor, &strides) ||
      shim.data(tensor, &data))
    return makeError("a tensor is not dense");
  TILEGEMM_TRY_ASSIGN(ElementType type, typeOf(dtype));
  Tensor result = {static_cast<std::byte *>(data), type,
                   Dimensions(sizes, sizes + rank),
                   Dimensions(strides, strides + rank)};
  TILEGEMM_TRY(result.checkHasMemory("a tensor"));
  return result;
}

OwnedTensor share(Handle tensor) {
  Handle result = nullptr;
  shim.share(tensor, &result);
  return OwnedTensor(result);
}

OwnedTensor makeUndefined() {
  Handle result = nullptr;
  shim.makeUndefined(&result);
  return OwnedTensor(result);
}

Result<OwnedTensor> allocate(const Tensor &like, Place place) {
  int32_t dtype = std::ranges::find(shim.dtypes, like.type,
                                    &std::pair<int32_t, ElementType>::second)
                      ->first;
  Handle result = nullptr;
  if (shim.emptyStrided(like.rank(), like.sizes.data(), like.strides.data(),
                        dtype, place.deviceType, place.index, &result))
    return makeError(ErrorKind::OutOfMemory, "PyTorch is out of memory");
  return OwnedTensor(result);
}

Status copy(Handle into, Handle from) {
  if (shim.copy(into, from, /*isNonBlocking=*/0))
    return makeError("PyTorch could not copy the addend into the result");
  return {};
}

Result<Stream> currentStream(int device) {
  Stream stream = nullptr;
  if (!shim.currentStream || shim.currentStream(device, &stream))
    return makeError(ErrorKind::Driver, "PyTorch has no stream on this GPU");
  return stream;
}

template <typename Function>
static Function *findFunction(const char *name) {
  return reinterpret_cast<Function *>(findSymbol(name));
}

/// The stable ABI does not show this setting, so it comes from ATen/Context.h.
/// A release without these functions gets exact products.
bool allowsTf32() {
  // Its enumerators Float32Backend::CUDA, Float32Op::MATMUL and
  // Float32Precision::TF32, which PyTorch 2.9 spells as strings.
  constexpr int kCuda = 1, kMatmul = 3, kTf32 = 2;
  using Text = const std::string &;
  static auto *context = findFunction<void *()>("_ZN2at13globalContextEv");
  static auto *byNumber = findFunction<int(void *, int, int)>(
      "_ZNK2at7Context16float32PrecisionENS_14Float32BackendENS_9Float32OpE");
  static auto *byName = findFunction<std::string(void *, Text, Text)>(
      "_ZNK2at7Context16float32PrecisionERKNSt7__cxx1112basic_stringIcSt11char_"
      "traitsIcESaIcEEES8_");
  // PyTorch's linear algebra forbids it for a while, in one thread.
  static auto *isForbidden =
      findFunction<bool()>("_ZN2at11NoTF32Guard19should_disable_tf32Ev");
  if (!context || (isForbidden && isForbidden()))
    return false;
  return byNumber ? byNumber(context(), kCuda, kMatmul) == kTf32
                  : byName && byName(context(), "cuda", "matmul") == "tf32";
}

Result<Library> openLibrary(const char *dispatchKey) {
  Library library = nullptr;
  if (shim.openLibrary("aten", dispatchKey, "tilegemm", 0, &library))
    return makeError("PyTorch takes no kernels for ", dispatchKey);
  return library;
}

Status addKernel(Library library, const char *name, BoxedKernel kernel) {
  if (shim.addVersionedKernel
          ? shim.addVersionedKernel(library, name, kernel, kVersion2_10)
          : shim.addKernel(library, name, kernel))
    return makeError("PyTorch takes no kernel for aten::", name);
  return {};
}

void closeLibrary(Library library) { shim.closeLibrary(library); }

} // namespace tilegemm::python::torch
