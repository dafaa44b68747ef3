from typing import Annotated

import typer

from textadv.errors import UsageError


def fetch(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="wordnet, counter-fitted, glove, imdb or ag-news.")
    ],
    output: Annotated[
        str | None, typer.Option("-o", "--output", metavar="DIR", help="By default, the cache.")
    ] = None,
) -> None:
    """Download WordNet, word vectors or a data set, and print the paths."""
    from textadv.resources.datasets import DATASETS, fetch_dataset
    from textadv.resources.wordnet_files import copy_wordnet, wordnet_folder
    from textadv.streams.outputs import output_folder

    root = None if output is None else output_folder(output)
    if name == "wordnet":
        from textadv.edits.synonyms import load_synonyms

        paths = [copy_wordnet(root) if root else wordnet_folder()]
        for source in ("wordnet", "natural"):  # Derive their tables ahead of time too.
            load_synonyms(source, None)
    elif name in DATASETS:
        paths = fetch_dataset(name, root)
    else:
        raise UsageError(f"cannot fetch {name!r}; use wordnet, {', '.join(DATASETS)}")
    print(*paths, sep="\n")
