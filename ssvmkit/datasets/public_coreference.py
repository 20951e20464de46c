"""Public coreference corpora. `fetch_files` describes `data_home` and `download`."""

import re
from pathlib import Path

from sklearn.utils import Bunch

from ssvmkit._utils.files import FilePath
from ssvmkit._utils.validation import check_integer, check_option
from ssvmkit.datasets.store import Store
from ssvmkit.io.conll import read_conll
from ssvmkit.io.document import Document

_PARTS = {"train": "train", "validation": "dev", "test": "test"}
_GUM_FOLDERS = {"gum": "gum_conllu", "ontogum": "ontogum_conll"}


def fetch_litbank(
    fold: int = 0, *, data_home: FilePath | None = None, download: bool = True
) -> Bunch:
    """Fetch LitBank's 100 passages of English fiction, in one of its folds, from 0 to 9.

    Returns:
        `train` (80), `validation` (10) and `test` (10), each a list of `io.Document`.
    """
    check_integer("fold", fold, 0, 9)
    store = Store("litbank", data_home, download)
    parts = {}
    for part, listing in _PARTS.items():
        names = store.path(f"splits/{fold}/{listing}.ids").read_text(encoding="utf-8").split()
        parts[part] = _read_documents(store, [f"conll/{Path(name).stem}.conll" for name in names])
    return store.bunch(**parts)


def fetch_gum(
    scheme: str = "gum", *, data_home: FilePath | None = None, download: bool = True
) -> Bunch:
    """Fetch the 71 academic, biography, court and news documents of GUM, in its own split.

    Args:
        scheme: "gum", which marks singletons too, or "ontogum", which follows OntoNotes.

    Returns:
        `train`, `validation` and `test`, each a list of `io.Document`.
    """
    check_option("scheme", scheme, list(_GUM_FOLDERS))
    store = Store("gum", data_home, download)
    sections = re.split("^## ", store.path("splits.md").read_text(encoding="utf-8"), flags=re.M)
    listed = {heading: set(names) for heading, *names in map(str.split, sections)}
    files = store.names(f"{_GUM_FOLDERS[scheme]}/*")
    parts = {
        part: _read_documents(store, [file for file in files if Path(file).stem in listed[heading]])
        for part, heading in _PARTS.items()
    }
    return store.bunch(**parts)


def _read_documents(store: Store, files: list[str]) -> list[Document]:
    return [document for path in store.paths(files) for document in read_conll(path)]
