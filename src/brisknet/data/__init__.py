"""Files, folders and names in; pictures and tables out."""

from brisknet.data.datasets import Dataset, Form, Split, as_split, is_path, open_dataset
from brisknet.data.locating import is_model_file
from brisknet.data.pictures import Pictures

__all__ = [
    "Dataset",
    "Form",
    "Pictures",
    "Split",
    "as_split",
    "is_model_file",
    "is_path",
    "open_dataset",
]
