"""The SQLite file format, which ``docs/database.md`` describes."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from warmstart.database.records import Problem

APPLICATION_ID = int.from_bytes(b"warm")
FORMAT_VERSION = 1

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE feature_sets (id INTEGER PRIMARY KEY, names TEXT NOT NULL UNIQUE);
CREATE TABLE designs (id INTEGER PRIMARY KEY, names TEXT NOT NULL, points BLOB NOT NULL);
CREATE TABLE problems (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    family TEXT NOT NULL,
    task TEXT NOT NULL,
    feature_set INTEGER NOT NULL REFERENCES feature_sets,
    features BLOB NOT NULL,
    source TEXT NOT NULL
);
CREATE TABLE surfaces (
    learner TEXT NOT NULL,
    measure TEXT NOT NULL,
    problem INTEGER NOT NULL REFERENCES problems,
    design INTEGER NOT NULL REFERENCES designs,
    cells BLOB NOT NULL,
    UNIQUE (learner, measure, problem)
);
"""


def pack(values: np.ndarray) -> bytes:
    """Encode floats. With their like bytes side by side, they compress to about half."""
    planes = np.ascontiguousarray(values, "<f4").view(np.uint8).reshape(-1, 4).T
    return zlib.compress(planes.tobytes(), 9)


def unpack(blob: bytes) -> np.ndarray:
    """Decode what `pack` made, as a flat array."""
    planes = np.frombuffer(zlib.decompress(blob), np.uint8).reshape(4, -1)
    return planes.T.copy().view("<f4").ravel().astype(float)


@contextmanager
def read(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a database file without ever changing it."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no meta-database at {path}.")
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            if connection.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
                raise ValueError(f"{path} is not a warmstart meta-database.")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise ValueError(
                    f"{path} has format version {version}, and this release reads up to "
                    f"{FORMAT_VERSION}. Upgrade warmstart."
                )
            yield connection
    except (sqlite3.DatabaseError, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or is not a meta-database: {error}.") from error


def write(path: Path, problems: Iterable[Problem]) -> None:
    """Write a whole database, replacing `path` only once it is complete."""
    partial = path.with_name(f"{path.name}.part")
    partial.unlink(missing_ok=True)
    feature_sets: dict[str, int] = {}
    designs: dict[tuple[str, bytes], int] = {}
    with closing(sqlite3.connect(partial)) as db:
        db.executescript(_SCHEMA)
        for number, problem in enumerate(problems):
            names = json.dumps(list(problem.features))
            feature_set = feature_sets.setdefault(names, len(feature_sets))
            features = np.array(list(problem.features.values()), "<f4").tobytes()
            row = (number, problem.name, problem.family, problem.task, feature_set, features)
            db.execute("INSERT INTO problems VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, problem.source))
            for learner, surface in problem.surfaces.items():
                columns = surface.configurations
                key = json.dumps(list(columns)), pack(np.array(list(columns.values())))
                design = designs.setdefault(key, len(designs))
                db.executemany(
                    "INSERT INTO surfaces VALUES (?, ?, ?, ?, ?)",
                    [(learner, k, number, design, pack(v)) for k, v in surface.measures.items()],
                )
        db.executemany("INSERT INTO feature_sets (names, id) VALUES (?, ?)", feature_sets.items())
        db.executemany(
            "INSERT INTO designs VALUES (?, ?, ?)", [(i, *k) for k, i in designs.items()]
        )
        db.commit()
        db.execute("VACUUM")
    partial.replace(path)
