"""Gives a model's layers classes that multiply on tilegemm."""

import collections
import importlib
import sys
import warnings
from typing import Any

from torch import Tensor, nn
from torch.nn.modules.conv import _ConvNd
from torch.utils._python_dispatch import is_traceable_wrapper_subclass

from tilegemm._types import is_a

# Their weights have two dimensions or more, but take no part in a matrix product.
WITHOUT_PRODUCTS = nn.Embedding, nn.EmbeddingBag, nn.LayerNorm, _ConvNd


def has_own_rules(tensor: Any) -> bool:
    return isinstance(tensor, Tensor) and (
        tensor.is_nested or is_traceable_wrapper_subclass(tensor)
    )


def replace(model: nn.Module, linear: type) -> None:
    classes: dict[type, type] = {nn.Linear: linear}
    served: set[nn.Module] = set()
    # Otherwise the model has none of its modules.
    if "transformers.pytorch_utils" in sys.modules:
        integration = importlib.import_module("tilegemm.transformers")
        classes |= integration._REPLACEMENTS
        served |= integration._serve_experts(model)
    for layer in model.modules():
        kind = type(layer)
        # FSDP gives a layer a class of its own, and a plain weight while it runs.
        is_wrapped = is_a("torch.distributed.fsdp", "FSDPModule", layer)
        stock = kind.__bases__[-1] if is_wrapped else kind
        if stock in classes and _can_replace(layer.weight):
            bases = *kind.__bases__[:-1], classes[stock]
            layer.__class__ = (
                type(kind.__name__, bases, dict(vars(kind))) if is_wrapped else bases[-1]
            )
        if isinstance(layer, tuple(classes.values())):
            served.add(layer)
    _warn_of_the_rest(model, served)


def _can_replace(weight: Tensor) -> bool:
    return type(weight) in (Tensor, nn.Parameter) or is_a(
        "torch.distributed.tensor", "DTensor", weight
    )


def _warn_of_the_rest(model: nn.Module, served: set[nn.Module]) -> None:
    total, left = 0, collections.Counter[str]()
    for layer in model.modules():
        if isinstance(layer, WITHOUT_PRODUCTS):
            continue
        weights = [own for own in layer.parameters(recurse=False) if not nn.parameter.is_lazy(own)]
        # A position embedding or a class token starts with a dimension of 1.
        count = sum(own.numel() for own in weights if own.dim() > 1 and own.shape[0] > 1)
        total += count
        if count and layer not in served:
            left[type(layer).__name__] += count
    # A router, for one, is not worth a warning.
    if left.total() > total / 100:
        warnings.warn(
            f"replace_linear leaves {left.total() / total:.0%} of the model's matrices to PyTorch, "
            f"in {', '.join(name for name, _ in left.most_common())}; "
            "tilegemm.torch.enable() serves the products of any module",
            stacklevel=4,
        )
