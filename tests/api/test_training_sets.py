"""Training sets in the forms that their consumers take. The last test needs TRL, and skips without it."""

import json
from pathlib import Path

import pytest

from tests.support.filing import new_study, read_lines, rows

PARAMETERS = {
    "type": "object",
    "properties": {"order": {"type": "string", "description": "Its number"}},
    "required": ["order"],
}
TOOLS = [
    {"name": name, "description": "For orders", "parameters": PARAMETERS} for name in ("refund", "track")
]


def trace(name, arguments, reply):
    call = {"id": "call00001", "type": "function", "function": {"name": name, "arguments": arguments}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call], "refusal": None},
        {"role": "tool", "tool_call_id": "call00001", "name": name, "content": "done"},
        {"role": "assistant", "content": [{"type": "text", "text": reply}], "tool_calls": None},
    ]


@pytest.fixture
def agent(workspace):
    """As OpenAI logs a trace, but with the rejected call's arguments as an object."""
    study = new_study(workspace, "pairwise")
    traced = {
        "prompt": [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": "Refund A17"}],
        "context": "Refunds take a day.",
        "response_a": trace("refund", '{"order": "A17"}', "Refund sent."),
        "response_b": trace("track", {"parcel": 5}, "On its way."),
        "tools": TOOLS,
    }
    plain = {"prompt": "Hello", "response_a": "Good day.", "response_b": "What?"}
    study.import_items([traced | {"id": 1}, plain | {"id": 2}])
    study.import_labels([{"item_id": n, "rater": "ann", "value": "a"} for n in (1, 2)])
    return study


def arguments(messages):
    return [call["function"]["arguments"] for message in messages for call in message.get("tool_calls", [])]


def test_messages_have_text_one_system_turn_and_arguments_as_objects(agent):
    row = rows(agent.to_frame("dpo"))[0]
    assert row["prompt"] == [
        {"role": "system", "content": "Refunds take a day.\n\nBe brief."},
        {"role": "user", "content": "Refund A17"},
    ]
    assert arguments(row["chosen"] + row["rejected"]) == [{"order": "A17"}, {"parcel": 5}]
    assert row["chosen"][0].keys() == {"role", "content", "tool_calls"}
    assert (row["chosen"][0]["content"], row["chosen"][2]) == (
        "",
        {"role": "assistant", "content": "Refund sent."},
    )
    assert row["tools"] == [{"type": "function", "function": tool} for tool in TOOLS]
    assert agent.items()["response_a"][0][0]["content"] is None


def test_arguments_are_text_for_openai_and_broken_ones_stay_as_written(agent):
    calls = [trace("refund", given, "")[:1] for given in ({"order": "é"}, '{"order": ')]
    agent.import_items([{"id": 3, "prompt": "q", "response_a": calls[0], "response_b": calls[1]}])
    agent.import_labels([{"item_id": 3, "rater": "ann", "value": "a"}])
    row = rows(agent.to_frame("openai"))[-1]
    assert arguments(row["preferred_output"] + row["non_preferred_output"]) == ['{"order":"é"}', '{"order": ']
    assert arguments(rows(agent.to_frame("dpo"))[-1]["rejected"]) == ['{"order": ']
    assert arguments(agent.to_frame("chat", text_arguments=True)["messages"][0]) == ['{"order": "A17"}']


def test_a_plain_prompt_is_set_apart_from_its_responses_unless_it_is_already(workspace):
    study = new_study(workspace, "pairwise")
    texts = [
        ("Why?", "So.", "No."),
        ("Why?\n", "So.", "No."),
        ("It is", " blue", " red"),
        ("It is", " a", "b"),
    ]
    study.import_items(
        {"id": n, "prompt": p, "response_a": a, "response_b": b} for n, (p, a, b) in enumerate(texts)
    )
    study.import_labels([{"item_id": n, "rater": "ann", "value": "a"} for n in range(4)])
    prompts = ["Why?\n\n", "Why?\n", "It is", "It is\n\n"]
    assert list(study.to_frame("dpo")["prompt"]) == list(study.to_frame("kto")["prompt"][::2]) == prompts


def test_an_export_says_when_a_chosen_column_overrules_people(workspace, form, tmp_path):
    study = new_study(workspace, "pairwise")
    study.import_items({"id": n, "prompt": f"q{n}", "chosen": "old", "rejected": "new"} for n in range(4))
    sides = {
        id: ("a", "b") if a == "old" else ("b", "a") for id, a in rows(study.items(), "id", "response_a")
    }
    said = {"0": sides["0"][0], "1": sides["1"][1], "2": "tie"}
    study.import_labels([{"item_id": id, "rater": "ann", "value": value} for id, value in said.items()])
    notice = "The gold rater 'chosen' overrules the people on 2 labels."
    for name, kind in (("dpo.jsonl", "dpo"), ("kto.jsonl", "kto"), ("wide.csv", "wide"), ("set", "dataset")):
        assert notice in str(study.export(tmp_path / name, kind))
    assert notice in (tmp_path / "set" / "README.md").read_text()
    with pytest.warns(UserWarning, match=notice):
        study.to_frame("dpo")
    assert not study.export(tmp_path / "dpo.jsonl", "dpo", labels_from=["humans", "gold"]).overruled
    assert [row["chosen"] for row in read_lines(tmp_path / "dpo.jsonl")] == ["old", "new", "old"]
    form.open("export", study=study.name)
    form.set("What", "dpo")
    assert notice in form.text
    form.set("Whose label counts", "People, else gold")
    assert "overrules" not in form.text


def test_trl_renders_our_sets_with_the_chat_templates_that_it_ships(agent, tmp_path):
    trl = pytest.importorskip("trl")
    import datasets
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer(models.BPE()), bos_token="<s>", eos_token="</s>"
    )
    for form in ("dpo", "kto", "chat"):
        for ending, loader in (("jsonl", "json"), ("parquet", "parquet")):
            file = tmp_path / f"{form}.{ending}"
            agent.export(file, form)
            loaded = datasets.load_dataset(loader, data_files=str(file), cache_dir=str(tmp_path))["train"]
            row = loaded[0]
            assert row == rows(agent.to_frame(form))[0]
            assert trl.is_conversational(row)
            for name in ("qwen2_5", "qwen3", "qwen3_6", "llama3_1", "glm4moe", "gptoss", "gemma4"):
                tokenizer.chat_template = (
                    Path(trl.__file__).with_name("chat_templates").joinpath(f"{name}.jinja").read_text()
                )
                rendered = trl.apply_chat_template(row, tokenizer, tools=row["tools"])
                text = rendered[{"dpo": "chosen", "kto": "completion", "chat": "text"}[form]]
                assert "A17" in text, name
                assert "Refund sent." in text, name
                assert json.dumps('"order"')[1:-1] not in text, f"{name} quoted the arguments twice"
