//===- Passes.td - The passes, in the order of the pipeline -*- tablegen -*-==//

#ifndef TILEGEMM_PASSES
#define TILEGEMM_PASSES

include "mlir/Pass/PassBase.td"

def ConvertLinalgToGemm : Pass<"convert-linalg-to-gemm"> {
  let summary = "Turn linalg's contractions into `gemm.matmul`";
  let description = [{
    Folds in the reshapes, transposes and casts around each, and the elementwise
    ops after it. A remark says why a contraction is left.
    [Integration](integration.md#what-is-imported) has the rules.
  }];
  let options = [
    Option<"strict", "strict", "bool", "false",
           "Make a contraction that is left an error">,
  ];
  let dependentDialects = ["GemmDialect", "::mlir::arith::ArithDialect",
                           "::mlir::bufferization::BufferizationDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::tensor::TensorDialect"];
}

def GemmOutlineKernels : Pass<"gemm-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Move each product into a `gpu.module` of its own";
  let description = [{
    The product becomes the whole body of a function there. In its place, the
    host code calls a function of the same name, which is only declared.
    Equal products share one. One that is still on tensors gets a new buffer for its
    result; bufferizing first lets it reuse one.
  }];
  let dependentDialects = ["::mlir::bufferization::BufferizationDialect",
                           "::mlir::func::FuncDialect",
                           "::mlir::tensor::TensorDialect",
                           "::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect"];
}

def GemmFuseLinalg : Pass<"gemm-fuse-linalg", "::mlir::ModuleOp"> {
  let summary = "Make few linalg ops, each of which keeps many threads busy";
  let description = [{
    Runs upstream's elementwise fusion, which here also repeats a cast or a
    broadcast in each of its users. Then it splits each long reduction in two, so
    that neighbouring threads read neighbouring elements.
  }];
  let dependentDialects = ["::mlir::linalg::LinalgDialect"];
}

