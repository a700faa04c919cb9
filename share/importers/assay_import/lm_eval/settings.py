"""Turns a task's generation_kwargs into `settings`, by the rules of the harness's own backends."""

from collections.abc import Mapping
from typing import Any

from ..messages import Refusal

DEFAULT_MAX_TOKENS = 256
# The first of these that is given counts.
LENGTH_KEYS = ["max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens"]
SAME_KEYS = ["top_p", "top_k", "seed", "presence_penalty", "frequency_penalty"]
# Settings that assay lacks, with the value at which they do nothing.
NEUTRAL = {"num_beams": 1, "repetition_penalty": 1, "min_p": 0}


def translate(config: Mapping[str, Any]) -> dict[str, Any]:
    kwargs = config.get("generation_kwargs") or {}
    if not isinstance(kwargs, Mapping):
        raise Refusal("its generation_kwargs is no mapping")
    given = {key: value for key, value in kwargs.items() if value is not None}
    for key in sorted(set(given) - {*LENGTH_KEYS, *SAME_KEYS, "until", "do_sample", "temperature"}):
        if given[key] != NEUTRAL.get(key):
            raise Refusal(f"the generation setting '{key}' is not supported")

    lengths = [given[key] for key in LENGTH_KEYS if key in given]
    try:
        temperature = 0 if given.get("do_sample") is False else float(given.get("temperature", 0))
        settings: dict[str, Any] = {
            "temperature": temperature or 0,
            "max_tokens": int(lengths[0]) if lengths else DEFAULT_MAX_TOKENS,
        }
    except (TypeError, ValueError):
        raise Refusal("its temperature or its number of tokens is no number") from None
    settings |= {key: given[key] for key in SAME_KEYS if key in given}

    until = given.get("until", [])
    stop = [text for text in (until if isinstance(until, list) else [until]) if text]
    return settings | {"stop": stop} if stop else settings
