"""fault_peer.py CAMPAIGN: what `ueguard fault learn` does with five decks, in scikit-learn.

It prints its seconds, without Python's start and the imports, then the version, the chosen learner
and its two rates. Like ueguard it scores each distinct row once, and merges identical rows into
weights where the learner allows.
"""

import sqlite3
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn
from sklearn import ensemble, neighbors, preprocessing, svm

Array = Any
Recipe = tuple[str, str, float]
# From the numbers of rows to their scores.
Model = Callable[[Array], Array]
CATCH, Z = 0.99, 1.96
TREES = {
    "forest": ensemble.RandomForestClassifier,
    "extra-trees": ensemble.ExtraTreesClassifier,
    "boosting": ensemble.GradientBoostingClassifier,
    "adaboost": ensemble.AdaBoostClassifier,
}
random = np.random.default_rng(1)


def load(path: str) -> tuple[Array, Array, Array, Array]:
    """The distinct rows, and for each trial its row's number, its label and its deck."""
    trials = sqlite3.connect(path).execute(
        "SELECT deck, outcome != 'innocuous', structure, stage, bits, element, own FROM trial"
        " WHERE outcome != 'missed'").fetchall()
    deck, error, structure, stage, bits, element, own = zip(*trials)
    names, numbers = np.unique(structure, return_inverse=True)
    owns = np.frombuffer(b"".join(own), "<f4").reshape(len(trials), -1)
    table = np.column_stack([np.eye(len(names))[numbers], stage, bits, element, owns])
    rows, which = np.unique(table.astype(np.float32), axis=0, return_inverse=True)
    return rows, which.ravel(), np.array(error), np.array(deck)


def sample(trials: Array, sampling: str, share: float) -> Array:
    scarce, plenty = trials[ERROR[trials] == 1], trials[ERROR[trials] == 0]
    if len(scarce) > share * len(trials):
        scarce, plenty, share = plenty, scarce, 1 - share
    if sampling == "under":
        return np.r_[scarce, random.permutation(plenty)[:round(len(scarce) * (1 - share) / share)]]
    extra = round(len(plenty) * share / (1 - share)) - len(scarce)
    return np.r_[trials, random.choice(scarce, extra)]


def merged(trials: Array) -> tuple[Array, Array, Array]:
    keys, weights = np.unique(2 * WHICH[trials] + ERROR[trials], return_counts=True)
    return keys // 2, keys % 2, weights


def linear_svm(trials: Array) -> Any:
    rows, labels, weights = merged(trials)
    return svm.LinearSVC(C=0.1, dual=False, max_iter=200).fit(SCALED[rows], labels, weights)


def fit(recipe: Recipe, trials: Array) -> Model:
    learner, sampling, share = recipe
    if learner == "one-class-svm":
        errors = random.permutation(trials[ERROR[trials] == 1])[:1000]
        boundary = svm.OneClassSVM(gamma="auto", nu=0.1).fit(SCALED[WHICH[errors]])
        return lambda rows: boundary.decision_function(SCALED[rows])
    trials = sample(trials, sampling, share)
    if learner == "knn":
        near = neighbors.KNeighborsClassifier().fit(SCALED[WHICH[trials]], ERROR[trials])
        return lambda rows: near.predict_proba(SCALED[rows])[:, 1]
    if learner in ("svm", "bagged-svm"):
        bags = [random.choice(trials, len(trials)) for _ in range(10 * (learner == "bagged-svm"))]
        planes = [linear_svm(bag) for bag in bags or [trials]]
        return lambda rows: sum(plane.decision_function(SCALED[rows]) for plane in planes)
    trees = TREES[learner](n_estimators=100, random_state=1)
    if learner == "forest":
        trees.fit(ROWS[WHICH[trials]], ERROR[trials])
    else:
        numbers, labels, weights = merged(trials)
        trees.fit(ROWS[numbers], labels, weights)
    return lambda rows: trees.predict_proba(ROWS[rows])[:, 1]


def score(members: list[Model], tested: Array) -> Array:
    rows, back = np.unique(WHICH[tested], return_inverse=True)
    return np.max([member(rows) for member in members], axis=0)[back]


def cross_validate(recipe: Recipe) -> tuple[int, float, list[Model]]:
    """The innocuous faults passed, the threshold, and each fold's model."""
    members = []
    scores = np.zeros(len(TRAINING))
    for deck in np.unique(DECK[TRAINING]):
        out = DECK[TRAINING] == deck
        members.append(fit(recipe, TRAINING[~out]))
        scores[out] = score(members[-1:], TRAINING[out])
    errors = np.sort(scores[ERROR[TRAINING] == 1])
    total = len(errors)
    caught = total - np.arange(total)
    spread = Z * np.sqrt(caught * (1 - caught / total) + Z * Z / 4)
    low = (caught + Z * Z / 2 - spread) / (total + Z * Z)
    threshold = errors[np.count_nonzero(low >= CATCH) - 1]
    return int(np.sum(scores[ERROR[TRAINING] == 0] < threshold)), float(threshold), members


def study() -> str:
    results = []
    for learner in [*TREES, "svm", "bagged-svm", "knn", "one-class-svm"]:
        recipes = [(learner, way, share) for way in ("under", "over") for share in (0.8, 0.7, 0.6)]
        tried = map(cross_validate, recipes[:1] if learner == "one-class-svm" else recipes)
        passed, threshold, members = max(tried, key=lambda result: result[0])
        passes = score(members, HELD_OUT) < threshold
        errors = ERROR[HELD_OUT] == 1
        rates = f"{1 - passes[errors].mean():.4f} {passes[~errors].mean():.4f}"
        results.append((learner in TREES, passed, f"{learner} {rates}"))
    return max(results)[2]


warnings.simplefilter("ignore")
START = time.perf_counter()
ROWS, WHICH, ERROR, DECK = load(sys.argv[1])
SCALED = preprocessing.scale(np.log1p(ROWS.astype(np.float64)))
TRAINING, HELD_OUT = np.flatnonzero(DECK % 2 == 1), np.flatnonzero(DECK % 2 == 0)
CHOSEN = study()
print(time.perf_counter() - START, sklearn.__version__, CHOSEN)
