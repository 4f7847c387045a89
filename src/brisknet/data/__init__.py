"""Files, folders and names in; pictures and tables out."""

from brisknet.data.pictures import Pictures

__all__ = ["Pictures"]
