"""Ranking cards: which pair items share one, who has done it, and the labels that an answer stores.

To the queue a card is one item, its newest pair, called the lead. So leases, quotas, skips and notes need
nothing new, and a card that gains a pair is a new card. All of this is worked out from the tables.
"""

import json
import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from eyetoeye.model.assignment import Assignment
from eyetoeye.model.item import Item
from eyetoeye.model.label import BEST_WORST
from eyetoeye.model.plan import Plan
from eyetoeye.model.ranking import FEWEST_RESPONSES, MOST_RESPONSES, Form, Ranking, unrankable
from eyetoeye.store.access import Cursor
from eyetoeye.store.items import IS_ASKED, key_list
from eyetoeye.store.queue.shifts import study_crowd
from eyetoeye.store.studies import StudyRow

Pairs = dict[int, tuple[int, int]]
"""By item key, a number for each of its two responses, counted from 0 within a card."""

_QUEUED = f"current_items WHERE study_id = $study AND {IS_ASKED}"
_RANKED = """SELECT rater_id, item_key FROM assignments WHERE study_id = $study AND ranking IS NOT NULL
    AND token IN (SELECT token FROM answers WHERE study_id = $study AND choices IS NOT NULL)"""


@dataclass(frozen=True)
class Cards:
    """A study's ranking cards. Under a plan of plain pairs there are none."""

    form: Form = "ranking"
    by_lead: dict[int, Pairs] = field(default_factory=dict)
    hidden: frozenset[int] = frozenset()
    """The pairs that are on a card, and do not lead it."""
    done: dict[int, set[int]] = field(default_factory=dict)
    """By rater, the leads of the cards that they have done. Without cards, their pairs left in the middle."""

    def holds(self, key: int) -> bool:
        return key in self.by_lead or key in self.hidden

    def counted(self, rater: int, labelled: Iterable[int]) -> set[int]:
        """The items that a rater has done, as the queue counts them, from those that they have labelled."""
        return {key for key in labelled if not self.holds(key)} | self.done.get(rater, set())

    def leads(self, keys: Iterable[int]) -> list[int]:
        """The keys, with each card's lead in the place of its pairs."""
        return list(dict.fromkeys(self._lead_of.get(key, key) for key in keys))

    @cached_property
    def _lead_of(self) -> dict[int, int]:
        return _leads(self.by_lead)

    def dealt(self, lead: int, seed: str) -> Ranking | None:
        """The card with its responses in a random order. None for a plain pair."""
        if not (pairs := self.by_lead.get(lead)):
            return None
        places = list(range(1 + max(map(max, pairs.values()))))
        random.Random(seed).shuffle(places)
        return Ranking(form=self.form, pairs={key: (places[a], places[b]) for key, (a, b) in pairs.items()})

    def fits(self, assignment: Assignment) -> bool:
        """False for one from before a change to the plan or to the card's pairs."""
        if not (ranking := assignment.ranking):
            return not self.holds(assignment.item_key)
        pairs = self.by_lead.get(assignment.item_key, {})
        return ranking.form == self.form and ranking.pairs.keys() == pairs.keys()


def load(cursor: Cursor, study: StudyRow, plan: Plan) -> Cards:
    scope = {"study": study.id}
    if plan.ask == "pairs" or unrankable(study.task):
        cursor.execute(
            f"SELECT 1 FROM labels WHERE study_id = $study AND stream = '{BEST_WORST}' LIMIT 1", scope
        )
        return (
            Cards(done=_middles(cursor, _cards(cursor, study.id), study.id)) if cursor.fetchall() else Cards()
        )
    by_lead = _cards(cursor, study.id)
    lead_of = _leads(by_lead)
    settled = _middles(cursor, by_lead, study.id)
    for rater, keys in _labelled(cursor, study.id, "true").items():
        settled[rater] |= keys & lead_of.keys()
    done = defaultdict(set)
    for rater, keys in settled.items():
        done[rater] = {lead for lead in {lead_of[key] for key in keys} if by_lead[lead].keys() <= keys}
    for rater, key in cursor.execute(_RANKED, scope).fetchall():
        # The lead of a card that has grown since is in the queue no more, and still counts toward a quota.
        if lead_of.get(key) not in done[rater]:
            done[rater].add(key)
    return Cards(plan.ask, by_lead, frozenset(lead_of.keys() - by_lead.keys()), dict(done))


def _leads(by_lead: Mapping[int, Pairs]) -> dict[int, int]:
    return {key: lead for lead, pairs in by_lead.items() for key in pairs}


def _labelled(cursor: Cursor, study_id: int, condition: str) -> dict[int, set[int]]:
    cursor.execute(
        f"""SELECT rater_id, array_agg(DISTINCT item_key) FROM labels
        WHERE study_id = $study AND status = 'ok' AND {condition}
            AND rater_id IN (SELECT id FROM raters WHERE study_id = $study AND kind = 'human')
        GROUP BY rater_id""",
        {"study": study_id},
    )
    return {rater: set(keys) for rater, keys in cursor.fetchall()}


