"""A new batch on the Leaderboard page, in a real browser."""

from datetime import date, timedelta

import numpy as np
from playwright.sync_api import expect

import eyetoeye
from tests.api.test_monitoring import measured
from tests.support.labelled import BINARY, labelled, rows
from tests.support.widgets import choose


def test_a_batch_is_corrected_charted_by_week_and_found_to_have_drifted(server, page):
    workspace = eyetoeye.connect(server.db)
    measured(workspace)
    said = np.where(np.random.default_rng(0).random(840) < np.linspace(0.8, 0.55, 840), "yes", "no")

    def dated(n):
        return {"day": str(date(2025, 1, 6) + timedelta(n // 20))}

    study = labelled(workspace, BINARY, {"judge": list(said)}, dated, "new")
    page.goto(f"{server.url}/leaderboard?study=new&by=day")
    main = page.get_by_test_id("stMain")
    expect(main).to_contain_text("This is the judge's own figure")
    choose(page, "Period", "week")
    expect(main).to_contain_text("2025-W07")
    choose(page, "Calibrate from", "old")
    expect(main).to_contain_text("After correction, the overall share of yes")
    expect(main).to_contain_text("a drift would go unseen")
    expect(main.locator('[aria-label*="2025-W02"][aria-label*="judge, corrected"]').first).to_be_attached()

    study.import_labels(rows(BINARY, "ann", ["no" if n % 10 == 0 else None for n in range(840)]))
    expect(main.get_by_test_id("stAlertContentWarning")).to_contain_text("judge has drifted since “old”")
    assert "Traceback" not in server.log.read_text()
