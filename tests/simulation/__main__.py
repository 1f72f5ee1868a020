"""Runs many worlds and reports what they reached, or replays one and prints its story."""

import argparse
import gc
import os
import sys
import time
import traceback
from collections import Counter
from multiprocessing import Pool

from simulation.coverage import EXPECTED
from simulation.day import ORDERS, run_world
from simulation.narrate import story_of

# A shorter run cannot be expected to reach the rarest cases.
_ORDERS_FOR_FULL_COVERAGE = 200_000


def run_seed(seed):
    gc.disable()
    try:
        world, problems = run_world(seed)
        return seed, world.counts, problems
    except Exception:
        return seed, Counter(), {"the world": [traceback.format_exc()]}
    finally:
        gc.collect(0)


def run_many(first_seed, orders, jobs):
    seeds, started_at = range(first_seed, first_seed + -(-orders // ORDERS)), time.monotonic()
    counts, wrong = Counter(), 0
    with Pool(jobs, maxtasksperchild=50) as pool:
        for done, (seed, reached, problems) in enumerate(pool.imap_unordered(run_seed, seeds, 4), 1):
            counts += reached
            wrong += len(problems)
            for key, found in problems.items():
                print(f"seed {seed}, {key}: {'; '.join(found)}", flush=True)
            if done % 200 == 0:
                print(f"{done * ORDERS:,} orders, {wrong} wrong, {time.monotonic() - started_at:.0f} s", flush=True)
    for what in sorted({*EXPECTED, *counts}):
        print(f"{counts[what]:12,}  {what}")
    missed = [what for what in EXPECTED if not counts[what]]
    print(f"\n{len(seeds) * ORDERS:,} orders, seeds {seeds[0]} to {seeds[-1]}: {wrong} wrong.")
    print(f"Reached {len(EXPECTED) - len(missed)} of {len(EXPECTED)}. Never reached: {', '.join(missed) or 'nothing'}.")
    if wrong:
        print("To see a story: make simulate ARGS='--replay SEED'")
    return not wrong and (not missed or orders < _ORDERS_FOR_FULL_COVERAGE)


def replay(seed, key):
    world, problems = run_world(seed, narrate=True)
    for each in [key] if key else problems:
        print(f"\n{each}: {'; '.join(problems.get(each, ['nothing is wrong']))}")
        print(*story_of(world, each), sep="\n")
    print(f"\nSeed {seed}: {len(problems)} wrong.")
    return not problems


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="make simulate", description=__doc__)
    parser.add_argument("--orders", type=int, default=1_000_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--replay", type=int, metavar="SEED", help="print the story of each wrong order in that world")
    parser.add_argument("--key", help="with --replay: the order or payee to print, such as o7 or drivers/d1")
    given = parser.parse_args()
    if given.replay is None:
        sys.exit(not run_many(given.first_seed, given.orders, given.jobs))
    sys.exit(not replay(given.replay, given.key))
