"""An amount of rupees as people type it, or a spreadsheet saves it."""

import re
import unicodedata

_DECORATION = re.compile(r"₹|\brs\.?|\binr|inr\b|\brupees?\b|/-$|[\s\u200b-\u200f\ufeff]")
_MINUS = re.compile(r"[\u2212\u2010-\u2015]")
_SIGNED = re.compile(r"\((?P<bracketed>.*)\)|-(?P<led>.*)|(?P<trailed>.*)-|\+?(?P<plain>.*)")
# Grouped in threes, or in lakhs and crores. Three digits after the only point could be paise or thousands.
_WHOLE = r"[0-9]{{1,12}}|[1-9][0-9]{{0,2}}(?:{0}[0-9]{{2,3}}){{0,4}}{0}[0-9]{{3}}"
_FORMS = (
    re.compile(rf"({_WHOLE.format(',')}|(?=\.[0-9]))(?:\.([0-9]{{1,2}}|[0-9]{{2}}00+|))?"),
    re.compile(rf"({_WHOLE.format('[.]')}),([0-9]{{1,2}})"),
)


def paise_of(typed: str) -> int:
    """Raises a ValueError whose message follows the field's name, and does not quote the text."""
    text = _MINUS.sub("-", _DECORATION.sub("", unicodedata.normalize("NFKC", typed[:64]).lower().strip()))
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), text)  # of any script
    signed = _SIGNED.fullmatch(text)
    assert signed is not None
    digits = signed[signed.lastgroup or 0]
    for form in _FORMS if len(typed) <= 64 else ():
        if parts := form.fullmatch(digits):
            paise = int(re.sub("[.,]", "", parts[1]) or 0) * 100 + int((parts[2] or "").ljust(2, "0")[:2])
            return paise if signed.lastgroup == "plain" else -paise
    if re.search(r"[cd]r\.?$", digits):
        raise ValueError("ends in Cr or Dr, which can be read either way: use a minus sign for what the payee owes")
    if re.fullmatch(r"[0-9.,]*\.[0-9]{3,}", digits):
        raise ValueError("has more than two digits after the point: write rupees and paise, as in 1234.50")
    raise ValueError("must be an amount in rupees, such as 1,234.50")
