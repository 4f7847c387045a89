"""A 1-10-1 network with tanh on both layers, fitted to a noisy parabola.

python examples/curve.py      The noise alone gives an RMSE of about 0.02.
"""

import numpy as np

import brisknet

x = np.linspace(-0.5, 0.5, 200)
points = {"x": x, "y": x**2 + np.random.default_rng(0).normal(0, 0.02, 200)}

model = brisknet.train(points, target="y", recipe="curve")
print(f"RMSE: {model.evaluate(points).rmse:.4f}")

brisknet.plot.fitted_curve(model, points).figure.savefig("curve.png")
print("Drew the points and the curve, in curve.png")
