"""One statistic a file: functions of a `Model` that return tables."""
