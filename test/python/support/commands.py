"""Runs the project's commands: those of the build folder, or else those of the wheel."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import tilegemm

ROOT = Path(__file__).parents[3]


def find(name):
    # The package lies in <build>/python/tilegemm, or in <site>/tilegemm.
    package = Path(tilegemm.__file__).parent
    folders = [package.parents[1] / "bin", os.environ["PATH"], "/usr/local/cuda/bin"]
    folders += ROOT.glob(".venv/lib/python*/site-packages/nvidia/*/bin")
    folders += ROOT.glob(".venv/lib/python*/site-packages/triton/backends/nvidia/bin")
    if path := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return path
    pytest.fail(f"{name} is not on the path; run scripts/test.sh, which provides it")


def attempt(name, *arguments):
    command = [find(name), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def run(name, *arguments):
    result = attempt(name, *arguments)
    if result.returncode:
        pytest.fail(f"{' '.join(result.args)} gave {result.returncode}:\n{result.stderr}")
    return result
