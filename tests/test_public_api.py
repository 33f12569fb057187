"""Every public name says what it takes and returns, has real types, and its examples run."""

import doctest
import inspect
import re
from dataclasses import is_dataclass

import pytest

import corrpipe
from corrpipe import contracts, result, sweeps, testing
from corrpipe.errors import Notice
from corrpipe.learning.classes.model import ClassModel
from corrpipe.learning.model import Model

EXPORTED = [getattr(module, name) for module in (corrpipe, contracts, testing) for name in module.__all__]
RETURNED = [
    ClassModel,
    Model,
    Notice,
    sweeps.SweepResult,
    sweeps.FailedTrial,
    *filter(is_dataclass, vars(result).values()),
]
ENTRY_POINTS = [corrpipe.CorruptedLabelClassifier, *filter(inspect.isfunction, EXPORTED)]


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("corrpipe.")


def members_of(cls):
    """The public methods and properties that corrpipe defines, inherited ones too, as plain functions."""
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        function = getattr(member, "fget", getattr(member, "func", member))
        if not name.startswith("_") and inspect.isfunction(function) and is_ours(function):
            yield function, function is not member


CLASSES = list(dict.fromkeys(each for each in EXPORTED + RETURNED if inspect.isclass(each) and is_ours(each)))
MEMBERS = dict(member for cls in CLASSES for member in members_of(cls))
PROPERTIES = [function for function, is_property in MEMBERS.items() if is_property]
FUNCTIONS = [each for each in [*filter(inspect.isfunction, EXPORTED), *MEMBERS] if each not in PROPERTIES]


def over(things):
    return pytest.mark.parametrize("thing", things, ids=lambda thing: thing.__qualname__)


def section(thing, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^[\w ]+\n-+\n|\Z)", inspect.getdoc(thing), re.M | re.S)
    return found[1] if found else ""


def described(thing, title):
    """The names in a numpydoc section that have a type and a description."""
    entries = re.findall(r"^(\w[\w, ]*) : .+\n    \S", section(thing, title), re.M)
    return [name for entry in entries for name in entry.split(", ")]


def parameters_of(thing):
    function = vars(thing).get("__init__") if inspect.isclass(thing) else thing
    parameters = inspect.signature(function).parameters if inspect.isfunction(function) else {}
    return {name: each.annotation for name, each in parameters.items() if name != "self"}


def fields_of(cls):
    annotated = {name: kind for name, kind in inspect.get_annotations(cls).items() if name[0] != "_"}
    return parameters_of(cls) | annotated


@over(FUNCTIONS)
def test_a_function_documents_its_parameters_and_what_it_returns(thing):
    assert thing.__doc__
    assert described(thing, "Parameters") == list(parameters_of(thing))
    returns_something = thing.__annotations__["return"] not in (None, "None")
    assert bool(section(thing, "Returns") or section(thing, "Yields")) == returns_something


@over(CLASSES)
def test_a_class_documents_its_parameters_and_fields(thing):
    assert not thing.__doc__.startswith(f"{thing.__name__}(")  # What a dataclass has when it has none.
    names = described(thing, "Parameters") + described(thing, "Attributes")
    assert {name for name in names if name == "from_" or name[-1] != "_"} == set(fields_of(thing))


@over(PROPERTIES)
def test_a_property_says_what_it_is(thing):
    assert thing.__doc__


@over(CLASSES + FUNCTIONS + PROPERTIES)
def test_types_are_real(thing):
    """Only the values of a JSON document, and the shape and dtype of an array, may be `Any`."""
    allowed = re.compile(r"\[str, Any\]|ndarray\[(tuple\[)?Any|(dtype|floating|integer)\[Any\]")
    if inspect.isclass(thing):
        types = fields_of(thing)
    else:
        types = parameters_of(thing) | {"return": inspect.signature(thing).return_annotation}
    for name, kind in types.items():
        assert kind not in (inspect.Parameter.empty, object, "object"), name
        assert not re.search(r"\bAny\b", allowed.sub("", str(kind).replace("typing.", ""))), name


@over(ENTRY_POINTS)
def test_an_entry_point_has_an_example_that_runs(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(section(thing, "Examples"), {}, thing.__name__, None, 0)
    outcome = doctest.DocTestRunner(verbose=False).run(example)
    assert outcome.attempted and not outcome.failed


def test_the_sites_reference_has_every_public_class_and_function(repo):
    pages = "".join(page.read_text(encoding="utf-8") for page in repo.glob("docs/*.rst"))
    listed = set(re.findall(r"^\.\. auto\w+:: (?:[\w.]+[.:])?(\w+)", pages, re.M))
    missing = {each.__name__ for each in [*CLASSES, *ENTRY_POINTS]} - listed
    assert missing == {"Model", "ClassModel"}  # Of these, the reference has only `predict`.
