"""The book's 784-100-10 shape, with ReLU, Adam, a falling rate and rotated copies.

python examples/modern.py [DATA]      On `mnist`, it passes 98.1%.
"""

import sys

import brisknet

data = sys.argv[1] if sys.argv[1:] else "mnist-sample"

model = brisknet.train(data, hidden=[100], epochs=10, rotations=10)
print(f"Test accuracy: {model.evaluate(data).accuracy:.2%}")
