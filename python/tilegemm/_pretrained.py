"""Reads the quantised layers of a checkpoint in the layout of the Hugging Face hub.

The names of a layer's tensors give its format, and their shapes its bits and its groups. So layers
may differ from each other, and little of the config is needed.
"""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from transformers.utils import cached_file

from tilegemm._quantized import QuantizedTensor

# The tensors of one layer, by the last part of their names.
Layer = dict[str, Tensor]

_METHODS = "gptq", "awq", "auto-round", "compressed-tensors", "fp8", "mxfp4", "modelopt"
# Activations and the cache of keys and values keep their 16 bits.
_UNUSED = {"input_scale", "input_zero_point", "input_global_scale", "activation_scale"}
_UNUSED |= {"q_scale", "k_scale", "v_scale"}
# GPTQ and AWQ store N last.
_BY_COLUMNS = "qweight", "qzeros", "scales"
_OF_WHOLE_TENSORS = "weight_scale", "weight_scale_inv", "weight_scale_2", "weight_global_scale"


def check_method(config: dict[str, Any]) -> None:
    method = config.get("quant_method")
    if method not in _METHODS:
        raise ValueError(f"quant_method is {method!r}; expected one of {', '.join(_METHODS)}")
    version = str(config.get("version", "gemm")).lower()
    if method == "awq" and version != "gemm":
        raise ValueError(f"AWQ's version is {version!r}; expected 'gemm'")
    if method == "gptq" and _gptq_format(config) not in ("gptq", "gptq_v2"):
        raise ValueError(f"GPTQ's format is {_gptq_format(config)!r}; expected gptq or gptq_v2")
    if config.get("transform_config"):
        raise ValueError("the checkpoint rotates its activations, which tilegemm cannot do")


def _gptq_format(config: dict[str, Any]) -> str:
    return str(config.get("checkpoint_format") or config.get("format") or "gptq")


def read_tensors(name: str, hub: dict[str, Any]) -> dict[str, Tensor]:
    """They are mapped from their files, and not yet read."""
    optional = {"_raise_exceptions_for_missing_entries": False}
    index = cached_file(name, "model.safetensors.index.json", **optional, **hub)
    files = ["model.safetensors"]
    if index is not None:
        files = sorted(set(json.loads(Path(index).read_text())["weight_map"].values()))
    tensors: dict[str, Tensor] = {}
    for file in files:
        tensors |= load_file(cached_file(name, file, **hub))
    return {key: own for key, own in tensors.items() if key.split(".")[-1] not in _UNUSED}


def take_layers(tensors: dict[str, Tensor]) -> dict[str, Layer]:
    """Moves the quantised layers out of `tensors`."""
    layers: dict[str, Layer] = {}
    for key in list(tensors):
        name, _, last = key.rpartition(".")
        if last.endswith("proj_blocks"):
            stack = key.removesuffix("_blocks")
            layers[stack] = {"blocks": tensors.pop(key)}
            if f"{stack}_scales" in tensors:
                layers[stack]["scales"] = tensors.pop(f"{stack}_scales")
        elif last in ("qweight", "weight_packed", "weight_scale", "weight_scale_inv"):
            layers[name] = {}
    for key in list(tensors):
        name, _, last = key.rpartition(".")
        if name in layers:
            layers[name][last] = tensors.pop(key)
        elif tensors[key].is_floating_point() and tensors[key].itemsize == 1:
            raise ValueError(f"{key} holds {tensors[key].dtype}, but is in no known format")
    return layers


def join(layers: list[Layer], n: int) -> Layer:
    """One layer with the rows of all, each of which has `n`."""
    joined = {}
    for key in layers[0]:
        parts = [layer[key] for layer in layers]
        if key in ("g_idx", "weight_g_idx", "weight_shape"):
            if not all(map(parts[0].equal, parts)):
                raise ValueError(f"the gate and the up differ in {key}; expected the same")
            joined[key] = parts[0]
            continue
        if key in _OF_WHOLE_TENSORS and parts[0].numel() == 1:
            parts = [part.reshape(1, 1).expand(n, 1) for part in parts]
        elif key in _OF_WHOLE_TENSORS and len(parts) > 1 and len(parts[0]) != n and n % 128:
            raise ValueError(
                f"an expert has {n} gates; with block scales, expected a multiple of 128"
            )
        joined[key] = torch.cat(parts, -1 if key in _BY_COLUMNS else 0)
    return joined


