"""Pictures of weight space, data space, losses and learning.

Each function draws on `ax` and returns it. Without one it makes a figure through pyplot, which a notebook
shows, `plt.show()` opens and `ax.figure.savefig` saves.
"""

from toolkit.plot.data_space import data
from toolkit.plot.learning import curves
from toolkit.plot.loss_shapes import losses
from toolkit.plot.movie import Movie, animation
from toolkit.plot.weight_space import landscape

__all__ = ["Movie", "animation", "curves", "data", "landscape", "losses"]
