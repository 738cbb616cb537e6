"""The backend "tilegemm" of `torch.compile`: Inductor, after a pass that takes the products."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch._inductor import config, decomposition, ir, lowering, select_algorithm
from torch._inductor.compile_fx import compile_fx
from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files

from tilegemm import _torch_fused, _torch_ops, _torch_rewrite, _torch_router
from tilegemm._torch_enable import checked_options

# The entries of `options` that are not Inductor's.
_KEYWORDS = "batch_invariant", "tuning", "target", "sm_count"


class _TakeProducts(CustomGraphPass):  # type: ignore[misc]
    """It runs on the forward and the backward graph, after any such pass of the user's."""

    def __init__(self, keywords: dict[str, Any], earlier: Any) -> None:
        self._keywords, self._earlier = keywords, earlier

    def __call__(self, graph: torch.fx.Graph) -> None:
        if self._earlier is not None:
            self._earlier(graph)
        _torch_rewrite.rewrite(graph, self._keywords)

    def uuid(self) -> bytes | None:
        """Part of the key in Inductor's cache. None turns the cache off."""
        earlier = "" if self._earlier is None else getattr(self._earlier, "uuid", lambda: None)()
        if earlier is None:
            return None
        sources = tuple(sorted(map(str, Path(__file__).parent.glob("*.py"))))
        precision = torch.backends.cuda.matmul.fp32_precision
        facts = repr((self._keywords, _torch_ops.device_type, precision, earlier))
        return bytes(get_hash_for_files(sources, facts))


def compile_graph(
    module: torch.fx.GraphModule,
    inputs: list[Any],
    *,
    mode: str | None = None,
    options: dict[str, Any] | None = None,
) -> Any:
    """Takes Inductor's modes and options, and in `options` also the keywords of `enable`."""
    others = dict(options or {})
    keywords = {name: others.pop(name) for name in _KEYWORDS if others.get(name) is not None}
    if _torch_ops.is_batch_invariant:
        keywords["batch_invariant"] = True
    checked_options(keywords)
    if "tuning" in keywords:
        keywords["tuning"] = os.path.abspath(keywords["tuning"])
    others = {name: given for name, given in others.items() if name not in _KEYWORDS}
    patches = torch._TorchCompileInductorWrapper(mode, others, None).config
    if patches.get("cpp_wrapper", config.cpp_wrapper):
        raise ValueError("the backend tilegemm launches from Python; leave cpp_wrapper off")
    earlier = patches.get("post_grad_custom_pre_pass", config.post_grad_custom_pre_pass)
    patches["post_grad_custom_pre_pass"] = _TakeProducts(keywords, earlier)
    # Our kernels take unaligned sizes as they are.
    patches.setdefault("shape_padding", False)
    with config.patch(patches):
        rules = _decompositions()
    return compile_fx(module, inputs, config_patches=patches, decompositions=rules)


def _decompositions() -> dict[Any, Any]:
    """Inductor's own, but none turns a product of one row into a sum, as max-autotune would."""
    rules = dict(decomposition.select_decomp_table())
    for product in torch.ops.aten.mm.default, torch.ops.aten.bmm.default:
        rules[product] = config.patch(coordinate_descent_tuning=False)(rules[product])
    return rules


def _reset() -> None:
    """`torch.compiler.reset` calls this."""
    if trees := sys.modules.get("torch._inductor.cudagraph_trees"):
        trees.reset_cudagraph_trees()


compile_graph.reset = _reset  # type: ignore[attr-defined]


def _lower_plain(
    tensors: list[Any], dtype: Any, operator: str, options: str, alpha: float, beta: float
) -> Any:
    """As Inductor calls `torch.mm`: with a result of its own, and here without the dispatcher."""
    inputs = [select_algorithm.realize_inputs(own) for own in tensors]
    shape = _torch_fused.plain_shape([own.get_size() for own in inputs], operator)
    return ir.TensorBox.create(
        ir.ExternKernelOut(
            ir.FixedLayout(inputs[0].get_device(), dtype, shape),
            inputs,
            kwargs={"operator": operator, "options": options, "alpha": alpha, "beta": beta},
            python_kernel_name="extern_kernels.tilegemm",
        )
    )


def _call_directly(operator: Any, name: str, function: Callable[..., Any]) -> None:
    """As Inductor calls any operator, but without the dispatcher, which doubles the host's time."""

    def lower(*arguments: Any) -> Any:
        results = ir.FallbackKernel.create(operator, *arguments)
        (call,) = results[0].inputs
        call.python_kernel_name = f"extern_kernels.{name}"
        return [ir.TensorBox.create(own) for own in results]

    setattr(select_algorithm.extern_kernels, name, function)
    lowering.register_lowering(operator, type_promotion_kind=None)(lower)


select_algorithm.extern_kernels.tilegemm = _torch_fused.multiply
lowering.register_lowering(_torch_fused.plain, type_promotion_kind=None)(_lower_plain)
_call_directly(_torch_fused.fused, "tilegemm_fused", _torch_fused.run_fused)
_call_directly(_torch_router.top_k, "tilegemm_top_k", _torch_router.run_top_k)
