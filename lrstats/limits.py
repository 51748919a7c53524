"""Sizes past which input is refused before anything large is allocated."""

FORMULA_LENGTH = 100_000  # characters
NESTING = 40  # brackets inside brackets
EXPRESSION_DEPTH = 200  # operations applied one upon another within a term
INTERACTION_ORDER = 10  # variables in one term
COEFFICIENTS = 5_000
LEVELS = 5_000  # of one factor
SPLINE_DF = 100
POLYNOMIAL_DEGREE = 25
SEQUENCE_LENGTH = 10_000  # of a list that a formula builds, as with range()
UNORDERED_CLASSES = 200
ORDERED_CLASSES = 1_000
SUBGROUPS = 1_000  # values of a `by` variable
