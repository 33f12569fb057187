"""The labellers or the sources of a yes/no label, from the worst to the best."""

from collections.abc import Sequence

from corrpipe.report.figures import has_votes, is_uncertain
from corrpipe.report.formatting import Json, brief, is_open, quoted, stated
from corrpipe.report.text_tables import TextTable, filled_table

NOTE = (
    "Misses are the share of true positives that are not labelled so, and false alarms the share of true "
    "negatives that are. Accuracy and Cohen's kappa are against the true labels, on its own rows."
)


def has_rates(result: Json) -> bool:
    """Whether the labellers' rates are worth a table. In an uncertain run, only votes can rank them."""
    return has_votes(result) if is_uncertain(result) else "noise_by" in result


def worst_first(result: Json) -> tuple[list[Json], list[Json]]:
    """Those that can be ranked, and the others. A few votes say little, and would fill both ends by luck."""
    every = sorted(result["noise_by"], key=_merit)
    known = [each for each in every if not is_open(each["rho_pos"])]
    return (known, [each for each in every if is_open(each["rho_pos"])]) if known[1:] else (every, [])


def worst(result: Json) -> str:
    """A sentence on the worst of several labellers or sources."""
    if not has_rates(result) or len(result["noise_by"]) < 2:
        return ""
    ranked, others = worst_first(result)
    return worst_of(ranked + others, "labellers" if has_votes(result) else "sources")


def accuracy(result: Json) -> str:
    """A sentence on how often the labels are right, if they all come from one labeller."""
    if (
        not has_rates(result)
        or result["noise_by"][1:]
        or not (right := result["noise_by"][0].get("accuracy"))
    ):
        return ""
    kappa = result["noise_by"][0].get("kappa")
    return f"The labels are right on {stated(right)}" + (
        f", with a kappa of {_kappa(kappa, narrow=True)}." if kappa else "."
    )


def worst_of(ranked: Sequence[Json], who: str) -> str:
    """A sentence on the first of these. It only seems to be the worst, unless it is clear of the second."""
    if not (right := ranked[0].get("accuracy")):
        return ""
    is_clear = not is_open(right) and right["high"] < ranked[1]["accuracy"]["low"]
    name, verb = quoted(ranked[0]["name"]), "is" if is_clear else "seems to be"
    return f"The worst of {len(ranked):,} {who} {verb} {name}, right on {stated(right)}."


def labellers_table(result: Json, narrow: bool = False) -> TextTable:
    """Each one's rates. A `narrow` table has only those that can be ranked, and no interval for kappa."""
    ranked, others = worst_first(result)
    shown = ranked if narrow else ranked + others
    has_false_alarms = any(each["rho_neg"]["high"] for each in shown)
    has_own_rows = any(each["rows"] != result["rows"] for each in shown)
    has_own_source = any(each["rho_pos"]["source"] != result["verdict"] for each in shown)
    rows = [
        [
            each["name"],
            f"{each['rows']:,}" * (has_own_rows or not narrow),
            brief(each["rho_pos"]),
            brief(each["rho_neg"]) * has_false_alarms,
            brief(each.get("accuracy")),
            _kappa(each.get("kappa"), narrow),
            each["rho_pos"]["source"] * has_own_source,
        ]
        for each in shown
    ]
    header = ["", "Rows", "Misses", "False alarms", "Accuracy", "Kappa", "Source"]
    return filled_table("Worst first", header, rows)


def agreement(result: Json) -> str:
    """A sentence on how far the labellers agree with each other, if there are several."""
    if "agreement" not in result or not has_votes(result):
        return ""
    return f"The labellers' agreement (Krippendorff's alpha) is {result['agreement']:z.2f}."


def _merit(labeller: Json) -> float:
    """Its kappa, or in a result that has none, by how much it is better than chance."""
    if kappa := labeller.get("kappa"):
        return float(kappa["value"])
    return float(1 - labeller["rho_pos"]["value"] - labeller["rho_neg"]["value"])


def _kappa(kappa: Json | None, narrow: bool) -> str:
    spell = "{:z.2f}".format
    return spell(kappa["value"]) if kappa and narrow and not is_open(kappa) else brief(kappa, spell)
