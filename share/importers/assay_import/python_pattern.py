"""Rewrites a regular expression of Python's as one that matches the same in assay.

The two dialects look alike, but differ in what `\\w`, `\\s`, `\\b`, `\\Z` and ignoring case mean. So
Python's own parser reads the pattern, and each part is spelled out.
"""

import functools
import importlib
import re
import sys
import warnings
from typing import Any

from .messages import Refusal

PARSER = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")

# The members of a class for each category: in Unicode, and with the flag ASCII.
CATEGORIES = {
    "DIGIT": (r"\d", "0-9"),
    "SPACE": (r"\s\x{1c}-\x{1f}", r"\t-\r "),
    "WORD": (r"\p{L}\p{N}_", "A-Za-z0-9_"),
}
ANY = r"[\s\S]"
ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
REPEAT_SUFFIXES = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": ""}
SHORT_REPEATS = {(0, None): "*", (1, None): "+", (0, 1): "?"}
SINGLE = {"LITERAL", "NOT_LITERAL", "IN", "ANY", "SUBPATTERN"}


def character(code: int, special: str = r"\.^$|?*+()[]{}") -> str:
    text = chr(code)
    if text in special:
        return "\\" + text
    return text if text.isprintable() else ESCAPES.get(text, f"\\x{{{code:x}}}")


def members(ranges: list[tuple[int, int]]) -> str:
    ends = ([low] if low == high else [low, high] for low, high in ranges)
    return "".join("-".join(character(end, r"\^-[]&") for end in each) for each in ends)


@functools.cache
def cased_characters() -> str:
    return "".join(c for c in map(chr, range(0x20000)) if c.lower() != c or c.upper() != c)


def other_cases(ranges: list[tuple[int, int]], flags: int) -> list[tuple[int, int]]:
    """The characters that the ranges match only because case is ignored."""
    if not ranges or not flags & re.IGNORECASE:
        return []
    source = "".join(f"\\U{low:08x}-\\U{high:08x}" for low, high in ranges)
    found = map(ord, re.findall(f"[{source}]", cased_characters(), flags & (re.IGNORECASE | re.ASCII)))
    return [(code, code) for code in found if not any(a <= code <= b for a, b in ranges)]


def category(name: str, flags: int) -> str:
    return CATEGORIES[name.rpartition("_")[2]][bool(flags & re.ASCII)]


def character_class(items: list[tuple[str, Any]], flags: int) -> str:
    is_negated = any(kind == "NEGATE" for kind, _ in items)
    ranges = [
        (v, v) if kind == "LITERAL" else v for kind, v in items if kind in ("LITERAL", "RANGE")
    ]
    names = [str(value) for kind, value in items if kind == "CATEGORY"]
    listed = members(ranges + other_cases(ranges, flags))
    listed += "".join(category(name, flags) for name in names if "_NOT_" not in name)
    unlisted = [f"[^{category(name, flags)}]" for name in names if "_NOT_" in name]
    if not unlisted:
        return f"[{'^' * is_negated}{listed}]"
    # A class cannot hold another, so these are alternatives.
    parts = [f"[{listed}]", *unlisted] if listed else unlisted
    either = parts[0] if len(parts) == 1 else f"(?>{'|'.join(parts)})"
    return f"(?:(?!{either}){ANY})" if is_negated else either


def anchor(name: str, flags: int) -> str:
    word = f"[{category('WORD', flags)}]"
    by_line = flags & re.MULTILINE
    # Before Python 3.14 the empty text has no place that is not a boundary.
    in_text = "" if re.match(r"\B", "") else r"(?!\A\z)"
    return {
        "AT_BEGINNING": r"(?<![^\n])" if by_line else "^",
        "AT_BEGINNING_STRING": r"\A",
        # Oniguruma misreads a look-behind in a pattern that has a bare `$` or `\z`.
        "AT_END": r"(?![^\n])" if by_line else r"(?=\n?\z)",
        "AT_END_STRING": r"(?=\z)",
        "AT_BOUNDARY": f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))",
        "AT_NON_BOUNDARY": f"{in_text}(?:(?<={word})(?={word})|(?<!{word})(?!{word}))",
    }[name]


def repeat(kind: str, least: int, most: int | None, body: Any, flags: int) -> str:
    # The two engines end such a loop at different turns.
    if body.getwidth()[0] == 0:
        raise Refusal("it repeats something that may be empty")
    text = sequence(body, flags)
    if len(body) != 1 or str(body[0][0]) not in SINGLE:
        text = f"(?:{text})"
    if least == most:
        text += f"{{{least}}}"
    else:
        count = SHORT_REPEATS.get((least, most), f"{{{least},{most or ''}}}")
        text += count + REPEAT_SUFFIXES[kind]
    return f"(?>{text})" if kind == "POSSESSIVE_REPEAT" else text


def part(kind: str, value: Any, flags: int) -> str:
    if kind == "LITERAL" and not other_cases([(value, value)], flags):
        return character(value)
    if kind in ("LITERAL", "NOT_LITERAL"):
        negation = [("NEGATE", None)] if kind == "NOT_LITERAL" else []
        return character_class([*negation, ("LITERAL", value)], flags)
    if kind == "IN":
        return character_class([(str(each), argument) for each, argument in value], flags)
    if kind == "ANY":
        return ANY if flags & re.DOTALL else "."
    if kind == "AT":
        return anchor(str(value), flags)
    if kind == "BRANCH":
        return f"(?:{'|'.join(sequence(each, flags) for each in value[1])})"
    if kind == "SUBPATTERN":
        number, added, removed, body = value
        return f"({'' if number else '?:'}{sequence(body, (flags | added) & ~removed)})"
    if kind in REPEAT_SUFFIXES:
        least, most, body = value
        return repeat(kind, least, None if most == PARSER.MAXREPEAT else most, body, flags)
    if kind in ("ASSERT", "ASSERT_NOT"):
        direction, body = value
        return (
            f"(?{'<' * (direction < 0)}{'=' if kind == 'ASSERT' else '!'}{sequence(body, flags)})"
        )
    if kind == "ATOMIC_GROUP":
        return f"(?>{sequence(value, flags)})"
    if kind == "GROUPREF" and not flags & re.IGNORECASE:
        return f"(?:\\{value})"
    raise Refusal(f"it uses {kind}")


def sequence(parts: Any, flags: int) -> str:
    return "".join(part(str(kind), value, flags) for kind, value in parts)


@functools.cache
def translate(source: str) -> str:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            re.compile(source)
            parsed = PARSER.parse(source)
        return sequence(parsed, parsed.state.flags)
    except (Refusal, re.error) as why:
        raise Refusal(f"the pattern {source!r:.80} is not supported: {why}") from None
