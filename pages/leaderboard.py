from dataclasses import replace

import streamlit as st

from eyetoeye.api import views
from eyetoeye.api.steps import has_texts, source_page
from eyetoeye.charts import matrices, standings, tables
from eyetoeye.web import figures
from eyetoeye.web.live import latest
from eyetoeye.web.results import choosing
from eyetoeye.web.ui import EndOfPage, current_study, empty_state, heading, link, plain

heading(
    "Leaderboard",
    "Each model by people alone, by the judge alone, and corrected: the judge on all items, with its bias "
    "removed by the people's random sample. Ranges are 95% intervals.",
)
study = current_study()
cast = views.cast(study)
choice = choosing.choose(study, cast)
board = latest(study, views.leaderboard, replace(choice, judge=None))
if board is None:
    needs = (
        "A leaderboard needs items that name their models (in `model`, or `model_a` and `model_b`), "
        "and a preference between two responses or a score or a yes for one."
    )
    if has_texts(study):
        st.info(f"{needs} A stored item cannot be given models, so import them as a new study.")
        link("import", new="1")
    else:
        empty_state(study, needs, source_page(study))
    raise EndOfPage
if not any(mean.n for table in board.means.values() for mean in table.values()):
    empty_state(study, "Nobody has labelled these models' responses yet.", "label", "judges")
    raise EndOfPage

judge = choice.judge if choice.judge in board.corrected else None
with st.container(border=True):
    st.markdown(plain(standings.board_headline(board, judge)))
    for note in standings.board_notes(board, judge):
        st.caption(plain(note))
figures.draw(standings.standings_chart(board, judge, cast.colours))
figures.table(standings.standings_table(board, judge))
if judge:
    st.caption("“Judge was worth” is how many more items people alone would label to be as precise.")

if board.ratings and (section := figures.detail(study, "Bradley-Terry ranking")):
    with section:
        st.caption(
            "Unlike a win rate, this allows for each model's opponents. 100 points more win 64% of games."
        )
        if board.ratings_note:
            st.caption(board.ratings_note)
        figures.draw(standings.ratings_chart(board, cast.colours))
        figures.table(standings.ratings_table(board))
if board.head_to_head and (section := figures.detail(study, "Head to head")):
    with section:
        rater = st.selectbox(
            "According to",
            board.head_to_head,
            format_func=tables.rater_name,
            key=f"head-to-head-{study._id}",
            width=220,
        )
        st.caption("The row's win rate against the column. Point at a cell for its interval.")
        figures.draw(matrices.head_to_head(board.head_to_head[rater]))
