"""Puts a checkpoint's quantised layers into a model, while `transformers` loads all the rest."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from transformers import conversion_mapping, core_model_loading, pytorch_utils, quantizers
from transformers.utils.quantization_config import QuantizationConfigMixin

from tilegemm import _pretrained
from tilegemm._pretrained import Layer
from tilegemm._quantized import QuantizedTensor
from tilegemm.torch import QuantizedLinear

# The projections of one expert that make up each stack of a model, in each naming that is in use.
_STACKS: dict[str, list[tuple[str, ...]]] = {
    "gate_up_proj": [("gate_proj", "up_proj"), ("w1", "w3")],
    "up_proj": [("up_proj",)],
    "down_proj": [("down_proj",), ("w2",)],
}


class QuantizedStack(QuantizedLinear):
    """Holds the weights of all experts, (G, N, K), so that they are moved and saved."""

    _DIMENSIONS = "G", "N", "K"


class Loader:
    def __init__(self, tensors: dict[str, Tensor], config: dict[str, Any], device: Any) -> None:
        _share_out_scales(tensors)
        self._layers = _pretrained.take_layers(tensors)
        # What `transformers` loads.
        self.tensors = tensors
        self._config, self._device = config, device
        self._replacements: dict[str, nn.Module] = {}

    def has_layer(self, name: str) -> bool:
        return name in self._layers

    def prepare(self, model: Any) -> None:
        """Reads each layer, and leaves the model a weight of one element to load in its place."""
        rename = _renaming(model)
        layers = {rename(name): layer for name, layer in self._layers.items()}
        for name, module in list(model.named_modules()):
            if name in layers:
                self._take_layer(name, module, layers.pop(name))
            elif hasattr(module, "is_concatenated"):
                for stack in _STACKS:
                    self._take_stack(name, module, stack, layers)
        if layers:
            raise ValueError(f"{type(model).__name__} has no layer for {next(iter(layers))}")

    def finish(self, model: Any) -> None:
        for name, replacement in self._replacements.items():
            owner, _, attribute = name.rpartition(".")
            delattr(model.get_submodule(owner), attribute)
            setattr(model.get_submodule(owner), attribute, replacement.to(model.dtype))

    def _read(self, name: str, layer: Layer, shape: tuple[int, ...]) -> QuantizedTensor:
        on_device = {key: own.to(self._device) for key, own in layer.items()}
        try:
            return _pretrained.read_weights(on_device, shape, self._config)
        except (TypeError, ValueError) as error:
            raise ValueError(f"cannot load {name}: {error}") from error

    def _shrink(self, name: str, module: nn.Module, attribute: str) -> None:
        parameter = getattr(module, attribute)
        shape = (1,) * parameter.dim()
        setattr(module, attribute, nn.Parameter(parameter.new_empty(shape)))
        self.tensors[f"{name}.{attribute}"] = torch.zeros(shape)

    def _take_layer(self, name: str, module: nn.Module, layer: Layer) -> None:
        bias, shape = layer.pop("bias", None), tuple(module.weight.shape)
        has_bias = getattr(module, "bias", None) is not None
        if has_bias and bias is not None:
            self.tensors[f"{name}.bias"] = bias
        is_conv1d = isinstance(module, pytorch_utils.Conv1D)
        weights = self._read(name, layer, shape[::-1] if is_conv1d else shape)
        # A router or an embedding does more with its weight than multiply.
        if type(module) is not nn.Linear and not is_conv1d:
            self.tensors[f"{name}.weight"] = weights.dequantize().cpu()
            return
        self._shrink(name, module, "weight")
        # Some tools write zeros for a layer without a bias.
        keeps_bias = bias is not None and (has_bias or bool(bias.any()))
        self._replacements[name] = QuantizedLinear(weights, bias if keeps_bias else None)

    def _take_stack(self, name: str, experts: Any, stack: str, layers: dict[str, Layer]) -> None:
        if not hasattr(experts, stack):
            return
        own = getattr(experts, stack)
        count, n, _ = shape = tuple((own.mT if experts.is_transposed else own).shape)
        layer = layers.pop(f"{name}.{stack}", None)
        for parts in _STACKS[stack]:
            keys = [[f"{name}.{i}.{part}" for part in parts] for i in range(count)]
            if layer is None and all(key in layers for each in keys for key in each):
                members = [[layers.pop(key) for key in each] for each in keys]
                layer = _stack_experts(f"{name}.{stack}", members, n // len(parts))
        if layer is not None:
            weights = self._read(f"{name}.{stack}", layer, shape)
            self._replacements[f"{name}.{stack}"] = QuantizedStack(weights)
            self._shrink(name, experts, stack)


def _share_out_scales(tensors: dict[str, Tensor]) -> None:
    """`transformers` saves fp8 experts one by one, but leaves their scales in a stack."""
    for key in [own for own in tensors if own.endswith("proj_scale_inv")]:
        experts, _, stack = key.removesuffix("_scale_inv").rpartition(".")
        for parts in _STACKS.get(stack, ()):
            if f"{experts}.0.{parts[0]}.weight" not in tensors:
                continue
            for i, scales in enumerate(tensors.pop(key)):
                for part, own in zip(parts, scales.chunk(len(parts)), strict=False):
                    tensors[f"{experts}.{i}.{part}.weight_scale_inv"] = own


def _stack_experts(name: str, members: list[list[Layer]], n: int) -> Layer:
    every = [layer for each in members for layer in each]
    for layer in every:
        if "bias" in layer and not layer["bias"].any():
            del layer["bias"]
    if len({frozenset((key, own.shape) for key, own in layer.items()) for layer in every}) > 1:
        raise ValueError(f"cannot load {name}: its experts are not all quantised alike")
    return _pretrained.stack([_pretrained.join(each, n) for each in members])


def _renaming(model: Any) -> Callable[[str], str]:
    """From a layer's name in the checkpoint to its name in `model`."""
    rules = conversion_mapping.get_model_conversion_mapping(model)
    rules = [own for own in rules if isinstance(own, core_model_loading.WeightRenaming)]
    children, prefix = dict(model.named_children()), f"{model.base_model_prefix}."

    def rename(name: str) -> str:
        key = f"{name}.weight"
        for rule in rules:
            key = rule.rename_source_key(key)[0]
        # Either of the two may be the base model, without a head.
        if key.split(".")[0] not in children:
            key = key.removeprefix(prefix) if key.startswith(prefix) else prefix + key
        return key.removesuffix(".weight")

    return rename


