"""The wheel's commands. They live in the native module, so that it holds one copy of LLVM."""

import os
import signal
import sys

from tilegemm import _native


def gemm_opt() -> int:
    return _run("gemm-opt")


def gemm_compile() -> int:
    return _run("gemm-compile")


def gemm_run() -> int:
    return _run("gemm-run")


def _run(tool: str) -> int:
    # Python's own handler would put off Ctrl-C until the tool had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_tool(tuple(os.fsencode(word) for word in (tool, *sys.argv[1:])))
