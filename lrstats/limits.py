"""Sizes past which input is refused before anything large is allocated."""

FORMULA_LENGTH = 100_000  # characters
NESTING = 40  # brackets inside brackets
EXPRESSION_DEPTH = 200  # operations applied one upon another within a term
INTERACTION_ORDER = 10  # variables in one term
EXPANSION_STEPS = 1_000_000  # terms formed, repeats included, while a formula is multiplied out
COEFFICIENTS = 5_000
IMPUTATIONS = 1_000  # copies of the data
IMPUTATION_COEFFICIENTS = 1_000  # of any one model that the imputation fits again and again
PENALISED_COEFFICIENTS = 100_000  # such a fit needs no matrix of coefficients by coefficients
LEVELS = 5_000  # of one factor
COMBINATIONS = 100_000  # of levels in interaction(), whether they occur or not
SCALE_LEVELS = 30  # a longer list of labels may be of people, so only a factor keeps it
CONTRAST_LEVELS = 1_000  # of a factor with any coding but treatment, which alone needs no matrix
POLY_CONTRAST_LEVELS = 95  # as in R: higher powers cannot be told apart
SPLINE_DF = 100
TENSOR_COLUMNS = 1_000
POLYNOMIAL_DEGREE = 25
SEQUENCE_LENGTH = 10_000  # of a list that a formula builds, as with range()
UNORDERED_CLASSES = 200
ORDERED_CLASSES = 1_000
AR1_ROWS = 1_000  # of a cluster, since its correlation is fitted to every pair of them
AR1_GAPS = 100_000  # different gaps between two times of a cluster
UNSTRUCTURED_TIMES = 50
SUBGROUPS = 1_000  # values of a `by` variable
PAIRED_LEVELS = 100  # of a factor whose every pair is compared
TABULATED_GROUPS = 30  # of a column that splits Table 1 or a subgroup analysis
