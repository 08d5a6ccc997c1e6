"""Remakes the starter studies' recorded.csv from a real model: `python data/examples/record.py`.

It needs the `local` extra, downloads 3.4 GB, and takes some minutes on a CPU.
"""

import tempfile
from pathlib import Path

import eyetoeye

MODEL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
RATER = "SmolLM2-1.7B (recorded)"
COLUMNS = ["item_id", "rater", "kind", "criterion", "value", "shown_first", "rationale"]


def record(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        study = eyetoeye.connect(Path(scratch) / "recording.duckdb").create_study("s", folder / "task.toml")
        study.import_items(folder / "items.jsonl")
        study.add_judge(RATER, model=MODEL)
        study.run_judges()
        labels = study.labels()[COLUMNS].sort_values(["item_id", "shown_first"])
    labels.to_csv(folder / "recorded.csv", index=False)
    print(f"Recorded {len(labels)} labels in {folder.name}.")


if __name__ == "__main__":
    for starter in ("starter-pairs", "starter-scores"):
        record(Path(__file__).parent / starter)
