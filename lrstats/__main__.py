import sys

from lrstats.cli import run

sys.exit(run())
