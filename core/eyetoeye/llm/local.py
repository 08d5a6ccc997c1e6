"""A Hugging Face instruct model in this process, asked only how likely each allowed answer is."""

import copy
import os
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from eyetoeye.llm.replies import CallFailedError, StoppedError
from eyetoeye.model.item import Message

INSTALL_ADVICE = (
    "A local judge needs the `local` extra. Install eyetoeye again with it: pip install '.[local]'"
)
# Safetensors only, and no Python files: loading a model must not run its author's code.
_FILES = ["*.json", "*.jinja", "*.txt", "*.model", "*.safetensors"]
_LOADING = threading.Lock()


def installed() -> bool:
    return all(find_spec(package) for package in ("torch", "transformers"))


def load(name: str, downloaded: Callable[[float], None]) -> "LocalModel":
    """`name` is a hub id or an absolute folder. `downloaded` is told the share that has arrived."""
    if not installed():
        raise StoppedError("model", INSTALL_ADVICE)
    try:
        with _LOADING:
            return _loaded(name if Path(name).is_absolute() else _download(name, downloaded))
    except Exception as error:  # The hub and transformers raise errors of many kinds.
        raise StoppedError("model", f"Cannot load the model {name}: {str(error)[:400]}") from None


def _download(name: str, downloaded: Callable[[float], None]) -> str:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def display(self, *_: object, **__: object) -> None:
            if self.unit == "B" and self.total:
                downloaded(min(1.0, self.n / self.total))

        def close(self) -> None:
            """There is nothing on the terminal to clear."""

    return str(snapshot_download(name, allow_patterns=_FILES, ignore_patterns=["*/*"], tqdm_class=Bar))


@lru_cache(maxsize=1)
def _loaded(folder: str) -> "LocalModel":
    return LocalModel(folder)


class LocalModel:
    def __init__(self, folder: str) -> None:
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer
        from transformers.utils import logging

        logging.disable_progress_bar()
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        if not self._tokenizer.chat_template:
            raise ValueError("it has no chat template, so it is no instruct model")
        model: Any = AutoModelForCausalLM.from_pretrained(
            folder, trust_remote_code=False, use_safetensors=True
        )
        self._model = model.to(self._device).eval()
        self._turn = threading.Lock()

    def probabilities(self, messages: Sequence[Message], answers: Sequence[str]) -> tuple[list[float], int]:
        """The chance that the reply starts with each answer, scaled to add up to 1, and the tokens read."""
        import torch

        with self._turn, torch.inference_mode():
            prompt = self._prompt(messages)
            start = self._model(torch.tensor([prompt], device=self._device), logits_to_keep=1)
            spellings = [self._tokenizer.encode(answer, add_special_tokens=False) for answer in answers]
            starts = [self._chance(start, tokens) for tokens in spellings]
        # A reply that starts with "10" also starts with "1".
        chances = [
            max(
                0.0,
                chance - sum(p for longer, p in zip(spellings, starts, strict=True) if _extends(longer, own)),
            )
            for own, chance in zip(spellings, starts, strict=True)
        ]
        if not sum(chances) > 0:
            raise CallFailedError("bad reply", "the model gives no allowed answer any chance")
        return [chance / sum(chances) for chance in chances], len(prompt)

    def _prompt(self, messages: Sequence[Message]) -> list[int]:
        if messages[0]["role"] == "system":  # Not every chat template has this role.
            system, first, *rest = messages
            messages = [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
        # Judged text must not be able to end its turn and speak as the model.
        cleaned = [message | {"content": self._defused(message["content"])} for message in messages]
        text = self._tokenizer.apply_chat_template(
            cleaned, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        tokens: list[int] = self._tokenizer.encode(text, add_special_tokens=False, verbose=False)
        most = getattr(self._model.config.get_text_config(), "max_position_embeddings", len(tokens))
        if len(tokens) > most:
            raise CallFailedError("too long", f"{len(tokens):,} tokens, and the model reads {most:,}")
        return tokens

    def _defused(self, text: str) -> str:
        for token in self._tokenizer.added_tokens_decoder.values():
            if token.special:
                text = text.replace(token.content, f"{token.content[0]} {token.content[1:]}")
        return text

    def _chance(self, start: Any, tokens: list[int]) -> float:
        import torch

        logits = start.logits[0]
        if len(tokens) > 1:
            cache = copy.deepcopy(start.cache)
            more = self._model(torch.tensor([tokens[:-1]], device=self._device), cache=cache)
            logits = torch.cat([logits, more.logits[0]])
        return float(logits.cpu().double().log_softmax(-1)[range(len(tokens)), tokens].sum().exp())


def _extends(longer: list[int], shorter: list[int]) -> bool:
    return len(longer) > len(shorter) and longer[: len(shorter)] == shorter
