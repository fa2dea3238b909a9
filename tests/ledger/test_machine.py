import os

from hypothesis import HealthCheck, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.ledger.machine import assemble
from tests.support.ledgers import empty_database

SEED = int(os.environ.get("LQ_TEST_SEED", "1"))
QUICK = settings(
    max_examples=9, stateful_step_count=25, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def test_the_invariants_hold_whatever_people_do(database, tmp_path):
    with empty_database(database, tmp_path):
        pass  # A missing database is noticed here, where Hypothesis does not take it for a failing example.
    machine, met = assemble()

    # What a seed draws changes with the source, and a run this short may miss a result. Then another is added to it.
    for number in range(SEED, SEED + 12):
        run_state_machine_as_test(
            seed(number)(lambda: machine(empty_database(database, tmp_path), met)), settings=QUICK
        )
        if min(met.values()) > 0:
            break

    assert min(met.values()) > 0, met