@quantizers.register_quantization_config("tilegemm")
class Config(QuantizationConfigMixin):  # type: ignore[misc]
    """Takes the loader to the hooks that `from_pretrained` gives a quantiser."""

    quant_method = "tilegemm"

    def __init__(self, loader: Loader | None = None, **saved: Any) -> None:
        self.loader = loader

    def to_dict(self) -> dict[str, Any]:
        return {"quant_method": self.quant_method}


@quantizers.register_quantizer("tilegemm")
class _Quantizer(quantizers.HfQuantizer):  # type: ignore[misc]
    # Adapters may be trained beside the weights.
    is_trainable = True
    is_compileable = True

    def __init__(self, config: Config, **keywords: Any) -> None:
        super().__init__(config, **keywords)
        # The model's config is copied from now on, and must not hold the weights.
        self._loader, config.loader = config.loader, None

    def is_serializable(self, *arguments: Any, **keywords: Any) -> bool:
        return False

    def _process_model_before_weight_loading(self, model: Any, **keywords: Any) -> None:
        assert self._loader is not None
        # The model is being built on the meta device.
        with torch.device("cpu"):
            self._loader.prepare(model)

    def _process_model_after_weight_loading(self, model: Any, **keywords: Any) -> None:
        assert self._loader is not None
        self._loader.finish(model)
        self._loader = None
