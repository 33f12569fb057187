"""For every example and verdict, the summary, the page and MLflow tell one story, and the next step runs."""

import io
import json
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from rich.cells import cell_len
from rich.console import Console

from corrpipe.report.presenters import presenter_of
from corrpipe.report.summary import print_details
from tests.report.reading import Page, flat, repeated, states, unfounded

REPO = Path(__file__).resolve().parents[2]
QUICK = "--set backend=logistic"
CHECKED = "--set data.verified.column=human --set data.verified.random=true"
RATES = "--set noise.rho_pos=0.2 --set noise.rho_neg=0.1"
OWN = "run own.yaml --set data.ignore=[human,old]"
#: By name: the verdict, and the command.
CASES = {
    **{
        file.stem: (None, f"run examples/{file.name} {QUICK * (file.stem != 'sweep')}")
        for file in sorted(REPO.glob("examples/*.yaml"))
    },
    "estimated": ("estimated", OWN),
    "given": ("given", f"{OWN} {RATES} --set measure=f1"),
    "uncertain": ("uncertain", "run own.yaml --set data.ignore=[human,spend] --set data.subgroups=region"),
    "verified": (
        "verified",
        f"run own.yaml {CHECKED} --set data.path=biased.csv --set data.subgroups=region",
    ),
    "test rows": (
        "verified",
        f"run own.yaml {CHECKED} --set data.path=unchecked.csv --set data.test.where.region=west",
    ),
    "selected": ("verified", "run selected.yaml"),
    "two scores": ("given", "evaluate own.csv --label churned --score old spend " + RATES),
    "audit": ("verified", "audit own.csv --label churned --checked human --random --by region"),
    "blind audit": ("uncertain", "audit own.csv --label churned --by region"),
    "batch": ("estimated", "monitor latest customers.csv"),
}


@pytest.fixture
def tables(project):
    """The examples, and a table whose label `biased` errs by region. The rows of the west have no checks."""
    shutil.copytree(REPO / "examples", project / "examples", ignore=shutil.ignore_patterns("mlruns"))
    shutil.copytree(project / "mlruns", project / "examples" / "mlruns")
    shutil.copytree(REPO / "plugins", project / "plugins")
    random = np.random.default_rng(0)
    truth, region = random.random(2000) < 0.4, random.choice(["north", "south", "west"], 2000)
    table = pd.DataFrame(
        {"spend": random.normal(4 * truth), "old": random.normal(1.0 * truth), "region": region}
    )
    chance = np.where(table["old"] > 1.5, 1, 0.2)
    is_picked = random.random(2000) < chance
    outcomes = {"churned": np.where(is_picked, truth, np.nan), "chance": np.where(is_picked, chance, np.nan)}
    table.assign(**outcomes).to_csv("selected.csv", index=False)
    table["churned"] = 1 * (truth ^ (random.random(2000) < np.where(truth, 0.2, 0.1)))
    table["human"] = np.where(random.random(2000) < 0.25, truth, np.nan)
    table.to_csv("own.csv", index=False)
    biased = truth & (random.random(2000) > np.where(region == "north", 0.6, 0.05))
    table.assign(churned=1 * biased).to_csv("biased.csv", index=False)
    table.assign(human=table["human"].where(region != "west")).to_csv("unchecked.csv", index=False)
    for name, noise in (("own", "ccn"), ("selected", "{name: selected, chance: chance}")):
        text = f"data: {{path: {name}.csv, label: churned}}\nnoise: {noise}\nbackend: logistic\n"
        (project / f"{name}.yaml").write_text(text)


def answers(result):
    """The figures that a reader wants: of the model on the best rows, and of the labels."""
    metrics = result.get("test", result)["metrics"]
    if (compared := result.get("comparison")) and compared["better"] == compared["names"][1]:
        metrics = compared["rival_metrics"]
    noise = {name: each for name, each in result["noise"].items() if isinstance(each, dict)}
    wrong = next((noise[name] for name in ("mislabelled", "rho_pos") if name in noise), None)
    wrong = wrong or (noise["alpha"] if noise.get("alpha", {}).get("high") else noise["prior"])
    wrong = result.get("missed") or (
        noise["prior"] if "batch" in result or wrong["low"] == wrong["high"] else wrong
    )
    return metrics["recall" if "batch" in result else result["measure"]], wrong


