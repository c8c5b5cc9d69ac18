"""What can be tried of the GPU rows without a GPU."""

import subprocess
import sys
import venv
from dataclasses import replace

import pynvml
import pytest

from tests.user import CHECKOUT
from w2vbench.frameworks.contract import AdapterOptions
from w2vbench.frameworks.registry import why_unavailable
from w2vbench.frameworks.tensor_libraries import PaddleGpu, PyTorchGpu, TensorFlowGpu
from w2vbench.machine import gpu_names, visible_uuids
from w2vbench.measure.child import Child, measure
from w2vbench.run.answers import TrainingError
from w2vbench.run.training import require_clean_exit

CARDS = A, B, C = "GPU-8932f937", "GPU-89aa0000", "GPU-c0ffee00"


@pytest.mark.parametrize(
    ("chosen", "visible"),
    [
        ("", []),
        ("-1", []),
        ("3", []),
        ("2,1", [C, B]),
        ("0,2,-1,1", [A, C]),
        ("GPU-c0, GPU-893", [C, A]),
        ("GPU-89", []),
        ("MIG-1234", ["MIG-1234"]),
    ],
)
def test_only_the_cards_that_cuda_may_use_count(chosen, visible):
    assert list(visible_uuids(CARDS, chosen)) == visible


@pytest.mark.parametrize(
    ("refused", "chosen", "names"),
    [
        ("GetHandleByIndex", None, [A, C]),
        ("GetHandleByIndex", "1", [C]),
        ("GetUUID", None, [A, C]),
        ("GetName", None, [A, "unknown GPU", C]),
        ("GetHandleByUUID", "0,MIG-1234,2", [A]),
    ],
)
def test_a_card_that_nvml_may_not_read_hides_no_other(monkeypatch, refused, chosen, names):
    def answering(call):
        def answer(asked):
            card = CARDS[asked] if call == "GetHandleByIndex" else asked
            if call == refused and card not in (A, C):
                raise pynvml.NVMLError(pynvml.NVML_ERROR_NO_PERMISSION)
            return card

        return answer

    monkeypatch.setattr(pynvml, "nvmlInit", int)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetCount", lambda: len(CARDS))
    for call in ("GetHandleByIndex", "GetHandleByUUID", "GetUUID", "GetName"):
        monkeypatch.setattr(pynvml, f"nvmlDevice{call}", answering(call))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if chosen:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", chosen)
    assert gpu_names() == names


def test_unknown_gpu_memory_is_no_failure_but_none_taken_is(tmp_path):
    ended = measure(Child([sys.executable, "-c", ""], tmp_path, tmp_path / "log"))
    require_clean_exit(replace(ended, gpu="A100", peak_gpu_memory_mib=None), None, 0.05)
    with pytest.raises(TrainingError, match="took no memory on the A100"):
        require_clean_exit(replace(ended, gpu="A100", peak_gpu_memory_mib=0), None, 0.05)


@pytest.mark.parametrize(
    ("adapter", "installed", "reason"),
    [
        (PaddleGpu, {}, "from Paddle's own index"),
        (PaddleGpu, {"paddlepaddle_gpu": "2.6.2", "setuptools": "80"}, "paddlepaddle-gpu 3 or later"),
        (PyTorchGpu, {"torch": "2.16", "nvidia_cudnn_cu12": "9", "nvidia_cudnn_cu13": "9"}, "CUDA 12 and 13"),
    ],
)
def test_unusable_installations_are_explained(tmp_path, adapter, installed, reason):
    venv.create(tmp_path, symlinks=True)
    (packages,) = tmp_path.glob("lib/*/site-packages")
    for name, version in installed.items():
        (packages / f"{name}-{version}.dist-info").write_text(f"Name: {name}\nVersion: {version}\n")
    assert reason in why_unavailable(
        adapter(AdapterOptions(has_gpu=True, interpreter=tmp_path / "bin/python"))
    )


@pytest.mark.slow
@pytest.mark.parametrize("adapter", [TensorFlowGpu, PyTorchGpu])
def test_a_card_is_not_enough_if_the_library_cannot_use_it(require, monkeypatch, adapter):
    require(adapter.name.removesuffix("-gpu"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "finds no GPU that it can use" in why_unavailable(adapter(AdapterOptions(has_gpu=True)))


@pytest.mark.slow
def test_pytorchs_two_ways_of_adding_rows_agree(require):
    require("pytorch")
    code = """
import torch
from trainers.pytorch_trainer import _add_by_index, _add_by_product
step = torch.randint(9, (40, 6)), torch.randn(40, 6), torch.randn(40, 5)
one, other = torch.ones(9, 5), torch.ones(9, 5)
_add_by_index(one, *step), _add_by_product(other, *step)
print(torch.allclose(one, other, atol=1e-4), one.std().item() > 1)
"""
    said = subprocess.check_output([sys.executable, "-c", code], cwd=CHECKOUT / "src/w2vbench/frameworks")
    assert said.split() == [b"True", b"True"]


@pytest.mark.slow
def test_pytorchs_two_ways_of_multiplying_rows_agree(require):
    require("pytorch")
    code = """
import torch
from trainers.pytorch_trainer import _dot_copies, _dot_in_place
matrix, rows, vectors = torch.randn(9, 5), torch.randint(9, (40, 6)), torch.randn(40, 5)
right = (matrix[rows] * vectors[:, None]).sum(2)
print(*(torch.allclose(dot(matrix, rows, vectors), right, atol=1e-4) for dot in (_dot_copies, _dot_in_place)))
"""
    said = subprocess.check_output([sys.executable, "-c", code], cwd=CHECKOUT / "src/w2vbench/frameworks")
    assert said.split() == [b"True", b"True"]
