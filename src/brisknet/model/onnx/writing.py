"""A whole model as an ONNX model."""

import json
from importlib.metadata import version

import numpy as np
from onnx import ModelProto, helper

from brisknet.data.pictures import describe_shape
from brisknet.errors import InputError
from brisknet.features import Encoder
from brisknet.features.matrix import MatrixEncoder
from brisknet.features.pixels import PixelEncoder
from brisknet.model.model import Model
from brisknet.model.onnx.answers import Preprocessed, add_answers
from brisknet.model.onnx.graph import OPSETS, Graph

MOST_BYTES = 2_000_000_000  # One file can hold 2 GiB.


def as_onnx(model: Model) -> ModelProto:
    size = sum(array.nbytes for network in model.networks for array in network.parameters)
    if size > MOST_BYTES:
        raise InputError(f"An ONNX file holds 2 GB, and these weights take {size / 1e9:.1f} GB.")
    graph = Graph()
    add_answers(model, _read_inputs(graph, model.encoder, model.networks[0].dtype))
    domains = {node.domain for node in graph.nodes}
    opsets = [helper.make_opsetid(domain, OPSETS[domain]) for domain in sorted(domains)]
    written = helper.make_model(
        helper.make_graph(graph.nodes, "brisknet", graph.inputs, graph.outputs, graph.constants),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),  # which older runtimes can read
        producer_name="brisknet",
        producer_version=version("brisknet"),
    )
    names = {"targets": list(model.target.names)}
    if model.classes is not None:
        names["classes"] = model.classes.tolist()
    if isinstance(model.encoder, MatrixEncoder) and model.encoder.columns:
        names["columns"] = list(model.encoder.columns)
    helper.set_model_props(written, {key: json.dumps(value) for key, value in names.items()})
    return written


def _read_inputs(graph: Graph, encoder: Encoder, dtype: np.dtype) -> Preprocessed:
    if encoder.kind == "columns":
        from brisknet.model.onnx.columns import read_columns

        return read_columns(graph, encoder)  # type: ignore[arg-type]
    if type(encoder) is PixelEncoder:
        meaning = (
            f"pictures of {describe_shape(encoder.shape)}, row by row, up to {encoder.full_scale:g}"
        )
        rows = graph.input("pixels", np.float32, [encoder.width], meaning).cast(dtype)
        rows = rows * ((encoder.high - encoder.low) / encoder.full_scale) + encoder.low
    elif type(encoder) is MatrixEncoder:
        rows = graph.input("X", dtype, [encoder.width], "rows of numbers, as in training")
    else:
        raise InputError(f"This model's inputs are of kind {encoder.kind}, which is not exported.")
    return Preprocessed(lambda weights: rows @ weights)
