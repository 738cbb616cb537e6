"""Checks functions of PyTorch's tensors, and their gradients, against others in f64."""

import torch
import torch.nn.functional as F

from tilegemm import _torch_ops

# One group is empty, and the last 4 of 40 rows are in none.
ENDS = [7, 7, 36]


def here():
    return _torch_ops.device_type


def random(*shape, dtype=torch.float16, grad=False):
    return (torch.randn(shape, device=here()) / 2).to(dtype).requires_grad_(grad)


def offsets_of(ends):
    return torch.tensor(ends, dtype=torch.int32, device=here())


def grouped_reference(a, b, ends=ENDS):
    spans = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
    if b.dim() == 2:
        return torch.stack([a[:, span] @ b[span] for span in spans])
    rows = torch.cat([a[span] @ own for span, own in zip(spans, b, strict=True)])
    return F.pad(rows, (0, 0, 0, len(a) - ends[-1]))


def assert_near(found, expected, tolerance=4e-3):
    assert found.shape == expected.shape
    assert (found.double() - expected).norm() <= tolerance * expected.norm()


def assert_agree(ours, theirs, *tensors, tolerance=4e-3):
    """In the result, with and without autograd, and in each gradient."""
    exact = [tensor.detach().double().requires_grad_() for tensor in tensors]
    found, expected = ours(*tensors), theirs(*exact)
    assert found.dtype == tensors[0].dtype
    assert_near(found, expected, tolerance)
    with torch.no_grad():
        assert_near(ours(*tensors), expected, tolerance)
    grad = torch.randn_like(found)
    grads = torch.autograd.grad(found, tensors, grad)
    for own, wanted in zip(grads, torch.autograd.grad(expected, exact, grad.double()), strict=True):
        assert_near(own, wanted, tolerance)
