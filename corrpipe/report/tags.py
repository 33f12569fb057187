"""The tags of single figures that releases have logged to MLflow. Programs may read them, so they stay."""

from corrpipe.report.figures import on_own_rows, on_test_rows, rate
from corrpipe.report.formatting import Json, Spelling, decimal, is_open, percent, span


def figure_tags(result: Json) -> dict[str, str]:
    """The main figures as text: "true" on the result's own rows, and for classes "test" on the test rows."""
    names, sets = ["auc", "err"], {"true": on_own_rows(result)}
    if "classes" in result:
        test = on_test_rows(result)
        names, sets = [result["measure"], "err"], ({"test": test} if test else {}) | sets
    tags = {
        f"{rows} {name.upper()}": _text(each.metrics[name], decimal)
        for rows, each in sets.items()
        for name in names
        if name in each.metrics
    }
    rates = {name: rate(result, name) for name in ("rho_pos", "rho_neg", "prior", "mislabelled")}
    return tags | {f"true {name}": _text(each, percent) for name, each in rates.items() if each}


def _text(figure: Json, spell: Spelling) -> str:
    return span(figure, spell, between="–") if is_open(figure) else spell(figure["value"])
