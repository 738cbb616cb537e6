"""Runs only the backend's pass, on the graph that Inductor would get, and interprets the result."""

import torch
from functorch.compile import make_boxed_func, min_cut_rematerialization_partition
from torch._dynamo.backends.common import aot_autograd
from torch._inductor.decomposition import select_decomp_table

from tilegemm import _torch_fused, _torch_graph, _torch_rewrite


class Rewritten:
    """`function` after the pass. `graphs` has the names of each graph's ops, less its views."""

    def __init__(self, function, **keywords):
        self.graphs, self.kernels = [], []
        backend = aot_autograd(
            fw_compiler=self._rewrite,
            decompositions=select_decomp_table(),
            partition_fn=min_cut_rematerialization_partition,
        )
        self._compiled = torch.compile(function, backend=backend, fullgraph=True, **keywords)

    def __call__(self, *arguments):
        return self._compiled(*arguments)

    def _rewrite(self, module, inputs):
        _torch_rewrite.rewrite(module.graph, {})
        module.graph.lint()
        module.recompile()
        nodes = [own for own in module.graph.nodes if hasattr(own.target, "overloadpacket")]
        nodes = [own for own in nodes if not _torch_graph.is_view(own)]
        self.graphs.append([own.target.overloadpacket.__name__ for own in nodes])
        fused = [own for own in nodes if own.target is _torch_fused.fused]
        self.kernels += [_torch_fused.Fused.parse(own.args[1]) for own in fused]
        return make_boxed_func(module)
