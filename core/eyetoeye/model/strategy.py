"""The names of the ways to show a model examples."""

from typing import Literal

Strategy = Literal["none", "text", "messages", "fixed", "nearest"]

STRATEGIES: dict[Strategy, str] = {
    "none": "No examples",
    "text": "Examples as text",
    "messages": "Examples as chat messages",
    "fixed": "A fixed k examples",
    "nearest": "The k nearest examples",
}
