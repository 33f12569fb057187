"""The schema of a pipeline file. `python -m corrpipe.spec.schema` prints it as JSON Schema."""

import json
import math
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from corrpipe.contracts.arguments import AtRandom
from corrpipe.errors import InputError
from corrpipe.tables.options import ReadOptions

MAX_TRIALS = 1000
#: How far from 1 the sum of some shares may be, if each was rounded to two decimals.
_ROUNDING = 0.025
PLUGIN_KEYS = ("noise", "backend", "estimator", "measure")
#: What all the trials of a sweep have in common.
_NOT_SWEPT = ("experiment", "tracking", "require", "sweep", "compute")


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError(f"should be a number, not {_as_text(value)}.")
    return value


def _scalar(value: Any) -> Any:
    if not isinstance(value, str | int | float):
        raise InputError("should be a value such as 1 or spam, or a list of such values.")
    return value


def _scalar_or_list(value: Any) -> Any:
    return [_scalar(item) for item in value] if isinstance(value, list) and value else _scalar(value)


def _classes(value: Any) -> Any:
    if isinstance(value, list) and len(value) > 2:
        return [_scalar(item) for item in value]
    if isinstance(value, str) and value.strip().lower() == "all":
        return "all"
    raise InputError("should be all, or a list of more than two classes. For two classes, remove it.")


def _plugin(value: Any) -> Any:
    name = value.get("name") if isinstance(value, dict) else value
    if isinstance(value, dict) and name is None:
        raise InputError("has options but no name. Say which plugin they are for, as in {name: NAME, ...}.")
    if not isinstance(name, str):
        raise InputError("should be a plugin's name, or {name: NAME, option: ...}. See: corrpipe plugins")
    return value


def _every(value: Any) -> Any:
    if isinstance(value, str) and value.strip().lower() in _PERIODS:
        return value.strip().lower()
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 < value < math.inf:
        return value
    raise InputError(f"should be {', '.join(_PERIODS)} or a number above 0.")


_PERIODS = ["day", "week", "month", "quarter", "year"]
_SCALAR_SCHEMA = {"type": ["string", "number", "boolean"]}
_NAMED_SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}

Text = Annotated[str, Field(min_length=1), BeforeValidator(_as_text, json_schema_input_type=str | float)]
Texts = Annotated[list[Text], BeforeValidator(_as_list, json_schema_input_type=Text | list[Text])]
Scalar = Annotated[Any, AfterValidator(_scalar), WithJsonSchema(_SCALAR_SCHEMA)]
Scalars = Annotated[
    list[Scalar], Field(min_length=1), BeforeValidator(_as_list, json_schema_input_type=Scalar | list[Scalar])
]
Abstentions = Annotated[list[Scalar], BeforeValidator(_as_list, json_schema_input_type=Scalar | list[Scalar])]
#: A list stays a list, even of one value: it makes every other value negative.
Positive = Annotated[
    Any,
    AfterValidator(_scalar_or_list),
    WithJsonSchema({"anyOf": [_SCALAR_SCHEMA, {"type": "array", "items": _SCALAR_SCHEMA, "minItems": 1}]}),
]
Classes = Annotated[
    Any,
    AfterValidator(_classes),
    WithJsonSchema({"anyOf": [{"const": "all"}, {"type": "array", "items": _SCALAR_SCHEMA, "minItems": 3}]}),
]
Every = Annotated[
    Any,
    AfterValidator(_every),
    WithJsonSchema({"anyOf": [{"enum": _PERIODS}, {"type": "number", "exclusiveMinimum": 0}]}),
]
Spec = Annotated[Any, AfterValidator(_plugin), WithJsonSchema({"anyOf": [{"type": "string"}, _NAMED_SCHEMA]})]
Rate = Annotated[float, Field(ge=0, lt=1), BeforeValidator(_not_boolean)]
Seed = Annotated[int, Field(ge=0, lt=2**31), BeforeValidator(_not_boolean)]
Threads = Annotated[int, Field(ge=1, le=4096), BeforeValidator(_not_boolean)]


