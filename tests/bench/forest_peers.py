"""The peers' side of forest_bench.py, in a Python of their own.

It answers each line of JSON on standard input, a method of `Peers` and its arguments, with one.
"""

import ctypes
import importlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
Predictor = Callable[[], Array]
Model = Callable[[Array], Array]
# Unknown values go right in ueguard's trees, as this does.
HUGE = np.float32(1e30)
NODE = [("tree", "i4"), ("feature", "i4"), ("threshold", "f4"), ("left", "i4"), ("right", "i4"),
        ("value", "f4")]


def read_rows(path: str, count: int) -> tuple[Array, Array]:
    """scikit-learn is quicker on rows with no NaN, so every peer is spared them."""
    table = np.fromfile(path, np.float32).reshape(count, -1)
    return np.ascontiguousarray(np.where(np.isnan(table), HUGE, table)[:, :-1]), table[:, -1].copy()


def generated_c(trees: list[Array], rows: Array, folder: Path) -> Predictor:
    def branch(nodes: list[Any], node: int) -> str:
        _, feature, threshold, left, right, value = nodes[node]
        if left < 0:
            return f"return {value.hex()}f;\n"
        return (f"if (x[{feature}] < {threshold.hex()}f) {{\n{branch(nodes, left)}}} "
                f"else {{\n{branch(nodes, right)}}}\n")

    # A tree at a time over some rows, so that its code stays in the cache.
    source = "".join(
        f"static inline float tree{i}(const float *x) {{\n{branch(tree.tolist(), 0)}}}\n"
        f"__attribute__((noinline)) static void add{i}(const float *x, long n, double *y) "
        f"{{ for (long r = 0; r < n; r++) y[r] += tree{i}(x + r * {rows.shape[1]}); }}\n"
        for i, tree in enumerate(trees))
    calls = "".join(f"add{i}(x + r * {rows.shape[1]}, m, y + r);" for i in range(len(trees)))
    source += ("void score(const float *x, long n, double *y) { for (long r = 0; r < n; r += 2048) "
               f"{{ long m = n - r < 2048 ? n - r : 2048; {calls} }} }}\n")
    library = folder / f"forest{sum(map(len, trees))}.so"
    subprocess.run(["cc", "-O2", "-march=native", "-shared", "-fPIC", "-xc", "-", "-o", library],
                   input=source.encode(), check=True)
    score = ctypes.CDLL(str(library)).score

    def predict() -> Array:
        sums = np.zeros(len(rows))
        score(rows.ctypes, ctypes.c_long(len(rows)), sums.ctypes)
        return sums / len(trees)

    return predict


def scikit_learn(trees: list[Array], rows: Array, _: Path) -> Predictor:
    from sklearn.tree._tree import NODE_DTYPE, Tree

    built = []
    for tree in trees:
        nodes = np.zeros(len(tree), NODE_DTYPE)
        nodes["left_child"], nodes["right_child"] = tree["left"], tree["right"]
        nodes["feature"] = tree["feature"]
        nodes["threshold"] = np.nextafter(tree["threshold"], np.float32(-np.inf))
        built.append(Tree(rows.shape[1], np.ones(1, np.intp), 1))
        built[-1].__setstate__({"max_depth": len(tree), "node_count": len(tree), "nodes": nodes,
                                "values": tree["value"].astype(float).reshape(-1, 1, 1)})
    # What RandomForestRegressor.predict does, without its checks and its job queue.
    return lambda: sum(tree.predict(rows)[:, 0] for tree in built) / len(built)


