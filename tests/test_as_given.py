"""A Hugging Face model is run as its owner has it: its truncation, device and precision."""

import pytest
import torch
import transformers

import textadv
from textadv.errors import UsageError
from textadv.text.document import Document
from textadv.victims.hub import transformer as hub


def opened(folder, **options):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    return model, transformers.AutoTokenizer.from_pretrained(folder, **options)


def test_a_text_is_cut_on_the_tokenisers_own_side(transformer):
    model, tokenizer = opened(transformer("bert"), truncation_side="left", model_max_length=12)
    text = "the film was good and " * 3 + "the story was awful and the room was dull"

    def own(text):
        logits = model(**tokenizer(text, truncation=True, return_tensors="pt")).logits[0]
        return logits.detach().numpy()

    model.classifier.bias.data -= torch.tensor(own(text)) - torch.tensor([0, 0.001])
    victim = textadv.load_model(model, tokenizer=tokenizer)
    assert victim.score([Document(text)]).logits[0] == pytest.approx(own(text), abs=1e-4)
    (row,) = textadv.attack([text], victim, edits="typos", method="steepest")
    assert row["attack"]["status"] == "success"
    assert own(row["attack"]["text"]).argmax() != own(text).argmax()


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("options", [{}, {"catch": "1", "threshold": 0.3}])
def test_a_row_says_that_its_text_was_cut_on_either_side(side, options, transformer):
    model, tokenizer = opened(transformer("bert"), truncation_side=side, model_max_length=12)
    victim = textadv.load_model(model, tokenizer=tokenizer)
    rows = textadv.attack(["good " * 10, "good " * 11], victim, edits="inserts", **options)
    assert [row["attack"]["truncated"] for row in rows] == [False, True]


def test_the_first_inputs_go_to_the_models_own_device(transformer, monkeypatch):
    model, tokenizer = opened(transformer("bert"))
    monkeypatch.setattr(hub, "weights_fingerprint", lambda network: "")  # It has no numbers.

    def stop(module, arguments, inputs):
        raise LookupError(inputs["input_ids"].device)

    model.to("meta").register_forward_pre_hook(stop, with_kwargs=True)
    with pytest.raises(LookupError, match="meta"):
        textadv.load_model(model, tokenizer=tokenizer)


def test_rotary_frequencies_keep_their_precision(transformer):
    network = textadv.load_model(transformer("modernbert"), dtype="bfloat16").network
    frequencies = [kept for name, kept in network.named_buffers() if "inv_freq" in name]
    assert network.dtype == torch.bfloat16
    assert {kept.dtype for kept in frequencies} == {torch.float32}


def test_a_quantised_model_is_not_cast(transformer):
    model, tokenizer = opened(transformer("bert"))
    model.is_quantized, model.quantization_method = True, "hqq"  # With this, `to` refuses.
    assert textadv.load_model(model, tokenizer=tokenizer).network.dtype == torch.float32
    with pytest.raises(UsageError, match="drop --dtype"):
        textadv.load_model(model, tokenizer=tokenizer, dtype="bfloat16")


@pytest.mark.parametrize(
    "kind", [transformers.XLMRobertaTokenizer, transformers.DebertaV2Tokenizer]
)
def test_a_mark_stays_text_in_a_sentencepiece_vocabulary(kind, transformer):
    marks = kind().all_special_tokens
    letters = sorted(set("".join(marks)) | set("\u2581good"))
    tokenizer = kind(vocab=[*((m, 0.0) for m in marks), *((c, -5.0) for c in letters)])
    victim = textadv.load_model(opened(transformer("bert"))[0], tokenizer=tokenizer)
    plain, *marked = victim.encode([Document(t) for t in ["good", *(f"go {m}o" for m in marks)]])
    assert list(plain) == tokenizer("good")["input_ids"]
    assert not {piece for pieces in marked for piece in pieces[1:-1]} & {*tokenizer.all_special_ids}
