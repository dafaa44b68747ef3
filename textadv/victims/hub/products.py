"""One linear layer's product in onnxruntime, in 8-bit integers or in float32."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor

from textadv.victims.hub.runtime import open_layer
from textadv.victims.neural import to_numpy

Product = Callable[[Tensor], Tensor]

FORMAT = 2  # Of the graphs. Cached ones of another are not used.
_HEADER = """
    <ir_version: 9, opset_import: ["": 19, "com.microsoft": 1]>
    layer (float[count, width] rows) => (float[count, units] result)
"""
_FLOATS = "{ result = Gemm <transB = 1> (rows, weight, bias) }"
# Each row has a scale of its own, so that it does not depend on the others in its batch. Outlier
# features would make that scale coarse, so they stay in floats, as in LLM.int8 (Dettmers, 2022).
_INTEGERS = """ <int64[1] across = {1}, float zero = {0}, float tiny = {1e-30}, float one = {1},
    float levels = {255}, int64[4] one_column = {0, 0, 0, 1}> {
    large = Gather <axis = 1> (rows, outliers)
    usual = Mul(rows, is_usual)
    least = ReduceMin <keepdims = 0> (usual, across)
    most = ReduceMax <keepdims = 0> (usual, across)
    low = Min(least, zero)
    high = Max(most, tiny)
    range = Sub(high, low)
    step = Div(range, levels)
    negated = Div(low, step)
    offset = Neg(negated)
    origin = QuantizeLinear(offset, one)
    steps = QuantizeLinear <axis = 0> (usual, step, origin)
    shifted = com.microsoft.MatMulIntegerToFloat(steps, weight, one, scales)
    step_column = Unsqueeze(step, across)
    scaled = Mul(shifted, step_column)
    origins = Cast <to = 1> (origin)
    origin_column = Unsqueeze(origins, across)
    shift = Mul(origin_column, step_column)
    shift_and_one = Pad(shift, one_column, one)
    in_floats = Concat <axis = 1> (shift_and_one, large)
    result = Gemm(in_floats, constants, scaled)
}"""
_LARGEST_WEIGHT = 63  # With all 8 bits, AVX2's sums would overflow.
_OUTLIERS = 8
_LEAST_ROWS = 12  # For a thread, which reads all the weights whatever its share.


def _graph(body: str, are_included: bool, **constants: Tensor) -> bytes:
    import onnx

    model = onnx.parser.parse_model(_HEADER + body)
    for name, values in constants.items():
        if are_included:
            model.graph.initializer.append(onnx.numpy_helper.from_array(values.numpy(), name))
        else:
            stub = model.graph.initializer.add(name=name, dims=values.shape)
            stub.data_type, stub.data_location = stub.FLOAT, stub.EXTERNAL
            stub.external_data.add(key="location", value=name)
    return bytes(model.SerializeToString())


def float_graph(weight: Tensor, bias: Tensor) -> bytes:
    """It holds only their shapes. `product_of` must be given the model's own."""
    return _graph(_FLOATS, False, weight=weight, bias=bias)


def integer_graph(weight: Tensor, bias: Tensor, peaks: Tensor | None = None) -> bytes:
    """`peaks` has each feature's largest size on some texts."""
    sizes = weight.abs().amax(0) if peaks is None else peaks
    outliers = sizes.argsort(descending=True, stable=True)[:_OUTLIERS]
    is_usual = weight.new_ones(weight.shape[1]).index_fill_(0, outliers, 0)
    scales = (weight * is_usual).abs().amax(1).clamp(min=1e-12) / _LARGEST_WEIGHT
    rounded = (weight * is_usual / scales[:, None]).round_()
    constants = torch.vstack([-rounded.sum(1) * scales, bias, weight.T[outliers]])
    parts = {"outliers": outliers, "is_usual": is_usual, "scales": scales, "constants": constants}
    return _graph(_INTEGERS, True, weight=rounded.char().T, **parts)


@functools.cache
def _threads(process: int) -> ThreadPoolExecutor:
    """A fork needs its own."""
    return ThreadPoolExecutor()


def product_of(graph: bytes, **constants: Tensor) -> Product:
    """Rows are shared among torch's number of threads. A pool for each layer would be hundreds."""
    session = open_layer(graph, {name: to_numpy(c.contiguous()) for name, c in constants.items()})

    def multiply(rows: Any) -> Any:
        try:
            return session.run(["result"], {"rows": rows})[0]
        except Exception as error:  # Its errors share no other base.
            if "alloc" in str(error):
                raise MemoryError from error
            raise

    def product(inputs: Tensor) -> Tensor:
        rows = to_numpy(inputs).reshape(-1, inputs.shape[-1])
        if (shares := min(torch.get_num_threads(), len(rows) // _LEAST_ROWS)) < 2:
            result = multiply(rows)
        else:
            own, *others = np.array_split(rows, shares)
            results = _threads(os.getpid()).map(multiply, others)
            result = np.concatenate([multiply(own), *results])
        return torch.from_numpy(result.reshape(*inputs.shape[:-1], result.shape[1]))

    return product
