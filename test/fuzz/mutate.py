"""Small changes to valid IR, of the kinds that a person or a pass makes by mistake."""

import re
from collections.abc import Callable
from random import Random

words = str.split

MAX_EXTENT = 2**31 - 2**16
NUMBERS = [0, 1, 2, 3, 4, 7, 8, 16, 24, 64, 128, 129, 256, 1024, 4096, 65536, -1, -16]
NUMBERS += [MAX_EXTENT, 2**31 - 1, 2**31, 2**32, 2**40, 2**62, 2**63 - 1, -(2**63), 2**64]
MATRIX_TYPES = words("f16 bf16 f32 f64 f8E4M3FN f8E5M2 f8E8M0FNU f4E2M1FN i4 ui4 i8 ui8 si8 i32")
TYPES = words("tf32 f80 f6E2M3FN i0 i1 i16 ui32 i64 i128 index complex<f32> vector<4xf32>")
TYPES += MATRIX_TYPES
LAYOUTS = ["strided<[?, ?], offset: ?>", "strided<[1, ?]>", "strided<[0, 1]>", "strided<[-1, 3]>"]
LAYOUTS += ["strided<[?, ?, 1]>", "strided<[2]>", "affine_map<(i, j) -> (j, i)>"]
LAYOUTS += ["affine_map<(i, j) -> (i mod 2, j)>", "1", "3", '"far"', "#gemm.list"]
ATTRIBUTES = ["tf32", "fast_accum", "accumulator = f16"]
ATTRIBUTES += ["accumulator = f64", "accumulator = i32", "gemm.align = 4", 'groups = "m"']
ATTRIBUTES += ["interleaved", "interleaved = 0 : i32", "group_size = 32 : i32"]
PINS = words("""
    atom=vector atom=fma atom=mma atom=wgmma atom=m16n8k8 tile=16x8x16 tile=64x64x64 tile=8x8x512
    tile=1x1x1 tile=4096x8x16 warps=1 warps=2x2 warps=32 stages=1 stages=2 stages=64 cluster=2
    cluster=2x2 split_k=3 split_k=1024 schedule=stream_k schedule=persistent swap=0 swap=1
    schedule=ping_pong
    schedule=cluster_split_k pdl=1 load_a=repack load_b=repack load_a=realign load_a=packed
    load_b=packed
""")
OPS = words("""
    arith.addf arith.divf arith.remf arith.maxnumf arith.addi arith.divsi arith.negf math.exp
    math.erf math.powf math.sin math.floor arith.extf arith.truncf arith.extsi arith.extui
    arith.sitofp arith.fptosi arith.bitcast arith.index_cast gemm.yield scf.yield return
""")

NUMBER = r"(?:(?<![\w%#!@^.])|(?<=[\d?]x))\d+(?![\d.])|\?"
TYPE = r"(?:\b|(?<=x))(?:b?f\d+(?:E\w+)?|u?i\d+|index)\b"
VALUE = r"%[\w#]+"

