"""Run under 34a79c2 or a later release: all that `write_stored.py` writes, and what was new in 34a79c2.

Usage: python write_34a79c2.py RELEASE_FOLDER.
"""

import contextlib
import json
import os
import sys
from pathlib import Path

import huggingface_hub.constants  # noqa: F401  It fixes where its downloads are, before the cache is moved.
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit
from write_stored import FEATURES, cli, customers, fill_in, keep, main, write_classifier, write_run

import corrpipe

VOTES = ["vote_a", "vote_b", "vote_c", "vote_d"]
DELAYED = {"name": "pu_delayed", "start": "opened", "reported": "reported"}


def claims(rows, seed):
    """The customers, with a text, and with labels of every structure."""
    rng, table = np.random.default_rng([seed, 1]), customers(rows, seed)
    truth = (table["y_true"] == "yes").to_numpy()

    def flipped(rate):
        return (truth ^ (rng.random(rows) < rate)).astype(int)

    for name, rate in zip(VOTES, (0.1, 0.15, 0.2, 0.3), strict=True):
        table[name] = pd.Series(flipped(rate)).mask(rng.random(rows) < 0.2)
    table["site"] = rng.choice(["north", "south"], rows)
    table["site_label"] = flipped(np.where(table["site"] == "north", 0.05, 0.25))
    table["hour"] = rng.integers(8, size=rows)
    table["hour_label"] = flipped(0.05 + 0.03 * table["hour"].to_numpy())
    start, delay = rng.integers(365, size=rows), rng.gamma(2, 20, rows).round()
    table["late_label"] = flipped(0.2 * truth) * (start + delay < 365)
    table["opened"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(start, "D")
    table["reported"] = (table["opened"] + pd.to_timedelta(delay, "D")).where(table["late_label"] == 1)
    table["soft_label"] = expit(3 * table["spend"].fillna(1.5) - 5).round(2)
    moods = np.array([["happy", "pleased", "staying"], ["angry", "upset", "leaving"]])
    things = rng.choice(["bill", "app", "support", "price", "signal", "contract", "shop"], (rows, 3))
    words = np.column_stack([moods[flipped(0.1), rng.integers(3, size=rows)], things])
    table["note"] = [" ".join(each) for each in words]
    # This label is backwards for the active rows, which only checks can show.
    table["misread"] = flipped(np.where(table["active"], 0.8, 0.05))
    return table


def pipeline(label, columns, noise="ccn", **data):
    """A pipeline for `claims.csv` that uses only the usual features and these columns."""
    used = {*FEATURES, "customer_id", *np.atleast_1d(label).tolist(), *columns}
    ignored = [name for name in claims(1, seed=0) if name not in used]
    return {
        "experiment": "claims",
        "data": {"path": "claims.csv", "label": label, "id": "customer_id", "ignore": ignored, **data},
        "noise": noise,
        "backend": "logistic",
        "compute": {"threads": 1},
    }


def write_runs(release):
    """Each run leaves a pipeline file, and a sheet that is filled in."""
    table = claims(600, seed=2)
    table.to_csv("claims.csv", index=False)
    claims(60, seed=3).to_csv("new-claims.csv", index=False)
    truth = (table["y_true"] == "yes").to_numpy().astype(int)
    pd.DataFrame({"row": range(200), "verified": truth[:200]}).to_csv("checks.csv", index=False)
    pipelines = {
        "text": pipeline("site_label", ["note"], text="note"),
        "taught": pipeline("misread", [], verified={"path": "checks.csv", "random": True}),
        "labellers": pipeline(VOTES, [], "labellers"),
        "by": pipeline("site_label", ["site"], {"name": "ccn", "by": "site"}, subgroups="plan"),
        "delayed": pipeline("late_label", ["opened", "reported"], DELAYED),
    }
    runs = {}
    for name, document in pipelines.items():
        Path(f"{name}.yaml").write_text(json.dumps(document))
        runs[name] = write_run(name, f"{name}.yaml", new="new-claims.csv")
        cli("review", runs[name]["run_id"], "--rows", "120", "--out", f"{name}.csv")
        fill_in(f"{name}.csv", truth)
    assert runs["taught"]["checked"]["gain"], "the checks did not change the ranking"
    return {"runs": runs}


def write_monthly_job(release):
    """A champion and a sheet from January's table, then a challenger and a sheet once it has grown."""
    table = customers(900, seed=4)
    table[:400].to_csv("january-rows.csv", index=False)
    table[:600].to_csv("february-rows.csv", index=False)
    table[600:].replace({"plan": {"pro": "unseen"}}).to_csv("unseen-rows.csv", index=False)
    job = {"experiment": "monthly", "tracking.register": "monthly"}
    months = {
        "january": {**job, "data.path": "january-rows.csv", "tracking.alias": "champion"},
        "anonymous": {  # With no id, a model knows its training rows by their features.
            **job,
            "data": {"path": "january-rows.csv", "label": "churned", "ignore": ["customer_id", "y_true"]},
            "tracking.alias": "anonymous",
        },
        "february": {
            "experiment": "monthly",
            "data.path": "february-rows.csv",
            "data.verified": "filled-january.csv",
            "data.test": "unseen-rows.csv",
            "require.beats": "models:/monthly@champion",
        },
    }
    runs = {}
    for name, overrides in months.items():
        runs[name] = write_run(name, "pipeline.yaml", overrides)
        if name != "anonymous":
            cli("review", runs[name]["run_id"], "--rows", "120", "--out", f"{name}.csv")
            fill_in(f"{name}.csv", table["y_true"].to_numpy())
    return {"runs": runs}


def write_failed_trial(release):
    """A sweep in which one trial fails."""
    backends = ["logistic", {"name": "lightgbm", "monotone_constraints": [1]}]
    overrides = {"experiment": "failing", "sweep": {"grid": {"backend": backends}}}
    result = write_run("failed-trial", "pipeline.yaml", overrides)
    assert "error" in result["trials"][1]
    return {"runs": {"failed-trial": result}}


def write_structures(release):
    """Classifiers of text, of checks, and of labels with structure."""
    table, new = claims(600, seed=2), claims(60, seed=3)
    truth = (table["y_true"] == "yes").to_numpy().astype(int)
    checks = {"verified": np.where(np.arange(len(truth)) < 200, truth, np.nan), "verified_at_random": True}
    files = sorted(str(file) for file in (release / "plugins").glob("*.py"))
    expected = {}

    def write(name, label, columns=(), fit=None, **options):
        X, unseen = (each[[*FEATURES, *columns]] for each in (table, new))
        y = table[label] if label is VOTES else table[label].to_numpy()
        options = {"backend": "logistic", **options}
        model, expected[name] = write_classifier(name, X, y, unseen, fit, **options)
        sheet = model.review(rows=100)
        keep(f"{name}-sheet", sheet.assign(verified=truth[sheet["row"]]))
        return model

    write("text", "site_label", ["note"], text="note", backend="auto")
    taught = write("taught", "misread", fit=checks)
    assert taught.result_.checked.gain, "the checks did not change the ranking"
    write("labellers", VOTES, noise="labellers")
    write("labellers-checked", VOTES, noise="labellers", fit=checks)
    write("by", "site_label", ["site"], noise={"name": "ccn", "by": "site"})
    write("censoring-by", "late_label", ["site"], noise={"name": "pu_censoring", "by": "site"})
    write("delayed", "late_label", ["opened", "reported"], noise=DELAYED)
    write("soft", "soft_label", noise="soft")
    write("plugin-noise", "hour_label", ["hour"], noise={"name": "linear", "column": "hour"}, plugins=files)
    write("weighted", "site_label", fit={"sample_weight": table["hour"] + 1, "subgroups": table[["site"]]})
    write("sorted", "churned", positive="no", sorted_classes=True)

    os.environ["XDG_CACHE_HOME"] = str(Path("cache").resolve())
    text = {"columns": ["note"], "model": "default"}
    with contextlib.suppress(corrpipe.InputError):  # The encoder cannot be fetched, and its test is skipped.
        rows, y = table[["note"]][:100], table["site_label"].to_numpy()[:100]
        _, expected["pretrained"] = write_classifier(
            "pretrained", rows, y, new[["note"]][:10], backend="logistic", text=text
        )

    votes = corrpipe.CorruptedLabelClassifier("labellers").fit(None, table[VOTES])
    keep("votes-alone", votes)
    alone = {
        "truth_proba": votes.truth_proba_.tolist(),
        "suspicion": votes.suspicion_.tolist(),
        "result": votes.result_.to_dict(),
        "review": votes.review(rows=100).drop(columns="verified").to_dict("list"),
    }
    return {"classifiers": expected, "votes-alone": alone}


def write_lists(release):
    """Columns of lists, which were read as text: one was left out, and one that repeats was a category."""
    table = customers(460, seed=6)
    truth = (table["y_true"] == "yes").to_numpy().astype(int)
    table["embedding"] = list(np.random.default_rng(6).normal(size=(460, 12)).astype(np.float32))
    table["one_hot"] = np.eye(2, dtype=int)[truth].tolist()
    table, new = table[:400], table[400:]
    table.to_parquet("lists.parquet", index=False)
    new.to_parquet("new-lists.parquet", index=False)
    overrides = {"experiment": "lists", "data.path": "lists.parquet"}
    run = write_run("lists", "pipeline.yaml", overrides, new="new-lists.parquet")
    assert "one_hot" in run["importance"]
    cli("review", run["run_id"], "--rows", "120", "--out", "lists.csv")
    fill_in("lists.csv", truth)
    X, unseen = (each[["spend", "embedding", "one_hot"]] for each in (table, new))
    model, gives = write_classifier("lists", X, table["churned"].to_numpy(), unseen, backend="logistic")
    sheet = model.review(rows=100)
    keep("lists-sheet", sheet.assign(verified=truth[sheet["row"]]))
    return {"runs": {"lists": run}, "classifiers": {"lists": gives}}


def write_regimes(release):
    """The default backend at each size and shape of table where it is made of other members."""
    rng = np.random.default_rng(5)

    def dense(rows):
        return rng.normal(size=(rows, 3)).astype(np.float32)

    def thin(rows, columns):
        rare = sparse.random(rows, columns - 3, density=1 / rows, rng=rng)
        return sparse.hstack([dense(rows), rare], "csr")

    tables = {
        "auto-wide": thin(360, 1_300),  # trees alone, on the columns that have enough entries
        "auto-20k": dense(20_500),  # trees on selected columns, and a linear member
        "auto-50k": dense(50_100),  # only the members that help
        "auto-200k": dense(200_100),  # one model, and a hold-out
    }
    expected = {}
    for name, X in tables.items():
        signal = X[:, :2].toarray() if sparse.issparse(X) else X[:, :2]
        y = ((signal.sum(axis=1) > 0) ^ (rng.random(len(signal)) < 0.15)).astype(int)
        _, expected[name] = write_classifier(name, X[60:], y[60:], X[:60])
    return {"classifiers": expected}


if __name__ == "__main__":
    later = write_runs, write_monthly_job, write_failed_trial, write_structures, write_lists, write_regimes
    main(Path(sys.argv[1]), *later)
