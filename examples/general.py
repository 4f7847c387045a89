"""The general network, updated after every row, with all three stopping rules.

python examples/general.py      It learns whether a point lies inside a circle.
"""

import numpy as np

import brisknet

x, y = np.random.default_rng(0).uniform(-10, 10, (2, 400))
points = {"x": x, "y": y, "place": np.where(np.hypot(x, y) < 8, "inside", "outside")}

model = brisknet.train(
    points,
    target="place",
    members=1,
    scaling="unit",
    hidden=[8],
    activation="sigmoid",
    start="uniform",
    optimizer="sgd",
    schedule="constant",
    rate=0.05,
    batch=1,
    stop_change=0.001,  # Stop when no weight moves by more than this in an epoch,
    stop_error=0.03,  # or when fewer than 3% of the rows are wrong,
    epochs=2000,  # or after this many epochs.
)
history = model.histories[0]
print(f"Stopped by the {history.stopped_by} rule, after {history.epochs} epochs")
print(f"Accuracy on these points: {model.evaluate(points).accuracy:.2%}")
