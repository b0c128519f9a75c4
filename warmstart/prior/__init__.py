"""What the nearest past problems say about each candidate in the user's space."""

from warmstart.prior.dataset import Dataset
from warmstart.prior.fronts import FrontPrior
from warmstart.prior.metrics import nmse_scorer, stored_metric
from warmstart.prior.neighbors import Neighbor, find_neighbors, neighbor_table
from warmstart.prior.prior import Forecast, Prior
from warmstart.prior.settings import NoAdviceError, Settings

__all__ = [
    "Dataset",
    "Forecast",
    "FrontPrior",
    "Neighbor",
    "NoAdviceError",
    "Prior",
    "Settings",
    "find_neighbors",
    "neighbor_table",
    "nmse_scorer",
    "stored_metric",
]
