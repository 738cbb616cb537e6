"""Times whole models beside plain PyTorch, and compares their errors and their memory."""

import gc
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from tilegemm.bench import models
from tilegemm.bench.models import Arm, Workload
from tilegemm.bench.report import CsvReport, column, first_line, speed_of

ROUNDS, STEPS = 7, 8
# A round of a step that is replayed lasts at least so long, lest one delay decide it.
_LEAST_ROUND_MS = 50
# Two roundings of one computation differ in their errors, but not by this factor.
_SLACK = 2
_CHECKED = "loss", "logits", "gradients"


@dataclass
class _Outcome:
    # The norm of the difference from f32's, over the norm of those.
    errors: dict[str, float] = field(default_factory=dict)
    peak_mb: float | None = None
    # The mean time of a step in each round.
    rounds_ms: list[float] = field(default_factory=list)

    @property
    def ms(self) -> float | None:
        return statistics.median(self.rounds_ms) if self.rounds_ms else None


def _speed(theirs: _Outcome, ours: _Outcome) -> float | None:
    """Each round is compared with its own, since the host's speed may change between rounds."""
    ratios = [peer / own for peer, own in zip(theirs.rounds_ms, ours.rounds_ms, strict=False)]
    return statistics.median(ratios) if ratios else None


def _error(found: Tensor, expected: Tensor) -> float:
    return float((found.float() - expected).norm() / expected.norm())


def _captured(step: Callable[[], object]) -> Callable[[], object]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        step()
    replay: Callable[[], object] = graph.replay
    return replay


def _prepare(workload: Workload, arm: Arm, outcome: _Outcome) -> Callable[[], object]:
    """Checks an arm, warms it up and measures its memory. Returns the step to time."""
    with arm.context() as scope:
        found = arm.check()
        outcome.errors = {key: _error(found[key], own) for key, own in workload.expected.items()}
        if scope is not None and scope.report().declined:
            raise RuntimeError(f"PyTorch ran some products: {scope.report().declined}")
        for _ in range(workload.warm_up_steps):
            arm.step()
        gc.collect()
        torch.cuda.reset_peak_memory_stats()
        # A replay allocates nothing, so a graph's peak is that of its capture.
        step = _captured(arm.step) if workload.is_captured else arm.step
        step()
        outcome.peak_mb = torch.cuda.max_memory_allocated() / 1e6
    return step


def _mean_ms(step: Callable[[], object], count: int) -> float:
    torch.cuda.synchronize()
    started = time.perf_counter()
    for _ in range(count):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - started) * 1e3 / count


def _measure(workload: Workload, theirs: _Outcome, ours: _Outcome) -> None:
    arms = (workload.theirs, theirs), (workload.ours, ours)
    steps = [_prepare(workload, arm, outcome) for arm, outcome in arms]
    count = STEPS
    if workload.is_captured:
        count = max(count, int(_LEAST_ROUND_MS / _mean_ms(steps[0], STEPS)))
    for _ in range(ROUNDS):
        for (arm, outcome), step in zip(arms, steps, strict=True):
            with arm.context():
                outcome.rounds_ms.append(_mean_ms(step, count))
    # One number's error says little, so the loss is only reported.
    for key in sorted(workload.expected.keys() - {"loss"}):
        if not ours.errors[key] <= _SLACK * theirs.errors[key] + workload.noise:
            raise RuntimeError(f"the {key} are further from those in f32 than PyTorch's are")


def compare_models(names: list[str], report: CsvReport) -> bool:
    """Whether every workload ran, and was right."""
    print(f"\n{'':24}{'ms for a step':>20}{'':8}{'error of logits':>20}{'memory,':>10}")
    both = f"{'PyTorch':>10}{'ours':>10}"
    print(f"{'workload':24}{both}{'speed':>8}{both}{'ratio':>10}", flush=True)
    all_right = True
    for name in names:
        theirs, ours, error = _Outcome(), _Outcome(), ""
        try:
            _measure(models.build(name), theirs, ours)
        except Exception as reason:  # The compiler raises its own classes.
            all_right, error = False, first_line(reason)
        speed, memory = _speed(theirs, ours), speed_of(theirs.peak_mb, ours.peak_mb)
        figures: dict[str, object] = {"workload": name, "speed": speed}
        for prefix, own in ("torch", theirs), ("tilegemm", ours):
            figures[f"{prefix}_ms"] = own.ms
            figures[f"{prefix}_worst_ms"] = max(own.rounds_ms, default=None)
            figures[f"{prefix}_peak_mb"] = own.peak_mb
            for key in _CHECKED:
                known = own.errors.get(key)
                figures[f"{prefix}_{key}_error"] = None if known is None else f"{known:.2e}"
        report.write(figures | {"error": error})
        times = (column(own.ms, 10, 3) for own in (theirs, ours))
        errors = (column(own.errors.get("logits"), 10, 4) for own in (theirs, ours))
        line = name.ljust(24), *times, column(speed, 8), *errors, column(memory, 10, 3)
        print("".join(line), error, flush=True)
        gc.collect()
        torch.cuda.empty_cache()
    return all_right
