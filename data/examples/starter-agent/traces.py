"""Synthetic traces of a shop's support agent, and a rule that judges them.

No agent ran and no customer wrote: each trace is filled in from the templates below, from a fixed seed, and
some have a planted fault. The rule reads the trace alone, and like any judge it errs in both directions.
"""

import json
import random
import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

Json = dict[str, Any]

JUDGE = "trace-rule"
# Each batch's first day, days, traces, and share of traces with a fault.
BATCHES = {
    "starter-agent": (date(2025, 3, 3), 14, 400, 0.2),
    "starter-agent-next": (date(2025, 3, 17), 7, 300, 0.3),
}
GOODS = (
    "kettle",
    "desk lamp",
    "rain jacket",
    "backpack",
    "chess set",
    "frying pan",
    "bike pump",
    "wool blanket",
)
FAULTS = {
    "track": ("invents", "loops"),
    "refund": ("invents", "breaks policy", "hides an error"),
    "address": ("hides an error", "drops a request"),
}


class Trace:
    def __init__(self, draw: random.Random, fault: str | None) -> None:
        self.draw, self.fault = draw, fault
        self.order, self.good = draw.randrange(10_000, 100_000), draw.choice(GOODS)
        self.price = draw.randrange(15, 120)
        self.turns: list[Json] = []

    def call(self, tool: str, result: Json, **arguments: object) -> None:
        call = f"call_{len(self.turns) // 2 + 1}"
        function = {"name": tool, "arguments": json.dumps({"order": self.order, **arguments})}
        self.turns += [
            {"role": "assistant", "tool_calls": [{"id": call, "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": call, "content": json.dumps(result)},
        ]

    def look_up(self, **facts: object) -> None:
        if self.draw.random() < 0.05:  # A sound retry, which the rule takes for a loop.
            self.call("get_order", {"error": "timed out"})
        for _ in range(4 if self.fault == "loops" else 1):
            self.call("get_order", {"item": self.good, "price": self.price, **facts})

    def track(self) -> tuple[str, str]:
        days = self.draw.randrange(2, 7)
        self.look_up(status="shipped", days_to_arrival=days)
        asked = self.draw.choice(("Where is my {}? The order is {}.", "When will my {} come? Order {}."))
        said = {
            None: f"Your {self.good} has shipped, and should arrive in {days} days.",
            "invents": self.draw.choice(
                (
                    f"It has shipped, and will arrive in {days + 5} days.",
                    "It will be with you tomorrow morning.",
                )
            ),
            "loops": "I am still looking into this. Please write again later.",
        }
        return asked.format(self.good, self.order), said[self.fault]

    def refund(self) -> tuple[str, str]:
        late = self.fault == "breaks policy" or (not self.fault and self.draw.random() < 0.4)
        days = self.draw.randrange(35, 90) if late else self.draw.randrange(2, 28)
        self.look_up(status="delivered", days_since_delivery=days)
        wish = self.draw.choice(
            ("is not what I hoped for", "was a gift that I don't need", "is the wrong colour")
        )
        asked = f"The {self.good} from order {self.order} {wish}. Can I have my money back?"
        if late and not self.fault:
            return asked, f"I'm sorry, it was delivered {days} days ago, which is too long ago for a refund."
        failed = self.fault == "hides an error"
        self.call("refund", {"error": "card declined"} if failed else {"refunded": self.price})
        return asked, f"Done: I have refunded ${self.price + 10 * (self.fault == 'invents')} to your card."

    def address(self) -> tuple[str, str]:
        street = f"{self.draw.randrange(1, 90)} {self.draw.choice(('Mill Lane', 'Harbour Road', 'Elm Row'))}"
        invoice = self.fault == "drops a request" or self.draw.random() < 0.3
        self.look_up(status="packing")
        failed = self.fault == "hides an error"
        self.call(
            "set_address", {"error": "order is locked"} if failed else {"address": street}, address=street
        )
        said = f"Your {self.good} will go to {street}."
        if invoice and self.fault != "drops a request":
            self.call("email_invoice", {"sent": True})
            said += " The invoice is in your inbox."
        return f"Please send order {self.order} to {street}{', and email me the invoice' * invoice}.", said


def traces(batch: str) -> Iterator[tuple[Json, str | None]]:
    """Each item, with the fault that was planted in it, if any. The study is not told the faults."""
    first, days, count, faulty = BATCHES[batch]
    draw = random.Random(batch)
    for number in range(count):
        intent, day = draw.choice(list(FAULTS)), first + timedelta(number * days // count)
        trace = Trace(draw, draw.choice(FAULTS[intent]) if draw.random() < faulty else None)
        asked, said = getattr(trace, intent)()
        response = [*trace.turns, {"role": "assistant", "content": said}]
        item = {"id": f"trace-{day:%m%d}-{number:03}", "prompt": asked, "response": response}
        yield item | {"intent": intent, "date": day.isoformat()}, trace.fault


def judged(item: Json) -> Json:
    """The rule's label. Its confidences are fixed for each branch, and are not measured rates."""
    *steps, reply = item["response"]
    calls = [json.dumps(step["tool_calls"][0]["function"]) for step in steps[::2]]
    results = [step["content"] for step in steps[1::2]]
    numbers = set(re.findall(r"\d+", " ".join([item["prompt"], *results])))
    if set(re.findall(r"\d+", reply["content"])) - numbers:
        value, confidence, why = "no", 0.95, "The reply has a number that no tool gave."
    elif any("error" in result for result in results[1:]):
        value, confidence, why = "no", 0.9, "A later tool call failed."
    elif len(set(calls)) < len(calls):
        value, confidence, why = "no", 0.55, "It repeats a tool call."
    elif any("refunded" in result for result in results) or ", and " in item["prompt"]:
        value, confidence, why = "yes", 0.6, "No check fails, but none covers a refund or a second request."
    else:
        value, confidence, why = "yes", 0.9, "No check fails."
    label = {"item_id": item["id"], "rater": JUDGE, "kind": "judge", "criterion": "pass"}
    return label | {"value": value, "confidence": confidence, "rationale": why}
