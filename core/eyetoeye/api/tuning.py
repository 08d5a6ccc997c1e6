"""Improving a study's judges, and comparing models and strategies for them."""

from collections.abc import Sequence

from eyetoeye.api.base import StudyBase
from eyetoeye.api.judging import find
from eyetoeye.errors import EyetoeyeError, unknown
from eyetoeye.judging.trials import TrialProgress
from eyetoeye.llm.running import run_sync
from eyetoeye.model.strategy import STRATEGIES, Strategy
from eyetoeye.model.tuning import Improvement, StrategyComparison

_MOST_CANDIDATES = 10


def _quiet(*_: object) -> None:
    pass


class Tuning(StudyBase):
    def improve_judge(
        self,
        name: str,
        *,
        new_name: str | None = None,
        candidates: int = 3,
        writer: str | None = None,
        progress: TrialProgress = _quiet,
    ) -> Improvement:
        """Have a model rewrite the judge's guidance, and keep the best rewrite as a new, paused judge.

        `writer` is another model at the judge's endpoint. Measuring the gain is one look at the test set.
        """
        from eyetoeye.judging.improving import improve

        if not 1 <= candidates <= _MOST_CANDIDATES:
            raise EyetoeyeError(f"Choose from 1 to {_MOST_CANDIDATES} candidates.")
        with self._store.held(share=True):
            return run_sync(improve(self._store, find(self, name), new_name, candidates, writer, progress))

    def compare_strategies(
        self,
        name: str,
        *,
        models: Sequence[str] = (),
        strategies: Sequence[Strategy] = (),
        progress: TrialProgress = _quiet,
    ) -> StrategyComparison:
        """Try the judge with each model and way of giving examples, in one look at the test set.

        By default, its own model and all five strategies. No judge is added.
        """
        from eyetoeye.judging.improving import compare

        if strays := [strategy for strategy in strategies if strategy not in STRATEGIES]:
            raise unknown("strategy", strays[0], STRATEGIES)
        with self._store.held(share=True):
            judge = find(self, name)
            models = list(dict.fromkeys(models or [judge.settings.model]))
            return run_sync(
                compare(self._store, judge, models, [*dict.fromkeys(strategies or STRATEGIES)], progress)
            )
