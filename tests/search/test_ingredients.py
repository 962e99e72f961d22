"""`without` takes each ingredient out of the strategy auto."""

from functools import cache

import numpy as np
import pytest
from examples import seasonal

from boems_core.base.errors import InputError
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.printing import kernel_text
from boems_core.search import choosing
from boems_core.search.gains import UNTESTED, GainSurrogate
from boems_core.search.moves import Moves
from boems_core.search.result import run_search
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import auto


def settings(*without):
    return SearchSettings(budget=16, transform="none", likelihood="gaussian", without=without)


def strategy(*without):
    return auto.Auto(Setup(seasonal(24), settings(*without)).brief)


STEPS = {
    "starts": (auto, "informed_starts"),
    "guidance": (choosing, "Scan"),
    "jumps": (choosing, "jumps_of"),
    "pauses": (Moves, "pausing"),
    "pruning": (Moves, "pruning"),
    "reshaping": (Moves, "regrouping"),
    "score test": (choosing, "score_test"),
    "surrogate": (GainSurrogate, "predict"),
    "evolution": (Moves, "crossing"),
}


@cache
def steps_taken(*without):
    taken = set()

    def noting(name, step):
        def noted(*arguments):
            taken.add(name)
            return step(*arguments)

        return noted

    with pytest.MonkeyPatch.context() as patch:
        for name, (home, step) in STEPS.items():
            patch.setattr(home, step, noting(name, getattr(home, step)))
        run_search(seasonal(24), settings(*without))
    return taken


@pytest.mark.parametrize("name", STEPS)
def test_a_step_of_the_search_is_left_out_and_the_others_stay(name):
    assert steps_taken() == set(STEPS)
    assert set(STEPS) - steps_taken(name) == {name}


def test_the_priors_and_simplification_are_left_out():
    drifting, plain, repeated = map(parse_kernel, ("LIN + MAT12", "PER + MAT12", "SE*SE"))
    assert strategy().structure_prior(plain) < strategy().structure_prior(drifting) < 0
    assert strategy("trend prior").structure_prior(drifting) == strategy().structure_prior(plain)
    assert strategy("structure prior").structure_prior(drifting) == 0
    assert [kernel_text(one.grammar.admitted(repeated)) for one in (strategy(), strategy("simplification"))] == [
        "SE",
        "SE*SE",
    ]


def test_without_learning_the_surrogate_keeps_to_its_prior():
    tags, parent, priors = np.zeros((1, 5), int), parse_kernel("SE"), np.zeros((1, 2))
    means = []
    for surrogate in (strategy(*without)._chooser._surrogate for without in ((), ("learning",))):
        surrogate.learn(tags[0], parent, priors[0], UNTESTED, -2.0)
        means.append(surrogate.predict(tags, parent, priors, UNTESTED)[0][0])
    assert means[0] < means[1] == 0


def test_an_unknown_ingredient_is_refused():
    with pytest.raises(InputError, match="pruning"):
        settings("prunning")
