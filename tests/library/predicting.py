"""Clones whose decisions a test can work out, and a file's way through `PredictedFile`."""

import numpy as np

from cgan import Real, Space
from cgan.messages.files import FileOptions
from cgan.schema.outputs import output_of
from cgan.schema.prediction import Estimate
from cgan.schema.rules import RuleBook
from cgan.tables import records
from cgan.tables.predicted import PredictedFile

SPACE = Space([Real(name="gap", low=-50, high=50, unit="mm"), Real(name="load", low=0, high=99)])


class Threshold:
    """Gives its first class, with 75%, where the first feature is below 5; else its second."""

    def __init__(self, classes=("keep", "drop"), space=SPACE):
        self.space = space
        self.output = output_of(classes)
        self.rule_book = RuleBook([], space, self.output)

    def estimates(self, numbers):
        places = (numbers[:, 0] >= 5).astype(int)
        return [Estimate(places.astype(float), np.array([[0.75, 0.25], [0.25, 0.75]])[places])]


class Constant(Threshold):
    """Gives each output the same number and doubt in every case."""

    def __init__(self, outputs, answers, space=SPACE):
        super().__init__(outputs, space)
        self.answers = answers

    def estimates(self, numbers):
        count = len(numbers)
        return [
            Estimate(np.full(count, float(number)), np.tile(np.array(doubt, float), (count, 1)))
            for number, doubt in self.answers
        ]


def predicted(data, clone=None, **options):
    """The `PredictedFile`, and the list that gets its notes."""
    clone = clone or Threshold()
    data = data if isinstance(data, bytes) else data.encode()
    found, table = records.to_predict(data, FileOptions(**options), clone.space, clone.output)
    assert len(found.row_numbers), found.first_problems()
    return PredictedFile(clone, table, found), found.notes


def returned(data, clone=None, name="log.csv", **options):
    data = data if isinstance(data, bytes) else data.encode()
    return predicted(data, clone, **options)[0].as_it_came(data, name)
