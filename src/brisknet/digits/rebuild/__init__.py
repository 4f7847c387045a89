"""Making the reader's network from MNIST and generated strokes."""
