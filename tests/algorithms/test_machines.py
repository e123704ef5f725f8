import numpy as np

import toolkit as tk
from tests import naive

X, CLASSES = tk.datasets.four_classes()


def test_keslers_construction_follows_a_naive_loop():
    Y = naive.patterns(X, np.ones(40))
    a = [Y[0] * 0] * 4
    for y, own in list(zip(Y, CLASSES - 1)) * 12:
        for rival in range(4):
            if rival != own and a[own] @ y <= a[rival] @ y:
                a[own], a[rival] = a[own] + y, a[rival] - y
    np.testing.assert_allclose(tk.linear_machine(X, CLASSES, max_epochs=12).a, np.array(a, float), atol=1e-10)


def test_three_separable_classes_are_learnt_in_the_users_labels():
    names = np.array(["one", "two", "three", "four"])[CLASSES - 1][10:]
    machine = tk.linear_machine(X[10:], names)
    assert (machine.status, machine.errors) == (tk.Status.CONVERGED, 0)
    assert machine.predict(X[10:]).tolist() == names.tolist()
    assert "g[three](x)" in str(machine)


def test_least_squares_is_the_pseudoinverse_of_indicators():
    machine = tk.linear_machine(X, CLASSES, method="least_squares")
    np.testing.assert_allclose(machine.a.T, np.linalg.pinv(np.c_[np.ones(40), X]) @ np.eye(4)[CLASSES - 1])
    assert machine.errors == (machine.predict(X) != CLASSES).sum() > 0


def test_the_advice_suits_many_classes():
    assert "least_squares" in tk.linear_machine([0, 1, 2, 3], list("abca"), max_epochs=2).advice
