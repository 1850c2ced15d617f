"""The words of the claim language, one folder for each topic, and the two routes that evaluate their operations.

A topic declares its words and operations in __init__.py, and evaluates them in exact.py, numeric.py and textbook.py.
"""

from . import (
    arrays,
    calculus,
    diffusions,
    flows,
    functions,
    geometry,
    homogeneous,
    limits,
    measurements,
    named_metrics,
    objects,
    probability,
    ranks,
    scalars,
    spaces,
    spectra,
    sums,
)

TOPICS = [
    *(module.TOPIC for module in (scalars, functions, arrays, spectra, ranks, sums, calculus, limits)),
    *(probability.DISTRIBUTIONS, probability.TOPIC, diffusions.TOPIC),
    *(module.TOPIC for module in (objects, geometry, named_metrics, spaces, flows, homogeneous, measurements)),
]
