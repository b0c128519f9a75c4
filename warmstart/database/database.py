"""A view of one database file, with some families left out."""

from __future__ import annotations

import copy
import json
import os
import warnings
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from warmstart.database import file
from warmstart.database.records import Catalog, Surface

SHIPPED = Path(__file__).with_name("shipped.sqlite")


class MetaDatabase:
    """Past problems to start a search from, read from a file when they are needed.

    Parameters
    ----------
    path : path-like
        A meta-database file. `MetaDatabase.shipped` gives the one in the package.

    Examples
    --------
    >>> "iris" in set(MetaDatabase.shipped().problems().family)
    True
    >>> "iris" in set(MetaDatabase.shipped().without(families=["iris"]).problems().family)
    False
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        resolved = Path(path).resolve()
        # The shipped file is somewhere else on the machine that unpickles a search.
        self._path = None if resolved == SHIPPED.resolve() else resolved
        self._left_out: frozenset[str] = frozenset()

    @classmethod
    def shipped(cls) -> MetaDatabase:
        """Return the database that comes with the package."""
        return cls(SHIPPED)

    @property
    def path(self) -> Path:
        """The database's file."""
        return self._path or SHIPPED

    def __repr__(self) -> str:
        whole = f"MetaDatabase({str(self._path)!r})" if self._path else "MetaDatabase.shipped()"
        return f"{whole}.without(families={sorted(self._left_out)})" if self._left_out else whole

    def without(self, *, families: Iterable[str]) -> MetaDatabase:
        """Return a view that lacks these families. The file is not changed."""
        left_out = {families} if isinstance(families, str) else set(families)
        with file.read(self.path) as db:
            known = {family for (family,) in db.execute("SELECT DISTINCT family FROM problems")}
        # A misspelt family would stay in, and flatter a benchmark.
        for family in sorted(left_out - known):
            similar = sorted(k for k in known if family in k) or get_close_matches(family, known)
            hint = f" Similar names: {', '.join(similar)}." if similar else ""
            warnings.warn(
                f"The database has no family {family!r} to leave out.{hint}", stacklevel=2
            )
        view = copy.copy(self)
        view._left_out |= left_out
        return view

    def problems(self) -> pd.DataFrame:
        """Return each problem's name, family, task and public source."""
        with file.read(self.path) as db:
            rows = db.execute("SELECT name, family, task, source FROM problems").fetchall()
        table = pd.DataFrame(rows, columns=["name", "family", "task", "source"])
        return table[~table.family.isin(self._left_out)].reset_index(drop=True)

    def catalog(self, learner: str, task: str, measure: str, features: Sequence[str]) -> Catalog:
        """Return the problems of a task that have this measure, with these meta-features."""
        with file.read(self.path) as db:
            feature_sets = db.execute("SELECT id, names FROM feature_sets").fetchall()
            rows = db.execute(
                "SELECT id, name, family, feature_set, features FROM surfaces JOIN problems"
                " ON id = problem WHERE learner = ? AND measure = ? AND task = ? ORDER BY problem",
                (learner, measure, task),
            ).fetchall()
        rows = [row for row in rows if row[2] not in self._left_out]
        ids, names, families, sets, blobs = ([row[i] for row in rows] for i in range(5))
        values = np.full((len(rows), len(features)), np.nan)
        for feature_set, stored in feature_sets:
            position = {name: i for i, name in enumerate(json.loads(stored))}
            members = np.flatnonzero(np.equal(sets, feature_set))
            table = np.frombuffer(b"".join(blobs[i] for i in members), "<f4")
            for column, name in enumerate(features):
                if name in position:
                    values[members, column] = table[position[name] :: len(position)]
        return Catalog(ids, names, families, values)

    def surfaces(self, learner: str, ids: Sequence[int], measures: Sequence[str]) -> list[Surface]:
        """Return these problems' surfaces, with those of `measures` that they have."""
        designs: dict[int, dict[str, np.ndarray]] = {}
        surfaces: dict[int, Surface] = {}
        with file.read(self.path) as db:
            for problem, measure, design, cells in db.execute(
                "SELECT problem, measure, design, cells FROM surfaces WHERE learner = ?"
                f" AND measure IN ({_slots(measures)}) AND problem IN ({_slots(ids)})",
                (learner, *measures, *ids),
            ).fetchall():
                if design not in designs:
                    query = "SELECT names, points FROM designs WHERE id = ?"
                    names, points = db.execute(query, (design,)).fetchone()
                    names = json.loads(names)
                    columns = file.unpack(points).reshape(len(names), -1)
                    designs[design] = dict(zip(names, columns, strict=True))
                surface = surfaces.setdefault(problem, Surface(designs[design], {}))
                surface.measures[measure] = file.unpack(cells)
        return [surfaces[problem] for problem in ids]


def _slots(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
