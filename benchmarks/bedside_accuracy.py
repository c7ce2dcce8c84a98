"""Five-fold test AUC and log loss of the bedside card and of imodels, on the same folds."""

import argparse

import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.bedside_tools import TOOLS, installed, splits, tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="clinical", help="a folder of public tables, such as planes or svm_disc")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="the seeds of the folds")
    arguments = parser.parse_args()
    tools, rows = installed(TOOLS), []
    for name, table in tables(arguments.data).items():
        for train, test in (split for seed in arguments.seeds for split in splits(table, seed)):
            for tool, fit in tools.items():
                risks = fit(train)(test)
                rows.append((name, tool, roc_auc_score(test["outcome"], risks), log_loss(test["outcome"], risks)))
    results = pd.DataFrame(rows, columns=["table", "tool", "AUC", "log loss"])
    for measure in ("AUC", "log loss"):
        means = results.pivot_table(measure, "table", "tool", sort=False)
        means.loc["mean"] = means.mean()
        print(f"\nTest {measure}\n{means.round(4).to_string()}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
