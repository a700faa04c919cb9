"""Writes YAML that assay reads back to the very same values."""

import json
import re
from typing import Any

PLAIN = re.compile(r"[a-z][a-z0-9_./-]*")
KEYWORDS = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
# What JSON leaves as it is, but YAML refuses or takes for a line break.
UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def inline(value: Any) -> str:
    if isinstance(value, str) and PLAIN.fullmatch(value) and value not in KEYWORDS:
        return value
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(k)}: {inline(v)}" for k, v in value.items()) + "}"
    text = json.dumps(value, ensure_ascii=False)
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def is_short(value: Any) -> bool:
    """Whether the value is written on the line of its key."""
    if not value or not isinstance(value, (list, dict)):
        return True
    members = value.values() if isinstance(value, dict) else value
    return not any(isinstance(m, dict) for m in members) and len(inline(value)) <= 70


def lines_of(value: Any) -> list[str]:
    lines = []
    if isinstance(value, dict):
        for key, member in value.items():
            if is_short(member):
                lines.append(f"{inline(key)}: {inline(member)}")
            else:
                lines += [f"{inline(key)}:", *(f"  {line}" for line in lines_of(member))]
    else:
        for member in value:
            first, *rest = [inline(member)] if is_short(member) else lines_of(member)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
    return lines


def dump(document: dict[str, Any]) -> str:
    return "".join(f"{line}\n" for line in lines_of(document))
