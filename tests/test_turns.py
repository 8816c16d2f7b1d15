"""The rule for whose turn it is, on a pretend clock."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from mnist_core.workers.turns import TURN_SECONDS, Turns

PEOPLE, JOBS = "ABCDE", "uvwxyz"
requests = st.tuples(st.integers(0, 60), st.sampled_from(PEOPLE), st.sampled_from(JOBS))
lengths = st.fixed_dictionaries({job: st.integers(1, 150) for job in JOBS})


@settings(max_examples=300)
@given(st.lists(requests, max_size=20), lengths, st.integers(1, 3), st.booleans())
def test_nobody_waits_longer_than_one_turn_for_each_other_person(asked, lengths, lanes, is_known):
    """Asking for a job that someone has, shares it. Asking again for your own, withdraws it."""
    left, waited, now = dict(lengths), Counter(), 0
    turns = Turns(lanes, left.get if is_known else lambda job: 1)
    others = len({person for _, person, _ in asked}) - 1
    while now <= 60 or turns.line:
        for person, job in [(person, job) for when, person, job in asked if when == now]:
            is_own = job in turns.line.get(person, ())
            (turns.withdraw if is_own else turns.add)(person, job)
        running = turns.running(now)
        assert min(lanes, len(turns.in_order())) <= len(running) <= lanes + 1
        waiting = [person for person, jobs in turns.line.items() if jobs[0] not in running]
        waited = Counter({person: waited[person] + 1 for person in waiting})
        assert max(waited.values(), default=0) <= max(others, 0) * 2 * TURN_SECONDS
        for job in running:
            left[job] -= 1
            if not left[job]:
                turns.finish(job)
                left[job] = lengths[job]
        now += 1


def test_sharing_someones_second_job_does_not_mean_waiting_for_their_first():
    turns = Turns(1, {"hours": 10_000, "default": 20}.get)
    turns.add("A", "hours")
    turns.add("A", "default")
    turns.add("B", "default")
    assert turns.running(0) == ["hours"]
    assert turns.waits(0)["default"] == TURN_SECONDS
    assert turns.running(TURN_SECONDS) == ["default"]


def test_a_job_that_is_nearly_done_may_finish_its_turn():
    turns = Turns(1, {"nearly done": 2, "next": 20}.get)
    turns.add("A", "nearly done")
    turns.add("B", "next")
    assert turns.running(0) == turns.running(TURN_SECONDS) == ["nearly done"]
    assert turns.running(2 * TURN_SECONDS)[0] == "next"


def test_a_short_job_does_not_wait_behind_long_ones():
    turns = Turns(2, lambda job: 3 if job.startswith("short") else 10_000)
    for job in ("long 1", "long 2", "long 3", "short 1", "short 2"):
        turns.add(f"owner of {job}", job)
    turns.seconds_left = lambda job: 10_000  # In company, its pace is poor.
    assert turns.running(0) == ["long 1", "short 1"]
    assert turns.running(0, blocked_lanes=2) == ["short 1"]


def test_jobs_run_together_only_if_their_memory_allows_and_each_has_its_turn():
    turns = Turns(3, lambda job: 10_000, {"huge": 900, "large": 400, "usual": 100}.get, 600)
    for job in ("huge", "large", "usual"):
        turns.add(f"owner of {job}", job)
    assert turns.running(0) == ["huge"]
    assert turns.running(TURN_SECONDS) == ["large", "usual"]
