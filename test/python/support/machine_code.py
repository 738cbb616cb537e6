"""Finds writes to the registers that a wgmma in flight takes its lhs from, in nvdisasm's text."""

import re

_INSTRUCTION = re.compile(r"\s*/\*\w+\*/\s+(@!?\w+\s+)?([\w.]+)\s*(.*?)\s*;")
_LHS = re.compile(r"R\d+, R(\d+), gdesc")
_WRITTEN = re.compile(r"(?:U?P\w, )?R(\d+)\b")
_ONLY_READ = ("R2UR", "WARPSYNC", "NANOSLEEP", "BAR", "BRX")
_WIDTHS = {"128": 4, "4": 4, "64": 2, "2": 2, "WIDE": 2, "CS2R": 2}


def _parse(text):
    code, labels = [], {}
    for line in text.splitlines():
        if line.startswith(".L_") and line.endswith(":"):
            labels[line[:-1]] = len(code)
        elif found := _INSTRUCTION.match(line):
            code.append(found.groups())
    return code, labels


def _written(name, operands):
    found = _WRITTEN.match(operands)
    if not found or name.startswith(_ONLY_READ) or re.match(r"[UFIDH]SETP", name):
        return set()
    width = max(_WIDTHS.get(part, 1) for part in name.split("."))
    return set(range(int(found[1]), int(found[1]) + width))


def overwritten_operands(text):
    """Follows every path, with the registers of each group that has not been waited for."""
    code, labels = _parse(text)
    starts = [(0, (), frozenset())]
    seen, faults = set(), {}
    while starts:
        state = starts.pop()
        at, groups, open_group = state
        if state in seen or at == len(code):
            continue
        seen.add(state)
        guard, name, operands = code[at]
        if "GMMA" in name:
            if lhs := _LHS.match(operands):
                open_group |= {int(lhs[1]) + i for i in range(4)}
            if "gsb0" in operands:
                groups, open_group = (*groups[-3:], open_group), frozenset()
        elif name.startswith("WARPGROUP.DEPBAR"):
            pending = int(operands.split()[-1], 16)
            groups = groups[max(len(groups) - pending, 0) :]
        elif _written(name, operands) & open_group.union(*groups):
            faults[at] = f"{name} {operands}"
        jumps = name.startswith("BRA")
        if jumps:
            starts.append((labels[re.search(r"\.L_\w+", operands)[0]], groups, open_group))
        if guard or not (name == "EXIT" or (name == "BRA" and operands.startswith("`"))):
            starts.append((at + 1, groups, open_group))
    return [faults[at] for at in sorted(faults)]
