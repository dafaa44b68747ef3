"""Faster matrix products for a frozen network: oneDNN with packed weights, and bfloat16.

On an AMD processor torch's default back end reaches less than half of oneDNN's speed.
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn

_LARGE = 128  # Smaller layers gain nothing.


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def _packed(weight: Tensor) -> Tensor | None:
    """These operators are torch's private ones, so any failure means going without."""
    if weight.device.type != "cpu":
        return None
    try:
        packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, None)
        torch.ops.mkldnn._linear_pointwise(weight[:1], packed, None, "none", [], "")
    except (AttributeError, RuntimeError):
        return None
    return packed


class _FrozenLinear(nn.Module):
    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        # Some models read `weight` themselves, so it stays the layer's own.
        self.weight, self.bias = layer.weight.detach(), layer.bias
        self._weight = self.weight.to(dtype)
        self._bias = None if layer.bias is None else layer.bias.detach().to(dtype)
        self._packed = _packed(self._weight)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.to(self._weight.dtype)
        if self._packed is None or torch.is_grad_enabled():
            return nn.functional.linear(rows, self._weight, self._bias).to(inputs.dtype)
        multiply = torch.ops.mkldnn._linear_pointwise
        product: Tensor = multiply(rows.contiguous(), self._packed, self._bias, "none", [], "")
        return product.to(inputs.dtype)


def frozen(network: nn.Module, dtype: torch.dtype, head: nn.Module | None) -> Any:
    """A view of the network whose large products are in `dtype`. All else is shared with it."""
    shared: dict[int, Any] = {id(t): t for t in (*network.parameters(), *network.buffers())}
    for module in network.modules():
        if type(module) is nn.Linear:
            is_large = min(module.weight.shape) >= _LARGE and module is not head
            shared[id(module)] = _FrozenLinear(module, dtype) if is_large else module
    return copy.deepcopy(network, shared)
