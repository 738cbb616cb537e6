"""The GPU under test, and the CSV file of what was measured on it."""

import csv
from dataclasses import asdict
from typing import NamedTuple, TextIO

from tilegemm.bench.cases import Case


class Gpu(NamedTuple):
    name: str
    sm_count: int
    gigabytes_per_second: float
    peak_tflops: float

    def floor_us(self, case: Case) -> float:
        return case.floor_us(self.peak_tflops, self.gigabytes_per_second)


class CsvReport:
    """Writes each row at once, so that a run that is cut short keeps what it has measured."""

    def __init__(self, file: TextIO, gpu: Gpu) -> None:
        self._file = file
        self._gpu = gpu
        self._writer = csv.writer(file, lineterminator="\n")
        self._has_header = False

    def add(self, case: Case, **figures: object) -> None:
        row = asdict(case) | figures
        row["sm_count"] = case.sm_count or self._gpu.sm_count
        row["weights"] = row.pop("weights")  # It goes last, so that older columns stay in place.
        self.write(row)

    def write(self, figures: dict[str, object]) -> None:
        """A row that is no case's."""
        row = {"gpu": self._gpu.name, **figures}
        if not self._has_header:
            self._writer.writerow(row)
            self._has_header = True
        self._writer.writerow(round(v, 3) if isinstance(v, float) else v for v in row.values())
        self._file.flush()


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def speed_of(ours_us: float | None, peer_us: float | None) -> float | None:
    return peer_us / ours_us if ours_us and peer_us else None


def column(value: float | None, width: int, digits: int = 2) -> str:
    return f"{'-':>{width}}" if value is None else f"{value:{width}.{digits}f}"
