from lrstats.errors import *  # noqa: F403
