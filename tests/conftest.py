import os

# Two test workers share the cores, and so do the commands that they start.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("TEXTADV_MODEL", None)

import pytest
from hypothesis import settings
from shell import REVIEWS, textadv

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The folder of a victim that the real command trained on the bundled reviews."""
    root = tmp_path_factory.mktemp("victims")

    def folder(arch):
        if not (root / arch).exists():
            textadv("train", REVIEWS, "--valid", REVIEWS, "--arch", arch, "-o", root / arch)
        return root / arch

    return folder


@pytest.fixture(scope="session")
def cnn(trained):
    return trained("cnn")


@pytest.fixture(scope="session")
def attacked(cnn, tmp_path_factory):
    """A file of attack rows."""
    path = tmp_path_factory.mktemp("rows") / "attacked.jsonl"
    textadv("attack", REVIEWS, "-m", cnn, "--synonyms", "wordnet", "-o", path)
    return path


@pytest.fixture(scope="session")
def transformer(tmp_path_factory):
    """The folder of a tiny, randomly initialised Hugging Face classifier."""
    from tiny_models import save_transformer

    root = tmp_path_factory.mktemp("transformers")

    def folder(kind, **config):
        path = root / "-".join([kind, *map(str, config.values())])
        return path if path.exists() else save_transformer(kind, path, **config)

    return folder
