"""The walk-forward backtest in pandas and scikit-learn: the peer of `ueguard backtest`.

Usage: backtest_peer.py EVENTS.csv THREADS, where the file has the columns of `ueguard events`.
It has the same features, labels, sample sizes, weekly training and tuning, and prints the paper's
table. Every step is vectorised. Features that such a file leaves unknown are left out, and so
is the blanking of some in training.
"""

import sys
from typing import Any, Iterator, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

Array = Any

WINDOW, LEAD, WEEK = 86400, 120, 7 * 86400
LAGS = (60, 3600, 86400)
UE_COST, MITIGATION_COST = 50, 2 / 60
MOST_POSITIVES, MOST_NEGATIVES, FIRST_TUNING = 2000, 16000, 6
KINDS = ("ce", "ue", "ue_warning")
PLACES = (["rank"], ["rank", "bank"], ["rank", "bank", "row"], ["rank", "bank", "column"])
RANDOM = np.random.default_rng(1)


def keyed(owner: Array, time: Array) -> Array:
    """One sortable number for an owner (DIMM, socket or node) and a time."""
    return (np.asarray(owner, np.int64) << 32) + np.asarray(time, np.int64)


class Running:
    """Running sums by owner, to look up at any time."""

    def __init__(self, steps: pd.DataFrame, owner: Array, time: Array) -> None:
        sums = steps.groupby(keyed(owner, time)).sum()
        self.keys = sums.index.to_numpy()
        totals = sums.groupby(self.keys >> 32).cumsum().to_numpy(np.float64)
        self.totals = np.vstack([totals, np.zeros(steps.shape[1])])

    def at(self, owner: Array, time: Array) -> Array:
        found = np.searchsorted(self.keys, keyed(owner, time), "right") - 1
        return self.totals[np.where(self.keys[found] >> 32 == owner, found, -1)]


