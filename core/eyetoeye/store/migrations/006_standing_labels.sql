-- Labels are only ever added. The latest counts: for a judge, the latest in each order and repeat.
-- A judge's verdict without an order replaces those with one, and the other way round.
CREATE OR REPLACE VIEW current_labels AS
SELECT labels.*, raters.name AS rater, raters.kind, raters.excluded
FROM labels JOIN raters ON raters.id = labels.rater_id
WINDOW question AS (PARTITION BY labels.study_id, item_key, rater_id, criterion, repeat)
QUALIFY labels.id = max(labels.id) OVER question OR (
    raters.kind = 'judge'
    AND max(if(shown_first IS NOT NULL, labels.id, 0)) OVER question = max(labels.id) OVER question
    AND labels.id IN (
        max(if(shown_first = 'a', labels.id, 0)) OVER question,
        max(if(shown_first = 'b', labels.id, 0)) OVER question
    )
);
