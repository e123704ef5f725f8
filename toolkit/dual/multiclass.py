"""The SVM for many classes: one for each pair of them, or one for each against the rest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from toolkit.checks import Classes, check_queries, check_single, is_sparse
from toolkit.dual import members as solver
from toolkit.dual.cancellation import may_cancel
from toolkit.dual.confirm import confirmed
from toolkit.dual.fit import Fit
from toolkit.dual.members import Members
from toolkit.dual.monomials import Monomials
from toolkit.dual.report import Report, status_of
from toolkit.dual.task import Task
from toolkit.dual.voting import WORST_FIRST, Machines, most_votes, tally
from toolkit.results import Classifier, Status, first_status
from toolkit.runtime import Array, Ordinary, boundary, pytree, static

STRATEGIES = {"ovo": "one against one", "ovr": "each against the rest"}


class Scheme:
    """Which two-class problems there are. In a pair the later class is positive, as it would be alone."""

    def __init__(self, codes: np.ndarray, classes: int, pairwise: bool) -> None:
        self.codes, self.classes, self.pairwise = codes, classes, pairwise
        own, column = np.arange(classes)[:, None], np.arange(classes - pairwise)
        rival = column + (column >= own)
        first, second = np.minimum(own, rival), np.maximum(own, rival)
        pair = first * (2 * classes - first - 3) // 2 + second - 1
        member, positive = (pair, own > rival) if pairwise else (column + 0 * own, own == column)
        self.member_at = member[codes]
        """For each row, the problems that it is in."""
        self.order = np.argsort(self.member_at.ravel(), stable=True)
        starts = np.r_[0, np.bincount(self.member_at.ravel()).cumsum()]
        signs = np.where(positive, 1.0, -1.0)[codes].ravel()[self.order]
        self.members = Members(self.order // len(column), signs, starts)

    def __len__(self) -> int:
        return len(self.members.starts) - 1

    def by_row(self, values: Array) -> Array:
        """Values that lie end to end, in the shape of `member_at`."""
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(places))
        return values[places].reshape(self.member_at.shape)

    def classes_of(self, member: int, classes: Classes) -> Classes:
        if not self.pairwise:
            return False, True
        places = self.members.places(member)
        codes = self.codes[self.members.rows[places]]
        return classes[codes.min()], classes[codes.max()]


@pytree
class MulticlassFit(Classifier):
    """SVMs that choose among many classes. It has converged if they all have."""

    task: Task
    scheme: Scheme = static()
    found: Report
    monomials: Monomials | None = static()
    statuses: Array
    """Of each two-class fit, as integers."""

    errors: ClassVar[Any] = property(lambda self: self._errors())  # type: ignore[misc]
    """How many training rows `predict` gets wrong. It can take as long as the fit, so it waits to be read."""

    @property
    def fits(self) -> list[Fit]:
        """One for each pair (0, 1), (0, 2), … on its own rows, or for each class as True against False."""
        return [self.fit_of(member) for member in range(len(self.scheme))]

    def fit_of(self, member: int) -> Fit:
        check_single(np.ndim(self.status))
        members, call = self.scheme.members, boundary(self.found.alpha, self.task)
        rows, signs = members.rows[members.places(member)], members.signs[members.places(member)]
        found, classes = members.report_of(member, self.found), self.scheme.classes_of(member, self.classes)
        found = call.fetch(found) if isinstance(call, Ordinary) else found
        fit = self.task.on_rows(rows).fit(call, signs, classes, found, self.monomials)
        return confirmed(fit) if isinstance(self.status, Status) else fit

    def machines(self) -> tuple[np.ndarray, Machines]:
        """The support's rows, and the machines on standardised rows. A pair's first class is positive."""
        scheme, task, found = self.scheme, self.task, self.found
        sign, u = -1 if scheme.pairwise else 1, found.alpha * scheme.members.signs
        coefficients = sign * scheme.by_row(u)
        used = boundary(coefficients).rows_in_use(coefficients)
        used = used[scheme.codes[used].argsort(stable=True)]
        weights = found.w
        if is_sparse(task.X) and task.kernel.name == "linear":
            by_member = type(task.X)(
                (u, scheme.members.rows, scheme.members.starts), (len(scheme), len(scheme.codes))
            )
            weights = by_member @ task.X
        support = used if task.kernel.name == "precomputed" else task.X[used]
        counts = tuple(np.bincount(scheme.codes[used], minlength=scheme.classes).tolist())
        return used, Machines(
            kernel=task.kernel,
            support=support if task.scaling is None else task.scaling.rows(support),
            coefficients=coefficients[used],
            counts=counts if scheme.pairwise else None,
            offsets=sign * found.offset,
            weights=None if weights is None else sign * weights,
            monomials=self.monomials,
        )

    def _scores(self, X: Any) -> Array:
        if self.status is Status.NOT_SEPARABLE:
            raise ValueError(f"This fit has nothing to predict with. {self.advice}")
        check_single(np.ndim(self.status))
        task, scheme = self.task, self.scheme
        linear = task.kernel.name == "linear" and task.scaling is None and isinstance(self.status, Status)
        points, single = check_queries(X, task.X.shape[1], sparse=linear or is_sparse(task.X))
        bands = self.machines()[1].scores(points if task.scaling is None else task.scaling.rows(points))
        if scheme.pairwise:
            scores = tally(bands, scheme.classes)
        else:
            scores = boundary(points, self.found).xp.concatenate([band.T for band in bands])
        return scores[0] if single else scores

    def _choose(self, scores: Array) -> Array:
        return most_votes(scores) if self.scheme.pairwise else scores.argmax(-1)

    def _errors(self) -> Any:
        counted = self.task.sample_weight > 0
        if self.status is Status.NOT_SEPARABLE:
            return counted.sum()
        return (counted & (self._choose(self._scores(self.task.X)) != self.scheme.codes)).sum()

    def title(self, member: int) -> str:
        if not self.scheme.pairwise:
            return f"Class {self.classes[member]} against the rest"
        return "Class {} against {}".format(*self.scheme.classes_of(member, self.classes))

    def equation(self, names: Sequence[str] | None = None) -> str:
        """A line for each two-class fit."""
        return "\n".join(
            f"{self.title(member)}: {fit.equation(names)}" for member, fit in enumerate(self.fits)
        )

    def _summary(self) -> list[str]:
        return [f"{len(self.scheme)} two-class fits for {len(self.classes)} classes, {self.task.kernel}"]

    @property
    def advice(self) -> str:
        if np.ndim(self.status) or self.status == Status.CONVERGED:
            return super().advice
        member = int(np.argmax(self.statuses == self.status))
        return f"{self.title(member)}: {self.fit_of(member).advice}"


def _confirmed(task: Task, members: Members, found: Report, monomials: Monomials | None) -> np.ndarray:
    """The members' statuses. Those in doubt are confirmed as one fit is, and `found` takes any mending."""
    call, doubtful = Ordinary(), ~found.optimal
    if task.scaling is not None:
        task = replace(task, X=task.scaling.rows(task.X), scaling=None)
    if found.w is not None:
        longest = task.kernel.of_products(call.squared_lengths(task.X).max())
        doubtful |= may_cancel(np.add.reduceat(found.alpha, members.starts[:-1]), longest, found.w.shape[1])
    statuses = np.full(len(doubtful), Status.CONVERGED, int)
    for member in np.flatnonzero(doubtful).tolist():
        places, own = members.places(member), call.fetch(members.report_of(member, found))
        fit = task.on_rows(members.rows[places]).fit(call, members.signs[places], (-1, 1), own, monomials)
        fit = confirmed(fit)
        statuses[member] = fit.status
        if found.w is not None and fit.status == Status.CONVERGED:
            found.offset[member], found.w[member] = fit.offset, fit.coefficients if monomials else fit.w
    return statuses


def solved(task: Task, codes: np.ndarray, classes: Classes, strategy: str) -> MulticlassFit:
    """`codes` has each row's index among the classes."""
    call, scheme = boundary(task.X, task), Scheme(codes, len(classes), strategy == "ovo")
    found, monomials = solver.solved(call, task, scheme.members)
    if call.traced:
        refuted = [found.witness[scheme.members.places(member)].any() for member in range(len(scheme))]
        statuses = status_of(call, found, call.xp.stack(refuted))
    else:
        statuses = _confirmed(task, scheme.members, found, monomials)
    return MulticlassFit(  # type: ignore[call-arg]
        name=f"SVM, {STRATEGIES[strategy]}",
        classes=classes,
        status=first_status(call, *(((statuses == each).any(), each) for each in WORST_FIRST)),
        names=task.names,
        task=replace(task, X=task.X.copy()),
        scheme=scheme,
        found=found,
        monomials=monomials,
        statuses=statuses,
    )
