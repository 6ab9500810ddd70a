"""A model's weights as plain matrices, for MATLAB or any other program. The docs give the formula."""

from io import BytesIO
from typing import Any

import numpy as np

from gradecast.lab.encoding import NumberInput
from gradecast.lab.model import Model
from gradecast.lab.model_file import to_json
from gradecast.nets.predictor import Part


def weights_json(model: Model) -> bytes:
    """Positions count from 0."""
    return to_json(_weights(model, first=0))


def weights_mat(model: Model) -> bytes:
    """Positions count from 1, vectors are columns, and lists are cell arrays."""
    from scipy.io import savemat

    file = BytesIO()
    savemat(file, _with_cells(_weights(model, first=1)), oned_as="column")  # type: ignore[arg-type]  # it takes files too
    # The header's free text holds the time, which would make each run's file differ.
    return b"MATLAB 5.0 MAT-file, written by Gradecast".ljust(116) + file.getvalue()[116:]


def _weights(model: Model, first: int) -> dict[str, Any]:
    encoder, predictor = model.encoder, model.predictor
    fills = {role.name: role.fill for role in encoder.inputs if isinstance(role, NumberInput)}
    return {
        "target": encoder.target,
        "classes": list(encoder.classes),
        "inputs": encoder.labels(),
        "input_fill": np.array([fills.get(label, 0.0) for label in encoder.labels()]),
        "floor_inputs": predictor.floors.columns + first,
        "floor_values": predictor.floors.values,
        "input_offset": predictor.input_scaling.offset,
        "input_unit": predictor.input_scaling.unit,
        "target_offset": predictor.target_scaling.offset,
        "target_unit": predictor.target_scaling.unit,
        "limits": np.array(predictor.limits),
        "nets": [_net(part, member, first) for part in predictor.parts for member in range(len(part.weights))],
    }


def _net(part: Part, member: int, first: int) -> dict[str, Any]:
    network, weights = part.network, part.weights[[member]].astype(float)
    layers = network.layers(weights)
    no_bypass = np.zeros((network.sizes[-1], network.sizes[0]))
    return {
        "share": part.share / len(part.weights),
        "columns": part.columns + first,
        "transfers": list(network.transfers),
        "W": [matrix[0] for matrix, _ in layers],
        "b": [bias[0, :, 0] for _, bias in layers],
        "bypass": network.bypass_matrix(weights)[0] if network.bypass else no_bypass,
    }


def _with_cells(value: Any) -> Any:
    """SciPy writes an array of objects as a cell array, but would stack a list into one matrix."""
    if isinstance(value, dict):
        return {key: _with_cells(item) for key, item in value.items()}
    if isinstance(value, list):
        return np.fromiter(map(_with_cells, value), object, len(value))
    return value
