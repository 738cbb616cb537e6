"""Times tilegemm on the first GPU, and checks each result. It needs PyTorch.

compare  times each case beside a tuned cuBLAS (the default)
model    times the planner's candidates, to fit its cost model and judge its picks
latency  times compilation and the host's share of a call
load     times the loaders of quantised weights, and measures their memory
plot     draws from the --csv of an earlier run; it needs no GPU

Times are as in a model, where someone else's kernel runs between two products.
Times back to back come second.
"""

import argparse
import contextlib
import importlib.util
import itertools
import math
import os
import sys
from collections.abc import Iterator
from dataclasses import replace

import tilegemm
from tilegemm import _native
from tilegemm._types import parse_dtype
from tilegemm.bench.cases import (
    GROUP_SIZE,
    INPUT_TYPES,
    LAYER_SUITES,
    LAYOUTS,
    WEIGHT_BITS,
    WORKLOADS,
    Case,
    load_suites,
    parse_shape,
    sample_cases,
    sample_unaligned_cases,
)
from tilegemm.bench.report import CsvReport, Gpu


def _shape(text: str) -> tuple[int, int, int]:
    try:
        return parse_shape(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None


def _name(text: str) -> str:
    return text.strip().lower().replace("-", "_")


def _dtype(text: str) -> str:
    """The type's own name. An unknown one is left for argparse, which lists the choices."""
    try:
        return parse_dtype("--dtype", text.strip())
    except ValueError:
        return text


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a count, such as 8")
    return int(text)


def _rate(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not above zero")
    return float(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m tilegemm.bench",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "mode",
        nargs="?",
        type=_name,
        choices=("compare", "model", "latency", "load", "plot"),
        default="compare",
    )
    parser.add_argument("--csv", default="tilegemm-bench.csv", help="default: %(default)s")
    parser.add_argument("--plot", metavar="FILE", help="draw the sweep suite, as .svg or .png")
    parser.add_argument("--overview", metavar="FILE", help="draw the speed of each case, likewise")
    parser.add_argument(
        "--peak-tflops", type=_rate, default=800, help="the f16 rate for the floor (%(default)s)"
    )

    cases = parser.add_argument_group("cases (by default, every suite but models)")
    cases.add_argument(
        "--suite",
        nargs="+",
        action="extend",
        type=_name,
        choices=[*load_suites(), *LAYER_SUITES, "models"],
    )
    cases.add_argument(
        "--workload",
        nargs="+",
        action="extend",
        type=_name,
        choices=WORKLOADS,
        help="some of the suite models",
    )
    cases.add_argument("--shape", nargs="+", action="extend", type=_shape, metavar="MxNxK")
    cases.add_argument(
        "--sample", type=_count, default=0, metavar="COUNT", help="random, aligned shapes"
    )
    cases.add_argument(
        "--unaligned", type=_count, default=0, metavar="COUNT", help="random, unaligned shapes"
    )
    cases.add_argument("--seed", type=int, default=0, help="for all that is drawn at random")
    for name, parse, choices, default in (
        ("dtype", _dtype, INPUT_TYPES, "bf16"),
        ("layout", _name, LAYOUTS, "nt"),
    ):
        meaning = f"for --shape and --sample ({default})"
        cases.add_argument(
            f"--{name}", nargs="+", type=parse, choices=choices, default=[default], help=meaning
        )
    cases.add_argument(
        "--weights",
        nargs="+",
        type=_name,
        choices=WEIGHT_BITS,
        help="quantise B, for --shape and --sample",
    )

    kernels = parser.add_argument_group("kernels")
    kernels.add_argument("--target", help="compile for this, not for the GPU's own architecture")
    kernels.add_argument("--sm-count", nargs="+", type=_count, help="run each case with each")
    kernels.add_argument(
        "--config",
        nargs="+",
        action="extend",
        help="compare: an extra arm for each; model: the pins that all candidates share",
    )

    kernels.add_argument(
        "--triton", action="store_true", help="compare: also time an autotuned Triton kernel"
    )

    model = parser.add_argument_group("candidates that the model mode times beside the pick")
    for name, count, meaning in (
        ("top", 5, "the best predicted"),
        ("others", 1, "drawn at random"),
        ("reused", 24, "drawn from the kernels that other cases have compiled"),
    ):
        model.add_argument(f"--{name}", type=_count, default=count, help=f"{meaning} ({count})")
    model.add_argument(
        "--within",
        type=_rate,
        default=2.5,
        help="draw only those predicted within this factor of the best (%(default)s)",
    )
    model.add_argument("--seconds", type=_rate, default=math.inf, help="stop after about this long")
    return parser


def _check_weights(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if not (arguments.shape or arguments.sample):
        parser.error("--weights is for --shape and --sample; add one, or use --suite int4")
    if set(arguments.dtype) - {"f16", "bf16"} or set(arguments.layout) != {"nt"}:
        parser.error("--weights takes only --dtype f16 or bf16, and --layout nt")


def select_cases(arguments: argparse.Namespace) -> list[Case]:
    suites = load_suites()
    has_others = arguments.shape or arguments.sample or arguments.unaligned or arguments.workload
    names = arguments.suite or ([] if has_others else suites)
    cases = [case for name in names for case in suites.get(name, [])]
    shapes = itertools.product(arguments.shape or [], arguments.dtype, arguments.layout)
    own = [Case("shape", dtype, layout, *shape) for shape, dtype, layout in shapes]
    sample = sample_cases(arguments.sample, arguments.seed, arguments.dtype, arguments.layout)
    if arguments.weights:
        own += [replace(case, k=case.k + -case.k % GROUP_SIZE) for case in sample]
        cases += [replace(case, weights=kind) for kind in arguments.weights for case in own]
    else:
        cases += own + sample
    cases += sample_unaligned_cases(arguments.unaligned, arguments.seed, arguments.layout)
    return [
        replace(case, target=case.target or arguments.target, sm_count=sm_count)
        for case in cases
        for sm_count in arguments.sm_count or [None]
    ]


def select_layers(arguments: argparse.Namespace) -> list[str]:
    """The suites of layers. They are timed only as the GPU's own target runs them."""
    is_narrowed = arguments.shape or arguments.sample or arguments.unaligned or arguments.workload
    is_narrowed = (
        is_narrowed or arguments.target or arguments.sm_count or arguments.mode != "compare"
    )
    names = arguments.suite or ([] if is_narrowed else LAYER_SUITES)
    return [name for name in names if name in LAYER_SUITES]


def select_workloads(arguments: argparse.Namespace) -> list[str]:
    """They need transformers and take long, so they run only if they are named."""
    return list(arguments.workload or (WORKLOADS if "models" in (arguments.suite or ()) else ()))


def _check_workloads(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if arguments.mode != "compare" or arguments.target or arguments.sm_count or arguments.config:
        parser.error("the suite models takes no other mode, --target, --sm-count or --config")
    if not importlib.util.find_spec("transformers"):
        sys.exit("error: the suite models needs transformers; pip install transformers")


def _run(arguments: argparse.Namespace, gpu: Gpu, report: CsvReport) -> bool:
    import torch

    from tilegemm.bench.compare import compare
    from tilegemm.bench.compare_layers import compare_layers
    from tilegemm.bench.compare_quantized import compare_quantized
    from tilegemm.bench.latency import report_latency
    from tilegemm.bench.loading import report_loading
    from tilegemm.bench.model import Sampling, judge_model

    if not torch.cuda.is_available():
        sys.exit(f"error: PyTorch {torch.__version__} cannot use the GPU; install a CUDA build")
    print(
        f"{gpu.name}: {gpu.sm_count} SMs, {gpu.gigabytes_per_second} GB/s; "
        f"tilegemm {tilegemm.__version__}, PyTorch {torch.__version__}",
        flush=True,
    )
    cases, configs = select_cases(arguments), arguments.config or []

    def time_cases(cases: list[Case], report: CsvReport) -> bool:
        if arguments.mode == "model":
            sampling = Sampling(*(getattr(arguments, field) for field in Sampling._fields))
            return judge_model(cases, ",".join(configs) or None, sampling, gpu, report)
        if cases[0].weights:
            return compare_quantized(cases, configs, gpu, report)
        return compare(cases, configs, arguments.triton, gpu, report)

    with torch.cuda.stream(torch.cuda.Stream()):
        if arguments.mode == "latency":
            report_latency(report)
            return True
        if arguments.mode == "load":
            return report_loading(report)
        all_right = True
        if dense := [case for case in cases if not case.weights]:
            all_right = time_cases(dense, report)
        if quantized := [case for case in cases if case.weights]:
            with _report_beside(arguments.csv, "quantized", gpu) as own:
                all_right &= time_cases(quantized, own)
        if suites := select_layers(arguments):
            top = arguments.top if arguments.mode == "model" else 0
            with _report_beside(arguments.csv, "layers", gpu) as own:
                all_right &= compare_layers(suites, configs, top, gpu, own)
        if workloads := select_workloads(arguments):
            from tilegemm.bench.compare_models import compare_models

            with _report_beside(arguments.csv, "models", gpu) as own:
                all_right &= compare_models(workloads, own)
        return all_right


@contextlib.contextmanager
def _report_beside(main_path: str, suffix: str, gpu: Gpu) -> Iterator[CsvReport]:
    """Layers, models and quantised weights have files of their own, which `plot` does not read."""
    path = f"{main_path.removesuffix('.csv')}-{suffix}.csv"
    with open(path, "w", newline="") as file:
        yield CsvReport(file, gpu)
    print(f"Wrote {path}")


def _plot(table: str, sweep: str | None, overview: str | None) -> None:
    if not importlib.util.find_spec("matplotlib"):
        sys.exit("error: plotting needs Matplotlib; pip install matplotlib")
    from tilegemm.bench.plot import plot_overview, plot_sweep

    for draw, picture in (plot_sweep, sweep), (plot_overview, overview):
        if picture:
            try:
                draw(table, picture)
            except (OSError, ValueError) as error:
                sys.exit(f"error: cannot plot: {error}")
            print(f"Wrote {picture}")


def main() -> None:
    parser = make_parser()
    arguments = parser.parse_args()
    if arguments.weights:
        _check_weights(parser, arguments)
    if select_workloads(arguments):
        _check_workloads(parser, arguments)
    if arguments.mode == "plot":
        sweep = arguments.plot or (None if arguments.overview else "sweep.svg")
        _plot(arguments.csv, sweep, arguments.overview)
        return
    if arguments.mode == "latency":
        os.environ["CUDA_CACHE_DISABLE"] = "1"  # The driver reads it when it starts.
        os.environ["TILEGEMM_CACHE_MIB"] = "0"
    try:
        name, _, sm_count, bandwidth = _native.describe_gpu(0)
    except RuntimeError as error:
        sys.exit(f"error: the benchmark needs a GPU: {error}")
    if not importlib.util.find_spec("torch"):
        sys.exit("error: the benchmark calls cuBLAS through PyTorch; pip install torch")
    gpu = Gpu(name, sm_count, bandwidth, arguments.peak_tflops)
    try:
        file = open(arguments.csv, "w", newline="")  # noqa: SIM115
    except OSError as error:
        sys.exit(f"error: cannot write --csv: {error}")
    with file:
        all_right = _run(arguments, gpu, CsvReport(file, gpu))
    print(f"Wrote {arguments.csv}")
    if arguments.plot or arguments.overview:
        _plot(arguments.csv, arguments.plot, arguments.overview)
    sys.exit(0 if all_right else 1)


if __name__ == "__main__":
    main()
