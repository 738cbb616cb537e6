# Writes dialect.md, internal-ops.md and passes.md from the descriptions in the
# .td files.
#
#   cmake -DTBLGEN=<mlir-tblgen> -DMLIR_INCLUDE=<folder> -DOUTPUT=<folder> -P <this file>

set(headers ${CMAKE_CURRENT_LIST_DIR}/../include)

function(write_page page title source)
  execute_process(
    COMMAND ${TBLGEN} -I ${headers} -I ${MLIR_INCLUDE} ${ARGN}
            ${headers}/tilegemm/${source}
    OUTPUT_VARIABLE text
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "^<!--[^\n]*\n" "" text "${text}")
  # Only MLIR's own website expands this.
  string(REPLACE "[TOC]" "" text "${text}")
  string(REGEX REPLACE "\n\n\n+" "\n\n" text "${title}${text}")
  string(STRIP "${text}" text)
  file(WRITE ${OUTPUT}/${page}
    "<!-- Generated from include/tilegemm/${source} by the target tilegemm-docs. -->\n\n"
    "${text}\n")
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/SourceOps.cmake)

write_page(dialect.md "" Dialect/IR/Gemm.td -gen-dialect-doc -dialect=gemm
           -op-include-regex=${source_ops})
write_page(internal-ops.md "# Internal ops

The passes make these ops, which may change in any release. [The dialect's
reference](dialect.md) has the ops that a source may hold, and all attributes and types.

| Made for | Ops |
| --- | --- |
| a product's groups and gate | `member`, `tally_groups`, `find_group`, `join`, `split` |
| what comes before the work or its K loop | `repack`, `prefetch` |
| a change of layout | `from_shared`, `to_shared` |
| a [main loop](architecture.md#main-loops) | `ring` and the ops that fill and read it, `roles`, `dot_async`, `dot_wait` |
| a [schedule](architecture.md#schedules) | `team`, `begin_turn`, `end_turn`, `sum_in_workspace`, `sum_in_cluster` |
| a [vector kernel](architecture.md#vector-kernels) | `dot_direct`, `sum_threads` |
| one instruction of a thread | `mma_sync`, `wgmma`, `wgmma_wait`, `mbarrier_wait`, `ld_global`, `st_global`, `prefetch_global`, `st_async` |

In the examples, `!ring`, `!lhs`, `!rhs`, `!slice`, `!values` and `!acc` stand for
types with layouts.

## Operations
" Dialect/IR/Gemm.td -gen-op-doc -op-exclude-regex=${source_ops})
write_page(passes.md "# Passes

`gemm-opt` runs each of these, and three pipelines:

| Pipeline | Lowers | Steps |
| --- | --- | --- |
| `--gemm-to-nvvm=\"target=sm_80\"` | a module of kernels | [the way down](architecture.md#the-way-down) |
| `--gemm-to-host=\"target=sm_80\"` | whole functions | [the pipelines](integration.md#the-pipelines) |
| `--gemm-to-gpu=\"target=sm_80\"` | whole functions, with their tensors on the GPU | [the pipelines](integration.md#the-pipelines) |

That page lists their options. They are stable, as are
`convert-linalg-to-gemm`, `gemm-outline-kernels`, `gemm-attach-target` and
`convert-gemm-to-runtime`. The other passes are for tests and debugging, and may
change in any release.

## Reference
" Passes.td -gen-pass-doc)
