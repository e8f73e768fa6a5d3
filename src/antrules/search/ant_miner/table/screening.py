"""AntMiner+'s filter for wide tables: keep the columns that a chi-square test ties most firmly to the class."""

from dataclasses import replace

import numpy as np
from scipy.stats import chi2_contingency

from antrules.data.dataset import Dataset
from antrules.data.schema import Column

_QUANTILES = np.linspace(0, 1, 11)[1:-1]


def screened(dataset: Dataset, n_columns: int) -> Dataset:
    """The data set with only its `n_columns` best columns, in their order. 0 keeps all."""
    columns = dataset.schema.columns
    if not 0 < n_columns < len(columns):
        return dataset
    best = np.argsort([-_evidence(dataset, column) for column in columns], kind="stable")[:n_columns]
    return replace(dataset, schema=replace(dataset.schema, columns=tuple(columns[at] for at in np.sort(best))))


def _evidence(dataset: Dataset, column: Column) -> float:
    """The test's result as a normal deviate (Wilson and Hilferty), because p-values underflow to a tie at 0."""
    values = dataset.values[column.name]
    if column.is_continuous:
        known = values[~np.isnan(values)]
        deciles = np.quantile(known, _QUANTILES, method="lower") if len(known) else known
        values = np.where(np.isnan(values), -1, np.searchsorted(deciles, values))
    is_known = values >= 0
    cells = values[is_known].astype(np.int64) * dataset.n_classes + dataset.labels[is_known]
    weights = None if dataset.weights is None else dataset.weights[is_known]
    table = np.bincount(cells, weights, (int(values.max()) + 1) * dataset.n_classes).reshape(-1, dataset.n_classes)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return -np.inf
    result = chi2_contingency(table, correction=False)
    variance = 2 / (9 * result.dof)
    return float((np.cbrt(result.statistic / result.dof) - 1 + variance) / np.sqrt(variance))
