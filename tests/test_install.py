"""textadv as a package: outside the checkout, with completion, and quick to start."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from shell import KEYWORDS, REVIEWS, ROOT, textadv

import textadv as library


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def contents(site):
    files = [site / "bin/textadv", *filter(Path.is_file, (site / "textadv").rglob("*"))]
    return {file.relative_to(site): file.read_bytes() for file in files}


def test_installed_from_a_wheel_or_from_git_it_attacks_and_reports(tmp_path):
    clone, site = tmp_path / "clone", tmp_path / "site"
    shutil.copytree(ROOT / "textadv", clone / "textadv", ignore=lambda *_: ["__pycache__"])
    for name in ("setup.py", "pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run(*git, *step)
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    alone = ["--no-deps", "--no-build-isolation", "--no-index"]
    run(*pip, "wheel", *alone, "-w", tmp_path, clone)
    (wheel,) = tmp_path.glob("*.whl")
    for package, target in [(wheel, site), (f"git+{clone.as_uri()}", tmp_path / "from-git")]:
        run(*pip, "install", *alone, "--no-compile", "--target", target, package)
    shutil.rmtree(clone)
    assert contents(tmp_path / "from-git") == contents(site)

    there = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import textadv; print(textadv)", **there)
    command = site / "bin/textadv"
    rows = run(command, "attack", "-m", KEYWORDS, "--text", "A charming film.", **there)
    assert "<ins>enchanting</ins>" in run(command, "report", "--format=html", input=rows, **there)


def test_version():
    assert textadv("--version").stdout == f"textadv {library.__version__}\n"


@pytest.mark.parametrize(
    ("typed", "offered"), [("textadv att", "attack"), ("textadv attack --max-r", "--max-rate")]
)
def test_shell_completion(typed, offered):
    env = {"_TEXTADV_COMPLETE": "complete_bash", "COMP_WORDS": typed}
    assert textadv(env={**env, "COMP_CWORD": str(typed.count(" "))}).stdout.split() == [offered]


@pytest.mark.parametrize("call", ["--help", "stats", "freq-table", "report --format html"])
def test_commands_without_a_model_import_no_torch(call, attacked):
    rows = (REVIEWS if call == "freq-table" else attacked).read_text()
    imports = textadv(*call.split(), stdin=rows, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    packages = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in packages
    assert not packages & {"torch", "transformers", "nltk"}


@pytest.mark.parametrize("model", [KEYWORDS, ROOT / "fixtures/v1/cnn", ROOT / "fixtures/v1/lstm"])
def test_an_attack_on_a_function_or_a_word_model_imports_no_torch(model):
    call = ["attack", "-m", model, "--method", "steepest", "--text", "A charming film."]
    done = textadv(*call, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert '"attack"' in done.stdout
    assert not any(line.endswith(" torch") for line in done.stderr.splitlines())
