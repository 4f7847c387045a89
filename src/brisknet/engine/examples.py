"""Data as the engine takes it. Compiled code checks no bounds, so all is checked here, once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from brisknet.errors import InputError


class NotFiniteError(InputError):
    def __init__(
        self, message: str = "The inputs hold NaN, infinity or too large a number."
    ) -> None:
        super().__init__(message)


class Rows:
    """A matrix of inputs: `values * scale + offset`, from an array or a SciPy sparse matrix.

    Bytes stay bytes, so pictures take a quarter of the memory. Zeros are found and skipped.
    """

    def __init__(self, values: Any, scale: float = 1.0, offset: float = 0.0) -> None:
        self.is_sparse = hasattr(values, "tocsr")
        self.values: Any = values if self.is_sparse else np.asarray(values)
        self.scale, self.offset = scale, offset
        if self.values.ndim != 2 or self.values.dtype.kind not in "biuf":
            raise InputError(
                "Expected a matrix of numbers with a row for each example, "
                f"found {self.values.dtype} of shape {self.values.shape}."
            )
        if self.is_sparse:
            if offset:
                raise InputError("A sparse matrix cannot be offset: it would have no zeros.")
            self.values = checked_csr(values)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, rows: slice | np.ndarray) -> "Rows":
        return Rows(self.values[rows], self.scale, self.offset)

    def compressed(self, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A sparse matrix's scaled values, where each row starts among them, and their columns."""
        matrix = self.values
        return (
            np.ascontiguousarray(
                matrix.data if self.scale == 1 else matrix.data * self.scale, dtype
            ),
            np.ascontiguousarray(matrix.indptr, np.int64),
            np.ascontiguousarray(matrix.indices, np.int32),
        )

    def zero_share(self) -> float:
        """Roughly how much of a dense matrix is zero."""
        sample = self.values[:: max(1, len(self) // 32)]
        return 0 if self.offset else 1 - np.count_nonzero(sample) / max(1, sample.size)


def checked_csr(matrix: Any) -> Any:
    """A sparse matrix in compressed rows. SciPy trusts its indices, even when converting."""
    try:
        if matrix.format in ("csr", "csc", "bsr"):
            parts = matrix.data, matrix.indices, matrix.indptr
            matrix = type(matrix)(parts, shape=matrix.shape)  # The check may replace these arrays.
            matrix.check_format(full_check=True)
            if (np.diff(matrix.indptr) < 0).any():  # SciPy skips this if there are no values.
                raise ValueError("indptr must not decrease")
        elif matrix.format == "coo":
            matrix = type(matrix)((matrix.data, matrix.coords), shape=matrix.shape)
        else:
            return checked_csr(matrix.tocsr())
    except ValueError as error:
        raise InputError(f"The sparse matrix is malformed: {error}.") from error
    return matrix.tocsr()


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows with what to learn from them.

    `targets` is a vector of class numbers, or a matrix with a column for each output. With class
    numbers and a single output, that output stands for class 1.
    """

    rows: Rows
    targets: np.ndarray
    weights: np.ndarray | None = None

    def __post_init__(self) -> None:
        targets, count = self.targets, len(self.rows)
        kinds = {1: "iu", 2: "biuf"}.get(targets.ndim, "")
        if targets.dtype.kind not in kinds or len(targets) != count:
            raise InputError(
                f"Expected {count} class numbers or rows of targets, "
                f"found {targets.dtype} of shape {targets.shape}."
            )
        if self.weights is not None and self.weights.shape != (count,):
            raise InputError(f"Expected {count} weights, found shape {self.weights.shape}.")

    @property
    def has_labels(self) -> bool:
        return self.targets.ndim == 1

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice | np.ndarray) -> "Examples":
        weights = None if self.weights is None else self.weights[rows]
        return Examples(self.rows[rows], self.targets[rows], weights)
