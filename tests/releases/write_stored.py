"""Run under a release: writes into the current folder all that users store, and what it gave then.

Usage: python write_stored.py RELEASE_FOLDER. It keeps to the public interface, so that every release can
run it. `expected.json` holds plain values only, so that reading it needs nothing of corrpipe.
"""

import contextlib
import gc
import inspect
import io
import json
import pickle
import pkgutil
import re
import sys
import tomllib
import warnings
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier

import corrpipe
import corrpipe.cli
import corrpipe.errors

#: The rows of a classifier's input that are kept. Only the tables of the size regimes have more.
KEPT_ROWS = 1_000
COMMANDS = ["init", "run", "predict", "evaluate", "review", "compare", "ui", "plugins"]
FEATURES = ["spend", "visits", "plan", "joined", "active"]
PIPELINE = """\
experiment: churn
data:
  path: customers.csv
  label: churned
  id: customer_id
  ignore: [y_true]
noise: ccn
backend: logistic
compute: {threads: 1}
"""
CLUSTER = """\
experiment: cluster
data:
  path: customers.parquet
  label: churned
  id: customer_id
  ignore: [y_true]
noise: ccn
backend: {name: lightgbm, num_iterations: 30}
compute: {dask: local, threads: 1}
"""


def customers(rows, seed):
    """Numbers, a category, a date and blanks. All but `active` tell of the class, so that each counts."""
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < 0.4
    days = rng.integers(0, 600, rows) + 400 * truth
    table = pd.DataFrame(
        {
            "spend": (rng.normal(size=rows) + 3 * truth).round(2),
            "visits": rng.poisson(4 + 3 * truth),
            "plan": np.array(["basic", "plus", "pro"])[rng.integers(0, 2, rows) + truth],
            "joined": pd.Timestamp("2021-01-01") + pd.to_timedelta(days, unit="D"),
            "active": rng.random(rows) < 0.5,
        }
    )
    for column in ("spend", "plan", "joined"):
        table[column] = table[column].mask(rng.random(rows) < 0.08)
    return table.assign(
        customer_id=[f"c{seed}{row:05d}" for row in range(rows)],
        churned=np.where(truth ^ (rng.random(rows) < 0.15), "yes", "no"),
        y_true=np.where(truth, "yes", "no"),
    )


