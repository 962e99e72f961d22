"""Five-fold RMSE on housing and concrete, beside scikit-learn's ARD GP and default XGBoost.

python benchmarks/tables.py FOLDER [--quick]
"""

import warnings

import numpy as np
from harness import cached, options, table
from paper_data import load
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from boems_core import KernelSearchRegressor


def rmse(model, dataset):
    with warnings.catch_warnings(action="ignore"):
        predicted = cross_val_predict(model, dataset.x, dataset.y, cv=KFold(5, shuffle=True, random_state=0))
    return np.sqrt(np.mean((predicted - dataset.y) ** 2))


if __name__ == "__main__":
    arguments = options(__doc__).parse_args()
    rows = []
    for name in ("housing", "concrete"):
        dataset = load(arguments.data, name).take(slice(50 if arguments.quick else None))
        ard = 1.0 * RBF(np.full(len(dataset.inputs), 3.0)) + WhiteKernel(0.1)
        models = {
            "BOEMS": KernelSearchRegressor(budget=3 if arguments.quick else 50),
            "ARD GP": make_pipeline(StandardScaler(), GaussianProcessRegressor(ard, normalize_y=True)),
            "XGBoost": XGBRegressor(n_jobs=1),
        }
        errors = [
            cached("tables", (name, label, len(dataset)), lambda m=model, d=dataset: rmse(m, d))
            for label, model in models.items()
        ]
        rows.append([name, *errors])
    print(table(["", *models], rows))
