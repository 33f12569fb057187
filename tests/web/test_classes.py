"""From an audit of more than two classes, through the page and Label Studio's tasks, to the clean labels."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import corrpipe
from corrpipe.commands.clean import write_clean
from corrpipe.commands.review import write_review
from corrpipe.commands.review_page import Review
from corrpipe.spec.settings import current_store

NAMES = np.array(["A+", "A-", "NA", "none"])
TRUTH = np.arange(400) % 4
LABELS = np.where(np.arange(400) % 5 == 0, (TRUTH + 1) % 4, TRUTH)


def test_the_page_verifies_classes_and_clean_writes_their_answers(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"essay": np.arange(400), "grade": NAMES[LABELS]}).to_csv("t.csv", index=False)
    Path("pipeline.yaml").write_text(
        "data: {path: t.csv, label: grade, classes: [A+, A-, NA, none]}\nnoise: ccn\nbackend: none\n"
    )
    assert corrpipe.run("pipeline.yaml").verdict == "uncertain"
    store = current_store()

    tasks = write_review("latest", 80, Path("tasks.json"), "both", store)
    assert "on the share of labels that are wrong" in tasks.expectation
    choices = [
        (each.get("hotkey"), each.get("value")) for each in ElementTree.parse("tasks.xml").iter("Choice")
    ]
    assert choices[:4] == list(zip("1234", NAMES, strict=True))

    client = serve(Review(store, store.find.run("latest"), Path("review.csv"), 80).begin())
    screen, rows = client.ask("screen").text, []
    assert "Planned for the share of wrong labels" in screen
    while found := re.search(r"<dt>row</dt>\s*<dd><bdi>(\d+)", screen):
        rows.append(int(found[1]))
        screen = client.ask(client.action(f"answer-{TRUTH[rows[-1]] + 1}", screen), "POST").text
    assert "True share of “none”" in client.press("finish")
    finished, wrong = client.page.stage, sorted(row for row in rows if LABELS[row] != TRUTH[row])
    assert [(each.label, each.answer) for each in finished.wrong] == [
        (NAMES[LABELS[row]], NAMES[TRUTH[row]]) for row in wrong
    ]
    assert finished.after["noise"]["mislabelled"]["source"] == "verified"

    assert write_clean("latest", Path("clean.csv"), store).changed == len(wrong)
    clean = pd.read_csv("clean.csv", keep_default_na=False)["clean_label"]
    assert clean.tolist() == NAMES[np.where(np.isin(np.arange(400), rows), TRUTH, LABELS)].tolist()


def test_a_python_audit_finds_classes_and_is_told_of_a_doubt():
    sheet = corrpipe.audit(LABELS).review(80)
    result = corrpipe.audit(LABELS, verified=sheet.assign(verified=TRUTH[sheet["row"]]))
    assert result.noise["mislabelled"].low < 0.2 < result.noise["mislabelled"].high < 0.4
    with pytest.raises(corrpipe.InputError, match="also has '-1'"):
        corrpipe.audit(TRUTH % 3 - 1)
    assert len(corrpipe.audit(TRUTH % 3 - 1, classes="all").classes) == 3
    with pytest.raises(corrpipe.InputError, match=r"noise\.rho_pos does not apply"):
        corrpipe.audit(LABELS, {"rho_pos": 0.1})
