"""The correspondence between the ids of an array quantity's entries and their indexes."""

import numpy as np

from linreg_exact.cases.definition import Axis, Quantity
from linreg_exact.cases.quantities import NEW_ROW, ROW, QuantityId
from linreg_exact.cases.values import Values
from linreg_exact.data.columns import Array


def get_row_positions(truth: Values, axis: Axis) -> Array:
    """Return the position in its frame of each fitted row, or of each complete new row."""
    design = truth.model.design if axis is ROW else truth.new
    return design.sample.positions() if design else np.arange(0)


def get_shape(truth: Values, quantity: Quantity) -> tuple[int, ...]:
    """Return the shape of the array of `quantity`."""
    return tuple(truth.model.design.sample.length if axis is ROW else len(axis.labels(truth)) for axis in quantity.axes)


def get_index(truth: Values, id_: QuantityId) -> tuple[int, ...]:
    """Return the index of the entry `id_`, which is among the keys that `truth` has."""

    def find_label(axis: Axis, label: str) -> int:
        if axis in (ROW, NEW_ROW):
            return int(np.argmax(get_row_positions(truth, axis) == int(label) - 1))
        return list(axis.labels(truth)).index(label)

    return tuple(map(find_label, id_.quantity.axes, truth.keys(id_.quantity)[id_.key], strict=True))


def get_id(truth: Values, quantity: Quantity, index: tuple[int, ...]) -> QuantityId:
    """Return the id of the entry of `quantity` at `index`."""

    def get_label(axis: Axis, offset: int) -> str:
        return str(get_row_positions(truth, axis)[offset] + 1) if axis in (ROW, NEW_ROW) else axis.labels(truth)[offset]

    return QuantityId.of(quantity, ", ".join(map(get_label, quantity.axes, index, strict=True)))
