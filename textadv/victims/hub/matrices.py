"""A view of a frozen network with faster matrix products: lower precision, and fewer rows."""

import copy
import platform
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from textadv.victims.hub.converted import Converted
from textadv.victims.hub.products import Product, float_graph, integer_graph

_LARGE = 128  # Smaller layers gain nothing.
_LAST_LAYERS = 7  # The linear layers of the last block, and a pooler.
_LEAST_PADDING = 0.1  # Less costs less than copying the other rows.
_LARGEST_REUSED = 31 << 20


def _is_x86(device: torch.device) -> bool:
    """Where onnxruntime is known to beat torch: on AMD by up to half, even in float32."""
    return device.type == "cpu" and platform.machine() in ("x86_64", "AMD64")


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def rough_type(device: torch.device) -> torch.dtype | None:
    """The precision in which this device multiplies much faster than in float32, if any."""
    if _is_x86(device):
        return torch.int8
    return torch.bfloat16 if has_fast_bfloat16(device) else None


class _Differentiable(torch.autograd.Function):
    """A converted product has no derivative of its own; it is the product with the transpose."""

    @staticmethod
    def forward(context: Any, rows: Tensor, product: Product, transposed: Product) -> Tensor:
        context.transposed = transposed
        return product(rows)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        (gradient,) = gradients
        return context.transposed(gradient), None, None


@dataclass
class _Call:
    """What a view's layers know of the call that is under way."""

    precision: torch.dtype | None = None  # If not the model's own.
    least_padding: float | None = None  # The share from which it is skipped, if it may be.
    shape: tuple[int, ...] = ()
    present: Tensor | None = None  # The flat indices of the tokens, if padding is skipped.

    def begin(self, network: nn.Module, arguments: Any, options: dict[str, Any]) -> None:
        mask, self.present = options.get("attention_mask"), None
        if self.least_padding is None or mask is None or not mask.is_cpu:
            return
        is_square = len(mask) == mask.shape[1]  # A model may put the batch second, unseen.
        if not is_square and mask.sum() < (1 - self.least_padding) * mask.numel():
            self.shape, self.present = mask.shape, mask.flatten().nonzero()[:, 0]


class _FrozenLinear(nn.Module):
    def __init__(self, layer: nn.Linear, call: _Call, cache: Converted, name: str) -> None:
        super().__init__()
        # Some models read `weight` themselves, so it stays the layer's own.
        self.weight, self._call, self._cache, self._name = layer.weight.detach(), call, cache, name
        self.bias = self.weight.new_zeros(layer.out_features)
        if layer.bias is not None:
            self.bias = layer.bias.detach()
        self.filler: float | None = None  # If set, it stands for every token but the first.
        self._peaks: Tensor | None = None  # By feature, in the view's check.
        self.is_convertible = _is_x86(self.weight.device) and self.weight.dtype == torch.float32

    @cached_property
    def _in_floats(self) -> Product:
        own = {"weight": self.weight, "bias": self.bias}
        return self._cache.product(f"{self._name}-float", lambda: float_graph(**own), **own)

    @cached_property
    def _in_integers(self) -> Product:
        own = self.weight, self.bias, self._peaks
        return self._cache.product(self._name, lambda: integer_graph(*own))

    @cached_property
    def _transposed(self) -> Product:
        weight, bias = self.weight.T, self.weight.new_zeros(self.weight.shape[1])
        return self._cache.product(f"{self._name}-back", lambda: integer_graph(weight, bias))

    @cached_property
    def _halves(self) -> tuple[Tensor, Tensor]:
        with torch.inference_mode(False):  # A gradient may pass through them later.
            return self.weight.bfloat16(), self.bias.bfloat16()

    def _product(self, rows: Tensor) -> Tensor:
        if self._call.precision == torch.bfloat16:
            return nn.functional.linear(rows.bfloat16(), *self._halves).to(rows.dtype)
        if self._call.precision == torch.int8 and torch.is_grad_enabled():
            apply: Callable[..., Tensor] = _Differentiable.apply
            return apply(rows, self._in_integers, self._transposed)
        if self._call.precision == torch.int8:
            return self._in_integers(rows)
        if self.is_convertible:
            return self._in_floats(rows)
        return nn.functional.linear(rows, self.weight, self.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        if self._peaks is None:
            self._peaks = inputs.detach().abs().flatten(0, -2).amax(0)
        if self.filler is not None and inputs.ndim == 3:
            others = (0, 0, 0, inputs.shape[1] - 1)
            return nn.functional.pad(self._product(inputs[:, :1]), others, value=self.filler)
        shape, present = self._call.shape, self._call.present
        if present is None or inputs.shape[:-1] != shape:
            return self._product(inputs)
        packed = self._product(inputs.flatten(0, 1).index_select(0, present))
        outputs = packed.new_zeros(shape[0] * shape[1], packed.shape[1])
        return outputs.index_copy_(0, present, packed).view(*shape, -1)


def _run_without_onednn(view: nn.Module) -> None:
    """It would keep a GELU for each shape of batch, and so fragment the heap by hundreds of MB."""
    backend: Any = torch.backends.mkldnn
    before: list[bool] = []

    def begin(*_: object) -> None:
        before.append(backend.enabled)
        backend.enabled = False

    def end(*_: object) -> None:
        backend.enabled = before.pop()

    view.register_forward_pre_hook(begin, prepend=True)
    view.register_forward_hook(end, always_call=True)


class Frozen:
    """All but its large products are shared with the network. It serves one call at a time."""

    def __init__(
        self,
        network: nn.Module,
        head: nn.Module | None,
        check: Callable[[Any], Tensor],
        cache: Converted,
    ) -> None:
        """`check` gives a network's logits on some texts of unequal length."""
        self._call, layers = _Call(), []
        shared: dict[int, Any] = {id(t): t for t in (*network.parameters(), *network.buffers())}
        for name, module in network.named_modules():
            if type(module) is not nn.Linear:
                continue
            shared[id(module)] = module
            if min(module.weight.shape) >= _LARGE and module is not head:
                layers.append(_FrozenLinear(module, self._call, cache, name))
                shared[id(module)] = layers[-1]
        self._view = copy.deepcopy(network, shared)
        self._view.register_forward_pre_hook(self._call.begin, with_kwargs=True)
        if any(layer.is_convertible for layer in layers):
            _run_without_onednn(self._view)
        if layers:
            # glibc reuses blocks up to the largest yet freed. Else each layer faults in new pages.
            torch.empty(_LARGEST_REUSED, dtype=torch.uint8)
            self._skip_unread_tokens(layers, check)

    def in_precision(self, precision: torch.dtype | None) -> Any:
        self._call.precision = precision
        return self._view

    @torch.no_grad()
    def _skip_unread_tokens(
        self, layers: list[_FrozenLinear], check: Callable[[Any], Tensor]
    ) -> None:
        """Padding is needless, and so is most of the last block if the head reads one token.

        A layer may skip all tokens but the first if NaN in their place does not reach the logits.
        """
        logits = check(self._view)
        rounding = 1e-4 if logits.element_size() > 2 else 0.02

        def is_the_same() -> bool:
            return check(self._view).allclose(logits, atol=rounding)

        for layer in layers[-_LAST_LAYERS:]:
            layer.filler = torch.nan
            layer.filler = 0.0 if is_the_same() else None
        self._call.least_padding = 0
        self._call.least_padding = _LEAST_PADDING if is_the_same() else None
