"""What a result was made from, and the warnings and failures that its reader should see."""

from corrpipe.report.figures import is_verified, names_param
from corrpipe.report.formatting import Json, sentences_of
from corrpipe.tables.places import source_name

#: The codes of the warnings that cast doubt only on the noise model. Checks make that model needless.
ABOUT_THE_NOISE_MODEL = (
    "feature_dependent_noise",
    "more_noise_than_given",
    "noise_model_contradicted",
    "selected_labels",
)


def table(result: Json) -> str:
    """The table's name, if a pipeline gave one."""
    params = result["params"]
    named = [params.get(f"data.{key}") for key in ("path", "example", "positives", "unlabelled")]
    names = [name for each in named if each for name in ([each] if isinstance(each, str) else each)]
    return source_name(names, params.get("data.sql.uri"))


def unmet(result: Json) -> list[str]:
    """The message of each `require` condition that the result failed."""
    return [each["message"] for each in result["warnings"] if each["code"] == "requirement_failed"]


def warnings(result: Json) -> list[str]:
    """The warnings to show beside the answers. Any advice to review rows is left to the next step."""
    shown = (each["message"] for each in result["warnings"] if each["code"] != "requirement_failed")
    needless = superseded(result)
    return [
        " ".join(each for each in sentences_of(message) if "`corrpipe review " not in each)
        for message in shown
        if message not in needless
    ]


def superseded(result: Json) -> list[str]:
    """The warnings about the noise model, if checks have replaced it.

    They stay warnings where the rates were carried over, since that the labels have changed is then news.
    """
    if not is_verified(result) or names_param(result, "noise.rates_from"):
        return []
    return [each["message"] for each in result["warnings"] if each["code"] in ABOUT_THE_NOISE_MODEL]
