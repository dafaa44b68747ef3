"""topics.py AG_NEWS_TRAIN DIR: fine-tunes a small multi-label head on one or two headlines a text.

DIR also gets test.jsonl, made in the same way from rows that it was not trained on.
"""

import gzip
import itertools
import json
import random
import sys
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

BASE, STEPS, BATCH, TEST_ROWS, WORDS = "sentence-transformers/all-MiniLM-L6-v2", 100, 16, 30, 12

with gzip.open(sys.argv[1], "rt") as lines:
    news = list(map(json.loads, itertools.islice(lines, 2 * (STEPS * BATCH + TEST_ROWS))))
topics, draw, rows = sorted({row["label"] for row in news}), random.Random(0), []
for pair in zip(news[::2], news[1::2], strict=True):
    parts = pair[: draw.choice([1, 2])]
    text = ". ".join(" ".join(part["text"].split()[:WORDS]) for part in parts)
    rows.append({"text": text, "labels": sorted({part["label"] for part in parts})})

torch.manual_seed(0)
tokenizer = AutoTokenizer.from_pretrained(BASE)
model = AutoModelForSequenceClassification.from_pretrained(
    BASE, id2label=dict(enumerate(topics)), problem_type="multi_label_classification"
).train()
head = [*model.classifier.parameters(), *model.bert.pooler.parameters()]
groups = [{"params": model.bert.encoder.parameters(), "lr": 1e-4}, {"params": head, "lr": 2e-3}]
optimiser = torch.optim.AdamW(groups)
model.bert.embeddings.requires_grad_(False)
for start in range(TEST_ROWS, len(rows), BATCH):
    batch = rows[start : start + BATCH]
    inputs = tokenizer([row["text"] for row in batch], padding=True, return_tensors="pt")
    wanted = torch.tensor([[float(topic in row["labels"]) for topic in topics] for row in batch])
    model(**inputs, labels=wanted).loss.backward()
    optimiser.step()
    optimiser.zero_grad()
model.save_pretrained(sys.argv[2])
tokenizer.save_pretrained(sys.argv[2])
Path(sys.argv[2], "test.jsonl").write_text("".join(json.dumps(r) + "\n" for r in rows[:TEST_ROWS]))
