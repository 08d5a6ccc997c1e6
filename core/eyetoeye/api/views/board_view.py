"""What the Leaderboard page shows."""

from dataclasses import dataclass

from eyetoeye.api.base import StudyBase
from eyetoeye.api.reports.calibrating import Calibrator
from eyetoeye.api.views import loading
from eyetoeye.stats.monitoring import Calibration
from eyetoeye.stats.sheet import Sheet
from eyetoeye.stats.standings import Leaderboard, fractional_wins, summarise_models


@dataclass(frozen=True)
class BoardView:
    board: Leaderboard | None
    unsuited: str | None
    """Why this criterion or slice ranks nothing, where more items would not change that."""
    calibrations: list[Calibration]


def leaderboard(
    study: StudyBase,
    criterion: str,
    where: loading.Where,
    by: str | None,
    earlier: tuple[str, str] | None = None,
) -> BoardView:
    """`earlier` is the study to calibrate from, with its revision, so that a change there is a new view."""
    source = loading.source(study, where, by)
    sheet = loading.sheet(source, criterion)
    board = fractional_wins(sheet) or summarise_models(sheet)
    calibrations: list[Calibration] = []
    if earlier:
        boards, calibrations = Calibrator(source, earlier[0]).apply(sheet, [board] if board else [])
        board = next(iter(boards), None)
    return BoardView(board, None if board and board.subjects else _unsuited(sheet), calibrations)


def _unsuited(sheet: Sheet) -> str | None:
    items, name = sheet.items, sheet.criterion.name
    if not sheet.scored:
        return f"The labels of “{name}” are categories with no order, so they give no mean and no ranking."
    if items.groups:
        return f"No item in this slice has a value for “{items.groups.field}” that could be ranked."
    if not items.models:
        return None
    if items.pairwise and sheet.criterion.scale != "preference":
        return f"A label on “{name}” is about a pair as a whole, so it cannot rank the two models in it."
    if items.pairwise:
        return "No pair here sets two different models against each other, so there are none to rank."
    return "No item in this slice names its model, so there are none to rank."
