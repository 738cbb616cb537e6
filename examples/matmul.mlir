// y = x @ w.t(), as a linear layer computes it. Each weight row is contiguous.
//
//   gemm-run examples/matmul.mlir --check

func.func @linear(%x: memref<200x512xf16>,
                  %w: memref<512x384xf16, strided<[1, 512]>>,
                  %y: memref<200x384xf16>) {
  gemm.matmul %x, %w into %y
      : memref<200x512xf16>, memref<512x384xf16, strided<[1, 512]>>
      into memref<200x384xf16>
  return
}
