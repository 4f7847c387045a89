"""Rebuild the reader's network from MNIST and generated strokes."""

import argparse

from brisknet.data import Pictures, open_dataset
from brisknet.digits.models import SHIPPED
from brisknet.digits.rebuild.training import CELLS, rebuild
from brisknet.errors import InputError
from brisknet.fitting.watcher import PrintingWatcher
from brisknet.outputs import check_outputs


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m brisknet.digits.rebuild", description=__doc__)
    parser.add_argument("mnist", nargs="?", default="mnist", help="a name or a folder of IDX files")
    parser.add_argument("--cells", type=int, default=CELLS, help="how many to train on")
    parser.add_argument("--out", default=SHIPPED, help="by default, the file in the package")
    options, watcher = parser.parse_args(arguments), PrintingWatcher()
    if options.cells < 1000:
        parser.error("--cells must be at least 1000")
    try:
        dataset = open_dataset(options.mnist, remark=watcher.remark)
        check_outputs([options.out], dataset.files)
        mnist = dataset.train
        if not isinstance(mnist, Pictures) or mnist.shape != (28, 28) or mnist.labels is None:
            raise InputError(f"Expected MNIST's labelled 28 x 28 digits in {options.mnist}.")
        rebuild(mnist, options.cells, watcher).save(options.out)
    except InputError as error:
        parser.exit(1, f"Error: {error}\n")
    watcher.remark(f"Wrote {options.out}.")


if __name__ == "__main__":
    main()
