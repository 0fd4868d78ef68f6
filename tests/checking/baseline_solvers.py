"""The implementations that the stored baselines were recorded from. Their arithmetic must not change."""

from typing import Any

import numpy as np


def summarize_fit(X: np.ndarray, y: np.ndarray, estimate: np.ndarray, inverse: np.ndarray) -> dict[str, Any]:
    residual = y - X @ estimate
    sigma = np.sqrt(residual @ residual / np.float64(len(y) - X.shape[1]))
    leverage = np.einsum("ij,jk,ik->i", X, inverse, X)
    return {
        "estimate": estimate,
        "sigma": sigma,
        "std.error": sigma * np.sqrt(np.diag(inverse)),
        "residual": residual,
        "fitted": X @ estimate,
        "hat": leverage,
        "vcov": sigma**2 * inverse,
    }


@np.errstate(all="ignore")
def fit_by_qr(X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """Householder QR."""
    q, r = np.linalg.qr(X)
    inverse = np.linalg.inv(r)
    return summarize_fit(X, y, np.linalg.solve(r, q.T @ y), inverse @ inverse.T) | {"hat": (q**2).sum(axis=1)}


@np.errstate(all="ignore")
def fit_with_faults(X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """The normal equations, with sigma too small and every variance negated."""
    inverse = np.linalg.inv(X.T @ X)
    results = summarize_fit(X, y, inverse @ (X.T @ y), inverse)
    return results | {"sigma": results["sigma"] * 0.9, "vcov": results["vcov"] - 2 * np.diag(np.diag(results["vcov"]))}
