"""How `--help` groups a command's flags, and the example with which it ends."""

OWN = "Options"
_BY_GROUP = {
    "InputOptions": "Input",
    "JudgeInputOptions": "Input",
    "AuditInputOptions": "Input",
    "OutputOptions": "Output",
    "ModelOptions": "Model",
    "WorkerOptions": "Workers",
    "AttackOptions": "Search and edits",
}
_BY_FLAG = {
    "What counts as a flip": "target flip min_confidence min_validity min_similarity fluency "
    "check protect evade",
    "Limits": "max_edits max_rate max_queries max_nodes max_candidates",
    "A model behind HTTP": "api request response header served_model concurrency rate timeout "
    "max_calls",
    "How a file is read": "input_format sheet delimiter quote encoding no_header text_field "
    "label_field before_field after_field label_map",
    "Output": "quiet tag help",
}
ORDER = (
    *(OWN, "Search and edits", "What counts as a flip", "Limits", "Model", "Input", "Output"),
    *("How a file is read", "A model behind HTTP", "Workers"),
)
EXAMPLES = {
    "audit": "textadv audit -m my-model test.csv -o audit --require 'robust_accuracy>=0.4'",
    "attack": "textadv attack -m my-model --method steepest --text 'A charming and moving story.'",
    "augment": "textadv augment train.csv --copies 3 -o more.csv",
    "train": "textadv train train.csv --from my-model --adversarial -o hardened",
    "predict": "textadv attack -m one test.csv | textadv predict -m other | textadv stats",
    "judge": "textadv judge attacked.jsonl --measure similarity | textadv stats",
    "freq-table": "textadv freq-table train.csv -o counts.jsonl",
    "detect": "textadv detect -m my-model --calibrate clean.csv attacked.jsonl | textadv stats",
    "stats": "textadv stats attacked.jsonl --require 'success_rate<=0.5'",
    "report": "textadv report after.jsonl --baseline before.jsonl -o report.html",
    "fetch": "textadv fetch imdb -o data",
    "serve": "textadv serve -m my-model &",
    "export": "textadv survey export attacked.jsonl --sample 100 -o study",
    "score": "textadv survey score study filled/*.csv",
}


def section_of(flag: str, group: str | None) -> str:
    named = (title for title, flags in _BY_FLAG.items() if flag in flags.split())
    is_own = group is not None and group not in _BY_GROUP
    return OWN if is_own else next(named, _BY_GROUP.get(group or "", OWN))