def _middles(cursor: Cursor, by_lead: Mapping[int, Pairs], study_id: int) -> defaultdict[int, set[int]]:
    """By rater, the pairs without a label whose responses were both on a best-and-worst card of theirs.

    They are read from the labels, so that they hold in a copy of the study too.
    """
    lead_of = _leads(by_lead)
    middles: defaultdict[int, set[int]] = defaultdict(set)
    for rater, keys in _labelled(cursor, study_id, f"stream = '{BEST_WORST}'").items():
        for pairs in (by_lead[lead] for lead in {lead_of[key] for key in keys & lead_of.keys()}):
            seen = {response for key in pairs.keys() & keys for response in pairs[key]}
            middles[rater] |= {key for key in pairs.keys() - keys if seen.issuperset(pairs[key])}
    return middles


def _cards(cursor: Cursor, study_id: int) -> dict[int, Pairs]:
    """Pairs share a card if all else that they show is equal, and a chain of responses links them.

    A crowd's checks and practice items stay single pairs, since that is what their gold answers.
    """
    crowd = study_crowd(cursor, study_id)
    given = " || ".join(
        f"md5(coalesce(CAST({column} AS VARCHAR), ''))"
        for column in ("prompt", "reference", "context", "tools")
    )
    cursor.execute(
        f"""SELECT md5({given}) AS given, key, md5(response_a), md5(response_b) FROM {_QUEUED}
            AND cluster IN (SELECT cluster FROM {_QUEUED} GROUP BY cluster HAVING count(*) > 1)
            AND id NOT IN (SELECT unnest($apart::VARCHAR[]))
        ORDER BY given, key""",
        {"study": study_id, "apart": [*crowd.checks, *crowd.practice] if crowd else []},
    )
    prompts = groupby(cursor.fetchall(), key=lambda row: row[0])
    return {max(pairs): pairs for _, rows in prompts for pairs in _linked([row[1:] for row in rows])}


def _linked(rows: list[tuple[int, str, str]]) -> Iterator[Pairs]:
    """Each set of pairs that are linked by their responses, if it has the size for a card."""
    linked: dict[str, set[str]] = {}
    for _, a, b in rows:
        smaller, larger = sorted((linked.setdefault(a, {a}), linked.setdefault(b, {b})), key=len)
        if smaller is not larger:
            larger |= smaller
            linked |= dict.fromkeys(smaller, larger)
    cards: defaultdict[str, Pairs] = defaultdict(dict)
    for key, a, b in rows:
        if FEWEST_RESPONSES <= len(linked[a]) <= MOST_RESPONSES:
            texts = sorted(linked[a])
            cards[texts[0]][key] = texts.index(a), texts.index(b)
    yield from cards.values()


def lacks_cards(cursor: Cursor, study_id: int) -> bool:
    """Whether the study has items, and none fits on a card."""
    has_items = cursor.execute(f"SELECT 1 FROM {_QUEUED} LIMIT 1", {"study": study_id}).fetchall()
    return bool(has_items) and not _cards(cursor, study_id)


def item_keys(assignments: Iterable[Assignment]) -> set[int]:
    """Every item on these assignments' cards."""
    return {key for one in assignments for key in (one.ranking.pairs if one.ranking else [one.item_key])}


def shown_item(assignment: Assignment, items: Mapping[int, Item]) -> Item:
    """The item, or for a ranking its lead with all the card's responses in their places."""
    item = items[assignment.item_key]
    if not assignment.ranking:
        return item
    texts = {
        place: response
        for key, places in assignment.ranking.pairs.items()
        for place, response in zip(places, items[key].responses, strict=True)
    }
    return item.model_copy(update={"responses": tuple(texts[place] for place in sorted(texts)), "models": ()})


def is_whole(cursor: Cursor, ranking: Ranking) -> bool:
    """False once an import that brought some of its pairs is undone."""
    [(found,)] = cursor.execute(
        f"SELECT count(*) FROM items WHERE key IN ({key_list(ranking.pairs)})"
    ).fetchall()
    return bool(found == len(ranking.pairs))


def label_fields(
    assignment: Assignment, choices: Mapping[str, str], earlier: Mapping[str, str], seconds: float
) -> Iterator[dict[str, object]]:
    """For each pair and criterion, what its label has of its own. The card's time is shared out evenly.

    A pair that the `earlier` choices settled, and these do not, gets a blank, which ends its label.
    """
    assert assignment.ranking
    ranking = assignment.ranking
    stream = ranking.stream if assignment.stream == "random" else assignment.stream
    for criterion, answer in choices.items():
        values = ranking.implied(answer)
        ended = ranking.implied(earlier[criterion]).keys() - values.keys() if criterion in earlier else ()
        for key in (*values, *ended):
            yield {
                "item_key": key,
                "criterion": criterion,
                "value": values.get(key),
                "status": "ok" if key in values else "unscored",
                "shown_first": ranking.shown_first(key),
                "stream": stream if key in values else BEST_WORST,
                "seconds": seconds / len(values),
            }


def earlier_choices(cursor: Cursor, token: str, unstored: Collection[Mapping[str, object]]) -> dict[str, str]:
    """The latest answer on each criterion. `unstored` are rows of `answers` that await the commit."""
    cursor.execute("SELECT choices FROM answers WHERE token = ? ORDER BY number", [token])
    given = [choices for (choices,) in cursor.fetchall()]
    given += [row["choices"] for row in unstored if row["token"] == token]
    return {name: answer for choices in filter(None, given) for name, answer in json.loads(choices).items()}
