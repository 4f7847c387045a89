"""The three-layer sigmoid network of "Make Your Own Neural Network", and its backquery.

python examples/classic.py [DATA]      On `mnist`, it scores about 97.3%.
"""

import sys

from brisknet import NeuralNetwork, plot

data = sys.argv[1] if sys.argv[1:] else "mnist-sample"

net = NeuralNetwork(inputnodes=784, hiddennodes=200, outputnodes=10, learningrate=0.1, seed=0)
net.fit(data, epochs=5)
print(f"Test accuracy: {net.score(data):.2%}")

plot.backquery(net).figure.savefig("backquery.png")
print("Drew what the network takes each digit to look like, in backquery.png")
