"""Argilla 2's records, as its `to_json` and `to_list` give them."""

from eyetoeye.files.grid import Row
from eyetoeye.files.table import Table
from eyetoeye.files.tools.tool import Entry, Tool


class Argilla(Tool):
    title = "Argilla's records"

    @staticmethod
    def wrote(table: Table) -> bool:
        labelled = "responses" in table.columns or "suggestions" in table.columns
        return labelled and isinstance(table.head[0].get("fields"), dict)

    def _split(self, row: Row, questions: set[str]) -> Entry:
        votes = [
            {"question": question, "value": answer["value"], "rater": answer["user_id"], "kind": "human"}
            for question, answers in (row.get("responses") or {}).items()
            for answer in answers or []
            if answer.get("status") not in ("draft", "discarded")
        ]
        votes += [
            {"question": question, "value": answer["value"], "kind": "judge"}
            | {"rater": answer.get("agent") or "suggestion"}
            for question, answer in (row.get("suggestions") or {}).items()
            if answer
        ]
        return {"id": row.get("id")} | row["fields"] | {"metadata": row.get("metadata") or {}}, votes
