import pytest

from corrpipe.builtin.noise import Censoring, ClassConditional
from corrpipe.contracts import NoiseModel, Traits
from corrpipe.maths.mixture import mixture_from_range
from corrpipe.registry import Registry
from corrpipe.testing import check_noise_model


class Hidden(NoiseModel):
    """Censoring, with nothing declared."""

    def mixture(self, evidence):
        return mixture_from_range(evidence.base_rate, 0, evidence.ceiling)


def traits_of(model):
    return Registry().noise(model).instance.traits


def test_a_model_that_declares_nothing_gets_the_traits_that_it_shows():
    assert traits_of(Hidden()) == Censoring().traits


def test_declared_traits_are_taken_without_a_trial():
    class Untried(Hidden):
        traits = Censoring().traits

        def mixture(self, evidence):
            raise AssertionError("probed")

    assert traits_of(Untried()) == Untried.traits


def test_an_older_plugins_own_attribute_of_that_name_is_left_alone():
    class Own(Hidden):
        traits = ("age", "sex")

    assert traits_of(Own()) == Censoring().traits


def test_a_subclass_that_changes_the_mixture_does_not_inherit_traits_that_no_longer_hold():
    class Narrowed(ClassConditional):
        mixture = Hidden.mixture

        def without_rates(self):
            return self

    assert traits_of(Narrowed()) == Censoring().traits


def test_the_check_refuses_traits_that_the_model_belies():
    class Boastful(Hidden):
        traits = Traits({})

    with pytest.raises(AssertionError, match="mixture and prior show"):
        check_noise_model(Boastful())


def test_a_subclass_of_a_built_in_may_declare_traits_or_keep_the_name_for_itself():
    class Declared(ClassConditional):
        traits = Traits({"prior": {"floor"}})

    class Own(Censoring):
        traits = ("age", "sex")

    assert traits_of(Declared()) == Declared.traits
    assert traits_of(Own()) == Censoring().traits
