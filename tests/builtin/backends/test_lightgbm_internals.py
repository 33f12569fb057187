"""What the backend needs from LightGBM beyond its public interface."""

import ast
import inspect
import subprocess
import sys

import lightgbm
import numpy as np

from corrpipe.builtin.backends.lightgbm.data_parallel import _NETWORK, _without_network
from corrpipe.builtin.backends.lightgbm.parameters import RESERVED, _main_names


def test_lightgbm_still_lists_its_parameters_with_their_aliases():
    names = _main_names()
    assert names["eta"] == names["learning_rate"] == "learning_rate"
    assert set(names.values()) >= RESERVED


def test_lightgbm_still_places_dask_chunks_by_the_two_calls_that_in_place_answers():
    nodes = ast.walk(ast.parse(inspect.getsource(lightgbm.dask._train)))
    calls = {ast.unparse(node) for node in nodes if isinstance(node, ast.Call)}
    assert {"client.compute(parts)", "client.who_has(parts)"} <= calls


def test_lightgbm_still_saves_each_network_parameter_on_a_line_of_its_own():
    trees = lightgbm.train(
        {"verbosity": -1}, lightgbm.Dataset(np.eye(50), np.arange(50)), 1
    ).model_to_string()
    assert trees.count("\n") - _without_network(trees).count("\n") == len(_NETWORK)


def test_listing_the_plugins_does_not_import_lightgbm():
    program = (
        "import sys; from corrpipe.registry import Registry;"
        "Registry([]).describe(); sys.exit('lightgbm' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
