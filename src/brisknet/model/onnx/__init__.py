"""Export to ONNX, with the preprocessing inside."""

from typing import Any, NamedTuple

from brisknet.data import is_path
from brisknet.errors import InputError, import_extra
from brisknet.files import replacing
from brisknet.model.model import Model, load
from brisknet.outputs import AnyPath, check_outputs

__all__ = ["Port", "export"]


class Port(NamedTuple):
    """One of an exported model's inputs or outputs."""

    name: str
    type: str
    shape: tuple[int | str, ...]
    meaning: str


def export(model: Any, path: AnyPath) -> tuple[list[Port], list[Port]]:
    """Write a Model, a NeuralNetwork or a model file as ONNX, and return its inputs and outputs.

    ONNX Runtime then takes raw pixels or raw columns, and gives what `predict` gives.
    """
    onnx = import_extra("onnx", "export", "Exporting to ONNX")
    from brisknet.model.onnx.writing import as_onnx

    check_outputs([path], [model if is_path(model) else None])
    written = as_onnx(_as_model(model))
    with replacing(path) as draft:
        draft.write_bytes(written.SerializeToString())

    def port(declared: Any) -> Port:
        tensor = declared.type.tensor_type
        name = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).name.replace(
            "object", "string"
        )
        shape = tuple(size.dim_param or size.dim_value for size in tensor.shape.dim)
        return Port(declared.name, name, shape, declared.doc_string)

    return list(map(port, written.graph.input)), list(map(port, written.graph.output))


def _as_model(source: Any) -> Model:
    if is_path(source):
        return load(source)
    model = source.to_model() if hasattr(source, "to_model") else getattr(source, "model_", source)
    if not isinstance(model, Model):
        raise InputError(
            f"Expected a Model, a NeuralNetwork or a model file, found {type(source).__name__}. "
            "To export an estimator, fit it, save it, and pass the file."
        )
    return model
