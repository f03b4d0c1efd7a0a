"""A model that is fitted to a full law has it, by the oracle's reckoning."""

import numpy as np

from reasoner import parse_graph
from reasoner.bounding.cells import JointCells
from reasoner.bounding.drawing import Models
from reasoner.bounding.law import RecordedLaw
from reasoner.bounding.projection import Projection
from reasoner.limits import Deadline
from tests.bounding.support import read_witness
from tests.truth import random_model


def test_hidden_causes_are_fitted_to_a_full_law():
    graph = parse_graph("X -> Y -> R_Y; Z <-> X <-> Y <-> R_Y")
    names = sorted(graph.nodes)
    wanted = random_model(graph, 1, levels=2).law(names).over(names)
    full = RecordedLaw(JointCells.grid(dict.fromkeys(names, 2)), np.r_[wanted.ravel(), 0])
    projection = Projection(graph, full.rows, {}, ())
    found = Models(projection.diagram, full, []).imitating(full, Deadline(60))
    law = read_witness(graph, projection.written(found)).law(names).over(names)
    assert np.abs(law - wanted).max() < 1e-4
