"""Gives each example of the dialect's reference to gemm-opt."""

import re
import subprocess
import sys
from pathlib import Path

# What the examples' aliases stand for.
ALIASES = """
!lhs = !gemm.shared<64x64xf16, #gemm.swizzle<row_major, width = 128, unit = 16>>
!rhs = !gemm.shared<64x64xf16, #gemm.swizzle<column_major, width = 128, unit = 16>>
!ring = !gemm.ring<3, !lhs, !rhs>
!slice = !gemm.tile<64x16xf16, #gemm.fragments<lhs, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
!values = !gemm.tile<64x64xf16, #gemm.fragments<acc, <m16n8k16, f16, f16, f32>, warps = 2 by 2>>
!acc = !gemm.tile<64x64xf32, #gemm.fragments<acc, <m64nNk16, f16, f16, f32>, warps = 4 by 1>>
!mx_lhs = !gemm.tile<64x64xf4E2M1FN,
    #gemm.fragments<lhs, <m16n8k64_mx, e2m1, e2m1, f32>, warps = 2 by 2>>
!mx_rhs = !gemm.tile<64x32xf4E2M1FN,
    #gemm.fragments<rhs, <m16n8k64_mx, e2m1, e2m1, f32>, warps = 2 by 2>>
!mx_acc = !gemm.tile<64x32xf32,
    #gemm.fragments<acc, <m16n8k64_mx, e2m1, e2m1, f32>, warps = 2 by 2>>
"""
UNDECLARED = re.compile(r"<stdin>:(\d+):(\d+): error: use of undeclared SSA value name")
MISTYPED = re.compile(r"use of value '(%\w+)' expects different type than prior uses: '(.*?)' vs")


def as_module(example: str, arguments: dict[str, str]) -> str:
    if example.startswith(("#", "!", "memref<")):
        return f"{ALIASES}module attributes {{docs.example = {example}}} {{}}"
    if example.startswith(("module", "func.func", "gemm.kernel")):
        return ALIASES + example
    signature = ", ".join(f"{name}: {type_}" for name, type_ in arguments.items())
    return f"{ALIASES}func.func @example({signature}) {{\n{example}\nreturn\n}}"


def errors_of(example: str) -> str:
    """Values that the example only uses become arguments, of the types that the parser asks for."""
    arguments: dict[str, str] = {}
    while True:
        source = as_module(example, arguments)
        run = subprocess.run(["gemm-opt"], input=source, capture_output=True, text=True)
        if run.returncode == 0:
            return ""
        mistyped = MISTYPED.search(run.stderr)
        if mistyped and arguments.get(mistyped[1]) == "none":
            arguments[mistyped[1]] = mistyped[2]
        elif places := UNDECLARED.findall(run.stderr):
            for line, column in places:
                rest = source.splitlines()[int(line) - 1][int(column) - 1 :]
                arguments[re.match(r"%\w+", rest)[0]] = "none"
        else:
            return run.stderr or f"gemm-opt ended with status {run.returncode}"


def faults_of(section: str) -> list[str]:
    """`section` describes one op, attribute or type."""
    name = re.search(r"[#!`]gemm\.\w+", section)[0].lstrip("`")
    examples = [text.strip() for text in re.findall(r"```mlir\n(.*?)```", section, re.DOTALL)]
    faults = [errors for example in examples if (errors := errors_of(example))]
    if not any(re.search(rf"{name}\b", example) for example in examples):
        faults.append("no example uses it")
    return [f"{name}: {fault}" for fault in faults]


if __name__ == "__main__":
    # An enum appears only within an op.
    page = Path(sys.argv[1]).read_text(encoding="utf-8").partition("\n## Enums")[0]
    sections = page.split("\n### ")[1:]
    faults = [fault for section in sections for fault in faults_of(section)]
    sys.exit("\n".join(faults) or (0 if sections else "the reference is empty"))
