"""A quick, fixed set of worlds. `make simulate` runs ten thousand."""

import pytest

from simulation.day import run_world
from simulation.narrate import story_of

QUICK_SEEDS = range(40)


@pytest.mark.parametrize("seed", QUICK_SEEDS)
def test_every_paisa_ends_in_the_right_place(seed):
    _, problems = run_world(seed)

    assert problems == {}, f"make simulate ARGS='--replay {seed}' prints the story"


def test_a_seed_replays_the_same_story():
    first, second = (list(story_of(run_world(3, narrate=True)[0], "o1")) for _ in range(2))

    assert any("order_placed" in line for line in first)
    assert first == second
