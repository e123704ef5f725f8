"""Pictures of weight space, data space and learning.

Each function draws on `ax` and returns it. Without one it makes a figure of its own, outside pyplot, which a
notebook shows and `ax.figure.savefig` saves. For a window, pass an `ax` from pyplot.
"""

from toolkit.plot.data_space import data
from toolkit.plot.learning import curves
from toolkit.plot.movie import Movie, animation
from toolkit.plot.weight_space import landscape

__all__ = ["Movie", "animation", "curves", "data", "landscape"]
