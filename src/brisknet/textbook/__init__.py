"""The three-layer sigmoid network of Tariq Rashid's "Make Your Own Neural Network"."""

from brisknet.textbook.network import NeuralNetwork

__all__ = ["NeuralNetwork"]
