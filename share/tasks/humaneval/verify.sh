#!/bin/bash
# The program is the prompt, the reply's code and the tests, with no imports added. It ends with a
# status of its own once the tests have run, so that code which exits early does not pass.
python3 -I -W ignore - <<'PYTHON'
import json, os, re

with open(os.environ.pop("ASSAY_ITEM"), encoding="utf-8") as file:
    record = json.load(file)
row, reply = record["row"], record["output"].replace("\r\n", "\n")
definition = re.compile(rf"\bdef\s+{re.escape(row['entry_point'])}\s*\(")
marks = re.finditer(r"^[ \t][^\n#`~]*#.*|(`{3,}|~{3,}(?![-~(\d]))", reply, re.M)
fences = [mark for mark in marks if mark[1]][:200]  # those in comments are none
ends = [fence.start() for fence in fences] + [len(reply)]


def program(code: str) -> str:
    # Python takes such an import only at the start of a program.
    future = re.compile(r"^from __future__ import .*\n", re.M)
    return "".join(future.findall(code)) + row["prompt"] + future.sub("", code)


def compiles(code: str) -> bool:
    try:
        compile(program(code), "reply", "exec")
    except (SyntaxError, ValueError):
        return False
    return True


def between(first: int, last: int) -> str:
    """The text from one fence to another, without a language's name or the margin of a list."""
    if first < 0:
        return reply[: ends[last]]
    code = reply[fences[first].end() : ends[last]]
    code = re.sub(r"\A(?:(?:python3?|py)? ?(?=(?:def|from|import) )|.*\n)", "", code)
    if definition.search(code):
        margin = min(re.findall(r"^[ \t>]*(?=[^\s>])", code, re.M), key=len)
    else:
        margin = re.match(r"[ \t>]*", reply[reply.rfind("\n", 0, ends[first]) + 1 :])[0]
    return re.sub(rf"^(?:{margin}|{margin.rstrip()}$)", "", code, flags=re.M)


def pieces() -> list[tuple[str, bool]]:
    """What lies between the fences, and whether each is a block and not the text around one."""
    found, first, inside = [], -1, False
    while first < len(fences):
        # A fence in a string ends nothing.
        lasts = range(first + 1, min(first + 10, len(ends)))
        last = next((i for i in lasts if compiles(between(first, i))), first + 1)
        named = first >= 0 and re.match(r" ?py", reply[fences[first].end() :], re.I)
        inside = inside or bool(named)
        text = between(first, last)
        closed = inside and last < len(fences)
        found.append((text if closed else without_prose(text.rstrip("`")), inside))
        first, inside = last, not inside
    return found


def without_prose(text: str) -> str:
    """The code in text that has no fence to show where that starts or ends."""
    lines = text.splitlines(keepends=True)
    starts = [i for i, line in enumerate(lines) if re.match(r"(?:def|from|import|class) |@", line)]
    stops = [i for i, line in enumerate(lines) if re.match(r"(?!def )[A-Z*][\w'*]*[ ,:]+[a-zA-Z*`]", line)]
    tries = ("".join(lines[a:b]) for a in [0, *starts[:5]] for b in [None, *stops[:10]] if not b or a < b)
    return next((code for code in tries if code.strip() and compiles(code)), text)


def find_code() -> str:
    if compiles(reply):
        return reply
    found = pieces()
    blocks = [text for text, inside in found if inside and text.strip()]
    defining = [text for text in blocks if definition.search(text)]
    loose = [text for text, inside in found if not inside]
    loose_defining = [text for text in loose if definition.search(text) and compiles(text)]
    # A body that goes on from the prompt, and then closes the prompt's fence.
    body = [text for text in loose[:1] if re.match(r"\n*[ \t]+\S", text) and compiles(text)]
    return (defining[-1:] or loose_defining[-1:] or body or blocks or loose)[0]


exec(f"{program(find_code())}\n{row['test']}\ncheck({row['entry_point']})\n", {})
os._exit(86)
PYTHON
[ $? = 86 ]
