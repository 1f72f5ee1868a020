"""The `splitroute` command with an engine whose handler never returns from one order's input."""

import threading
from unittest.mock import patch

from splitroute_cli.main import main
from splitroute_engine.app import Engine

_apply = Engine.apply


def hang_on_one_order(engine, shard, state, record):
    if record.key == b"hangs":
        print("the handler hangs", flush=True)
        threading.Event().wait()
    return _apply(engine, shard, state, record)


if __name__ == "__main__":
    with patch.object(Engine, "apply", hang_on_one_order):
        main(prog_name="splitroute")
