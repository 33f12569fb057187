"""How wrong yes/no labels are, in sentences and a table. The words follow the figures, not the plugin."""

from corrpipe.glossary import RATES
from corrpipe.report.figures import has_votes, is_uncertain, main_rates, names_param, own_rows, rate
from corrpipe.report.formatting import Json, Spelling, brief, capitalised, percent, stated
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


def wrong_labels(result: Json, word: str) -> str:
    """A sentence on how many labels are wrong, each way."""
    rates, rows = shown_rates(result), own_rows(result)
    if not rates:
        return f"The rows marked {word} are taken to be right."
    may = "may " * is_uncertain(result)
    claims = {
        "rho_pos": "miss {} of those that are truly {}",
        "rho_neg": "wrongly mark {} of " + ("the others" if "rho_pos" in rates else "those that are not {}"),
        "alpha": "be " * bool(may) + "are " * (not may) + "wrong on {} of those marked {}",
        "beta": "on {} of the others" if "alpha" in rates else "hide {1} rows among {0} of the unmarked",
    }
    found = ", and ".join(claims[name].format(stated(figure), word) for name, figure in rates.items())
    return f"On the {rows}, the {'majority votes' if has_votes(result) else 'labels'} {may}{found}."


def true_share(result: Json, word: str, spell: Spelling = percent) -> str:
    """A sentence on the true share of positives, beside the labels' own."""
    if not (prior := rate(result, "prior")):
        return f"These data cannot tell how many of the population are {word}."
    share, verb = stated(prior, spell), "may be" if prior["source"] == "uncertain" else "are"
    found = f"{share} of {prior_rows(result)} {verb} truly {word}"
    if "observed" not in prior:
        return f"{found}."
    who = "majority says" if has_votes(result) else "labels say"
    return f"{found}; the {who} {spell(prior['observed'])}."


def prior_rows(result: Json) -> str:
    """The rows of which the prior is a share, as in "the training rows"."""
    prior = result["noise"]["prior"]
    if "observed" not in prior and not result["noise"].get("rho_pos"):
        return "the population"
    among = prior.get("among") or "all rows"
    return "the " * (among != "all rows") + among + ", by weight," * names_param(result, "data.weight")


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
        return "cannot be told"
    return capitalised(", ".join(f"{HEADINGS[name].lower()} {brief(each)}" for name, each in rates.items()))
