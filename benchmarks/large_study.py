"""A large study of simulated labels, written in SQL so that a million items take seconds."""

from pathlib import Path

import eyetoeye
from eyetoeye.store.labels import rater_id

NAME = "large"
PEOPLE = 200
_ITEMS = """
    INSERT INTO items BY NAME
    SELECT $study AS study_id, 'item-' || i AS id, 'Prompt ' || i // 5 AS prompt,
        repeat('word ', (5 + hash(i, 1) % 40)::INT) AS response_a,
        repeat('word ', (5 + hash(i, 2) % 40)::INT) AS response_b,
        'model-' || hash(i, 3) % 8 AS model_a, 'model-' || hash(i, 4) % 8 AS model_b,
        json_object('topic', 'topic-' || i % 10) AS metadata,
        md5_number_lower('0:' || id) AS position, md5_number_lower(prompt) AS cluster,
        length(response_a) AS length_a, length(response_b) AS length_b,
        hash(i, 5) % 8 AS formatting_a, hash(i, 6) % 8 AS formatting_b
    FROM range($items) AS numbers(i)
"""
_LABELS = """
    INSERT INTO labels BY NAME
    SELECT study_id, key AS item_key, 'preference' AS criterion,
        if(turn < 2, $judge, $judge + 1 + (hash(key) % $people + turn) % $people) AS rater_id,
        ['a', 'b', 'a', 'b', 'tie'][
            1 + (if(hash(key, turn) % 4 = 0, hash(key, turn, 1), hash(key, 9)) % 5)::INT
        ] AS value,
        ['a', 'b'][1 + (key + turn) % 2] AS shown_first, if(turn < 2, NULL, 'imported') AS stream
    FROM items, range(4) AS turns(turn) WHERE study_id = $study
"""


def build(path: Path, items: int) -> eyetoeye.Study:
    """Four labels for each pair: a judge's in both orders, and those of two of 200 people."""
    study = eyetoeye.connect(path).create_study(NAME, preset="pairwise")
    with study._store.owned() as db, db.write(study._id) as cursor:
        judge = rater_id(cursor, study._id, "model-0", "judge")
        for person in range(PEOPLE):
            rater_id(cursor, study._id, f"simulated-{person}", "human")
        cursor.execute(_ITEMS, {"study": study._id, "items": items})
        cursor.execute(_LABELS, {"study": study._id, "judge": judge, "people": PEOPLE})
    return study
