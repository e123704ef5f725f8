"""The worked study: three exercises on the perceptron, descent and the SVM."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib.style

from toolkit.study import agreement, landscapes, margins, paths, sealed

INTRODUCTION = """\
# A worked study of linear classifiers

`toolkit study` computes every number and figure on this page. Parts 2 and 3 follow chapter 5 of Duda, Hart
and Stork, *Pattern Classification*, second edition, whose algorithm and equation numbers are used here.

1. [The perceptron with offset](#1-the-perceptron-with-offset)
2. [Criteria and descent paths](#2-criteria-and-descent-paths)
3. [The support vector machine](#3-the-support-vector-machine)
"""

FILES = ("README.md", *agreement.FIGURES, *paths.FIGURES, *margins.FIGURES)


def run(out: Path) -> str:
    """Work the study, write its page and figures in the folder `out`, and return a summary.

    If that would replace a file that the study did not write, or one edited since, it writes nothing.
    """
    out = Path(out)
    sealed.check(out, FILES)
    # XLA compiles without holding the interpreter, so this thread draws while the others wait for it.
    with ThreadPoolExecutor(2) as pool, matplotlib.style.context("default"):
        runs, fits = pool.submit(paths.solve), pool.submit(margins.solve)
        overview = landscapes.criteria_figure()
        parts = [agreement.work(), paths.work(overview, runs.result()), margins.work(fits.result())]
    page = "\n".join([INTRODUCTION, *(part.text for part in parts)])
    figures = {name: image for part in parts for name, image in part.figures.items()}
    sealed.write(out, {"README.md": page.encode(), **figures})
    closing = f"The worked answers are in {out / 'README.md'}, with {len(figures)} figures."
    return "\n\n".join([*(part.summary for part in parts), closing])
