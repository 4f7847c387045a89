"""Raw tables: our error over default HistGradientBoosting's, beside its peers, and the time taken.

The error is the share of wrong labels, or the RMSE. `quick` takes one split, and leaves out the
MLP. The other parts take three splits: `default` in about a minute, the rest in 5 to 10.
"""

import statistics
import time
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from harness import need, print_table, run_parts
from sklearn import compose, ensemble, impute, neural_network, pipeline, preprocessing
from sklearn.model_selection import train_test_split

import brisknet

# For each table: its target, whether that holds classes, and the columns to leave out.
TABLES = {
    "adult": ("income", True, []),
    "telco_churn": ("Churn", True, ["customerID"]),
    "phoneme": ("class", True, []),
    "letter": ("letter", True, []),
    "california_housing": ("median_house_value", False, []),
    "abalone": ("rings", False, []),
    "concrete": ("strength", False, []),
    "bike_sharing_hour": ("cnt", False, ["instant", "casual", "registered"]),
}
YARDSTICK = "HistGradientBoosting"


def load(folder, name):
    """The table as we take it; the same with dates and categories typed, for the peers; and y."""
    need("pandas")
    import pandas as pd

    target, _, left_out = TABLES[name]
    raw = pd.read_csv(folder / "tables" / f"{name}.csv", skipinitialspace=True)
    raw = raw.drop(columns=left_out).drop_duplicates()
    y = raw.pop(target).to_numpy()
    typed = raw.copy()
    if "dteday" in typed:
        typed["dteday"] = (
            pd.to_datetime(raw["dteday"], format="%m/%d/%y") - pd.Timestamp(0)
        ).dt.days
    words = typed.select_dtypes(exclude="number").columns
    return raw, typed.astype(dict.fromkeys(words, "category")), y


def ours(recipe, classifies, _):
    kind = brisknet.TabularClassifier if classifies else brisknet.TabularRegressor
    return kind(recipe=recipe)


def hist_gradient_boosting(classifies, _):
    if classifies:
        return ensemble.HistGradientBoostingClassifier(random_state=0)
    return ensemble.HistGradientBoostingRegressor(random_state=0)


def light_gbm(classifies, _):
    need("lightgbm")
    from lightgbm import LGBMClassifier, LGBMRegressor

    return (LGBMClassifier if classifies else LGBMRegressor)(verbose=-1)


def cat_boost(classifies, categories):
    need("catboost")
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostClassifier if classifies else CatBoostRegressor
    return kind(cat_features=categories, verbose=0, allow_writing_files=False)


def scikit_learn_mlp(classifies, categories):
    """With the scaling and one-hot columns that its manual asks for."""
    numbers = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    one_hot = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = compose.make_column_transformer((one_hot, categories), remainder=numbers)
    if classifies:
        return pipeline.make_pipeline(columns, neural_network.MLPClassifier(random_state=0))
    network = pipeline.make_pipeline(columns, neural_network.MLPRegressor(random_state=0))
    return compose.TransformedTargetRegressor(network, transformer=preprocessing.StandardScaler())


CONTENDERS = {
    "default": partial(ours, "default"),
    "best": partial(ours, "best"),
    YARDSTICK: hist_gradient_boosting,
    "LightGBM": light_gbm,
    "CatBoost": cat_boost,
    "scikit-learn MLP": scikit_learn_mlp,
}


def trial(contender, name, data, split):
    """The error on a quarter of the rows, and the seconds taken to fit the rest."""
    (raw, typed, y), classifies = data, TABLES[name][1]
    X = raw if contender in ("default", "best") else typed
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=split)
    model = CONTENDERS[contender](classifies, list(typed.select_dtypes("category")))
    began = time.perf_counter()
    model.fit(X_train, y_train)
    seconds = time.perf_counter() - began
    guesses = np.ravel(model.predict(X_test))
    error = np.mean(guesses != y_test) if classifies else np.sqrt(np.mean((guesses - y_test) ** 2))
    return error, seconds


def compare(folder, contenders, splits):
    warnings.simplefilter("ignore")
    brisknet.train({"x": [0.5, 1.5, 2.5], "target": [1.5, 2.5, 4]})  # Loads the compiled code.
    ratios, seconds = defaultdict(list), defaultdict(list)

    def rows():
        for name in TABLES:
            data, results = load(folder, name), defaultdict(list)
            for split in range(splits):
                for contender in (YARDSTICK, *contenders):
                    results[contender].append(trial(contender, name, data, split))
            for contender, pairs in results.items():
                errors, times = np.transpose(pairs)
                yardsticks = np.transpose(results[YARDSTICK])[0]
                ratios[contender].append(statistics.geometric_mean(errors / yardsticks))
                seconds[contender].append(np.median(times))
            yield name, *(f"{ratios[c][-1]:.3f} in {seconds[c][-1]:.2f} s" for c in ratios)
        means = {contender: statistics.geometric_mean(ratios[contender]) for contender in ratios}
        yield "all", *(f"{means[c]:.3f} in {sum(seconds[c]):.1f} s" for c in ratios)

    print_table(["Table", YARDSTICK, *contenders], rows())


def quick(folder: Path) -> None:
    compare(folder, ["default", "LightGBM", "CatBoost"], splits=1)


def default(folder: Path) -> None:
    compare(folder, ["default"], splits=3)


def best(folder: Path) -> None:
    compare(folder, ["default", "best"], splits=3)


def peers(folder: Path) -> None:
    compare(folder, ["default", "LightGBM", "CatBoost", "scikit-learn MLP"], splits=3)


if __name__ == "__main__":
    run_parts(__doc__, quick, default, best, peers)
