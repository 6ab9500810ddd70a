from collections.abc import Sequence
from typing import Any

from django import forms

from gradecast.lab.options import NEWRB
from gradecast.lab.presets import PRESETS
from gradecast.nets.recipe import STARTS
from gradecast.nets.trainers import TRAINERS
from gradecast.web.lab.tasks import COMMANDS
from gradecast.web.pages.forms import Form
from gradecast.web.pages.uploads import FileField
from gradecast.web.pages.visit import Visit


def _text() -> forms.CharField:
    return forms.CharField(max_length=2000, required=False)


class TableForm(Form):
    table = FileField()
    sheet = _text()


class NewRowsForm(TableForm):
    blanks = _text()


class TrainingForm(Form):
    """The options of `train`, `sweep` and `compare`. A label has the option's name, by which messages speak of it."""

    target = forms.ChoiceField()
    full_marks = forms.FloatField(required=False)
    inputs = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    command = forms.ChoiceField(widget=forms.RadioSelect, initial="train")
    preset = forms.ChoiceField(required=False)
    hidden = _text()
    transfers = _text()
    trainer = forms.ChoiceField(required=False)
    start = forms.ChoiceField(required=False)
    epochs = forms.IntegerField(required=False)
    goal = forms.FloatField(required=False)
    rate = forms.FloatField(required=False)
    patience = forms.IntegerField(required=False)
    split = _text()
    leave_out = _text()
    categories = _text()
    blanks = _text()
    seed = forms.IntegerField(required=False)
    classes = forms.BooleanField(required=False)

    def __init__(self, visit: Visit, columns: Sequence[str], initial: dict[str, Any]) -> None:
        self.columns = columns
        super().__init__(visit, initial=initial)

    def prepare(self) -> None:
        words = self.visit.words
        self.offer("target", zip(self.columns, self.columns, strict=True), "site.choose")
        self.offer("inputs", zip(self.columns, self.columns, strict=True))
        for name, known in (("preset", PRESETS), ("trainer", [*TRAINERS, NEWRB]), ("start", STARTS)):
            self.offer(name, zip(known, known, strict=True), "site.automatic")
        self.offer("command", ((name, words(f"study.command_{name}")) for name in COMMANDS))
        for name, field in self.fields.items():
            if name == "command":
                field.label = words("study.command")
                continue
            field.label = f"{words(f'study.{name}')} (--{name.replace('_', '-')})"
            field.help_text = "" if name in ("preset", "trainer", "start") else words(f"help.{name}")

    @property
    def knobs(self) -> list[str]:
        return list(self.fields)[5:]
