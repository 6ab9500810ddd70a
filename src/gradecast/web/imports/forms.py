from collections.abc import Sequence
from typing import Any, get_args

from django import forms

from gradecast.api.imports import ROLES, Kind
from gradecast.intake.column_choices import IGNORE, FoundColumn
from gradecast.messages import InputError
from gradecast.records.conditions import spelt_in
from gradecast.records.regulations import Rulebook
from gradecast.records.settings import Duplicates, Level, Regulation, Settings, parse_toml
from gradecast.web.pages.column_menus import ColumnsForm
from gradecast.web.pages.forms import Form, long_text
from gradecast.web.pages.uploads import FilesField
from gradecast.web.pages.visit import Visit

# Rows for levels that the form always has.
LEVEL_ROWS = 4


class UploadForm(Form):
    kind = forms.ChoiceField(widget=forms.RadioSelect)
    uploads = FilesField()

    def prepare(self) -> None:
        self.offer_codes("kind", "import_kind", get_args(Kind))


class ReadingForm(ColumnsForm):
    """A menu for each column, and what the files may leave unsaid."""

    OPTIONS = ("term", "scale", "pass_mark", "duplicates", "encoding")

    kind = forms.ChoiceField(widget=forms.RadioSelect)
    term = forms.CharField(max_length=40, required=False)
    scale = forms.CharField(max_length=20, required=False)
    pass_mark = forms.FloatField(required=False)
    duplicates = forms.ChoiceField(required=False)
    encoding = forms.ChoiceField(required=False)

    def __init__(self, visit: Visit, kind: Kind, columns: Sequence[FoundColumn], options: dict[str, Any]) -> None:
        self.read_as, self.columns, self.earlier = kind, columns, options.get("choices", {})
        super().__init__(visit, "reread", initial=options | {"kind": kind})

    def prepare(self) -> None:
        self.offer_codes("kind", "import_kind", get_args(Kind))
        self.offer_codes("duplicates", "duplicates", get_args(Duplicates)[1:], "import.ask")
        self.offer_encodings()
        kept = {"marks": self.OPTIONS, "roster": ("term", "encoding"), "register": ("encoding",)}[self.read_as]
        self.fields = {name: self.fields[name] for name in ("kind", *kept)}
        # A column that nobody has decided on may still be asked about. One that is ignored is not.
        self.add_menus(ROLES[self.read_as], "–")

    @property
    def options(self) -> dict[str, Any]:
        if self.cleaned_data["kind"] != self.read_as:
            return {}
        changed = {name: role or IGNORE for name, role in self.changed_roles.items()}
        plain = {name: value for name, value in self.given.items() if name in self.OPTIONS}
        return plain | {"choices": self.earlier | changed}


class SettingsForm(Form):
    settings_text = long_text(most=500_000, rows=24)

    def prepare(self) -> None:
        self.fields["settings_text"].widget.attrs |= {"class": "code", "spellcheck": "false"}

    def clean(self) -> None:
        try:
            self.settings = parse_toml(self.cleaned_data.get("settings_text", ""), "gradecast.toml", Settings)
            Rulebook.of(self.settings)
        except InputError as error:
            self.refuse(*error.problems)


class RegulationForm(Form):
    round = forms.ChoiceField(widget=forms.RadioSelect)

    def __init__(self, visit: Visit, regulation: Regulation) -> None:
        initial: dict[str, str] = {"round": regulation.round}
        for number, level in enumerate(regulation.levels):
            initial |= {
                f"name_{number}": visit.words.value("level", level.name),
                f"when_{number}": spelt_in(level.when, visit.words.lang),
            }
        self.levels = range(max(LEVEL_ROWS, len(regulation.levels) + 1))
        # A level that is shown in the reader's language keeps its code, so that it still reads in the other.
        self.codes = {visit.words.value("level", level.name): level.name for level in regulation.levels}
        super().__init__(visit, "save", initial=initial)

    def prepare(self) -> None:
        self.offer_codes("round", "round", ("term", "year"))
        for number in self.levels:
            for name, most in (("name", 40), ("when", 1000)):
                label = self.visit.words(f"regulation.{name}", number=number + 1)
                self.fields[f"{name}_{number}"] = forms.CharField(max_length=most, required=False, label=label)

    def clean(self) -> None:
        pairs = [[self.cleaned_data.get(f"{name}_{number}", "") for name in ("name", "when")] for number in self.levels]
        levels = tuple(Level(self.codes.get(name, name), when) for name, when in pairs if name or when)
        self.regulation = Regulation(levels, self.cleaned_data.get("round", "term"))
        try:
            Rulebook.of(Settings(regulation=self.regulation))
        except InputError as error:
            self.refuse(*error.problems)
