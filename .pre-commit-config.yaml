# The checks of `make lint`, with the tools that it installs in .venv.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check .
        entry: .venv/bin/ruff check .
        language: system
        pass_filenames: false
        always_run: true
      - id: ruff-format
        name: ruff format --check .
        entry: .venv/bin/ruff format --check .
        language: system
        pass_filenames: false
        always_run: true
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        pass_filenames: false
        always_run: true
      - id: lint-imports
        name: lint-imports
        entry: .venv/bin/lint-imports
        language: system
        pass_filenames: false
        always_run: true
