"""The scales on which a value is judged if it is zero, and so has no size of its own."""

import decimal
import math
from decimal import Decimal
from functools import cached_property

import numpy as np

from linreg_exact.cases.definition import Quantity, Size
from linreg_exact.cases.quantities import QuantityId
from linreg_exact.cases.values import Values
from linreg_exact.common.precision import Precision
from linreg_exact.common.scalars import sqrt
from linreg_exact.data.columns import Array
from linreg_exact.formula.expressions import ONE, Expression
from linreg_exact.grading.digits import ARITHMETIC, to_decimal
from linreg_exact.grading.tolerance import round_scale


class Scales:
    """The scales of one problem. `truth` holds its exact answers."""

    def __init__(self, truth: Values, precision: Precision) -> None:
        self._model, self._precision = truth.model, precision

    def get_norm(self, column: Expression) -> Decimal:
        """Return the weighted norm of `column`."""
        design = self._model.design
        return to_decimal(sqrt(self._model.engine.total(column * column * (design.weights or ONE), design.sample)))

    @cached_property
    def response_norm(self) -> Decimal:
        """That of the response about its mean or, if it is constant, about zero."""
        return to_decimal(self._model.total_norm) or self.get_norm(self._model.design.response) or Decimal(1)

    @cached_property
    def _root_total_weight(self) -> Decimal:
        return self.get_norm(ONE)

    @cached_property
    def _coefficient_scales(self) -> dict[str, Decimal]:
        pairs = zip(self._model.terms, self._model.solution.unit_errors, strict=True)
        return {term: ARITHMETIC.multiply(self.response_norm, to_decimal(error)) for term, error in pairs}

    def get_scale(self, id_: QuantityId) -> Decimal:
        """Return the scale of one value, which is not a covariance."""
        if id_.quantity.size is Size.COEFFICIENT:
            return round_scale(self._coefficient_scales.get(id_.key, Decimal(0)))
        return self._get_common_scale(id_.quantity.size)

    @np.errstate(all="ignore")
    def get_array_scale(self, quantity: Quantity, exact: Array) -> Array:
        """Return the scale of the entries of `exact`. A covariance has that of its two standard errors."""
        if not quantity.is_covariance:
            return np.array(float(self._get_common_scale(quantity.size)))
        scales = [float(self._coefficient_scales.get(column.name, 0)) for column in self._model.design.columns]
        # The root of a variance that is zero needs as many digits as any other zero.
        least = np.array(scales) * math.sqrt(10.0**-self._precision.pass_digits)
        roots = np.fmax(np.sqrt(np.abs(np.diag(exact))), least)
        return np.asarray(np.nan_to_num(np.outer(roots, roots)))

    def _get_common_scale(self, size: Size) -> Decimal:
        with decimal.localcontext(ARITHMETIC):
            match size:
                case Size.UNIT:
                    return Decimal(1)
                case Size.RESPONSE:
                    return round_scale(self.response_norm / self._root_total_weight)
                case Size.WEIGHTED_RESPONSE:
                    return round_scale(self.response_norm / to_decimal(self._model.nobs).sqrt())
                case Size.SQUARES:  # so that its root needs as many digits as any other zero
                    return round_scale((self.response_norm**2).scaleb(-self._precision.pass_digits))
        return Decimal(0)
