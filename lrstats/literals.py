"""The choices that the methods offer. Editors complete them, and `check_choice` holds them."""

from typing import Literal

Adjustment = Literal["auto", "holm", "bonferroni", None]
AnovaTest = Literal["lr", "wald", "score", None]
AnovaType = Literal[1, 2, 3]
CurveScale = Literal["probability", "odds_ratio"]
ImputedModel = Literal["logit", "mlogit", "ologit"]
IntervalMethod = Literal["wald", "profile", None]
MarginScale = Literal["difference", "ratio"]
PredictionScale = Literal["probability", "log_odds", "link"]
RandomPart = Literal["fitted", "average", "zero"]
ResidualKind = Literal["deviance", "pearson", "response"]
RiskScale = Literal["risk_ratio", "risk_difference"]
ReportScale = Literal["odds_ratio", RiskScale, None]
TableScale = Literal["odds_ratio", "coefficient", RiskScale, None]
Unseen = Literal["raise", "missing"]
