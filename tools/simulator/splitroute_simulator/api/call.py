"""One call as a handler sees it, and the checks that many bodies share."""

import re
from typing import Literal, TypeVar

import msgspec

from splitroute_simulator.faults import Fault, FaultKind
from splitroute_simulator.protocol import Json, Refusal

AMOUNT_PAISE_MIN = 100
NOTES_MAX = 15
NOTE_LENGTH_MAX = 256

Flag = bool | Literal[0, 1]


class Body(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A request body. Razorpay refuses fields that it does not know."""


BodyT = TypeVar("BodyT", bound=Body | Json)


class Call(msgspec.Struct, kw_only=True):
    ids: list[str]  # From the path, in order.
    query: dict[str, list[str]]
    headers: dict[str, str]  # Names are in lower case.
    body: bytes
    fault: Fault | None

    def parse(self, body_type: type[BodyT]) -> BodyT:
        try:
            return msgspec.json.decode(self.body or b"{}", type=body_type)
        except msgspec.ValidationError as error:
            raise _reword(str(error)) from error
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Refusal("The request body is not valid JSON.") from error

    def parameter(self, name: str) -> str | None:
        return self.query[name][-1] if name in self.query else None

    def suffers(self, kind: FaultKind) -> bool:
        return self.fault is not None and self.fault.kind == kind


class NotesUpdate(Body, kw_only=True):
    notes: Json


def check_notes(notes: Json) -> None:
    if len(notes) > NOTES_MAX:
        raise Refusal(f"Number of fields in notes should be less than or equal to {NOTES_MAX}", field="notes")
    for key, value in notes.items():
        if not isinstance(value, str | int | float):
            raise Refusal("Notes values themselves should not be an array", field="notes")
        if max(len(key), len(str(value))) > NOTE_LENGTH_MAX:
            raise Refusal(f"Notes keys and values cannot be greater than {NOTE_LENGTH_MAX} characters", field="notes")


def check_amount(amount: int, field: str = "amount") -> None:
    if amount < AMOUNT_PAISE_MIN:
        raise Refusal(f"The {field} must be at least {AMOUNT_PAISE_MIN}.", field=field)


_TYPE_NAMES = {"int": "an integer", "str": "a string", "bool": "a boolean", "array": "an array", "object": "an object"}


def _reword(message: str) -> Refusal:
    """Turn one of msgspec's messages into Razorpay's wording."""
    problem, _, location = message.partition(" - at `$")
    path = re.findall(r"\w+", location)
    if named := re.fullmatch(r"Object (missing required|contains unknown) field `(.*)`", problem, re.DOTALL):
        field = ".".join([*path, named[2]])
        if named[1] == "missing required":
            return Refusal(f"The {field} field is required.", field=field)
        return Refusal(f"{named[2]} is/are not required and should not be sent", field=field)
    field = ".".join(path) or "request body"
    if (expected := re.match(r"Expected `(\w+)[^`]*`, got", problem)) and expected[1] in _TYPE_NAMES:
        return Refusal(f"The {field} must be {_TYPE_NAMES[expected[1]]}.", field=field)
    return Refusal(f"The selected {field.replace('_', ' ')} is invalid.", field=field)
