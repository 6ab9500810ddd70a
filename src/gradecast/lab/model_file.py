"""The model file: versioned JSON with a checksum. Loading one runs no code from it."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from gradecast.lab.encoding import Encoder
from gradecast.lab.model import Model
from gradecast.lab.ranges import Ranges
from gradecast.messages import InputError, Message
from gradecast.nets import Network, Predictor
from gradecast.nets.predictor import Floors, Part
from gradecast.nets.scaling import Scaling

FORMAT, VERSION = "gradecast-model", 1
MAX_BYTES = 500_000_000


def dump_model(model: Model) -> bytes:
    """The same model always gives the same bytes."""
    body = asdict(model)
    return to_json({"format": FORMAT, "version": VERSION, "sha256": _checksum(body), "model": body})


def load_model(data: bytes, name: str) -> Model:
    """`name` is what an error calls the file."""
    if len(data) > MAX_BYTES or FORMAT.encode() not in data[:200]:
        raise InputError(Message("lab.not_a_model", file=name))
    try:
        document = json.loads(data)
        if (version := int(document["version"])) <= VERSION:
            if document["sha256"] != _checksum(document["model"]):
                raise ValueError("checksum")
            return _tried(_build(document["model"]))
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(Message("lab.damaged_model", file=name)) from error
    raise InputError(Message("lab.newer_model", file=name, version=version, known=VERSION))


def to_json(value: object) -> bytes:
    return json.dumps(
        value,
        ensure_ascii=False,
        allow_nan=False,
        separators=(",", ":"),
        default=lambda array: array.tolist(),
    ).encode()


def _checksum(body: object) -> str:
    return hashlib.sha256(to_json(body)).hexdigest()


def _build(body: dict[str, Any]) -> Model:
    roles, nets = body["encoder"], body["predictor"]
    parts = tuple(
        Part(
            Network(**_tuples(part["network"])),
            np.array(part["weights"], float),
            np.array(part["columns"], np.intp),
            float(part["share"]),
        )
        for part in nets["parts"]
    )
    of_inputs, of_targets = (
        Scaling(np.array(nets[key]["offset"], float), np.array(nets[key]["unit"], float))
        for key in ("input_scaling", "target_scaling")
    )
    floors = Floors(np.array(nets["floors"]["columns"], np.intp), np.array(nets["floors"]["values"], float))
    return Model(
        TypeAdapter(Encoder).validate_json(to_json(roles), strict=True),
        Predictor(of_inputs, parts, of_targets, floors, tuple(nets["limits"])),
        None if roles["classes"] else Ranges(**_tuples(body["ranges"])),
    )


def _tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def _tried(model: Model) -> Model:
    """The model, if its pieces fit together well enough to predict one row."""
    parts = model.predictor.parts
    if not parts or any(part.weights.shape[1] != part.network.n_weights for part in parts):
        raise ValueError("weights")
    with np.errstate(divide="raise", invalid="raise"):
        outputs = model.predictor.predict(np.zeros((1, len(model.encoder.labels()))))
    if outputs.shape != (1, max(len(model.encoder.classes), 1)):
        raise ValueError("outputs")
    model.describe(outputs)
    return model
