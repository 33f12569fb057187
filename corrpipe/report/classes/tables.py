"""The figures of a result with classes, as tables of text."""

from corrpipe.glossary import title_of
from corrpipe.report.classes import wording
from corrpipe.report.figures import own_rows
from corrpipe.report.formatting import Json, abridged, brief, spelling_of
from corrpipe.report.noise import is_unknown
from corrpipe.report.text_tables import TextTable, filled_table
from corrpipe.tables.names import counted

#: The model's figures for one class.
_OF_THE_MODEL = ("precision", "recall", "f1")


def classes_table(result: Json, narrow: bool = False) -> TextTable:
    """Each class's figures, the most mislabelled first. Of the model's, `narrow` keeps the recall."""
    shown = ("recall",) if narrow else _OF_THE_MODEL
    rows = [
        [
            each["name"],
            f"{each['rows']:,}",
            _known(each["prior"]),
            _known(each["mislabelled"]),
            *(metric(name, each.get(name)) for name in shown),
            each["mislabelled"]["source"] * (not narrow),
        ]
        for each in wording.classes(result)
    ]
    header = ["", "Labels", "True share", "Mislabelled", *map(title_of, shown), "Source"]
    return filled_table(f"Class, in {own_rows(result)}", header, rows, "Mislabelled")


def test_classes_table(result: Json) -> TextTable:
    """The model's figures for each class on the test rows. It has no rows if there are none."""
    rows = [
        [each["name"], f"{each['rows']:,}", *(metric(name, each.get(name)) for name in _OF_THE_MODEL)]
        for each in result.get("test", {}).get("classes") or ()
    ]
    return filled_table(
        f"Class, in {counted(result.get('test', result)['rows'], 'test row')}",
        ["", "Labels", *map(title_of, _OF_THE_MODEL)],
        rows,
        "",
    )


def confusions_table(result: Json) -> TextTable:
    """The wrong labels that a class surely gets, the surest first."""
    names = [each["name"] for each in result["classes"]]
    rows = [
        [names[true], names[given], brief(result["noise_matrix"][true][given])]
        for true, given in wording.confused_pairs(result)
    ]
    return TextTable("True class", ["", "Labelled", "Share of its rows"], rows)


def labellers_table(result: Json) -> TextTable:
    rows = [
        [
            each["name"],
            f"{each['rows']:,}",
            brief(each["accuracy"]),
            brief(each.get("kappa"), "{:z.2f}".format),
        ]
        for each in wording.labellers(result)
    ]
    return filled_table("Worst first", ["", "Votes", "Accuracy", "Kappa"], rows, "Accuracy")


def subgroups_table(result: Json) -> TextTable:
    """Each subgroup's share of wrong labels and its metrics, with a star on those that differ."""
    names = [name for name, figure in result["metrics"].items() if figure]
    rows = [
        [
            f"{each['column']}: {each['value']}",
            f"{each['rows']:,}",
            (_known(each["noise"].get("mislabelled")) or "too few rows")
            + "*" * ("mislabelled" in each["differs"]),
            *(metric(name, each["metrics"].get(name)) + "*" * (name in each["differs"]) for name in names),
            each["verdict"],
        ]
        for each in result.get("subgroups", ())
    ]
    return filled_table("Subgroup", ["", "Rows", "Wrong labels", *map(title_of, names), "Verdict"], rows, "")


def shares_table(result: Json) -> TextTable:
    """Each class's true share in each subgroup, with a star on a subgroup whose shares differ."""
    rows = [
        [
            f"{group['column']}: {group['value']}" + "*" * ("prior" in group["differs"]),
            *(_known(each["prior"]) for each in group["classes"]),
        ]
        for group in result.get("subgroups", ())
        if group.get("classes")
    ]
    return TextTable(
        "True shares",
        ["", *(abridged(each["name"], wording.NAME_LENGTH) for each in result["classes"])],
        rows,
    )


def metric(name: str, figure: Json | None) -> str:
    return brief(figure, spelling_of(name))


def _known(figure: Json | None) -> str:
    return "unknown" if figure and is_unknown(figure) else brief(figure)