def read_log(path: str) -> pd.DataFrame:
    names = {"node": "category", "kind": "category", "dimm": "category"}
    log = pd.read_csv(path, dtype=names)
    log["time"] = pd.to_datetime(log["time"], utc=True).astype(np.int64) // 10**9
    log["minute"] = -(-log["time"] // 60) * 60
    log["node"] = log["node"].cat.codes.astype(np.int64)
    labels = log["dimm"].cat.codes.to_numpy()
    sockets = log["dimm"].cat.categories.str.extract(r"(?:CPU|SrcID#)(\d+)")[0].fillna(-1)
    log["socket"] = log["node"] * 64 + np.append(sockets.astype(int), -1)[labels] + 1
    log["named"] = labels >= 0
    log["slot"] = pd.factorize(keyed(log["node"], labels + 1))[0]
    return log.drop(columns="dimm")


def count_steps(errors: pd.DataFrame) -> pd.DataFrame:
    """What each error adds to its DIMM's counts, and whether it is the first of its kind."""
    steps = pd.DataFrame({kind: errors["count"].where(errors["kind"] == kind, 0) for kind in KINDS})
    first = errors.groupby(["slot", "kind"], observed=True, sort=False).cumcount() == 0
    for kind in KINDS:
        steps["first " + kind] = first & (steps[kind] > 0)
    return steps


def spread_steps(errors: pd.DataFrame) -> pd.DataFrame:
    """What each error adds to the number, sum and sum of squares of its DIMM's places."""
    steps = {}
    for place in PLACES:
        count = errors["count"].where((errors["kind"] == "ce") & errors[place[-1]].notna(), 0)
        keys = [errors["slot"], *(errors[name].fillna(-1) for name in place)]
        after = count.groupby(keys, sort=False).cumsum()
        steps[place[-1]] = (after == count) & (count > 0)
        steps[place[-1] + " sum"] = count
        steps[place[-1] + " squares"] = (2 * after - count) * count
    return pd.DataFrame(steps)


def triggers(errors: pd.DataFrame, boots: pd.DataFrame) -> pd.DataFrame:
    columns = ["minute", "slot", "node", "socket", "named"]
    firsts = errors.drop_duplicates("slot").rename(columns={"minute": "first"})
    booted = boots[["node", "minute"]].merge(firsts[["first", *columns[1:]]], on="node")
    both = pd.concat([errors[columns], booted.loc[booted["minute"] >= booted["first"], columns]])
    due = both.drop_duplicates(["minute", "slot"]).sort_values("minute", kind="stable")
    return due.reset_index(drop=True)


def next_after(owners: Array, times: Array, owner: Array, time: Array) -> Array:
    """The time of each owner's next event after `time`, or -1."""
    keys = np.append(np.sort(keyed(owners, times)), 2**62)
    found = keys[np.searchsorted(keys, keyed(owner, time), "right")]
    return np.where(found >> 32 == owner, found & 0xFFFFFFFF, -1)


def features(errors: pd.DataFrame, boots: pd.DataFrame, due: pd.DataFrame) -> Iterator[Array]:
    steps = count_steps(errors)
    dimm = Running(pd.concat([steps[list(KINDS)], spread_steps(errors)], axis=1),
                   errors["slot"], errors["minute"])  # fmt: skip
    wider = {name: Running(steps, errors[name], errors["minute"]) for name in ("socket", "node")}
    now, slot, node = (due[name].to_numpy() for name in ("minute", "slot", "node"))

    def counts(time: Array) -> Array:
        own = dimm.at(slot, time)
        places = np.maximum(own[:, 3::3], 1)
        own[:, 4::3] /= places
        own[:, 5::3] = np.sqrt(np.maximum(own[:, 5::3] / places - own[:, 4::3] ** 2, 0))
        others = [sums.at(due[name].to_numpy(), time) for name, sums in wider.items()]
        return np.hstack([part.astype(np.float32) for part in (own, *others)])

    yield (latest := counts(now))
    boot_keys = np.sort(keyed(boots["node"], boots["minute"]))
    booted = np.searchsorted(boot_keys, keyed(node, now), "right")
    for lag in LAGS:
        earlier = counts(now - lag)
        yield np.divide(latest, earlier, out=np.zeros_like(latest), where=earlier != 0)
        yield (latest[:, [9, 12]] - earlier[:, [9, 12]]).sum(axis=1)
        yield booted - np.searchsorted(boot_keys, keyed(node, now - lag), "right")


def reduce_ues(log: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first UE on a node in a week, and the repeats."""
    ues = log[log["kind"] == "ue"]
    last: dict[int, int] = {}
    counts = []
    for node, time in zip(ues["node"], ues["time"]):
        counts.append(time >= last.get(node, 0) + WEEK)
        if counts[-1]:
            last[node] = time
    return ues[counts].reset_index(drop=True), ues[~np.array(counts)]


class Samples(NamedTuple):
    rows: Array
    time: Array
    ue: Array  # the UE that followed within the window, or -1
    timely: Array
    known: Array


def label(due: pd.DataFrame, ues: pd.DataFrame, repeats: pd.DataFrame, end: int) -> list[Array]:
    following = pd.merge_asof(
        due, ues.reset_index()[["time", "node", "slot", "named", "index"]], left_on="minute",
        right_on="time", by="node", direction="forward", allow_exact_matches=False,
        tolerance=WINDOW, suffixes=("", "_ue"))  # fmt: skip
    anywhere = ~following["named"] | following["named_ue"].eq(False)
    positive = following["time"].notna() & (following["slot"].eq(following["slot_ue"]) | anywhere)
    now, node = due["minute"].to_numpy(), due["node"].to_numpy()
    repeat = next_after(repeats["node"], repeats["time"], node, now)
    unclear = ((repeat >= 0) & (repeat <= now + WINDOW)) | (now + WINDOW >= end)
    timely = positive & (following["time"] > now + LEAD)
    ue = following["index"].where(positive, -1).to_numpy(np.int64)
    return [ue, timely.to_numpy(), positive.to_numpy() | ~unclear]


def at_most(indices: Array, count: int) -> Array:
    return indices if len(indices) <= count else RANDOM.choice(indices, count, replace=False)


def fit(samples: Samples, pool: Array, settings: dict[str, Any]) -> RandomForestClassifier:
    classes = [pool[samples.ue[pool] >= 0], pool[samples.ue[pool] < 0]]
    level = np.concatenate([at_most(part, min(map(len, classes))) for part in classes])
    forest = RandomForestClassifier(random_state=1, **settings)
    return forest.fit(samples.rows[level], samples.ue[level] >= 0)


def tune(samples: Samples, pool: Array, weights: Array, cut: int, settings: dict[str, Any]) -> None:
    earlier, later = pool[samples.time[pool] < cut - WINDOW], samples.time[pool] >= cut
    if len(set(samples.ue[earlier] >= 0)) < 2:
        return
    held_out, best = pool[later], -1.0
    for split in (2, 10, 50, 100):
        reached = 0
        for depth in (None, 10, 30, 50, 100):
            if depth is not None and depth >= reached:
                break
            trial = {**settings, "max_depth": depth, "min_samples_split": split}
            forest = fit(samples, earlier, trial)
            reached = reached or max(tree.get_depth() for tree in forest.estimators_)
            order = np.argsort(-forest.predict_proba(samples.rows[held_out])[:, 1])
            ue = pd.Series(np.where(samples.timely[held_out], samples.ue[held_out], -1)[order])
            predicted = (ue >= 0) & ~ue.duplicated()
            gain = UE_COST * predicted - MITIGATION_COST * weights[later][order]
            if gain.cumsum().max() > best:
                best = gain.cumsum().max()
                settings.update(trial)


def walk(samples: Samples, threads: int) -> Array:
    """Each week's scores, by a forest that trained on what ended a window before, or NaN."""
    scores = np.full(len(samples.time), np.nan)
    classes = [np.flatnonzero(samples.known & part) for part in (samples.ue >= 0, samples.ue < 0)]
    first_warnings = classes[0][~pd.Series(samples.ue[classes[0]]).duplicated()]
    settings: dict[str, Any] = {"n_jobs": threads}
    forest, trained_on, next_tuning = None, [0, 0], FIRST_TUNING
    for week in np.unique(samples.time // WEEK) * WEEK:
        ended, start, end = np.searchsorted(samples.time, [week - WINDOW, week, week + WEEK])
        sizes = [int(np.searchsorted(part, ended)) for part in classes]
        if min(sizes) > 0 and sizes != trained_on:
            kept = [at_most(part[:size], most) for part, size, most
                    in zip(classes, sizes, (MOST_POSITIVES, MOST_NEGATIVES))]  # fmt: skip
            pool, announced = np.concatenate(kept), int(np.searchsorted(first_warnings, ended))
            if announced >= next_tuning:
                weights = np.concatenate([np.full(len(k), n / len(k)) for k, n in zip(kept, sizes)])
                cut = samples.time[first_warnings[announced * 2 // 3]]
                tune(samples, pool, weights, cut, settings)
                next_tuning = 2 * announced
            forest, trained_on = fit(samples, pool, settings), sizes
        if forest is not None:
            scores[start:end] = forest.predict_proba(samples.rows[start:end])[:, 1]
    return scores


def paper_table(due: pd.DataFrame, scores: Array, ues: pd.DataFrame) -> pd.DataFrame:
    highest = pd.Series(np.nan_to_num(scores)).groupby(keyed(due["node"], due["minute"])).max()
    edges = [highest.index.searchsorted(keyed(ues["node"], ues["time"] - ahead))
             for ahead in (WINDOW, LEAD)]  # fmt: skip
    before_ue = np.array([highest.to_numpy()[a:b].max(initial=0) for a, b in zip(*edges)])
    table = pd.DataFrame({"threshold": np.arange(11) / 10})
    table["mitigations"] = [(highest > threshold).sum() for threshold in table["threshold"]]
    table["predicted"] = [(before_ue > threshold).sum() for threshold in table["threshold"]]
    missed = len(ues) - table["predicted"]
    table["cost"] = table["mitigations"] * MITIGATION_COST + missed * UE_COST
    return table


def main() -> None:
    log = read_log(sys.argv[1])
    errors, boots = log[log["kind"] != "boot"], log[log["kind"] == "boot"]
    due = triggers(errors, boots)
    rows = np.column_stack([part.astype(np.float32, copy=False)
                            for part in features(errors, boots, due)])  # fmt: skip
    ues, repeats = reduce_ues(log)
    outcomes = label(due, ues, repeats, log["time"].max() + 1)
    samples = Samples(rows, due["minute"].to_numpy(), *outcomes)
    scores = walk(samples, int(sys.argv[2]))
    judged = samples.known & ~np.isnan(scores)
    print(paper_table(due, scores, ues).to_csv(index=False), end="")
    area = roc_auc_score(samples.ue[judged] >= 0, scores[judged])
    print(f"{len(due)} predictions, {len(ues)} UEs, AUC {area:.3f}", file=sys.stderr)


if __name__ == "__main__":
    main()
