"""How wrong yes/no labels are, in sentences and a table. The words follow the figures, not the plugin."""

from corrpipe.glossary import RATES
from corrpipe.report.figures import has_votes, is_uncertain, main_rates, names_param, own_rows, rate
from corrpipe.report.formatting import Json, Spelling, brief, capitalised, is_open, percent, stated
from corrpipe.report.own_words import labels_of
from corrpipe.report.text_tables import TextTable, filled_table

#: A range that is wider than this is put in words, since its ends say nothing.
ANYTHING = 0.9
#: What each rate is a share of, as the title of a row. The table's word for a positive goes in the braces.
TITLES = {
    "rho_pos": "Missed by the labels, of the rows that are truly {}",
    "rho_neg": "Wrongly labelled {}, of the other rows",
    "alpha": "Not truly {}, of the rows labelled so",
    "beta": "Truly {}, of the rows not labelled so",
    "prior": "Truly {}",
}
#: The same in the few letters of a column's heading or an MLflow tag.
HEADINGS = {
    "rho_pos": "Misses",
    "rho_neg": "False alarms",
    "alpha": "Wrong among marked",
    "beta": "Wrong among others",
    "prior": "True share",
    "mislabelled": "Wrong labels",
}


def is_unknown(*figures: Json) -> bool:
    """Whether any of these shares could be almost anything."""
    return any(each["high"] - each["low"] > ANYTHING for each in figures)


def shown_rates(result: Json) -> dict[str, Json]:
    """The main rates by name. Where `beta` is the prior, as in a sample of everyone, the prior says it."""
    found = {name: figure for name in main_rates(result) if (figure := rate(result, name))}
    prior = rate(result, "prior")
    if list(found) == ["beta"] and prior and abs(prior["value"] - found["beta"]["value"]) < 1e-9:
        return {}
    return found


def wrong_labels(result: Json, word: str, labels: str = "") -> str:
    """How many labels are wrong, each way. Ranges come after what they assume. `labels` names the labels."""
    rates, rows = shown_rates(result), own_rows(result)
    if not rates:
        is_clean = result["noise"].get("rho_pos")
        return (
            "No label is taken to be wrong." if is_clean else f"The rows marked {word} are taken to be right."
        )
    has_both = len(rates) == 2
    claims = {
        "rho_pos": "miss {share} of those that are truly {word}",
        "rho_neg": "wrongly mark {share} of " + ("the others" if has_both else "those that are not {word}"),
        "alpha": "are wrong on {share} of those marked {word}",
        "beta": "on {share} of the others" if has_both else "hide {word} rows among {share} of the unmarked",
    }
    found = ", and ".join(claims[name].format(share=stated(each), word=word) for name, each in rates.items())
    who = "majority votes" if has_votes(result) else labels or labels_of(result)
    if not is_uncertain(result):
        return f"On the {rows}, the {who} {found}."
    assumed = "Unless most labellers share a mistake" if has_votes(result) else "If they err at random"
    return f"How wrong the {who} are cannot be told. {assumed}, then on the {rows} they {found}."


def unmarked(result: Json) -> str:
    """Where the labels only miss, and each row counts as one, a sentence on how many rows they miss."""
    beta, false_alarms, prior = (rate(result, name) for name in ("beta", "rho_neg", "prior"))
    if not (beta and false_alarms and prior) or false_alarms["value"] or is_open(beta) or not beta["value"]:
        return ""
    if (
        "observed" not in prior
        or prior.get("among") != beta.get("among")
        or names_param(result, "data.weight")
    ):
        return ""
    others = result["rows"] * (1 - prior["observed"])
    count = stated({part: others * beta[part] for part in ("value", "low", "high")}, "{:,.0f}".format)
    return f"That leaves {count} of them unmarked" + (
        "; suspects.csv ranks the likeliest." if result["run_id"] else "."
    )


def true_share(result: Json, word: str) -> str:
    """A sentence on the true share of positives, beside the labels' own."""
    if not (prior := rate(result, "prior")):
        return f"These data cannot tell how many of the population are {word}."
    share, verb = stated(prior), "may be" if prior["source"] == "uncertain" else "are"
    found = f"{share} of {prior_rows(result)} {verb} truly {word}"
    if_so = "If so, " if is_uncertain(result) and shown_rates(result) else ""
    return f"{if_so}{found}{labels_say(result, percent)}."


def labels_say(result: Json, spell: Spelling) -> str:
    """The end of a sentence on the prior, with the share of positive labels if that estimates it."""
    if (observed := result["noise"]["prior"].get("observed")) is None:
        return ""
    return f"; the {'majority says' if has_votes(result) else 'labels say'} {spell(observed)}"


def prior_rows(result: Json) -> str:
    """The rows of which the prior is a share, as in "the training rows"."""
    prior = result["noise"]["prior"]
    if "observed" not in prior and not result["noise"].get("rho_pos"):
        return "the population"
    among = prior.get("among") or "all rows"
    rows = among if among == "all rows" else f"the {among}"
    return f"{rows} (by weight)" if names_param(result, "data.weight") else rows


def rates_table(result: Json) -> TextTable:
    """Every noise rate and the prior, with its name in `--json`."""
    among = result["noise"]["alpha"].get("among")
    rows = [
        [
            f"{term.title} ({name})" + f", of {figure.get('among')}" * (figure.get("among") != among),
            brief(figure),
            percent(figure["true"]) if "true" in figure else "",
            figure["source"],
        ]
        for name, term in RATES.items()
        if (figure := rate(result, name)) and (name == "prior" or main_rates(result))
    ]
    return filled_table(f"On the {own_rows(result)}", ["", "Share", "Truth", "Source"], rows, "Share")


def tag(result: Json) -> str:
    """The main rates in a few words, or else the prior."""
    rates = shown_rates(result) or {name: each for name in ["prior"] if (each := rate(result, name))}
    if is_unknown(*rates.values()):
        return "Cannot be told"
    return capitalised(", ".join(f"{HEADINGS[name].lower()} {brief(each)}" for name, each in rates.items()))
