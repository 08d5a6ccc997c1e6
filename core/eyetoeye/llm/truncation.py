"""Noticing that a server read only part of a prompt. Ollama does so silently; its token count is the sign."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from eyetoeye.model.item import Message, message_text

_SMALLEST_CONTEXT = 1024
_HAN, _KANA = "\u3400-\u9fff", "\u3041-\u30ff"
# What takes a token at least: a word with its accents and vowel signs, a few digits, or closing punctuation.
_PIECE = re.compile(
    rf"[^\W\d_{_HAN}{_KANA}][^\s!-&(-@\[-^`{{-~{_HAN}{_KANA}]*|[0-9]{{1,4}}|[.,;:!?](?=\s)|[，。、]"
)
# Chinese and Japanese have no spaces. These are fewer tokens for a character than thrifty tokenizers take.
_UNSPACED = ((re.compile(f"[{_HAN}]"), 0.5), (re.compile(f"[{_KANA}]"), 0.25))
_REPEATS = re.compile(rf"([{_HAN}{_KANA}]{{1,12}}?)\1+")


def was_shortened(sent: Sequence[Message], body: Mapping[str, Any], tokens: int | None) -> bool:
    """Whether `tokens`, the prompt's size by the completion `body`, is too few for the messages `sent`."""
    if not tokens:
        return False
    texts = [message_text(message) for message in sent]
    looks_longer = len("".join(texts).encode(errors="replace")) > 4 * tokens
    if body.get("system_fingerprint") == "fp_ollama" and _fills_a_context(tokens) and looks_longer:
        return True
    fewest = [fewest_tokens(text) for text in texts]
    if tokens >= sum(fewest) or sum(fewest) < _SMALLEST_CONTEXT:
        return False
    # A long chat loses its oldest turns, but never the system messages or the last. A small count that is
    # short of even those is of something else, such as what was not in the server's cache.
    kept = fewest[-1] + sum(
        n for n, each in zip(fewest, sent[:-1], strict=False) if each.get("role") == "system"
    )
    return tokens >= min(kept, _SMALLEST_CONTEXT)


def _fills_a_context(tokens: int) -> bool:
    """Context lengths are powers of two, and a place may be kept for the reply."""
    return tokens > _SMALLEST_CONTEXT and 1 in (tokens.bit_count(), (tokens + 1).bit_count())


def fewest_tokens(text: str) -> float:
    """A number of tokens that no tokenizer is expected to go under."""
    text = _REPEATS.sub(r"\1", text)
    return 0.9 * (len(_PIECE.findall(text)) + sum(len(sign.findall(text)) * n for sign, n in _UNSPACED))
