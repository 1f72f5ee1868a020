"""Reduces the many ways in which people type a code, a phone number or a name to one."""

import re
import unicodedata

# Text copied from a contact card or a PDF brings zero-width and direction marks with it.
_BLANKS = re.compile(r"[\s\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_HYPHENS = re.compile(r"[-\u2010-\u2015]")
_PHONE_PUNCTUATION = re.compile(r"[()./]")
_INDIAN_PHONE = re.compile(r"(?:\+91|0{0,2}91)?0?([1-9][0-9]{9})")
_ACCENTS_AND_APOSTROPHES = re.compile(r"[\u0300-\u036f'\u2019]")


def unspaced(typed: str) -> str:
    """Without spaces or anything invisible."""
    return _BLANKS.sub("", unicodedata.normalize("NFKC", typed))


def code(typed: str) -> str:
    """An IFSC, PAN, GSTIN, postal code or account number: in capitals, without spaces or hyphens."""
    return _HYPHENS.sub("", unspaced(typed)).upper()


def words(typed: str) -> str:
    """With single ordinary spaces, and accents joined to their letters."""
    return " ".join(unicodedata.normalize("NFC", typed).split())


def indian_phone(typed: str) -> str | None:
    """The ten digits, or None if it is not an Indian number."""
    match = _INDIAN_PHONE.fullmatch(_PHONE_PUNCTUATION.sub("", code(typed)))
    return match[1] if match else None


def plain_name(typed: str) -> str:
    """Only the Latin letters, digits and spaces that Razorpay takes in a contact's name."""
    unaccented = _ACCENTS_AND_APOSTROPHES.sub("", unicodedata.normalize("NFKD", typed))
    return " ".join(re.findall(r"[A-Za-z0-9]+", unaccented))


def zone(typed: str) -> str:
    """In small letters, without spaces."""
    return unspaced(typed).casefold()
