"""The demo's data: the 1996 American National Election Study, as statsmodels ships it."""

import pandas as pd

FORMULA = "voted_dole ~ conservatism + age + education + income_band"
INTRODUCTION = f"""Who expected to vote for Dole rather than Clinton?
944 respondents to the 1996 American National Election Study. Conservatism is
self-rated from 1 to 7, and income is in 24 bands. On your own data:

  lrstats fit DATA '{FORMULA}'
"""
_EDUCATION = ["school", "college", "postgraduate"]


def demo_data() -> pd.DataFrame:
    from statsmodels.datasets import anes96

    survey = anes96.load_pandas().data
    columns = {
        "voted_dole": survey["vote"].map({0: "no", 1: "yes"}),
        "conservatism": survey["selfLR"],
        "age": survey["age"],
        "education": pd.cut(survey["educ"], [0, 3, 5, 7], labels=_EDUCATION),
        "income_band": survey["income"],
    }
    return pd.DataFrame(columns)
