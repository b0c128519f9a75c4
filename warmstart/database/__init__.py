"""Past problems: their meta-features, and what each configuration scored on them."""

from warmstart.database.database import MetaDatabase
from warmstart.database.records import Catalog, Problem, Surface

__all__ = ["Catalog", "MetaDatabase", "Problem", "Surface"]
