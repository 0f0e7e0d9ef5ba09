"""Telling phone, identity and card numbers apart by their digits. A checksum only sets confidence."""

import re

PHONE, ID, CARD, NUMBER = "PHONE", "ID", "CARD", "NUMBER"
MOST_DIGITS = 19

_MOBILE = re.compile(r"(?:(?:00)?86)?1[3-9]\d{9}")
_OTHER_PHONE = re.compile(r"0[1-9]\d{7,10}|(?:00)?8860?[2-9]\d{7,8}|(?:00)?860?[1-9]\d{8,10}|[48]00\d{7}")
_BIRTH_DATE = re.compile(r"\d{6}(?:18|19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])\d{3}[\dx]")
_YEARS = re.compile(r"20\d\d20\d\d|\d\d00\d\d00")  # and other ranges of round numbers
_TAIWAN_LETTERS = "abcdefghjklmnpqrstuvxywzio"  # numbered from 10


def _mainland_checksum(digits: str) -> bool:
    return sum((10 if d == "x" else int(d)) * pow(2, 17 - i, 11) for i, d in enumerate(digits)) % 11 == 1


def _luhn(digits: str) -> bool:
    return sum(sum(divmod(int(d) * (1 + i % 2), 10)) for i, d in enumerate(reversed(digits))) % 10 == 0


def taiwan_checksum(number: str) -> bool:
    second = number[1] if number[1].isdigit() else str(_TAIWAN_LETTERS.index(number[1]) % 10)
    digits = str(10 + _TAIWAN_LETTERS.index(number[0])) + second + number[2:]
    return sum(int(d) * w for d, w in zip(digits, (1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1), strict=True)) % 10 == 0


def classify(groups: list[str], international: bool, announced: bool) -> tuple[str, float] | None:
    """The type and confidence of a number written in these groups of digits.

    `international` says that a plus sign precedes it, `announced` that a word such as 电话 does.
    """
    digits = "".join(groups)
    if len(digits) == 18 and _BIRTH_DATE.fullmatch(digits):
        return ID, 1.0 if _mainland_checksum(digits) else 0.7
    if digits.endswith("x"):
        return (ID, 0.6) if len(digits) == 18 else None
    if _MOBILE.fullmatch(digits):
        return PHONE, 0.95
    if _OTHER_PHONE.fullmatch(digits) or (international and 8 <= len(digits) <= 15):
        return PHONE, 0.85
    is_local = list(map(len, groups)) == [4, 4] and digits[0] > "1" and not _YEARS.fullmatch(digits)
    if is_local or (announced and 7 <= len(digits) <= 12):
        return PHONE, 0.6
    # Dates and times also run to a dozen digits, but in pairs.
    grouped = len(digits) >= 3 * len(groups) or len(digits) == len(groups)
    if grouped and 13 <= len(digits) <= MOST_DIGITS:
        return (CARD, 0.95) if _luhn(digits) else (ID if len(digits) in (15, 18) and len(groups) < 4 else CARD, 0.6)
    return (NUMBER, 0.4) if len(groups) == 1 and len(digits) >= 11 else None
