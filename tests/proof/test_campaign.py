"""The guarantees, on real processes behind PgBouncer. `make soak` plays longer rounds."""

import pytest

from tests.proof.campaign.faults import Harm
from tests.proof.campaign.feed import play
from tests.proof.campaign.rig import Rig


@pytest.fixture(scope="module")
def rig(start_shared_service):
    return Rig.started_by(start_shared_service)


def test_two_pollers_with_no_faults_repeat_nothing(rig):
    outcome = play(rig, 0, {})

    assert outcome.failure is None, outcome.failure
    assert outcome.tally["judged: active events"] > 300
    assert outcome.tally["judged: identical repeats"] == 0


def test_no_kind_of_fault_breaks_a_guarantee_even_once_the_topics_are_compacted(rig):
    outcome = play(rig, 1, {Harm.KILL: 6, Harm.PAUSE: 2, Harm.BROKER: 1, Harm.DATABASE: 1, Harm.POOLER: 1})

    assert outcome.failure is None, outcome.failure
    assert outcome.tally[f"faults: {Harm.KILL}, with rows in the outbox"] > 0
    assert outcome.tally["judged: identical repeats"] > 0
    assert outcome.tally["judged: messages removed by compaction"] > 0
