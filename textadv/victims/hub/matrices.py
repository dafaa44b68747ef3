"""Faster matrix products for a frozen network: packed weights, lower precision, fewer rows.

On an AMD processor torch's default back end can reach less than half of oneDNN's speed.
The oneDNN operators are torch's private ones, so any failure means going without them.
"""

import copy
import functools
import platform
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

Product = Callable[[Tensor], Tensor]

_LARGE = 128  # Smaller layers gain nothing.
_LAST_LAYERS = 7  # The linear layers of the last block, and a pooler.


def rough_type(device: torch.device) -> torch.dtype | None:
    """The precision in which this device multiplies much faster than in float32, if any."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability(device) >= (8, 0) else None
    if device.type != "cpu" or platform.machine() not in ("x86_64", "AMD64"):
        return None
    return torch.bfloat16 if getattr(torch.cpu, "_is_avx512_bf16_supported", bool)() else torch.int8


def _packed_product(weight: Tensor, bias: Tensor | None) -> Product:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, None)

    def product(rows: Tensor) -> Tensor:
        rows = rows.to(weight.dtype).contiguous()
        result: Tensor = torch.ops.mkldnn._linear_pointwise(rows, packed, bias, "none", [], "")
        return result

    return product


def _integer_product(weight: Tensor, bias: Tensor | None) -> Product:
    """Weights in 7 bits, or AVX2's sums would overflow; each row in 8, by a scale of its own."""
    scales = weight.abs().amax(1).clamp(min=1e-12) / 63
    rounded = (weight / scales[:, None]).round()
    packed = torch.ops.onednn.qlinear_prepack(rounded.char(), None)
    zeros = torch.zeros(len(weight), dtype=torch.long)
    # A row is its lowest value plus steps: that value's share is added with the bias.
    constants = torch.stack([rounded.sum(1) * scales, 0 * scales if bias is None else bias])

    def product(inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        low = rows.amin(1, keepdim=True)
        step = (rows.amax(1, keepdim=True) - low).clamp_(min=1e-12) / 255
        steps = (rows * (1 / step)).add_(0.5 - low / step).short().byte()
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            steps, 1.0, 0, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        result.mul_(step).addmm_(nn.functional.pad(low, (0, 1), value=1.0), constants)
        return result.view(*inputs.shape[:-1], -1)

    return product


class _Differentiable(torch.autograd.Function):
    """A packed product has no derivative of its own; it is the product with the transpose."""

    @staticmethod
    def forward(context: Any, rows: Tensor, product: Product, transposed: Product) -> Tensor:
        context.transposed = transposed
        return product(rows).to(rows.dtype, copy=True)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        (gradient,) = gradients
        return context.transposed(gradient).to(gradient.dtype), None, None


class _FrozenLinear(nn.Module):
    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        # Some models read `weight` themselves, so it stays the layer's own.
        self.weight, self.bias = layer.weight.detach(), layer.bias
        self.filler: float | None = None  # If set, it stands for every token but the first.
        floats = dtype if dtype.is_floating_point else self.weight.dtype
        self._weight = self.weight.to(floats)
        self._bias = None if layer.bias is None else layer.bias.detach().to(floats)
        self._pack = _packed_product if dtype.is_floating_point else _integer_product
        self._fast: Product | None = None
        if self.weight.device.type == "cpu":
            try:
                fast = self._pack(self._weight, self._bias)
                fast(self.weight[:1])
                self._fast = fast
            except (AttributeError, RuntimeError):
                pass

    @functools.cached_property
    def _transposed(self) -> Product:
        return self._pack(self._weight.T.contiguous(), None)

    def _product(self, rows: Tensor) -> Tensor:
        if self._fast and torch.is_grad_enabled():
            apply: Callable[..., Tensor] = _Differentiable.apply
            return apply(rows, self._fast, self._transposed)
        if self._fast:
            return self._fast(rows).to(rows.dtype)
        weight = self._weight
        return nn.functional.linear(rows.to(weight.dtype), weight, self._bias).to(rows.dtype)

    def forward(self, inputs: Tensor) -> Tensor:
        if self.filler is None or inputs.ndim != 3:
            return self._product(inputs)
        others = (0, 0, 0, inputs.shape[1] - 1)
        return nn.functional.pad(self._product(inputs[:, :1]), others, value=self.filler)


def frozen(
    network: nn.Module, dtype: torch.dtype, head: nn.Module | None, check: Callable[[Any], Tensor]
) -> Any:
    """A view of the network whose large products are in `dtype`. All else is shared with it.

    `check` gives a view's logits on some texts.
    """
    shared: dict[int, Any] = {id(t): t for t in (*network.parameters(), *network.buffers())}
    for module in network.modules():
        if type(module) is nn.Linear:
            is_large = min(module.weight.shape) >= _LARGE and module is not head
            shared[id(module)] = _FrozenLinear(module, dtype) if is_large else module
    view = copy.deepcopy(network, shared)
    _skip_unread_tokens(view, check)
    return view


def _skip_unread_tokens(view: nn.Module, check: Callable[[Any], Tensor]) -> None:
    """A head that reads the first token makes most of the last block's work needless.

    A layer may skip the other tokens if NaN in their place does not reach the logits.
    """
    layers = [module for module in view.modules() if isinstance(module, _FrozenLinear)]
    with torch.no_grad():
        logits = check(view)
        for layer in layers[-_LAST_LAYERS:]:
            layer.filler = torch.nan
            layer.filler = 0.0 if check(view).allclose(logits, atol=0.02) else None
