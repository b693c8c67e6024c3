"""NGBoost from files to a file. It prints its seconds and CPU seconds, without those of its imports.

Run by whole_process.py in the folder of its tables.
"""

import time

import pandas as pd
from ngboost import NGBRegressor


def main() -> None:
    train, units = pd.read_csv("train.csv").sample(frac=1, random_state=0), pd.read_csv("units.csv")
    queries = pd.read_csv("queries.csv")
    asked = queries.merge(units.drop(columns=queries.columns.drop("id")), on="id")
    inputs = pd.get_dummies(pd.concat([train, asked]).drop(columns=["id", "y"]), dtype=float)
    matrix, y = inputs.fillna(inputs.mean()).to_numpy(), train.y.to_numpy(float)

    held_out, known = slice(len(y) // 5), slice(len(y) // 5, len(y))
    model = NGBRegressor(n_estimators=1500, learning_rate=0.03, verbose=False, random_state=0)
    model.fit(matrix[known], y[known], X_val=matrix[held_out], Y_val=y[held_out], early_stopping_rounds=30)
    law = model.pred_dist(matrix[len(y) :], max_iter=model.best_val_loss_itr + 1)
    queries.assign(mean=law.mean(), low=law.ppf(0.05), high=law.ppf(0.95)).to_csv("answers.csv", index=False)


if __name__ == "__main__":
    wall, cpu = time.monotonic(), time.process_time()
    main()
    print(time.monotonic() - wall, time.process_time() - cpu)
