"""Sums, streams and losses on a real cluster."""

import os
import threading

import pytest

from corrpipe.cluster.client import ClusterError
from corrpipe.errors import InputError


def test_a_sum_keeps_the_order_and_is_made_in_other_processes(workers):
    found = workers.total(lambda item: [(item, os.getpid())], range(21))
    assert [item for item, _ in found] == list(range(21))
    assert os.getpid() not in {pid for _, pid in found}


def test_a_stream_is_in_order_and_only_a_little_ahead(workers):
    items = iter(range(100))
    stream = workers.stream(abs, items)
    assert [next(stream) for _ in range(3)] == [0, 1, 2]
    assert next(items) < 10


def test_wrong_input_that_a_worker_finds_keeps_its_kind_and_its_key(workers):
    def refuse(_):
        raise InputError("wrong", "data.label")

    with pytest.raises(InputError) as error:
        workers.total(refuse, range(3))
    assert error.value.key == "data.label"


def test_training_does_not_wait_for_ever_on_a_worker_that_is_gone(workers):
    never = threading.Event()
    with pytest.raises(ClusterError, match="worker was lost"):
        workers.together([*workers.addresses, "gone"], never.wait)
    never.set()
