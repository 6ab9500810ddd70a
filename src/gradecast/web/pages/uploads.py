"""Files that people upload, kept under their own names: a name may be all that says which term a sheet is for."""

import re
from collections.abc import Sequence
from datetime import timedelta
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from gradecast.intake.formats import EXTENSIONS
from gradecast.web import store

# An upload is deleted after this long at the latest. Only what was read from it stays.
KEPT = timedelta(days=1)
LONGEST_STEM = 70


class FileField(forms.FileField):
    def __init__(self, **given: Any) -> None:
        # The reader has a better message for an empty file.
        super().__init__(allow_empty_file=True, **given)
        self.widget.attrs["accept"] = ",".join(EXTENSIONS)


class FilesField(FileField):
    class Input(forms.FileInput):
        allow_multiple_selected = True

    widget = Input

    def clean(self, data: Any, initial: Any = None) -> "list[UploadedFile[bytes]]":
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


def save_uploads(files: "Sequence[UploadedFile[bytes]]") -> tuple[str, list[str]]:
    """Their new folder in the store, and their names in it."""
    folder, names = store.new_folder(), dict[str, str]()
    store.place(folder).mkdir(parents=True)
    for file in files:
        given = PurePosixPath(re.sub(r'[<>:"/\\|?*]', "_", file.name or "file"))
        stem, suffix = given.stem[:LONGEST_STEM], given.suffix[:10]
        name = f"{stem} ({len(names) + 1}){suffix}" if (stem + suffix).casefold() in names else stem + suffix
        with (store.place(folder) / name).open("xb") as target:
            target.writelines(file.chunks())
        names[name.casefold()] = name
    store.flush(folder)
    return folder, list(names.values())
