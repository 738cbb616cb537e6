"""`replace_linear` in the models and modes that users have."""

import copy
import functools
import warnings

import pytest
import torch
from torch import nn

from support.gradients import assert_near, here, random
from tilegemm.torch import Linear, replace_linear

pytestmark = [pytest.mark.kernel, pytest.mark.usefixtures("torch_on_the_backend")]


def layers():
    stock = nn.Sequential(nn.Linear(32, 48), nn.ReLU()).to(here(), torch.float16)
    return replace_linear(copy.deepcopy(stock)), stock.double()


@pytest.mark.filterwarnings("ignore:.*nested tensors")
@pytest.mark.parametrize("layout", [torch.strided, torch.jagged], ids=str)
def test_nested_tensors(layout):
    (model, stock), rows = layers(), [random(3, 32), random(5, 32)]
    with torch.no_grad():
        found = model(torch.nested.nested_tensor(rows, layout=layout)).unbind()
        assert_near(torch.cat(found), stock(torch.cat(rows).double()))


@pytest.mark.skipif(not hasattr(torch.jit, "script"), reason="this PyTorch has no TorchScript")
@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_script():
    (model, stock), x = layers(), random(40, 32)
    scripted = torch.jit.script(model)
    assert "tilegemm::linear" in str(scripted.inlined_graph)
    assert_near(scripted(x), stock(x.double()))


@pytest.mark.filterwarnings("ignore:.*nested tensors")
def test_hooked_encoder_with_padding():
    layer = nn.TransformerEncoderLayer(32, 2, 48, batch_first=True, device=here())
    stock = nn.TransformerEncoder(layer, 1).eval()
    with pytest.warns(UserWarning, match="leaves 57% .* in MultiheadAttention, NonDynamically"):
        model = replace_linear(copy.deepcopy(stock))
    model.layers[0].linear1.register_forward_hook(lambda *_: None)
    x = random(2, 5, 32, dtype=torch.float32)
    padding = torch.arange(5, device=here()) >= torch.tensor([[5], [3]], device=here())
    with torch.no_grad():
        found = model(x, src_key_padding_mask=padding)
        assert_near(found, stock.double()(x.double(), src_key_padding_mask=padding))


def test_no_warning_if_all_is_served():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = replace_linear(nn.Sequential(nn.Embedding(100, 32), nn.Linear(32, 48)))
    assert type(model[1]) is Linear


def test_eager_training_skips_the_dispatcher(monkeypatch):
    (model, stock), x = layers(), random(2, 20, 32, grad=True)
    for operator in "linear", "matmul":
        monkeypatch.setattr(f"tilegemm._torch_ops.{operator}", None)
    model(x).sum().backward()
    stock(x.detach().double()).sum().backward()
    for own, wanted in zip(model.parameters(), stock.parameters(), strict=True):
        assert_near(own.grad, wanted.grad)


def test_layers_after_fsdp(one_rank, launches):
    from torch.distributed.fsdp import FSDPModule, fully_shard

    stock = nn.Sequential(nn.Linear(32, 48), nn.Linear(48, 32)).to(here(), torch.float16)
    model, x = copy.deepcopy(stock), random(40, 32)
    fully_shard(model[0], mesh=one_rank)
    replace_linear(fully_shard(model, mesh=one_rank))
    assert isinstance(model[0], FSDPModule)
    # In PyTorch 2.9, a fake group leaves the reduced gradients unset. So take them before that.
    gathered = []
    for layer in model:
        layer.register_forward_pre_hook(lambda own, _: gathered.extend(own.parameters()))
    loss, grads = model(x).sum(), {}
    for own in gathered:
        own.register_hook(functools.partial(grads.__setitem__, own))
    loss.backward()
    assert len(launches) == 5
    stock.double()(x.double()).sum().backward()
    for own, wanted in zip(gathered, stock.parameters(), strict=True):
        assert_near(grads[own], wanted.grad)
