"""Training the trials, in this process or on Dask workers. Nothing here touches the store.

Both ways yield each trial with a function that gives its outcome or raises its error, so that the caller
can do that inside the trial's run.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from corrpipe.cluster.client import ClusterError
from corrpipe.cluster.workers import Workers
from corrpipe.data.preparing import Prepared, prepare
from corrpipe.errors import InputError, PluginError
from corrpipe.runs.steps import Outcome, conclude, train
from corrpipe.spec.plan import Plan
from corrpipe.sweeps.grid import Trial, plans_of

if TYPE_CHECKING:
    from distributed import Future

T = TypeVar("T")
Finish = Callable[[], tuple[Prepared, Outcome]]


class Once(Generic[T]):
    """Calls a function when first asked, and from then on repeats its value or its error."""

    def __init__(self, function: Callable[[], T]) -> None:
        self._function = function
        self._answers: list[T | Exception] = []

    def __call__(self) -> T:
        if not self._answers:
            try:
                self._answers.append(self._function())
            except Exception as error:
                self._answers.append(error)
        if isinstance(answer := self._answers[0], Exception):
            raise answer
        return answer


class Tables:
    """Prepares each plan's data, and keeps only the last, which the next batch most often shares."""

    def __init__(self) -> None:
        self._last: dict[str, Once[Prepared]] = {}

    def of(self, plan: Plan) -> Prepared:
        if plan.data_key not in self._last:
            self._last = {plan.data_key: Once(partial(prepare, plan))}
        return self._last[plan.data_key]()


def in_process(batches: Sequence[Sequence[Trial]], tables: Tables) -> Iterator[tuple[Trial, Finish]]:
    for batch in batches:
        plans = plans_of(batch)
        yield from zip(batch, _sharing_training(plans, partial(tables.of, plans[0])), strict=True)


def on_cluster(
    batches: Sequence[Sequence[Trial]], tables: Tables, workers: Workers, threads: int
) -> Iterator[tuple[Trial, Finish]]:
    """One task for each batch. The driver reads the tables, so the workers need no shared disk.

    A table travels as a task and is not scattered, so the scheduler can make it again if its worker dies.
    """
    from distributed import as_completed

    running: dict[Future[Any], tuple[Sequence[Trial], Prepared]] = {}
    completed = as_completed(loop=workers.client.loop)
    sent: dict[str, Future[Any]] = {}

    def collect() -> Iterator[tuple[Trial, Finish]]:
        future = next(completed)
        batch, prepared = running.pop(future)
        answers = Once(partial(_fetch, future))
        for place, trial in enumerate(batch):
            yield trial, partial(_unpack, answers, place, prepared)

    for batch in batches:
        plans = [replace(plan, recipe=replace(plan.recipe, threads=threads)) for plan in plans_of(batch)]
        try:
            prepared = tables.of(plans[0])
        except InputError:
            yield from in_process([batch], tables)
            continue
        if plans[0].data_key not in sent:
            sent = {plans[0].data_key: workers.send(prepared)}
        future = workers.submit(partial(_work, plans), sent[plans[0].data_key])
        running[future] = batch, prepared
        completed.add(future)
        # Enough to keep every worker busy, without holding every seed's table at once.
        while len(running) > 2 * max(1, workers.threads):
            yield from collect()
    while running:
        yield from collect()


def _sharing_training(plans: Sequence[Plan], table: Callable[[], Prepared]) -> list[Finish]:
    trained = Once(lambda: train(plans[0], table()))

    def finish(plan: Plan) -> tuple[Prepared, Outcome]:
        return table(), conclude(plan, table(), trained())

    return [partial(finish, plan) for plan in plans]


def _work(plans: Sequence[Plan], prepared: Prepared) -> list[bytes | Exception]:
    """On a worker. Outcomes travel as bytes, as the scheduler has no local plugin files."""
    import cloudpickle

    answers: list[bytes | Exception] = []
    for finish in _sharing_training(plans, lambda: prepared):
        try:
            answers.append(cloudpickle.dumps(finish()[1]))
        except (InputError, PluginError) as error:
            answers.append(type(error)(str(error)))
        except Exception as error:
            answers.append(RuntimeError(f"{type(error).__name__}: {error}"))
    return answers


def _fetch(future: "Future[Any]") -> list[bytes | Exception]:
    """A result that was lost with its worker is computed again, and is waited for."""
    from distributed import KilledWorker

    try:
        return list(future.result())
    except CancelledError:
        raise ClusterError("The Dask scheduler was lost. Run the sweep again to resume it.") from None
    except KilledWorker:
        raise PluginError("Every Dask worker that tried this trial died. It may need more memory.") from None


def _unpack(
    answers: Once[list[bytes | Exception]], place: int, prepared: Prepared
) -> tuple[Prepared, Outcome]:
    if isinstance(answer := answers()[place], Exception):
        raise answer
    return prepared, pickle.loads(answer)
