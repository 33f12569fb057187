"""The conformance check for a backend."""

import pickle
import pickletools
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import sparse

from corrpipe.contracts import Backend, Context, CrossFit, Features, Floats, Folds, InputError, Sample, Scorer
from corrpipe.contracts.arguments import Spec
from corrpipe.testing.laws import Files, examining, require

_ROWS = 450


def check_backend(backend: Spec[Backend], *, plugins: Files = (), saves: bool = True) -> None:
    """Check that a backend learns from soft labels, never trains on held-out rows, and can be saved.

    It fits small tables with missing values, a category and sparse features; a backend may refuse the last
    with `InputError`. The fit must repeat for a seed, and a row must score the same alone as in a batch.

    Parameters
    ----------
    backend : str, dict or Backend
        Its name, a dict of `name` and options, or an instance.
    plugins : sequence of str or Path, default=()
        Local plugin files.
    saves : bool, default=True
        Whether to check saving and loading. Pass False if its models cannot be saved.

    Raises
    ------
    AssertionError
        If it breaks its contract. The message says how.

    Examples
    --------
    >>> from corrpipe.testing import check_backend
    >>> check_backend("logistic")
    """
    with examining(plugins) as registry:
        guarded = registry.backend(backend).instance
        features, probability = _table()
        labels = (np.random.default_rng(1).random(_ROWS) < 0.1 + 0.8 * probability).astype(float)
        sample = Sample(features, labels, 1 - labels)

        fitted = _fit(guarded, sample, _folds())
        _require_learning(fitted.margins, probability, "from noisy labels")
        again = _fit(guarded, sample, _folds())
        require(np.allclose(again.margins, fitted.margins), "The same seed must give the same margins.")
        _check_scorer(fitted.scorers[0], features)
        if saves:
            _check_saving(registry.backend(backend).instance, fitted.scorers[0], features)

        _check_no_leak(guarded, features)
        _check_masses(guarded, features, probability)
        with suppress(InputError):  # A backend may refuse sparse features, if it says so.
            _check_sparse(guarded, sample, probability)


def _table() -> tuple[Features, Floats]:
    """A small table with numbers, missing values, a constant and a category, and each row's true
    probability.
    """
    generator = np.random.default_rng(0)
    values = generator.normal(size=(_ROWS, 5)).astype(np.float32)
    values[:, 3] = 1
    values[:, 4] = generator.choice(3, size=_ROWS, p=[0.5, 0.3, 0.2])
    margins = 2.5 * values[:, 0] + 1.5 * (values[:, 4] == 1) - 0.5
    values[::11, 1] = values[::37, 4] = np.nan
    return Features(values, (0, 0, 0, 0, 3)), 1 / (1 + np.exp(-margins.astype(float)))


def _folds(holdout: bool = False) -> Folds:
    rows = np.arange(_ROWS)
    part = np.where(holdout & (rows < 0.7 * _ROWS), -1, rows % 3)
    return Folds(part, 3, rows % 7 == 0)


def _fit(backend: Backend, sample: Sample, folds: Folds) -> CrossFit:
    """Cross-fit, and check that the input is unchanged and that each margin is the one that its scorer
    gives.
    """
    features = sample.features
    copy = Sample(Features(features.values.copy(), features.levels), sample.pos.copy(), sample.neg.copy())
    fitted = backend.cross_fit(copy, folds, Context())
    pairs = [(_dense(copy.features), _dense(features)), (copy.pos, sample.pos), (copy.neg, sample.neg)]
    untouched = all(np.array_equal(*pair, equal_nan=True) for pair in pairs)
    require(untouched, "A backend must not write to the features or the masses.")
    for scorer, (_, held) in zip(fitted.scorers, folds.splits(), strict=True):
        own = _same(scorer.margin(features.take(held)), fitted.margins[held])
        require(own, "A held-out row's margin must be the one that its split's scorer gives.")
    return fitted


def _require_learning(margins: Floats, probability: Floats, how: str) -> None:
    agreement = _correlation(np.tanh(margins / 2), probability)
    require(
        agreement > 0.7,
        f"The backend did not learn {how}: its scores have a correlation of {agreement:.2f} with the truth.",
    )


def _check_scorer(scorer: Scorer, features: Features) -> None:
    margins = scorer.margin(features)
    alone = np.concatenate([scorer.margin(features.take(slice(row, row + 1))) for row in range(3)])
    require(_same(alone, margins[:3]), "A row must get the same margin alone as in a batch.")
    scorer.margin(Features(np.full((2, len(features.levels)), np.nan, np.float32), features.levels))
    scorer.importance()
    try:
        copied = pickle.loads(pickle.dumps(scorer))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise AssertionError(f"A scorer must be picklable, to come back from a worker: {error}") from error
    require(_same(copied.margin(features), margins), "A copy of a scorer must give the same margins.")


def _check_saving(fresh: Backend, scorer: Scorer, features: Features) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        saved = Path(temporary, "saved")
        saved.mkdir()
        scorer.save(saved)
        moved = saved.rename(saved.with_name("moved"))
        for file in moved.rglob("*"):
            require(not (file.is_file() and _is_pickle(file)), f"save wrote a pickle: {file.name}.")
        loaded = fresh.load(moved)
    same = _same(loaded.margin(features), scorer.margin(features))
    require(same, "A loaded scorer must give the margins of the saved one.")


def _check_no_leak(backend: Backend, features: Features) -> None:
    labels = np.random.default_rng(2).integers(2, size=_ROWS).astype(float)
    fitted = _fit(backend, Sample(features, labels, 1 - labels), _folds())
    require(
        _correlation(fitted.margins, labels) < 0.2,
        "Held-out margins predict labels that are pure chance, so the held-out rows were trained on.",
    )


def _check_masses(backend: Backend, features: Features, probability: Floats) -> None:
    """Check learning from soft labels, as under Pconf, with the single split that a large table gets."""
    confidence = np.clip(probability, 0.1, 0.9)
    sample = Sample(features, np.ones(_ROWS), (1 - confidence) / confidence)
    _require_learning(_fit(backend, sample, _folds(holdout=True)).margins, probability, "from soft targets")


def _check_sparse(backend: Backend, sample: Sample, probability: Floats) -> None:
    values = np.nan_to_num(sample.features.values)
    values[np.abs(values) < 0.3] = 0
    levels = (0,) * values.shape[1]
    features = Features(sparse.csr_matrix(values), levels)
    fitted = _fit(backend, Sample(features, sample.pos, sample.neg), _folds(holdout=True))
    _require_learning(fitted.margins, probability, "from sparse features")
    same = _same(fitted.scorers[0].margin(Features(values, levels)), fitted.margins)
    require(same, "Sparse and dense features with the same values must get the same margins.")


def _is_pickle(file: Path) -> bool:
    content = file.read_bytes()
    try:
        return any(
            operation.name in ("PROTO", "GLOBAL") for operation, _, _ in list(pickletools.genops(content))
        )
    except ValueError:
        return content[:2] in (b"\x80\x04", b"\x80\x05")  # joblib puts raw arrays inside the stream.


def _dense(features: Features) -> Floats:
    values = features.values
    return np.asarray(values if isinstance(values, np.ndarray) else values.toarray())


def _same(first: Floats, second: Floats) -> bool:
    return bool(np.allclose(first, second, rtol=1e-4, atol=1e-4))


def _correlation(first: Floats, second: Floats) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) else 0.0
