"""textadv as a package: outside the checkout, with completion, and quick to start."""

import os
import shutil
import subprocess
import sys

import pytest
from shell import KEYWORDS, REVIEWS, ROOT, textadv

import textadv as library


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere_it_attacks_and_reports(source, tmp_path):
    clone, site = tmp_path / "clone", tmp_path / "site"
    shutil.copytree(ROOT / "textadv", clone / "textadv")
    for name in ("setup.py", "pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    alone = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        run(*pip, "wheel", *alone, "-w", tmp_path, clone)
        (package,) = tmp_path.glob("*.whl")
    else:
        git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
            run(*git, *step)
        package = f"git+{clone.as_uri()}"
    run(*pip, "install", *alone, "--target", site, package)
    shutil.rmtree(clone)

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
