"""Estimate a swap's effect on a transformer by running only the new word through it.

The new pieces attend to the keys and values that the other pieces had in one traced pass. At each
layer, what the others would then read is computed exactly, and the gradient says what that is
worth. This is attribution patching with exact attention weights, after Kramár et al. (2024).
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from textadv.victims.scores import Floats

_CHUNK = 192  # Pieces at a time, at most. Each is scored against all of its chunk, then masked.


class Patch(NamedTuple):
    old: range  # Where the pieces stand that go.
    new: Sequence[int]


def _chunks(patches: Sequence[Patch]) -> Iterator[list[int]]:
    """Their indices. A word that the model does not read, or of absurd length, is left out."""
    chunk: list[int] = []
    pieces = 0
    for index, (old, new) in enumerate(patches):
        if old and 0 < len(new) <= _CHUNK:
            if pieces + len(new) > _CHUNK:
                yield chunk
                chunk, pieces = [], 0
            chunk.append(index)
            pieces += len(new)
    if chunk:
        yield chunk


class _Layout(NamedTuple):
    """How a chunk's new pieces stand to the text's. All pieces are the text's, then the new."""

    stays: Tensor  # Patch by text piece: whether the patch leaves it.
    visible: Tensor  # New piece by any piece: what it may attend to.
    changed: Tensor  # The indices of the pieces that some patch takes away or brings.
    signs: Tensor  # Patch by changed piece: -1 if it takes it away, 1 if it brings it.


def _layout(patches: Sequence[Patch], length: int, device: torch.device) -> _Layout:
    indices = torch.arange(length, device=device)
    edges = torch.tensor([(patch.old.start, patch.old.stop) for patch in patches], device=device)
    stays = (indices < edges[:, :1]) | (indices >= edges[:, 1:])
    gone = (~stays).any(0).nonzero()[:, 0]
    owner = torch.repeat_interleave(torch.tensor([len(p.new) for p in patches], device=device))
    owns = owner == torch.arange(len(patches), device=device)[:, None]
    return _Layout(
        stays,
        visible=torch.cat([stays[owner], owns[owner]], 1),
        changed=torch.cat([gone, length + torch.arange(len(owner), device=device)]),
        signs=torch.cat([-(~stays[:, gone]).float(), owns.float()], 1),
    )


class _Attending(TorchFunctionMode):
    """In this thread, a model's attention goes to another function."""

    def __init__(self, attend: Callable[..., Tensor]) -> None:
        self._attend = attend

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        chosen = self._attend if function is scaled_dot_product_attention else function
        return chosen(*arguments, **(options or {}))


class _LastLayerReachedError(Exception):
    """Nothing reads the new pieces after this."""


class _Layer:
    """One attention of the traced text. Tensors are by head, piece and dimension."""

    def __init__(
        self, query: Tensor, key: Tensor, value: Tensor, output: Tensor, gradient: Tensor
    ) -> None:
        self.key, self.value = key, value
        self._query, self._gradient = query.float().mT, gradient.float().mT
        self._log_total = (key.float() @ self._query).logsumexp(1, keepdim=True)
        self._worth_now = (gradient.float() * output.float()).sum(2)[:, None]

    def effects(self, keys: Tensor, values: Tensor, layout: _Layout) -> Tensor:
        """By patch: the worth of the change in what the pieces that stay read at this layer."""
        key, value = keys[:, layout.changed].float(), values[:, layout.changed].float()
        # By head, changed piece and reader: the attention that it draws, and that times its worth.
        drawn = (key @ self._query).sub_(self._log_total).clamp_(max=30).exp_()
        worth = (value @ self._gradient).sub_(self._worth_now).mul_(drawn)
        # By head, patch and reader, with each reader's attention made to add up to 1 again.
        total = (layout.signs @ drawn).add_(1).clamp_(min=1e-6)
        return ((layout.signs @ worth).div_(total).sum(0) * layout.stays).sum(1)


class Trace:
    """One pass over a text, and the gradient of a weighted sum of the logits that `run` returns."""

    def __init__(
        self, run: Callable[[], Tensor], weights: Floats, embeddings: Iterable[nn.Module]
    ) -> None:
        embedded: list[Tensor] = []
        calls: list[tuple[Tensor, ...]] = []
        masked: list[bool] = []

        def watch(module: nn.Module, ids: object, output: Tensor) -> Tensor:
            embedded.append(output.detach().requires_grad_())
            return embedded[-1]

        def attend(query: Tensor, key: Tensor, value: Tensor, *more: Any, **options: Any) -> Tensor:
            output = scaled_dot_product_attention(query, key, value, *more, **options)
            scale = options.get("scale") or query.shape[-1] ** -0.5
            calls.append((query * scale, key, value, output))
            is_open = options.get("attn_mask") is None and not options.get("is_causal")
            masked.append(bool(more) or not is_open or key.shape != query.shape)
            return output

        with contextlib.ExitStack() as hooks, torch.enable_grad(), _Attending(attend):
            for module in embeddings:
                hooks.enter_context(module.register_forward_hook(watch))
            logits = run()
            result = logits[0] @ logits.new_tensor(weights)
        self.logits = logits.detach()
        calls = [] if any(masked) else calls
        # An encoder-decoder embeds the text twice; the encoder comes first.
        gradients = torch.autograd.grad(result, [embedded[0], *(call[-1] for call in calls)])
        self.gradient = gradients[0].flatten(0, -2)  # By piece; XLNet puts the batch second.
        # A head that reads more than the first piece would see a swap without any attention.
        self.can_patch = bool(calls) and not gradients[-1][:, :, 1:].any()
        self._layers = [
            _Layer(*(tensor.detach()[0] for tensor in (*call, gradient)))
            for call, gradient in zip(calls, gradients[1:], strict=True)
        ]

    @torch.no_grad()
    def effects(self, patches: Sequence[Patch], run: Callable[[Sequence[Patch]], object]) -> Tensor:
        """How each patch would change the number. `run` gives the model their new pieces."""
        effects = torch.zeros(len(patches), device=self.gradient.device)
        for chunk in _chunks(patches):
            effects[chunk] = self._effects([patches[index] for index in chunk], run)
        return effects

    def _effects(
        self, patches: Sequence[Patch], run: Callable[[Sequence[Patch]], object]
    ) -> Tensor:
        layout = _layout(patches, len(self.gradient), self.gradient.device)
        effects = layout.signs.new_zeros(len(patches))
        layers = iter(self._layers)

        def attend(query: Tensor, key: Tensor, value: Tensor, **options: Any) -> Tensor:
            layer = next(layers)
            keys, values = torch.cat([layer.key, key[0]], 1), torch.cat([layer.value, value[0]], 1)
            effects.add_(layer.effects(keys, values, layout))
            if layer is self._layers[-1]:
                raise _LastLayerReachedError
            return scaled_dot_product_attention(
                query, keys[None], values[None], layout.visible, scale=options.get("scale")
            )

        with contextlib.suppress(_LastLayerReachedError), _Attending(attend):
            run(patches)
        return effects
