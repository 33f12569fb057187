import numpy as np
import pandas as pd
import pytest

from corrpipe import InputError, audit, evaluate
from corrpipe.learning.judging import judge
from corrpipe.learning.recipe import make_recipe
from corrpipe.registry import Registry
from corrpipe.review import drawing, sheets
from corrpipe.review.identity import Identity
from corrpipe.review.pool import Pool
from corrpipe.review.routing import LABELLED
from corrpipe.review.tickets import Ticket
from corrpipe.rows import Rows


@pytest.fixture(scope="module")
def data(problem):
    """Overlapping classes, and noise that is worst near the boundary."""
    return problem(3000, 2, lambda X: np.where(X[:, 0] < 1, 0.5, 0.1), 0.1)


@pytest.fixture(scope="module")
def first(data):
    return data.fit()


def filled(sheet, data):
    return sheet.assign(verified=data.truth[sheet.row])


def test_the_loop_goes_from_uncertain_to_verified(data, first):
    sheet = filled(first.review(300), data)
    model = data.fit(fit={"verified": sheet})
    result = model.result_
    assert (first.result_.verdict, result.verdict) == ("uncertain", "verified")
    assert (result.checked.rows, result.checked.sampled, result.checked.contradicts_noise_model) == (
        300,
        300,
        True,
    )
    assert np.mean(model.predict(data.X) != data.truth) < np.mean(first.predict(data.X) != data.truth)
    assert (model.suspicion_[sheet.row] == (data.labels != data.truth)[sheet.row]).all()
    expected = float(sheet.attrs["expectation"].split("±")[2].split()[0])
    assert 50 * (result.noise["prior"].high - result.noise["prior"].low) == pytest.approx(expected, rel=0.4)


@pytest.mark.parametrize("rounds", [("informative",), ("informative", "likeliest", "informative")], ids=len)
def test_half_finished_sheets_and_several_rounds_are_unbiased_and_cover(data, rounds):
    recipe, identity = make_recipe(Registry(), noise="ccn"), Identity("0" * 32, np.arange(3000))
    figures = []
    for seed in range(16):
        done, checks = [], None
        for pick in (*rounds, None):
            table = Rows.of(None, data.labels.astype(float), truth=data.truth.astype(float))
            judged = judge(checks.onto(table) if checks else table, {"x": data.X[:, 0]}, recipe)
            if pick:
                frame = sheets.make_sheet(
                    drawing.draw(judged.pools["labelled"], 300, pick, seed),
                    identity,
                    pd.DataFrame(index=identity.rows),
                )[:150]
                done.append(sheets.Sheet("sheet", frame, data.truth[frame.row].astype(float)))
                checks = sheets.read_sheets(done, identity)
        figures += [
            [
                judged.result.noise["rho_pos"],
                judged.result.noise["prior"],
                *map(judged.result.metrics.get, ("auc", "err")),
            ]
        ]
    errors = np.array([[each.value - each.true for each in row] for row in figures])
    assert (np.abs(errors.mean(axis=0)) < 3 * errors.std(axis=0) / 4).all()
    assert np.mean([each.low <= each.true <= each.high for row in figures for each in row]) >= 0.9


def test_the_stated_chances_are_the_real_ones(first):
    draws = [drawing.draw(first._table.pools[LABELLED], 300, "informative", seed) for seed in range(200)]
    assert np.mean([(1 / drawn.inclusion).sum() for drawn in draws]) == pytest.approx(3000, rel=0.01)
    assert {len(set(drawn.positions)) for drawn in draws} == {300}
    assert min(drawn.inclusion.min() for drawn in draws) > 0.01


def test_checks_agree_with_a_noise_model_that_holds(problem):
    data = problem(3000)
    result = data.fit(fit={"verified": filled(data.fit().review(300), data)}).result_
    assert (result.verdict, result.checked.contradicts_noise_model, result.warnings) == (
        "verified",
        False,
        (),
    )


