"""An estimator in the one model file, which `brisknet.load` and the commands also read."""

from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from sklearn.base import is_classifier

from brisknet import model
from brisknet.errors import InputError
from brisknet.estimators.parameters import check_parameters
from brisknet.features.matrix import MatrixEncoder
from brisknet.training.history import History

if TYPE_CHECKING:
    from brisknet.estimators.base import BaseMLP

MLP = TypeVar("MLP", bound="BaseMLP")

_CURVES = {"loss_curve_": "loss", "validation_loss_curve_": "validation_loss"}
# What the model does not already hold, by the types that it may have.
_NUMBER = (int, float, type(None))
_ATTRIBUTES: dict[str, Any] = {
    **dict.fromkeys(("n_iter_", "t_", "_no_improvement_count", "_has_sparse_labels"), int),
    **dict.fromkeys(("loss_", "best_loss_", "best_validation_score_"), _NUMBER),
    "validation_scores_": (list, type(None)),
    "_optimizer": (dict, type(None)),
}


def save(mlp: "BaseMLP", path: str | PathLike[str]) -> None:
    network, state = mlp._network(), mlp.__getstate__()
    curves = {curve: state[name] for name, curve in _CURVES.items() if state.get(name)}
    names = state.get("feature_names_in_")
    attributes = {name: state[name] for name in _ATTRIBUTES if name in state}
    model.Model(
        MatrixEncoder(network.sizes[0], None if names is None else tuple(names)),
        mlp._file_target(),
        [network],
        {name: _as_saved(value) for name, value in mlp.get_params(deep=False).items()},
        [History(curves)],
        {"estimator": {"kind": _kind(mlp), "attributes": attributes}},
    ).save(path)


def load(cls: type[MLP], path: str | PathLike[str]) -> MLP:
    saved, mlp = model.load(path), cls()
    extras = saved.extras.get("estimator")
    if not isinstance(extras, dict) or extras.get("kind") != _kind(mlp):
        raise InputError(f"{path} was not saved by an {_kind(mlp)}. Open it with brisknet.load.")
    try:
        mlp.set_params(**{name: _as_given(name, value) for name, value in saved.settings.items()})
        check_parameters(mlp, mlp._rules)
        mlp.__setstate__(_attributes(saved, extras["attributes"]))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or from a newer Brisknet: {error}") from error
    return mlp


def _attributes(saved: model.Model, kept: dict[str, Any]) -> dict[str, Any]:
    if not all(isinstance(value, _ATTRIBUTES[name]) for name, value in kept.items()):
        raise ValueError("Its record of training is not valid.")
    (network,), (history,) = saved.networks, saved.histories
    attributes = kept | {
        "coefs_": list(network.weights),
        "intercepts_": list(network.parameters[len(network.weights) :]),
        "out_activation_": "logistic" if network.output == "sigmoid" else network.output,
        "n_features_in_": network.sizes[0],
        "n_layers_": len(network.sizes),
        "n_outputs_": network.sizes[-1],
    }
    if "best_loss_" in kept:  # lbfgs keeps no curves.
        attributes["loss_curve_"] = history.curves.get("loss", [])
        attributes["validation_loss_curve_"] = history.curves.get("validation_loss")
    if saved.encoder.columns:
        attributes["feature_names_in_"] = np.array(saved.encoder.columns, object)
    if saved.classes is not None:
        attributes["classes_"] = np.array(saved.classes.tolist())
    elif saved.target.kind == "multilabel":
        attributes["classes_"] = np.arange(network.sizes[-1])
    return attributes


def _kind(mlp: "BaseMLP") -> str:
    return "MLPClassifier" if is_classifier(mlp) else "MLPRegressor"


def _as_saved(value: Any) -> Any:
    """A parameter as JSON. Code, and a random generator, become None."""
    if isinstance(value, dict):
        return {"keys": list(value), "values": list(value.values())}  # JSON's keys are only text.
    if hasattr(value, "__len__") and not isinstance(value, str):
        return None if any(map(callable, value)) else [_as_saved(item) for item in value]
    return None if callable(value) or isinstance(value, np.random.RandomState) else value


def _as_given(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return dict(zip(value["keys"], value["values"], strict=True))
    if isinstance(value, list):
        items = [_as_given(name, item) for item in value]
        return tuple(items) if name == "hidden_layer_sizes" else items
    return value
