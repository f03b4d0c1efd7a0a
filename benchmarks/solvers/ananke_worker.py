"""Read graphs as JSON, and print ananke's answer and seconds for each."""

import json
import sys
from time import perf_counter

from ananke.graphs import MissingADMG
from ananke.identification import MissingFullID

answers = []
for vertices, directed, bidirected in json.load(sys.stdin):
    start = perf_counter()
    identified = MissingFullID(MissingADMG(vertices, directed, bidirected)).id()
    answers.append((identified, perf_counter() - start))
json.dump(answers, sys.stdout)
