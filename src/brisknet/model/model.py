"""Preprocessing, networks and target, as one thing that predicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from brisknet.features import Encoder, State
from brisknet.features.targets import Target

if TYPE_CHECKING:
    from brisknet.engine import Network
    from brisknet.training import History


@dataclass(eq=False)
class Model:
    """encoder -> the mean of the networks' outputs -> target."""

    encoder: Encoder
    target: Target
    networks: Sequence["Network"]
    settings: State = field(default_factory=dict)
    histories: Sequence["History"] = ()
    extras: State = field(default_factory=dict)
