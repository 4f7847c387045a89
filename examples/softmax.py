"""Softmax regression: no hidden layer, and plain gradient descent on the squared error.

python examples/softmax.py [DATA]      On `mnist`, it scores about 91.5%.
"""

import sys

import brisknet

data = sys.argv[1] if sys.argv[1:] else "mnist-sample"

model = brisknet.train(data, recipe="softmax")
for epoch, error in enumerate(model.histories[0].curves["test_error"], 1):
    print(f"Test accuracy after epoch {epoch}: {1 - error:.2%}")

brisknet.plot.weights(model).figure.savefig("weights.png")
print("Drew each digit's weights, in weights.png")
