"""Where the router's slots lie among the rows of the experts' products.

A slot is one choice of one token. Slots are numbered `choice * T + token`, so that a tile of
tokens finds its rows for one choice side by side.
"""

import functools
from typing import Any, NamedTuple

from tilegemm import _kernels
from tilegemm._constants import Integers, count_from
from tilegemm._operands import Operands, allocate
from tilegemm._options import Options
from tilegemm._types import Tensor, strides_of

# The sort's tiles are square. It counts the slots at each place in one exactly up to 2048.
_SMALL_SIDE, _LARGE_SIDE = 32, 64
MOST_SLOTS = 2048 * _LARGE_SIDE**2
# With this many experts for each slot, few slots share one, so a sort would save little reading.
_EXPERTS_PER_UNSORTED_SLOT = 4
# The width of the sum's tiles, and the choices whose loads are in flight at once. Few tokens wait
# for memory's latency, and many for its rate, which takes several blocks on each SM.
_FEW_TOKENS = 64
_SUM_OF_FEW, _SUM_OF_MANY = (32, 8), (128, 2)


class Routing(NamedTuple):
    # For each group of rows, its end and its expert.
    ends: Tensor
    layers: Tensor
    # For each row.
    tokens: Tensor
    # For each slot. If its id is out of range, its row is -1 or one that no product writes.
    rows: Tensor


def unsorted(ids: Tensor, experts: int, operands: Operands, options: Options) -> Routing | None:
    """Makes each slot a group of one row, which takes no launch, if there are few enough."""
    tokens, top = ids["shape"]
    if tokens > 1 and tokens * top * _EXPERTS_PER_UNSORTED_SLOT > experts:
        return None
    pitch, step = strides_of(ids)
    step = pitch if top == 1 else step
    if tokens > 1 and pitch != top * step:
        return None
    ends, of_rows, of_slots = [own.read(operands, options) for own in _unsorted(tokens, top)]
    layers = ids | {"shape": (tokens * top,), "strides": (step,)}
    return Routing(ends, layers, of_rows, of_slots)


@functools.cache
def _unsorted(tokens: int, top: int) -> tuple[Integers, Integers, Integers]:
    return (
        count_from(1, tokens * top),
        Integers([row // top for row in range(tokens * top)]),
        Integers([token * top + choice for choice in range(top) for token in range(tokens)]),
    )


def sort(
    ids: Tensor, experts: int, operands: Operands, options: Options
) -> tuple[Routing, list[Any]]:
    """Makes a group for each expert. The rows of ids that are out of range follow the last.

    Also returns the framework's tensors for `ends`, which has one more, `tokens` and `rows`.
    """
    tokens, top = ids["shape"]
    slots = tokens * top
    held, (ends, of_rows, of_slots) = zip(
        *(allocate(operands, (size,), "s32") for size in (experts + 1, slots, slots)), strict=True
    )
    side = _SMALL_SIDE if slots <= 2 * _SMALL_SIDE**2 else _LARGE_SIDE
    _kernels.launch(
        "sort_slots",
        {"ids": ids, "ends": ends, "tokens": of_rows, "rows": of_slots},
        operands,
        options,
        top=top,
        side=side,
        step=side**2,
    )
    # A product that is told its layers leaves out the rows past the last group.
    layers = count_from(0, experts).read(operands, options)
    return Routing(ends | {"shape": (experts,)}, layers, of_rows, of_slots), [*held]


def sum_slots(
    x: Tensor,
    rows: Tensor,
    ids: Tensor,
    weights: Tensor,
    experts: int,
    out: Tensor,
    operands: Operands,
    options: Options,
) -> None:
    """Gives each token the weighted sum of its rows of `x`."""
    tokens, top = ids["shape"]
    width, batch = _SUM_OF_FEW if tokens <= _FEW_TOKENS else _SUM_OF_MANY
    _kernels.launch(
        "sum_slots",
        {"x": x, "rows": rows, "ids": ids, "weights": weights, "y": out, "experts": experts},
        operands,
        options,
        width=width,
        batch=min(max(top, 1), batch),
    )
