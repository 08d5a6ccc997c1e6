"""What people and judges are asked about an experiment's responses, where no preset asks it."""

from eyetoeye.model.task import Criterion, Task

TOOL_CALLS = Task(
    kind="single",
    instructions="Compare the tool calls with the reference. Extra calls and arguments are no fault.",
    criteria=(
        Criterion(
            name="tool_recall",
            scale="continuous",
            min=0,
            max=1,
            description="What share of the reference's calls has a call of the same tool?",
            anchors={"0": "None", "1": "All"},
        ),
        Criterion(
            name="exact_arguments",
            scale="binary",
            description="Is every reference call there, with the same dates, numbers and fixed choices?",
        ),
        Criterion(
            name="free_text_arguments",
            scale="binary",
            description="Is every reference call there, with free text that means the same?",
        ),
        Criterion(name="overall", scale="binary", description="Do the calls pass all three?"),
    ),
)

CORRECT = Task(
    kind="single",
    instructions="Decide whether the final answer is right. A response that gives no clear answer is not.",
    criteria=(Criterion(name="correct", scale="binary", description="Is the final answer right?"),),
)

CORRECT_OF_TWO = Task(
    kind="pairwise",
    instructions="Pick the response that is right. If both are right, or neither is, call it a tie.",
    criteria=(Criterion(name="preference", scale="preference", description="Which response is right?"),),
)
