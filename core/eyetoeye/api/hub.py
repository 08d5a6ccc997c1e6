"""MT-Bench's published votes, fetched from the Hugging Face hub."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import httpx2

from eyetoeye.api.importing import check_name_is_free, on_trial, scratch_folder
from eyetoeye.errors import EyetoeyeError
from eyetoeye.figure import counted
from eyetoeye.files import limits
from eyetoeye.store import importing, labels

if TYPE_CHECKING:
    from eyetoeye.api.study import Study
    from eyetoeye.api.workspace import Workspace

DATASET = "lmsys/mt_bench_human_judgments"
FILES = (
    "data/human-00000-of-00001-25f4910818759289.parquet",
    "data/gpt4_pair-00000-of-00001-c0b431264a82ddc0.parquet",
)
_CREDIT = (
    "Votes by people and by GPT-4 from Zheng et al. 2023, Judging LLM-as-a-Judge with MT-Bench and Chatbot "
    f"Arena (arXiv:2306.05685): {DATASET} on the Hugging Face hub, CC BY 4.0. "
    "Changed: each pair is put in one orientation, and cut at the turn that was voted on."
)


def create_mt_bench(workspace: "Workspace", name: str) -> "Study":
    check_name_is_free(workspace, name)
    with workspace._store.held(share=True), scratch_folder(workspace._store) as folder:
        files = [_download(file, folder / Path(file).name) for file in FILES]
        with on_trial(workspace, workspace.create_study(name, preset="pairwise", about=_CREDIT)) as study:
            skipped = sum(study.import_items(file, skip_bad=True).skipped for file in files)
            for rater in labels.raters(workspace._store, study._id):
                if rater.kind == "judge":
                    labels.set_family(workspace._store, study._id, rater.name, ["gpt-4"])
            if skipped:
                about = f"{_CREDIT} Left out: {counted(skipped, 'vote')} whose texts could not be matched."
                importing.set_about(workspace._store, study._id, about)
    return workspace.study(name)


def _download(file: str, target: Path) -> Path:
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    address = f"{hub}/datasets/{DATASET}/resolve/main/{file}"
    try:
        with (
            httpx2.stream("GET", address, follow_redirects=True, timeout=20) as reply,
            target.open("wb") as out,
        ):
            if reply.is_success:
                for chunk in reply.iter_bytes():
                    out.write(chunk)
                    limits.check_size(out.tell(), limits.WHOLE_BYTES, "A download", "Check $HF_ENDPOINT")
                return target
            cause = f"it answered {reply.status_code} {reply.reason_phrase}"
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = str(error) or type(error).__name__
    raise EyetoeyeError(
        f"The Hugging Face hub is out of reach at {hub} ({cause}), so no study was created. Try again later, "
        f"or fetch the files of {DATASET} elsewhere and import them into a pairwise study."
    )