def test_checks_give_the_mixture_under_mc_but_no_prior(data):
    sheet = filled(data.fit("mc", measure="ber").review(300), data)
    noise = data.fit("mc", measure="ber", fit={"verified": sheet}).result_.noise
    assert (noise["prior"], noise["alpha"].source) == (None, "verified")
    assert noise["beta"].low <= noise["beta"].true <= noise["beta"].high


def test_the_likeliest_rows_yield_what_was_promised_and_verify_nothing(problem):
    data = problem(3000, 4, 0.3, 0)
    sheet = filled(data.fit("pu_censoring").review(400, "likeliest"), data)
    assert not data.labels[sheet.row].any()
    assert sheet.verified.sum() == pytest.approx(int(sheet.attrs["expectation"].split()[2]), rel=0.1)
    again = data.fit("pu_censoring", fit={"verified": sheet})
    assert (again.result_.verdict, again.result_.checked.sampled) == ("estimated", 0)
    assert again.result_.noise["rho_pos"].value == pytest.approx(0.3, abs=0.04)
    assert set(again.review(50, "likeliest").row).isdisjoint(sheet.row)


def test_rows_of_the_users_choice_verify_only_when_declared_random(data):
    verified = np.where(np.arange(3000) % 10 == 0, data.truth, np.nan)
    assert evaluate(data.labels, data.X[:, 0], verified=verified).verdict == "uncertain"
    result = evaluate(data.labels, data.X[:, 0], verified=verified, verified_at_random=True, truth=data.truth)
    assert result.verdict == "verified"
    assert result.metrics["auc"].low <= result.metrics["auc"].true <= result.metrics["auc"].high


def test_a_sample_with_no_error_still_has_width(problem):
    data = problem(3000, 2, 0, 0)
    figure = data.fit(fit={"verified": filled(data.fit().review(100), data)}).result_.noise["rho_pos"]
    assert figure.low == 0 and 0.02 < figure.high < 0.2


def test_skipped_rows_warn_but_an_unfinished_end_does_not(data, first):
    sheet = filled(first.review(100), data)

    def codes(sheet):
        return [notice.code for notice in data.fit(fit={"verified": sheet}).result_.warnings]

    assert "rows_skipped" not in codes(sheet[:60].sort_values("row"))
    assert "rows_skipped" in codes(sheet.drop(index=5))


def test_sheets_that_do_not_fit_are_refused(data, first, problem):
    sheet = filled(first.review(100), data)
    later = filled(data.fit(fit={"verified": sheet}).review(100), data)
    for table, verified, message in [
        (problem(3000, seed=5), sheet, "other rows or labels"),
        (data, sheet.assign(row=np.sort(sheet.row)), "sorted or edited"),
        (data, sheet.assign(ticket=sheet.ticket.str.replace("-100-", "-101-")), "altered"),
        (data, sheet.assign(verified=None), "no answer yet"),
        (data, later, "earlier sheets"),
        (data, pd.DataFrame({"row": [3000], "verified": [1]}), "not a training row"),
    ]:
        with pytest.raises(InputError, match=message):
            table.fit(fit={"verified": verified})


def test_a_ticket_of_the_first_format_still_reads():
    ticket = Ticket.parse(" T1-95b8bc91c2-1a76ee-0-300-0-3631-134576970-2556 ")
    assert ticket == Ticket("95b8bc91c2", "1a76ee", order=0, size=300, known=0, row=3631, inclusion=134576970)


def test_a_pool_survives_its_file_and_a_damaged_one_is_refused(first, tmp_path):
    first._table.pools[LABELLED].save(path := tmp_path / "pool.npz")
    drawn = (
        drawing.draw(pool, 50, "informative", 0) for pool in (first._table.pools[LABELLED], Pool.load(path))
    )
    np.testing.assert_array_equal(*(each.positions for each in drawn))
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        Pool.load(path)


@pytest.mark.parametrize("seed", range(3))
def test_a_draw_does_not_fall_into_step_with_a_table_that_repeats(seed):
    row = np.arange(3000)
    wrong = row % 10 < 2
    sheet = audit((row % 2 == 0) ^ wrong, random_state=seed).review(rows=300)
    assert wrong[sheet["row"]].mean() == pytest.approx(0.2, abs=0.07)
