"""The tables, the folds and the tools that the bedside benchmarks compare."""

import itertools
import logging
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

from benchmarks.folders import data_folder
from scorecard_app import build_card

warnings.filterwarnings("ignore", module="imodels")
logging.getLogger("scorecard_app").setLevel(logging.ERROR)

Predict = Callable[[pd.DataFrame], np.ndarray]
Tool = Callable[[pd.DataFrame], Predict]


def tables(folder: str = "clinical") -> dict[str, pd.DataFrame]:
    """Each table of a folder by name."""
    paths = sorted(data_folder(folder).glob("*.csv*"))
    return {path.name.split(".")[0]: pd.read_csv(path, keep_default_na=False, na_values=[""]) for path in paths}


def splits(table: pd.DataFrame, seed: int = 0, by: str = "outcome") -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The training and test rows of five stratified folds."""
    order = np.random.default_rng(seed).permutation(len(table))
    order = order[np.argsort(table[by].to_numpy()[order], kind="stable")]
    folds = np.empty(len(table), dtype=int)
    folds[order] = np.arange(len(table)) % 5
    for fold in range(5):
        yield table[folds != fold], table[folds == fold]


def bedside(train: pd.DataFrame, **settings: object) -> Predict:
    return build_card(train, "outcome", 1, **settings).risk


def imodels(train: pd.DataFrame, k: int) -> Predict:
    from imodels import FastRiskScoreClassifier

    model = FastRiskScoreClassifier(k=k).fit(train.drop(columns="outcome"), train["outcome"])
    return lambda test: model.predict_proba(test.drop(columns="outcome"))[:, 1]


def fasterrisk(train: pd.DataFrame) -> Predict:
    """Five conditions, out of each number's deciles and each category's values."""
    from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer

    columns = train.drop(columns="outcome")
    deciles = {
        name: np.unique(column.quantile(np.arange(1, 10) / 10))
        for name, column in columns.select_dtypes("number").items()
    }
    values = {name: column.dropna().unique() for name, column in columns.items() if name not in deciles}

    def conditions(table: pd.DataFrame) -> np.ndarray:
        below = (table[name].fillna(columns[name].median()) <= cut for name in deciles for cut in deciles[name])
        equal = (table[name] == value for name in values for value in values[name])
        return np.column_stack(list(itertools.chain(below, equal))).astype(float)

    rows = conditions(train)
    varying = rows.std(axis=0) > 0
    search = RiskScoreOptimizer(rows[:, varying], 2.0 * train["outcome"].to_numpy() - 1, k=5)
    search.optimize()
    model = RiskScoreClassifier(*(each[0] for each in search.get_models()))
    return lambda test: model.predict_prob(conditions(test)[:, varying])


def installed(tools: dict[str, Tool]) -> dict[str, Tool]:
    """The tools that can run here. The first word of another tool's name is its package."""
    absent = [name for name in tools if name.split()[0] in ("imodels", "fasterrisk") and not find_spec(name.split()[0])]
    if absent:
        print(f"Not installed, so left out: {', '.join(absent)}. They are in the extra `benchmarks`.")
    return {name: tool for name, tool in tools.items() if name not in absent}


TOOLS: dict[str, Tool] = {
    "default card": bedside,
    "8 items": partial(bedside, max_items=8),
    "30 items": partial(bedside, max_items=30, levels="0 to 50", max_cuts=8),
    "tick list": partial(bedside, max_cuts=1),
    "0/1 tick list": partial(bedside, max_cuts=1, levels=(0, 1)),
    "checklist": partial(bedside, checklist=True),
    "imodels k=10": partial(imodels, k=10),
    "imodels k=5": partial(imodels, k=5),
}