def stack(layers: list[Layer]) -> Layer:
    return {key: torch.stack([layer[key] for layer in layers]) for key in layers[0]}


def read_weights(layer: Layer, shape: tuple[int, ...], config: dict[str, Any]) -> QuantizedTensor:
    """`shape` is what the model expects: (N, K), or (G, N, K)."""
    left = {key: own for key, own in layer.items() if key != "weight_shape"}
    try:
        weights = _take_weights(left, shape, config)
    except KeyError as key:
        raise ValueError(f"it has no tensor {key} beside {', '.join(layer)}") from None
    if left:
        raise ValueError(f"tilegemm cannot apply its {', '.join(left)}")
    if weights.shape != shape:
        raise ValueError(f"its shape is {weights.shape}; the config implies {shape}")
    return weights


def _take_weights(layer: Layer, shape: tuple[int, ...], config: dict[str, Any]) -> QuantizedTensor:
    take, k = layer.pop, shape[-1]
    if "blocks" in layer:
        return QuantizedTensor.from_mxfp4(take("blocks"), take("scales"))
    if "qweight" in layer:
        return _take_gptq_or_awq(layer, k, config)
    codes = take("weight_packed") if "weight_packed" in layer else take("weight")
    scale = take("weight_scale_inv") if "weight_scale_inv" in layer else take("weight_scale")
    # Older tools also store the zero points of symmetric weights.
    zeros = layer.get("weight_zero_point")
    if codes.dtype is not torch.int32 and zeros is not None and not zeros.float().any():
        del layer["weight_zero_point"]
    if codes.is_floating_point():
        return QuantizedTensor.from_fp8(codes, scale)
    if codes.dtype is torch.uint8 and scale.dtype is torch.float8_e4m3fn:
        overall = 1 / take("weight_global_scale") if "weight_global_scale" in layer else None
        overall = take("weight_scale_2") if overall is None else overall
        return QuantizedTensor.from_nvfp4(codes, scale, overall)
    if codes.dtype is torch.uint8:
        return QuantizedTensor.from_mxfp4(codes.unflatten(-1, (-1, 16)), scale)
    if codes.dtype is torch.int8:
        codes, zeros = (codes.view(torch.uint8) ^ 0x80).view(torch.int32), None
    else:
        zeros = take("weight_zero_point", None)
    bits = 32 * codes.shape[-1] // k
    if "weight_g_idx" not in layer:
        scale = scale.expand(*shape[:-1], 1) if scale.numel() == 1 else scale
        return QuantizedTensor.from_compressed_tensors(
            codes, scale, zeros, shape=shape[-2:], bits=bits
        )
    transposed = codes.mT, None if zeros is None else zeros.mT, scale.mT
    order = take("weight_g_idx")
    return QuantizedTensor.from_gptq(*transposed, order, bits=bits, version=2, sym=zeros is None)


def _take_gptq_or_awq(layer: Layer, k: int, config: dict[str, Any]) -> QuantizedTensor:
    codes, zeros, scales = map(layer.pop, _BY_COLUMNS)
    # AWQ packs its codes along N.
    if codes.shape[-1] != scales.shape[-1]:
        return QuantizedTensor.from_awq(codes, zeros, scales)
    if config["quant_method"] == "auto-round":
        version = 1 if "gptq" in config.get("packing_format", "") else 2
    else:
        version = 1 if _gptq_format(config) == "gptq" else 2
    # These let single layers depart from the config.
    sym = None if config.get("dynamic") or config.get("extra_config") else config.get("sym")
    bits, order = 32 * codes.shape[-2] // k, layer.pop("g_idx", None)
    return QuantizedTensor.from_gptq(
        codes, zeros, scales, order, bits=bits, version=version, sym=sym
    )