# What to find, and what to put there. None stands for something else that the pattern finds.
Replacement = Callable[[Random, str], str] | None
EDITS: list[tuple[str, Replacement]] = [
    (NUMBER, lambda rng, _: str(rng.choice([*NUMBERS, "?", "?"]))),
    (NUMBER, lambda rng, old: str(int(old.replace("?", "64")) * rng.choice([1, 4]) // 2)),
    (NUMBER, None),
    (TYPE, lambda rng, _: rng.choice(TYPES)),
    (TYPE, None),
    (VALUE, None),
    (r"![\w.]+", None),
    (r"\b[a-z_]\w*(?= *[=,}])", None),
    (r'"[^"\n]*"', None),
    (r"\b(?:arith|math)\.\w+|\b\w+\.yield", lambda rng, _: rng.choice(OPS)),
    (r"\b(?:gemm|linalg)\.\w+", None),
    (r"\b[dij]\d?\b", None),
    (r"(?:memref|tensor)<(?:[^<>]|<[^<>]*>)*>", None),
    (r"memref<[^<>,]*(?=>)", lambda rng, old: f"{old}, {rng.choice(LAYOUTS)}"),
    (r"(?:memref|tensor)<", lambda rng, old: old + rng.choice(["1x", "?x", "0x"])),
    (r"(?<=<)[\d?]+x", lambda rng, _: ""),
    (r"(?<=[{ ])[\w.]+(?: = [^,{}\n]+)?, |, [\w.]+(?: = [^,{}\n]+)?(?=})", lambda rng, _: ""),
    (r" (?:attributes )?{[^{}\n]*}| \w+\([^()\n]*\)", lambda rng, _: ""),
    (r"{(?=[\w.]+ = )", lambda rng, _: f"{{{rng.choice(ATTRIBUTES)}, "),
    (r"(?<=\w) +(?=: )", lambda rng, _: f" {{{rng.choice(ATTRIBUTES)}}} "),
    (r'(?<=[",])\w+=\w+', lambda rng, _: rng.choice(PINS)),
    (r"\w+|\S", lambda rng, old: rng.choice(["", old + old, "\0", "é", "\r\n"])),
]


def edit_tokens(rng: Random, text: str) -> str:
    pattern, replacement = rng.choice(EDITS)
    found = list(re.finditer(pattern, text))
    if not found:
        return text
    old = rng.choice(found)
    new = replacement(rng, old[0]) if replacement else rng.choice(found)[0]
    if rng.random() < 0.4:
        return text[: old.start()] + new + text[old.end() :]
    # A change that is made everywhere gets past the parser more often.
    return re.sub(pattern, lambda match: new if match[0] == old[0] else match[0], text)


def rewire(rng: Random, text: str) -> str:
    """One use takes a value that was mentioned shortly before it."""
    values = list(re.finditer(VALUE, text))
    uses = [i for i, value in enumerate(values) if i and not re.match(" =|:", text[value.end() :])]
    if not uses:
        return text
    use = rng.choice(uses)
    new = rng.choice(values[max(use - 12, 0) : use])[0]
    return text[: values[use].start()] + new + text[values[use].end() :]


def edit_lines(rng: Random, text: str) -> str:
    """Drops, doubles or moves a line, along with any region that it opens."""
    lines = text.split("\n")
    start = rng.randrange(len(lines))
    end = start + 1
    while end < len(lines) and sum(x.count("{") - x.count("}") for x in lines[start:end]) > 0:
        end += 1
    chosen = lines[start:end]
    action = rng.choice(["drop", "double", "move"])
    if action == "double":
        chosen[0] = re.sub(r"^( *%)", r"\1again", chosen[0]).replace("@", "@again")
    else:
        del lines[start:end]
    if action != "drop":
        place = max(start + rng.randint(-4, 4), 0)
        lines[place:place] = chosen
    return "\n".join(lines)


def reshape(rng: Random, text: str) -> str:
    """Changes a size, a type or a layout throughout, which mostly leaves the IR valid."""
    types = re.findall(r"(?:memref|tensor)<(?:[^<>]|<[^<>]*>)*>", text)
    if not types:
        return text
    chosen = rng.choice(types)
    shape = chosen[:-1].split(", ")[0]
    sizes = re.findall(r"([\d?]+)x", shape)
    if shape.startswith("memref") and "gemm.list" not in chosen and rng.random() < 0.4:
        offset, *strides = rng.choices([*NUMBERS[:-1], *"??????111111"], k=len(sizes) + 1)
        layout = f"strided<[{', '.join(map(str, strides))}], offset: {offset}>"
        return text.replace(chosen, f"{shape}, {layout}>")
    if sizes and rng.random() < 0.7:
        old, new = rng.choice(sizes), str(rng.choice([0, 0, 1, 1, 3, 8, 129, MAX_EXTENT, "?"]))
        return re.sub(rf"(?<=[<x]){re.escape(old)}(?=x)", new, text)
    old, new = re.split("[<x]", shape)[-1], rng.choice(MATRIX_TYPES)
    return re.sub(TYPE, lambda match: new if match[0] == old else match[0], text)


def mutate(rng: Random, text: str) -> str:
    text = re.sub(r"(?m)^\s*(//.*)?\n", "", text)
    if rng.random() < 0.4:
        for _ in range(rng.randint(1, 3)):
            text = reshape(rng, text)
        return text
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        before = text
        while text == before:
            text = rng.choice([edit_tokens] * 4 + [edit_lines, rewire])(rng, text or "module {}")
    return text
