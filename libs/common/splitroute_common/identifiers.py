"""The ids that the platform gives its orders and payees."""

import re

ID_RULE = "1 to 64 letters, digits or . _ : # -, starting with a letter or digit"
ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._:#-]{0,63}"
_ID = re.compile(ID_PATTERN)


def is_valid_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None