class Section(BaseModel):
    """A block of keys. A key that is left empty has its default."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        known = {field.alias or name for name, field in cls.model_fields.items()}
        return {key: item for key, item in value.items() if item is not None or key not in known}


class TestRows(Section):
    """Rows to hold out: those of another file, those that match `where`, or those `from` a time on."""

    path: Text | None = None
    """A table with the same columns."""
    where: dict[str, Scalars] | None = None
    """Columns and the values that they must hold, as in {split: test}."""
    start: Scalar | None = Field(default=None, alias="from")
    """The first data.time that is held out, as in 2024-11-01."""
    to: Scalar | None = None
    """With `from`: the first time that is no longer held out. Rows from then on are not used."""
    every: Every | None = None
    """With `from`: backtest by day, week, month, quarter or year, or by a number (of days, for dates)."""

    @property
    def has_windows(self) -> bool:
        return self.to is not None or self.every is not None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is not None) + bool(self.where) + (self.start is not None) != 1:
            raise InputError("takes either a file, {where: {COLUMN: VALUE}} or {from: TIME}. Give one.")
        if self.has_windows and self.start is None:
            raise InputError("has `to` or `every`, which go only with from: TIME.")
        return self


class Sql(Section):
    """A query, whose result is the table."""

    uri: Text
    """A SQLAlchemy URL, such as postgresql://db/claims. ${NAME} stands for an environment variable."""
    query: Text
    """It is sent as it stands. Give it an `order by`, so that the same data give the same figures."""


def _at_random(value: Any) -> Any:
    if isinstance(value, str) and value.strip().lower().replace("-", "_") == "within_label":
        return "within_label"
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise InputError("should be true, false or within_label.") from None


class Verified(Section):
    """Checked rows: a sheet, or a column of the table itself."""

    path: Text | None = None
    """A sheet, with a `verified` column beside `row` or the id column."""
    column: Text | None = None
    """Instead of `path`: a column of true labels, blank where unchecked. It is never a feature."""
    random: Annotated[AtRandom, BeforeValidator(_at_random)] = False
    """Declares that rows you chose yourself are a simple random sample: of the table, or `within_label`."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.column is None):
            raise InputError("takes either a sheet, {path: FILE}, or a column, {column: NAME}. Give one.")
        return self


def _as_path(value: Any) -> Any:
    return value if isinstance(value, dict | list | Section) else {"path": value}


_Test = Annotated[TestRows, BeforeValidator(_as_path, json_schema_input_type=str | TestRows)]
_Sheet = Annotated[Verified, BeforeValidator(_as_path, json_schema_input_type=str | Verified)]
_Sheets = Annotated[list[_Sheet], BeforeValidator(_as_list, json_schema_input_type=_Sheet | list[_Sheet])]


class VotesFile(Section):
    """A table with one vote a line."""

    path: Text
    """The file."""
    id: Text | Annotated[list[Text], Field(min_length=1)]
    """Its column that names the item. Without data.path, also a list of columns, which stay features."""
    labeller: Text
    """Its column that says who voted."""
    label: Text
    """Its column that holds the vote."""
    read: ReadOptions | None = None
    """Beside data.path: overrides of the reader's guesses about this file."""

    @field_validator("read")
    @classmethod
    def _only_for_text(cls, read: ReadOptions) -> ReadOptions:
        if read.decimal or read.date_order or read.types:
            raise InputError("takes no decimal, date_order or types, since votes and ids are read as text.")
        return read

    @property
    def ids(self) -> list[str]:
        return list(_as_list(self.id))

    @property
    def columns(self) -> list[str]:
        return [*self.ids, self.labeller, self.label]


