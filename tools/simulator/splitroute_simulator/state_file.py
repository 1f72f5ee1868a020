"""Keeps the simulator's state from one run of the server to the next."""

import os
from pathlib import Path

import msgspec

from splitroute_simulator.config import Config
from splitroute_simulator.razorpay import Razorpay
from splitroute_simulator.runtime import Runtime


class UnreadableStateFile(Exception):
    """Starting empty instead would lose money that the user's own books still hold."""


class _Saved(msgspec.Struct):
    clock_offset_s: float
    snapshot: msgspec.Raw


def load(path: Path, config: Config, webhook_url: str) -> Runtime:
    try:
        saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
        return Runtime(Razorpay.restore(config, bytes(saved.snapshot)), webhook_url, saved.clock_offset_s)
    except msgspec.DecodeError as error:
        raise UnreadableStateFile(
            f"{path} is not a simulator state file ({error}). Delete it to start empty."
        ) from error


def save(path: Path, runtime: Runtime) -> None:
    saved = _Saved(runtime.clock_offset_s, msgspec.Raw(runtime.razorpay.snapshot()))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".new")
    with draft.open("wb") as file:
        file.write(msgspec.json.encode(saved))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