def GemmOffloadLinalg : Pass<"gemm-offload-linalg", "::mlir::ModuleOp"> {
  let summary = "Launch a kernel for each linalg op and copy on GPU memory";
  let description = [{
    Upstream writes the op's loops. Each point of the parallel ones gets a thread
    of a `gpu.launch_func`, which `convert-gemm-to-runtime` compiles.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::gpu::GPUDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::scf::SCFDialect"];
}

def GemmLowerGpuMemory : Pass<"gemm-lower-gpu-memory", "::mlir::ModuleOp"> {
  let summary = "Have the runtime do what host code asks of GPU memory";
  let description = [{
    Allocations come from a pool, and globals are copied to the GPU once. A load,
    a store or a copy between the two memories waits for the stream.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect"];
}

def ConvertGemmToRuntime : Pass<"convert-gemm-to-runtime", "::mlir::ModuleOp"> {
  let summary = "Compile the outlined kernels, and have the runtime launch them";
  let description = [{
    Each `gpu.module` of `gemm-outline-kernels` becomes a global that holds its
    bundle, for the module's target. The declared function gets a body, which
    hands the bundle and its arguments to the runtime library. A dynamic M gets
    a kernel for each range of sizes. [Integration](integration.md#streams-and-tokens)
    says how a launch is ordered.
  }];
  let options = [
    Option<"config", "config", "std::string", "",
           "Pins for every product, over its own">,
    Option<"tuning", "tuning", "std::string", "", "The path of a tuning file">,
    Option<"wait", "wait", "bool", "true",
           "Wait for a kernel that no gpu token orders">,
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::memref::MemRefDialect"];
}

def GemmAttachTarget : Pass<"gemm-attach-target", "::mlir::ModuleOp"> {
  let summary = "Put the target on the module";
  let description = [{
    Sets `gemm.target`. Without `target`, it keeps the one that the module has.
  }];
  let options = [
    Option<"target", "target", "std::string", "",
           "An architecture such as sm_80, or a device such as a100">,
    // It is text because MLIR would read the integer 010 as octal.
    Option<"smCount", "sm-count", "std::string", [{"0"}],
           "The SMs to plan for; 0 for all of the device's">,
  ];
  let dependentDialects = ["GemmDialect"];
}

def GemmAddPins : Pass<"gemm-add-pins", "::mlir::ModuleOp"> {
  let summary = "Add to the `config` of each product and kernel";
  let options = [
    Option<"config", "config", "std::string", "", "Pins, over the op's own">,
    Option<"tuning", "tuning", "std::string", "", "The path of a tuning file">,
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def GemmSelectAtom : Pass<"gemm-select-atom", "::mlir::ModuleOp"> {
  let summary = "Choose the multiply instruction for the target and the types";
  let description = [{
    Sets `atom` on each product and `gemm.kernel`. A remark says when the
    inputs have to be widened, or must do without tensor cores. Where several
    atoms could be the fastest, it leaves the choice to `gemm-select-config`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def GemmSelectConfig : Pass<"gemm-select-config", "::mlir::ModuleOp"> {
  let summary = "Choose the tile, warps, stages, cluster and schedule";
  let description = [{
    Sets `plan` to the planner's best. A field that `config` pins is kept, or
    refused with a legal value. Remarks of the category `gemm`, which
    `--remarks-filter=gemm` shows, give the winner, the runners-up and the rules
    that others broke. A `gemm.kernel` is first checked against the rules of the
    [tile language](kernels.md).
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def GemmLowerToTiles : Pass<"gemm-lower-to-tiles", "::mlir::ModuleOp"> {
  let summary = "Turn each function of one product into a `gemm.kernel`";
  let description = [{
    Writes the loop nest that a user would. If the plan swaps the operands,
    the kernel works on transposed views.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect"];
}

def GemmAssignLayouts : Pass<"gemm-assign-layouts", "KernelOp"> {
  let summary = "Give every tile its fragment layout or its swizzle";
  let description = [{
    Tiles that meet in an op or a loop lie alike: as a dot's operand if that is
    their one use, and else as an accumulator. Where a dot needs elements that
    other threads hold, the tile takes a trip through shared memory, and a remark
    says so. Each copy and store gets its `transfer`. A layout that a tile already
    has must be the same one.
  }];
}

def GemmRepack : Pass<"gemm-repack", "KernelOp"> {
  let summary = "Read an aligned copy of each operand that the plan repacks";
  let description = [{
    The copy has the type and the layout of the operand's tiles in shared memory.
  }];
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
}

def GemmOverlapLaunches : Pass<"gemm-overlap-launches", "KernelOp"> {
  let summary = "Let the kernel start before the one before it has ended";
  let description = [{
    With `pdl=1`, a block waits for the earlier kernel, which may be writing any
    operand.
  }];
  let dependentDialects = ["::mlir::NVVM::NVVMDialect"];
}

def GemmBuildVectorLoop : Pass<"gemm-build-vector-loop", "KernelOp"> {
  let summary = "Stream the operands of a vector atom past shared memory";
  let description = [{
    With `vector_mma`, the K loop becomes a `gemm.dot_streamed`. With `vector`,
    it becomes one without bounds checks, and one with them for the
    steps that reach past an edge. The second is left out where the sizes are
    known to divide.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect"];
}

def GemmPipeline : Pass<"gemm-pipeline", "KernelOp"> {
  let summary = "Overlap the kernel's copies with its multiplying";
  let description = [{
    The copies of each block of code get a ring, and each dot becomes its atom's
    steps. The rest of the kernel stays as it was written. With warp
    specialisation, a producer follows the kernel's loops and branches and fills
    the rings. In a multistage loop, each thread starts the copies of a later
    step, by `cp.async` or into registers.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::scf::SCFDialect"];
}

def GemmExpandMath : Pass<"gemm-expand-math", "KernelOp"> {
  let summary = "Build the `math` ops from instructions that the GPU has";
  let description = [{
    Kernels link no library, so each function becomes a formula without
    branches, before a `gemm.map` is repeated for each element. A division with
    `fastmath<afn>` or `<arcp>` becomes a reciprocal and a multiply.
    [Numerics](numerics.md) gives the accuracy.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::NVVM::NVVMDialect"];
}

def GemmLowerSchedule : Pass<"gemm-lower-schedule", "KernelOp"> {
  let summary = "Turn `gemm.for_each_work` and `gemm.combine` into the schedule";
  let description = [{
    Each block finds its tiles and its ranges of K from its index. Starts the
    launch manifest.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::scf::SCFDialect"];
}

def GemmAllocateShared : Pass<"gemm-allocate-shared", "KernelOp"> {
  let summary = "Place every buffer in shared memory";
  let description = [{
    Buffers whose lives do not overlap share the memory of a ring that is drained
    between them. Fails if the total is more than the target has.
  }];
}

def GemmLowerToThreads : Pass<"gemm-lower-to-threads", "::mlir::ModuleOp"> {
  let summary = "Turn tile ops into each thread's instructions";
  let description = [{
    Each `gemm.kernel` becomes an `llvm.func` of `nvvm`, `arith`, `vector` and
    `scf` ops, with its complete manifest. This is what the emulator runs.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def ConvertGemmToNVVM : Pass<"convert-gemm-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Leave only the `llvm` and `nvvm` dialects";
  let description = [{
    Each of the dialect's thread ops becomes one instruction of inline PTX, or
    one wait loop. Upstream's patterns convert the rest, with 32-bit indices.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::vector::VectorDialect"];
}

#endif // TILEGEMM_PASSES