class SubgroupRole(Section):
    """A column by whose values the figures are also given."""

    column: Text
    """Its name. It stays a feature, unless it is ignored."""
    edges: Annotated[list[Annotated[float, Field(allow_inf_nan=False)]], Field(min_length=1)] | None = None
    """Where to cut a column of numbers into bands."""

    @field_validator("edges")
    @classmethod
    def _rising(cls, edges: list[float]) -> list[float]:
        return sorted(set(edges))


class TextRole(Section):
    """Columns of free text."""

    columns: Texts
    """Their names."""
    model: Text | None = None
    """A pretrained sentence encoder: `default`, a Hugging Face name, or a folder. It needs corrpipe[text]."""


def _short_for(key: str) -> Callable[[Any], Any]:
    """A validator that reads a value written alone, in place of a block, as that block's `key`."""
    return lambda value: value if isinstance(value, dict | Section) else {key: value}


def _one_or_several(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names


_OneOrMore = Annotated[Texts, Field(min_length=1), AfterValidator(_one_or_several)]


_Subgroup = Annotated[
    SubgroupRole, BeforeValidator(_short_for("column"), json_schema_input_type=str | SubgroupRole)
]
_Subgroups = Annotated[
    list[_Subgroup], BeforeValidator(_as_list, json_schema_input_type=_Subgroup | list[_Subgroup])
]
_TextRole = Annotated[
    TextRole, BeforeValidator(_short_for("columns"), json_schema_input_type=Texts | TextRole)
]


class Data(Section):
    """The table, and the roles of its columns. Every column without a role is a feature."""

    path: _OneOrMore | None = None
    """The table: CSV, TSV, Parquet, xlsx or JSON Lines. Also a folder, a pattern, a URL, or a list."""
    sql: Sql | None = None
    """Instead of `path`: a query."""
    example: Literal["breast_cancer", "digits"] | None = None
    """Instead of `path`: a table that comes with scikit-learn."""
    positives: Text | None = None
    """Instead of `path`: the table of positives. It goes with `unlabelled`."""
    unlabelled: Text | None = None
    """The table of the other rows. It goes with `positives`."""
    label: _OneOrMore | None = None
    """The column of given labels, confidences or probabilities; or one for each labeller, such as llm_*."""
    votes: VotesFile | None = None
    """Instead of `label`: a table with one vote a line. It stands alone, or is joined to `path` on `id`."""
    positive: Positive | None = None
    """The label's positive value or values, where the spelling leaves doubt."""
    classes: Classes | None = None
    """The label has more than two classes: `all` of its values, or a list of them in their order."""
    blank: Literal["unlabelled", "skip"] | None = None
    """What a blank means in a positive-unlabelled label that also holds negatives."""
    abstain: Abstentions = []
    """A value, or a list of values, that means "no label". Such a cell is read as a blank."""
    id: Text | None = None
    """A column that names each row. It is carried into the outputs."""
    group: Text | None = None
    """A column whose rows of one value stay in one fold."""
    pair: Texts = []
    """A column, or a list. Rows that agree in it are one item under different subgroups, and one group."""
    time: Text | None = None
    """A column that says when each row began. It is never a feature."""
    weight: Text | None = None
    """A column that says how many of the population each row stands for."""
    subgroups: _Subgroups = []
    """Columns by whose values the figures are also given: names, or {column: age, edges: [40, 60]}."""
    ignore: Texts = []
    """Columns that are not features: names, or patterns such as meta_*."""
    text: _TextRole | None = None
    """Columns of free text to learn from: names, or {columns: [...], model: NAME}."""
    show: Texts = []
    """Columns for the checker's eyes only, such as an image's path: on every sheet, and never features."""
    truth: Text | None = None
    """A column of true labels to score against. Nothing is learned or tuned from it."""
    test: _Test | None = None
    """Rows that are held out and reported apart: a file, {where: {COLUMN: VALUE}}, or {from: TIME}."""
    verified: _Sheets = []
    """Rows whose true label someone checked: a sheet, {column: NAME, random: true}, or a list of these."""
    read: ReadOptions | None = None
    """Overrides of the reader's guesses."""

    @model_validator(mode="before")
    @classmethod
    def _id_of_the_votes(cls, value: Any) -> Any:
        """Without an `id` of their own, the rows are named by the votes' one."""
        votes = value.get("votes") if isinstance(value, dict) and value.get("id") is None else None
        is_named = isinstance(votes, dict) and isinstance(votes.get("id"), str | int) and votes["id"] != ""
        return {**value, "id": value["votes"]["id"]} if is_named else value

    @property
    def export(self) -> VotesFile | None:
        """`votes`, if that file is also the table of the items."""
        return self.votes if self.path is None and self.sql is None else None

    @property
    def paths(self) -> list[str]:
        """The names of the table's files."""
        path = self.export.path if self.export else self.path
        return [] if path is None else list(_as_list(path))

    @property
    def is_one_table(self) -> bool:
        return bool(self.paths) or self.sql is not None

    @property
    def labels(self) -> list[str]:
        return [] if self.label is None else list(_as_list(self.label))

    @property
    def check_columns(self) -> list[str]:
        return [each.column for each in self.verified if each.column is not None]

    @property
    def text_columns(self) -> list[str]:
        return [] if self.text is None else self.text.columns

    @model_validator(mode="after")
    def _one_table(self) -> Self:
        if (self.positives is None) != (self.unlabelled is None):
            raise InputError("needs both positives and unlabelled, or neither. Add the other file.")
        sources = [key for key in ("path", "sql", "example", "positives") if getattr(self, key) is not None]
        sources += ["votes"] if self.export else []
        if not sources:
            raise InputError("names no table. Add path: FILE, or example: digits.")
        if len(sources) > 1:
            raise InputError(f"has both {sources[0]} and {sources[1]}. Keep one of the two.")
        if self.votes is not None and self.label is not None:
            raise InputError("has votes, which take the place of label. Keep one of the two.")
        if self.votes is not None and not self.export and isinstance(self.votes.id, list):
            raise InputError("has votes that are joined to a table, which takes one column as votes.id.")
        if self.export and self.export.read is not None:
            raise InputError("has votes as its only table. Move the keys of votes.read to read.")
        if self.test is not None and self.test.start is not None and self.time is None:
            raise InputError("has test.from, but no time. Add time: COLUMN, which says when each row began.")
        if self.is_one_table and self.label is None and self.votes is None:
            raise InputError("has no label. Add label: COLUMN, the column that holds the given labels.")
        if self.positives is not None and (self.label, self.positive, self.blank) != (None, None, None):
            raise InputError(
                "has two files, which say by themselves what is positive. Remove label, positive and blank; "
                "if the files have a label column, list it under ignore."
            )
        if self.positives is not None and self.abstain and not (self.truth or self.test or self.verified):
            raise InputError("has two files, and no column of labels for abstain to apply to. Remove it.")
        return self


class Inject(Section):
    """For experiments: corrupt a clean label, which becomes the truth."""

    rho_pos: Rate = 0.0
    """The share of positives that lose their label. With data.classes, the share of each class."""
    rho_neg: Rate = 0.0
    """The share of negatives that are labelled positive."""
    to: Literal["any", "next"] | None = None
    """With data.classes: whether those rows are spread evenly over the other classes, or go to the next."""
    matrix: list[list[Annotated[float, Field(ge=0, le=1)]]] | None = None
    """With data.classes, instead of the other keys: for each true class, the share that gets each label."""

    @model_validator(mode="after")
    def _leaves_a_signal(self) -> Self:
        if self.matrix is not None and (self.rho_pos or self.rho_neg or self.to):
            raise InputError("has a matrix, which takes the place of its other keys. Remove those.")
        for shares in self.matrix or ():
            if len(shares) != len(self.matrix or ()) or not math.isclose(sum(shares), 1, abs_tol=_ROUNDING):
                raise InputError(f"needs a square matrix whose rows each sum to 1, and has the row {shares}.")
        if self.rho_pos + self.rho_neg >= 1:
            raise InputError("has rates that sum to 1 or more, which leaves nothing to learn. Lower them.")
        return self


class Tracking(Section):
    """Where runs are logged, and what becomes of their models."""

    uri: Text | None = None
    """An MLflow tracking URI. The default is MLFLOW_TRACKING_URI, else mlruns/ beside this file."""
    register_as: Text | None = Field(default=None, alias="register")
    """Register the model under this name, unless a `require` condition fails."""
    alias: Text | None = None
    """An alias for the registered version."""
    rows: bool = True
    """False keeps suspects, review data and the input example out of the store."""

    @model_validator(mode="after")
    def _alias_has_a_model(self) -> Self:
        if self.alias is not None and self.register_as is None:
            raise InputError("has an alias but nothing to give it to. Add register: MODEL_NAME.")
        return self


class Sweep(Section):
    """One trial for every combination of values."""

    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(min_length=1)
    """Dotted keys, each with a list of values."""

    @field_validator("grid")
    @classmethod
    def _within_limits(cls, grid: dict[str, list[Any]]) -> dict[str, list[Any]]:
        for key in grid:
            if key.split(".")[0] in _NOT_SWEPT:
                raise InputError(f"cannot vary {key}, which all trials share. Set it outside the sweep.")
        if math.prod(map(len, grid.values())) > MAX_TRIALS:
            raise InputError(f"makes more trials than the limit of {MAX_TRIALS:,}. List fewer values.")
        return grid


class Compute(Section):
    """What a run may use."""

    threads: Threads | None = None
    """The most threads in any pool. The default is the CPUs that this process may use."""
    dask: Text | None = None
    """`local`, or the address of a Dask scheduler."""


_BOUNDS_SCHEMA = {
    "type": "object",
    "properties": {"min": {"type": "number"}, "max": {"type": "number"}},
    "additionalProperties": False,
}
_REQUIRE_SCHEMA = {
    "type": "object",
    "properties": {
        name: {"type": ["string", "array"], "items": {"type": "string"}}
        for name in ("verdict", "test_verdict")
    }
    | {
        "beats": {"type": "string"},
        "difference": {"type": ["object", "array"]},
        "classes": {"type": "object"},
    },
    "additionalProperties": {"anyOf": [{"type": "number"}, _BOUNDS_SCHEMA]},
}


class Pipeline(Section):
    """A corrpipe pipeline file."""

    experiment: Text = "corrpipe"
    """The MLflow experiment."""
    seed: Seed = 0
    """The same file and seed give the same figures."""
    data: Data
    noise: Spec
    """How the labels went wrong: ccn, pu_censoring, pu_case_control, mc, pconf or a plugin."""
    backend: Spec | None = None
    """What learns the scores: blend, lightgbm, logistic or a plugin; or none, to judge only the labels."""
    estimator: Spec | None = None
    """What finds the noise rates in the scores."""
    measure: Spec | None = None
    """What the threshold is chosen for."""
    inject: Inject | None = None
    plugins: Texts = []
    """Local plugin files."""
    tracking: Tracking = Tracking()
    require: Annotated[dict[str, Any], WithJsonSchema(_REQUIRE_SCHEMA)] = {}
    """Conditions on the result. If one fails, nothing is registered and the exit status is 3."""
    sweep: Sweep | None = None
    compute: Compute = Compute()

    @property
    def grid(self) -> dict[str, list[Any]]:
        """The values that the sweep tries for each dotted key. It is empty if there is no sweep."""
        return {} if self.sweep is None else self.sweep.grid


def json_schema() -> dict[str, Any]:
    """The schema that editors use to complete and check a pipeline file."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Pipeline.model_json_schema()}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
