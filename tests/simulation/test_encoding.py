"""A private record is not type-checked when it is written, so a wrong type would show only in its reader."""

from functools import cache

from simulation.day import run_world
from splitroute_engine import decide as rules
from splitroute_engine.turn import Answer
from splitroute_schemas.codec import Decoder, encode


def test_all_that_the_engine_takes_and_gives_is_read_back_as_it_was_written(monkeypatch):
    decide, decoder_of, seen = rules.decide, cache(Decoder), set()

    def checked(key, saved, given, now_ms):
        decision = decide(key, saved, given, now_ms)
        for record in (given, *(each.reply if isinstance(each, Answer) else each for each in decision.outputs)):
            assert decoder_of(type(record)).decode(encode(record)) == record
            seen.add(type(record))
        return decision

    monkeypatch.setattr(rules, "decide", checked)

    assert run_world(1)[1] == {}
    assert len(seen) > 30