@pytest.mark.parametrize("case", CASES)
def test_every_screen_tells_the_same_story(cli, tables, case):
    verdict, command = CASES[case]
    done = cli(*shlex.split(command), "--out", "shown")
    result = json.loads(Path("shown/result.json").read_text())
    whole = json.loads(Path("shown/sweep.json").read_text()) if case == "sweep" else result
    assert result["verdict"] == (verdict or result["verdict"])
    assert not any("error" in trial for trial in whole.get("trials", ()))
    model, labels = answers(result)
    if (beta := result["noise"].get("beta")) and "observed" in (result["noise"]["prior"] or {}):
        unmarked = result["rows"] * (1 - result["noise"]["prior"]["observed"])
        whole = whole | {"unmarked": {part: unmarked * beta[part] for part in ("value", "low", "high")}}

    lines = done.out.splitlines()
    assert len(lines) <= 20 and max(map(cell_len, lines)) <= 80
    assert result["verdict"] in flat(done.out.partition("Verdict:")[2])
    assert not re.search("rho_|alpha|beta", done.out)
    if not command.startswith("run examples"):
        assert "'churned'" in done.out and "positive" not in done.out
    warnings = [
        each.removeprefix("Warning: ") for each in done.err.splitlines() if each.startswith("Warning")
    ]
    assert not (result["verdict"] == "verified" and warnings)
    details = Console(file=io.StringIO(), width=80)
    print_details(presenter_of(result), details)
    for screen in (done.out, details.file.getvalue()):
        assert repeated([*warnings, screen]) == []
    assert unfounded(done.out, whole) == []

    page = Page(Path(re.search(r"^Report:\s(.*)", done.out, re.MULTILINE)[1]).read_text())
    said, picture = flat(done.out), page.texts("text", folded=[False])
    leads = [
        flat(text) for (above, *_), (tag, _, text) in pairwise(page.blocks) if (above, tag) == ("dd", "p")
    ]
    assert leads[1:] and [each for each in leads if each not in said] == []
    assert page.open_tags.count("figure") == (case != "blind audit")
    assert all("row" in title for title in page.texts("h3"))
    assert repeated(page.texts("p", "li", "figcaption")) == []
    # The gaps between subgroups are in points, which only their column's heading says.
    cells = [each for each in page.texts("td") if " to " not in each]
    assert unfounded(" | ".join([*page.texts("p", "dd", "text"), *cells]), whole) == []

    store = Path("examples" if command.startswith("run examples") else ".", "mlruns/mlflow.db").resolve()
    tracked = MlflowClient(f"sqlite:///{store}").get_run(whole["run_id"]).data
    assert unfounded(" | ".join(tracked.tags.get(name, "") for name in ("labels", "model")), whole) == []
    assert result["verdict"] in tracked.tags["evidence"]
    if model:
        assert all(
            states(text, model)
            for text in (said, tracked.tags["model"], " | ".join(cells))
            if case != "sweep"
        )
        assert states(" | ".join(picture), model) or case in ("classes", "sweep")
        assert ("test rows" in tracked.tags["model"]) == ("test" in result)
    if case != "blind audit":
        assert states(said, labels) or "batch" in result
        assert states(tracked.tags["labels"], labels) or labels is result["noise"]["prior"]

    (printed,) = re.findall(r"corrpipe [a-z]+ .*", (done.out + done.err).replace("\\\n", ""))
    arguments = shlex.split(printed)[1:]
    cli(*arguments)
    assert len(pd.read_csv(arguments[arguments.index("--out") + 1])) > 0


def test_details_print_the_rest(cli, project):
    done = cli("run", "--details")
    assert all(words in done.out for words in ("Verdict:", "(rho_pos)", "AUC", "threshold", "corrpipe ui"))
