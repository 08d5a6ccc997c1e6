"""Spending less time on collecting garbage."""

import gc


def collect_seldom() -> None:
    """At the usual rate, collecting takes a tenth of a start-up or an import, and holds up saves.

    What exists by now, which is mostly libraries, is never walked again.
    """
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
