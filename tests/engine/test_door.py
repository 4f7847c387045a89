"""Compiled code checks no bounds, so whatever could lead it astray is refused first."""

import copy

import numpy as np
import pytest
from scipy import sparse

from brisknet import InputError
from brisknet.engine import Examples, Network, NotFiniteError, Objective, Optimiser, Rows, Trainer

ONES = np.ones((4, 3), np.float32)


def step(examples, order=(0, 1), rates=(0.1,)):
    trainer = Trainer(Network([np.ones((3, 2), np.float32)], None), Objective(), Optimiser(), 2)
    list(trainer.train(examples, np.array(order), np.array(rates)))


@pytest.mark.parametrize(
    ("weights", "biases", "message"),
    [
        ([], None, "needs a layer"),
        ([ONES], [], "for every layer or for none"),
        ([ONES, ONES], None, r"layer 2 have shape \(4, 3\).* 3 inputs"),
        ([ONES[0]], None, "expected a matrix"),
        ([ONES[:0]], None, "expected a matrix"),
        ([ONES], [ONES[:, 0]], "has 3 outputs"),
        ([ONES], [np.ones(3)], "all float32 or all float64"),
        ([ONES.astype(int)], None, "all float32 or all float64"),
    ],
)
def test_inconsistent_networks(weights, biases, message):
    with pytest.raises(InputError, match=message):
        Network(weights, biases)


@pytest.mark.parametrize(
    ("rows", "targets", "message"),
    [
        (np.ones((4, 5)), np.zeros(4, int), "rows of 3 inputs, found 5"),
        (np.ones(4), np.zeros(4, int), "Expected a matrix"),
        ([["a"] * 3] * 4, np.zeros(4, int), "matrix of numbers"),
        (ONES, np.zeros(3, int), "Expected 4 class numbers"),
        (ONES, np.zeros(4), "found float64"),
        (ONES, np.arange(4), "from 0 to 1, found 0 to 3"),
        (ONES, np.full(4, -1), "found -1"),
        (ONES, ONES, "2 targets a row, found 3"),
    ],
)
def test_examples_that_do_not_fit(rows, targets, message):
    with pytest.raises(InputError, match=message):
        step(Examples(Rows(rows), targets))


@pytest.mark.parametrize(
    ("order", "rates"), [((0, 4), (0.1,)), ((-1, 0), (0.1,)), ((0, 1, 2), (0.1,))]
)
def test_orders_and_rates_that_do_not_fit(order, rates):
    with pytest.raises(InputError):
        step(Examples(Rows(ONES), np.zeros(4, int)), order, rates)


@pytest.mark.parametrize(
    ("form", "part", "value"),
    [
        *[(form, "indices", value) for form in ("csr", "csc") for value in (-1, 10**6)],
        *[(form, "indptr", value) for form in ("csr", "csc") for value in (-1, 10**6)],
        ("coo", "col", 10**6),
        ("coo", "row", -1),
    ],
)
def test_malformed_sparse_matrices(form, part, value):
    matrix = sparse.coo_array(ONES).asformat(form)
    getattr(matrix, part)[1] = value
    with pytest.raises(InputError, match="malformed"):
        Rows(matrix)


def test_a_loss_needs_its_output():
    with pytest.raises(InputError, match="poisson needs exp outputs, not softmax"):
        Trainer(Network([ONES], None), Objective("poisson"), Optimiser(), 2)


@pytest.mark.parametrize("rows", [0, 2, 5000])
def test_strided_and_read_only_arrays(rows):
    rng = np.random.default_rng(0)
    weights, x = rng.normal(size=(40, 60)).T[::2], rng.normal(size=(rows, 60))[:, ::2]
    weights.flags.writeable = x.flags.writeable = False
    found = Network([weights], [weights[0]], output="identity").predict(Rows(x))
    np.testing.assert_allclose(found, x @ weights + weights[0], atol=1e-12)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("rows", [1, 5000])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_nothing_is_predicted_from_a_number_that_is_not_finite(value, rows, form):
    x = np.ones((rows, 4), np.float32)
    x[-1, -1] = value
    with pytest.raises(NotFiniteError):
        Network([ONES], None, output="tanh").predict(Rows(form(x)))


def test_edits_reach_the_network_and_not_its_copies():
    network = Network([ONES.copy()], None, output="identity")
    assert network.predict(Rows(ONES.T))[0, 0] == 4
    twin = copy.deepcopy(network)
    network.weights[0][0, 0] = 10
    assert [each.predict(Rows(ONES.T))[0, 0] for each in (network, twin)] == [13, 4]
