"""What a study most needs next."""

from typing import NamedTuple

from eyetoeye.store.studies import Counts

# The alternative annotator test wants this many items from each person.
_ENOUGH_ITEMS = 30


class Step(NamedTuple):
    page: str
    action: str
    why: str


def next_steps(size: Counts) -> list[Step]:
    """The most useful first. Never empty."""
    if not size.items:
        return [
            Step("import", "Import items", "This study has no items yet."),
            Step("experiments", "Generate items", "Or have models write the responses."),
        ]
    can_label, has_both = size.items_with_text > 0, size.items_by_people > 0 and size.items_by_judges > 0
    few_labels = size.items_by_people < min(_ENOUGH_ITEMS, size.items)
    label = Step("label", "Label items", "People's labels are what a judge is measured against.")
    steps = [
        (can_label and not size.judges, Step("judges", "Add a judge", "It will label in the background.")),
        (can_label and few_labels, label),
        (
            has_both,
            Step("agreement", "See the agreement", "Find out whether a judge can stand in for people."),
        ),
        (
            can_label and size.judges and not size.items_by_judges,
            Step("judges", "Check the judges", "None has given a verdict yet."),
        ),
        (can_label and size.people < 2, Step("team", "Invite people", "Others show how well people agree.")),
        (can_label and not few_labels, label),
        (
            not can_label,
            Step(
                "import", "Import more", "These items have no texts, so only imported labels can add to them."
            ),
        ),
        (size.labels, Step("export", "Export", "Take the labels, or a training set made from them.")),
    ]
    return [step for applies, step in steps if applies]
