"""python -m benchmarks [NAME ...] prints Markdown tables."""

import argparse
import importlib
import warnings

NAMES = ("peers", "shell", "memory", "scale", "models", "calls", "shapes", "estimators", "streamed")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help=f"of {', '.join(NAMES)} (default: all)")
warnings.simplefilter("ignore")
for name in parser.parse_args().names or NAMES:
    module = importlib.import_module(f"benchmarks.{name}")
    print(f"\n## {name}\n\n{module.__doc__}\n", flush=True)
    module.run()