def cli(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        try:
            corrpipe.cli.main(arguments)
        except SystemExit as stop:
            assert stop.code == 0, arguments
    return out.getvalue()


def keep(name, value):
    Path(f"pickles/{name}.pkl").write_bytes(pickle.dumps(value))


def fill_in(sheet, truth):
    """Answers every row, in a copy, as a checker would."""
    filled = f"filled-{sheet}"
    if sheet.endswith(".csv"):
        rows = pd.read_csv(sheet, dtype=str, keep_default_na=False)
        rows.assign(verified=truth[rows["row"].astype(int)]).to_csv(filled, index=False)
        return
    book = openpyxl.load_workbook(sheet)
    header, *rows = book.active.iter_rows()
    names = [cell.value for cell in header]
    for cells in rows:
        cells[names.index("verified")].value = truth[int(cells[names.index("row")].value)]
    book.save(filled)


def write_run(name, file, overrides=None, new="new.csv", plugin=()):
    """Runs a pipeline, and returns the result. It keeps that, the model, and the scores of the file `new`."""
    result = corrpipe.run(file, overrides, out=f"out/{name}")
    keep(f"run-{name}", result)
    cli("predict", f"out/{name}/model", new, "--out", f"scores/{name}.csv", *plugin)
    return result.to_dict()


def write_classifier(name, X, y, new, fit=None, **options):
    """Fits, pickles and saves a classifier, and returns it with all that it gives."""
    model = corrpipe.CorruptedLabelClassifier(**options).fit(X, y, **(fit or {}))
    X, y = X[:KEPT_ROWS], y[:KEPT_ROWS]
    keep(name, model)
    keep(f"{name}-input", (X, y, new))
    gives = {
        "classes": model.classes_.tolist(),
        "predict": model.predict(new).tolist(),
        "predict_proba": model.predict_proba(new).tolist(),
        "decision_function": model.decision_function(new).tolist(),
        "score": model.score(X, y),
        "suspicion": model.suspicion_.tolist(),
        "result": model.result_.to_dict(),
    }
    if hasattr(model, "truth_proba_"):
        gives["truth_proba"] = model.truth_proba_.tolist()
    if name != "pconf":  # Its rows are all positive, so it has none to check.
        gives["review"] = model.review(rows=100).drop(columns="verified").to_dict("list")
    if not name.startswith("sklearn"):
        model.save(f"saved/{name}")
        loaded = corrpipe.load(f"saved/{name}", plugins=options.get("plugins", []))
        keep(f"loaded-{name}", loaded)
        gives["loaded"] = loaded.predict(new).to_dict("list")
    return model, gives


def write_store(table, release):
    """The runs. The one that is `latest` comes last, and is not the one with the alias."""
    Path("cluster.yaml").write_text(CLUSTER)
    Path("network.py").write_bytes((release / "plugins" / "menon_network.py").read_bytes())
    registered = {"tracking.register": "churn", "tracking.alias": "candidate"}
    runs = {
        "cluster": ("cluster.yaml", {}),
        "sweep": ("pipeline.yaml", {"sweep": {"grid": {"measure": ["err", "f1"]}}, "seed": 1}),
        "plugin": ("pipeline.yaml", {"backend": "menon_network", "plugins": ["network.py"]}),
        "auto": ("pipeline.yaml", {"backend": "auto"}),
        "lightgbm": ("pipeline.yaml", {"backend": "lightgbm", **registered}),
        "blend": ("pipeline.yaml", {"backend": {"name": "blend", "members": ["lightgbm", "logistic"]}}),
        "logistic": ("pipeline.yaml", {}),
    }
    results = {}
    for name, (file, overrides) in runs.items():
        plugin = ["--plugin", "network.py"] if name == "plugin" else []
        results[name] = write_run(name, file, overrides, plugin=plugin)

    scored = table[["customer_id", "churned"]].assign(risk=table["spend"].fillna(1))
    scored.to_csv("scored.csv", index=False)
    options = ["--label", "churned", "--score", "risk", "--set", "data.id=customer_id", "--json"]
    results["evaluate"] = json.loads(cli("evaluate", "scored.csv", *options, "--set", "experiment=scored"))

    for sheet in ("logistic.csv", "logistic.xlsx", "cluster.csv", "evaluate.csv"):
        cli("review", results[Path(sheet).stem]["run_id"], "--rows", "120", "--out", sheet)
        fill_in(sheet, table["y_true"].to_numpy())
    return {"runs": results, "compare": json.loads(cli("compare", "--experiment", "churn", "--json"))}


def write_classifiers(table, new, release):
    rng = np.random.default_rng(2)
    X, y, truth = table[FEATURES], table["churned"].to_numpy(), table["y_true"].to_numpy()
    hidden = ((truth == "yes") & (rng.random(len(y)) < 0.7)).astype(int)
    confidence = rng.uniform(0.1, 0.3, len(y)) + 0.7 / (1 + np.exp(3 - 2 * X["spend"].fillna(1.5).to_numpy()))
    forest = RandomForestClassifier(5, min_samples_leaf=10, random_state=0)
    files = sorted(str(file) for file in (release / "plugins").glob("*.py"))
    samples = {"name": "two_unlabelled", "richer": 0.8, "poorer": 0.1, "population": 0.4}
    numbers = [each[["spend", "visits"]].fillna(0).to_numpy() for each in (table, new)]
    expected = {}

    def write(name, labels=y, rows=(X, new[FEATURES]), fit=None, **options):
        if name != "default":
            options = {"backend": "logistic", **options}
        model, expected[name] = write_classifier(name, rows[0], labels, rows[1], fit, **options)
        return model

    write("default")
    write("auto", backend="auto", measure="f1", estimator="top_bin")
    write("lightgbm", backend="lightgbm", fit={"groups": np.arange(len(y)) // 2, "truth": truth})
    sheet = write("logistic").review(rows=100)
    write(
        "blend", backend={"name": "blend", "members": ["lightgbm", {"name": "logistic", "features": "rbf"}]}
    )
    write("sklearn", backend=forest)
    write("sklearn-blend", backend={"name": "blend", "members": [forest, "logistic"]})
    write("ccn", noise={"name": "ccn", "rho_pos": {"low": 0.1, "high": 0.2}, "rho_neg": 0.15})
    write("pu_censoring", hidden, noise="pu_censoring")
    write("pu_case_control", hidden, noise="pu_case_control")
    write("mc", noise={"name": "mc", "prior": 0.4}, measure="ber")
    write("pconf", confidence, noise="pconf")
    write("array", rows=numbers)
    write("sparse", rows=[sparse.csr_matrix(each) for each in numbers])
    sheet["verified"] = truth[sheet["row"]]
    keep("sheet", sheet)
    write("verified", fit={"verified": sheet})
    write("plugin-measure", measure="mcc", estimator="roc_slope", plugins=files)
    write("plugin-backend", backend="menon_network", noise=samples, plugins=files)

    scores = {"spend": X["spend"].fillna(1), "visits": X["visits"]}
    result = corrpipe.evaluate(y, scores, noise={"name": "ccn", "rho_pos": 0.15, "rho_neg": 0.15})
    keep("evaluate", result)
    return {"classifiers": expected, "evaluate": result.to_dict()}


def public_names(release):
    """The exported names, the command's entry point, and the paths that the manual names."""
    names = {tomllib.loads((release / "pyproject.toml").read_text())["project"]["scripts"]["corrpipe"]}
    for module in ("corrpipe", "corrpipe.contracts", "corrpipe.testing"):
        names |= {f"{module}:{name}" for name in pkgutil.resolve_name(module).__all__}
    for name, value in inspect.getmembers(corrpipe.errors, inspect.isclass):
        if value.__module__.startswith("corrpipe"):
            names.add(f"corrpipe.errors:{name}")
    manual = "\n".join(page.read_text(encoding="utf-8") for page in release.rglob("*.md"))
    for module, imported in re.findall(r"^from (corrpipe[\w.]*) import (.+)$", manual, re.MULTILINE):
        names |= {f"{module}:{name.strip()}" for name in imported.split(",")}
    for path in re.findall(r"\bcorrpipe(?:\.\w+)+", manual):
        with contextlib.suppress(ImportError, AttributeError):  # Tags and files are spelt like modules.
            pkgutil.resolve_name(path)
            names.add(path)
    return sorted({*names, "corrpipe:__version__"})


def describe_interface(release):
    names, signatures, abstract = [], {}, {}
    for name in public_names(release):
        value = pkgutil.resolve_name(name)
        members = {name: value}
        if inspect.isclass(value) and value.__module__.startswith("corrpipe"):
            abstract[name] = sorted(getattr(value, "__abstractmethods__", ()))
            own = {
                key for base in value.__mro__ if base.__module__.startswith("corrpipe") for key in vars(base)
            }
            members |= {f"{name}.{key}": getattr(value, key) for key in sorted(own) if key[0] != "_"}
        names += members
        for path, member in members.items():
            if callable(member) and getattr(member, "__module__", "").startswith("corrpipe"):
                with contextlib.suppress(ValueError):  # A bare exception class has no signature.
                    signatures[path] = [
                        [
                            each.name,
                            each.kind.name,
                            None if each.default is each.empty else repr(each.default),
                        ]
                        for each in inspect.signature(member).parameters.values()
                    ]
    flags = {
        command: re.findall(r"^ +(--[\w-]+)", cli(command, "--help"), re.MULTILINE) for command in COMMANDS
    }
    return {"names": names, "signatures": signatures, "abstract": abstract, "flags": flags}


def main(release, *additions):
    """Each of `additions` stores what a later release added, and returns more entries for `expected.json`."""
    gc.set_threshold(50_000, 20, 100)  # As the command does. It changes nothing that is stored.
    warnings.simplefilter("ignore", corrpipe.errors.CorrpipeWarning)
    table, new = customers(400, seed=0), customers(60, seed=1)
    new.loc[0, "plan"] = "unseen"
    table.to_csv("customers.csv", index=False)
    table.to_parquet("customers.parquet", index=False)
    new.to_csv("new.csv", index=False)
    for folder in ("pickles", "scores", "saved"):
        Path(folder).mkdir()
    Path("pipeline.yaml").write_text(PIPELINE)
    added = [
        write(release) for write in additions
    ]  # First, so that `latest` is the same run in each release.
    expected = {
        **write_store(table, release),
        **write_classifiers(table, new, release),
        **describe_interface(release),
    }
    for entries in added:
        for key, value in entries.items():
            expected[key] = expected.get(key, {}) | value
    modules = [module for name, module in sys.modules.items() if name.partition(".")[0] == "corrpipe"]
    expected["imported"] = [module.__file__ for module in modules]
    Path("expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
