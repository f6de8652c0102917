"""A donor that is a fitted model. It is not for real use."""

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from benchmarks.held_out.donors.wrapping import observed_ranges
from benchmarks.held_out.outputs.donors.wrapping import OutputsDonor
from cgan import RealOutput, Space


def prognosis() -> OutputsDonor:
    """Support vector regression of a patient's diabetes after a year, within the range seen.

    The data are those of Efron, Hastie, Johnstone and Tibshirani (2004), from scikit-learn.
    """
    patients = load_diabetes(scaled=False)
    model = make_pipeline(StandardScaler(), SVR(C=100, epsilon=10))
    model.fit(patients.data, patients.target)
    usual = np.percentile(patients.data, [5, 95], axis=0)
    features = observed_ranges(patients.feature_names, usual)
    features[1] = {"name": "sex", "type": "integer", "values": [1, 2]}
    low, high = patients.target.min(), patients.target.max()

    def rule(**case):
        return {"progression": model.predict([list(case.values())])[0].clip(low, high)}

    outputs = [RealOutput(name="progression", low=low, high=high)]
    return OutputsDonor(Space(features), outputs, rule)


DONORS = [prognosis]
