"""Running a function over pieces of the data: in turn, on threads or on Dask."""
