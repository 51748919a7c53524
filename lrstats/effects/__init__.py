"""What a model says of its variables: comparisons, margins and predictions."""
