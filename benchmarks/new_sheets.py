"""How often the checks on a new sheet are right, on the shared data sets.

Run as `python -m benchmarks.new_sheets`. Each table is split at random into training patients and others.
"""

import logging
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from scorecard_app import InputError
from scorecard_app.cards.applying.matching import read_frame
from scorecard_app.cards.items import Item, item_for
from scorecard_app.evaluation.linkage import link
from scorecard_app.sheets.cohort import Predictor
from scorecard_app.sheets.columns.frame import cells_of


def refused(item: Item, table: pd.DataFrame) -> bool:
    try:
        read_frame([item], table)
    except InputError:
        return True
    return False


def main() -> None:
    logging.disable()
    counts: Counter[str] = Counter()
    for path in sorted(Path(os.environ.get("SCORECARD_DATA", "../shared"), "data").glob("[cto]*/*.csv")):
        table = pd.read_csv(path).sample(frac=1, random_state=0)
        old, new = table[: len(table) // 2], table[len(table) // 2 :]
        for name in (name for name in table.select_dtypes("number") if table[name].nunique() > 20):
            values = old[name].to_numpy(dtype=np.float64)
            item = item_for(Predictor(name, values), (0, 1), [float(np.nanmedian(values))])
            counts["columns"] += 1
            counts["values"] += int(new[name].count())
            counts["values held back"] += int(read_frame([item], new[[name]])[0].held.sum())
            for rows in (5, 100):
                counts[f"columns of {rows} rows refused as they are"] += refused(item, new[[name]][:rows])
                for factor in (0.1, 10, 100):
                    counts[f"columns of {rows} rows refused after × {factor}"] += refused(
                        item, new[[name]][:rows] * factor
                    )
        mixed = pd.concat([old[: len(old) // 2], new])
        found = link([(str(name), cells_of(old[name]), cells_of(mixed[name])) for name in table], len(mixed))
        counts["tables"] += 1
        if found.decisive:
            counts["tables in which overlap can be checked"] += 1
            counts["training rows among the new ones"] += len(old) // 2
            counts["training rows found"] += int(found.matched[: len(old) // 2].sum())
            counts["other rows"] += len(new)
            counts["other rows taken for training rows"] += int(found.matched[len(old) // 2 :].sum())
    for name, amount in counts.items():
        print(f"{amount:>9,}  {name}")


if __name__ == "__main__":
    main()