def onnx_runtime(trees: list[Array], rows: Array, _: Path) -> Predictor:
    import onnxruntime
    from onnx import TensorProto, helper

    nodes = np.concatenate(trees)
    numbers = np.concatenate([np.arange(len(tree)) for tree in trees])
    leaf = nodes["left"] < 0
    ensemble = helper.make_node(
        "TreeEnsembleRegressor", ["x"], ["y"], domain="ai.onnx.ml", n_targets=1,
        aggregate_function="AVERAGE", nodes_treeids=nodes["tree"].tolist(),
        nodes_nodeids=numbers.tolist(), nodes_featureids=nodes["feature"].tolist(),
        nodes_modes=["LEAF" if is_leaf else "BRANCH_LT" for is_leaf in leaf],
        nodes_values=nodes["threshold"].tolist(), nodes_truenodeids=nodes["left"].clip(0).tolist(),
        nodes_falsenodeids=nodes["right"].clip(0).tolist(),
        target_treeids=nodes["tree"][leaf].tolist(), target_nodeids=numbers[leaf].tolist(),
        target_ids=[0] * int(leaf.sum()), target_weights=nodes["value"][leaf].tolist())
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, width])]
            for name, width in (("x", rows.shape[1]), ("y", 1))]
    model = helper.make_model(helper.make_graph([ensemble], "forest", *ends), ir_version=8,
                              opset_imports=[helper.make_opsetid("ai.onnx.ml", 3),
                                             helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: session.run(None, {"x": rows})[0][:, 0]


def xgboost_tree(number: int, tree: Array, width: int) -> dict[str, Any]:
    """XGBoost wants the nodes a level at a time, with each right child just after the left."""
    order, lefts, parents = [0], [], [2**31 - 1]
    for place, node in enumerate(order):
        is_split = tree["left"][node] >= 0
        lefts.append(len(order) if is_split else -1)
        if is_split:
            order += [tree["left"][node], tree["right"][node]]
            parents += [place, place]
    tree = tree[order]
    zeros, naughts = [0] * len(tree), [0.0] * len(tree)
    return {
        "id": number, "left_children": lefts, "parents": parents,
        "right_children": [left + 1 if left > 0 else -1 for left in lefts],
        "split_indices": tree["feature"].tolist(),
        "split_conditions": np.where(tree["left"] < 0, tree["value"], tree["threshold"]).tolist(),
        "split_type": zeros, "default_left": zeros, "base_weights": naughts,
        "loss_changes": naughts, "sum_hessian": naughts, "categories": [], "categories_nodes": [],
        "categories_segments": [], "categories_sizes": [],
        "tree_param": {"num_deleted": "0", "num_feature": str(width),
                       "num_nodes": str(len(tree)), "size_leaf_vector": "1"}}


def xg_boost(trees: list[Array], rows: Array, _: Path) -> Predictor:
    import xgboost

    blank = xgboost.train({"base_score": 0, "nthread": 1}, xgboost.DMatrix(rows[:2], [0, 1]),
                          len(trees))
    model = json.loads(blank.save_raw("json"))
    model["learner"]["gradient_booster"]["model"]["trees"] = [
        xgboost_tree(number, tree, rows.shape[1]) for number, tree in enumerate(trees)]
    booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(json.dumps(model).encode()))
    return lambda: booster.inplace_predict(rows) / len(trees)


def train_scikit_learn(rows: Array, labels: Array, depth: int, threads: int) -> Model:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(100, max_depth=depth or None, n_jobs=threads, random_state=1)
    forest.fit(rows, labels)
    return lambda unseen: forest.predict_proba(unseen)[:, 1]


def train_lightgbm(rows: Array, labels: Array, depth: int, threads: int) -> Model:
    import lightgbm

    # Features are drawn for each tree, not each split, which is about three times as quick here.
    settings = {
        "boosting": "rf", "objective": "l2", "bagging_freq": 1, "bagging_fraction": 0.632,
        "feature_fraction": rows.shape[1] ** -0.5, "min_data_in_leaf": 1,
        "min_data_in_bin": 1, "max_depth": depth,
        "num_leaves": 2**depth if depth else len(rows) // 8,
        "force_col_wise": True, "num_threads": threads, "seed": 1, "verbose": -1}
    data = lightgbm.Dataset(rows, labels)
    booster = lightgbm.train(settings, data, 100, keep_training_booster=True)
    return lambda unseen: booster.predict(unseen, num_threads=1)


TRAINERS = {"scikit-learn": train_scikit_learn, "LightGBM": train_lightgbm}
SCORERS = {"generated C": generated_c, "scikit-learn": scikit_learn, "onnxruntime": onnx_runtime,
           "XGBoost": xg_boost}


class Peers:
    def __init__(self, training: str, training_count: int, unseen: str, unseen_count: int) -> None:
        self.rows, self.labels = read_rows(training, training_count)
        self.unseen, self.unseen_labels = read_rows(unseen, unseen_count)
        self.predictors: dict[str, Predictor] = {}

    def version(self, module: str) -> str | None:
        try:
            return str(importlib.import_module(module).__version__)
        except ImportError:
            return None

    def auc(self, scores: Array) -> float:
        from sklearn.metrics import roc_auc_score

        return float(roc_auc_score(self.unseen_labels, scores))

    def auc_of_file(self, path: str) -> float:
        return self.auc(np.fromfile(path))

    def train(self, peer: str, count: int, depth: int, threads: int) -> tuple[float, float]:
        clock = time.process_time if threads == 1 else time.perf_counter
        start = clock()
        predict = TRAINERS[peer](self.rows[:count], self.labels[:count], depth, threads)
        return clock() - start, self.auc(predict(self.unseen))

    def load(self, peer: str, nodes_path: str, scores_path: str) -> None:
        """Gives the peer ueguard's forest, and checks that it gets ueguard's scores."""
        nodes = np.loadtxt(nodes_path, dtype=NODE)
        nodes["threshold"] = nodes["threshold"].clip(max=HUGE)
        trees = np.split(nodes, np.flatnonzero(np.diff(nodes["tree"])) + 1)
        self.predictors[peer] = SCORERS[peer](trees, self.unseen, Path(nodes_path).parent)
        np.testing.assert_allclose(self.predictors[peer](), np.fromfile(scores_path), atol=1e-5)

    def score(self, peer: str) -> float:
        self.predictors[peer]()
        start = time.process_time()
        self.predictors[peer]()
        return (time.process_time() - start) / len(self.unseen)


def main() -> None:
    # The libraries' own chatter must not mix with the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    peers = Peers(sys.argv[1], int(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(peers, method)(*arguments)), file=answers, flush=True)


if __name__ == "__main__":
    main()
