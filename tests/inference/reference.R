# Writes reference.csv and reference.json. Run it in this folder: Rscript reference.R
suppressMessages({library(survival); library(survey); library(rms)})
set.seed(4)
n <- 240
d <- data.frame(x = round(rnorm(n), 2), z = round(runif(n, 1, 5), 2), b = rbinom(n, 1, 0.5),
                g = sample(c("a", "b", "c"), n, TRUE), w = round(runif(n, 1, 4), 1),
                matched = (1:n - 1) %/% 6, unit = (1:n - 1) %/% 12, stratum = (1:n - 1) %/% 60)
eta <- with(d, 0.7 * x + 0.5 * b + 0.5 * (g == "b") - 0.15 * z)
d$y <- rbinom(n, 1, plogis(eta))
d$o <- findInterval(eta + rlogis(n), c(-0.7, 0.7))
write.csv(d, "reference.csv", row.names = FALSE, quote = FALSE)

tight <- glm.control(1e-13, 100)
fit <- glm(y ~ x * g + z + b, binomial, d, control = tight)
additive <- glm(y ~ g + x + z, binomial, d, control = tight)
ordinal <- MASS::polr(factor(o) ~ g + x + z, d, Hess = TRUE, control = list(reltol = 1e-14))
classes <- nnet::multinom(factor(o) ~ g + x + z, d, trace = FALSE, reltol = 1e-14)
matched <- clogit(y ~ g + x + z + strata(matched), d)
design <- svydesign(~unit, strata = ~stratum, weights = ~w, data = d)
svy <- svyglm(y ~ g + x + z, subset(design, b == 1), family = quasibinomial, control = tight)
firth <- logistf::logistf(y ~ g + x + z, d)
curve <- anova(lrm(y ~ rcs(z, 4) * b + x, d, eps = 1e-10))
effects <- function(table) cbind(table$estimate, table$std.error)
area <- function(model) pROC::roc(d$y, fitted(model), quiet = TRUE)
hotelling <- function(W, q, n) pf(W * (n - q + 1) / (q * n), q, n - q + 1, lower.tail = FALSE)
logit_interval <- function(curve) {
  a <- as.numeric(curve$auc)
  half <- qt(0.975, min(table(d$y)) - 1) * sqrt(pROC::var(curve)) / (a * (1 - a))
  c(a, plogis(qlogis(a) + c(-half, half)))
}
unconditional_slope <- function(m) {
  X <- model.matrix(m); p <- fitted(m); b <- coef(m)[["x"]]; share <- d$w / sum(d$w)
  slope <- b * p * (1 - p)
  gradient <- colSums(share * slope * (1 - 2 * p) * X) + (colnames(X) == "x") * sum(share * slope) / b
  pull <- (X * (d$y - p)) %*% solve(crossprod(X, X * d$w * p * (1 - p)), gradient)
  influence <- c(pull) + (slope - sum(share * slope)) / sum(d$w)
  c(sum(share * slope), SE(svytotal(influence, design)))
}

values <- list(
  type1_lr = anova(fit)$Deviance[-1],
  type1_score = anova(fit, test = "Rao")$Rao[-1],
  type2_lr = car::Anova(fit)[[1]],
  type2_wald = car::Anova(fit, test.statistic = "Wald")$Chisq,
  type3_lr = car::Anova(fit, type = 3)[[1]],
  profile = confint(profile(additive, del = 0.05, maxsteps = 100)),
  vif = car::vif(fit)[, 1],
  influence = cbind(hatvalues(fit), cooks.distance(fit), rstandard(fit),
                    rstandard(fit, type = "pearson"))[1:5, ],
  nonlinearity = curve[grep("TOTAL NONLINEAR$", rownames(curve)), 1:2],
  margins = effects(marginaleffects::avg_slopes(fit, variables = c("b", "g", "x"))),
  survey_margins = unconditional_slope(svyglm(y ~ g + x + z, design, family = quasibinomial,
                                              control = tight)),
  survey_errors = SE(svy),
  survey_test = hotelling(regTermTest(svy, ~g)$Ftest * 2, 2, degf(subset(design, b == 1))),
  firth = cbind(firth$ci.lower, firth$ci.upper, firth$prob),
  auc = logit_interval(area(fit)),
  auc_test = pROC::roc.test(area(fit), area(additive))$statistic,
  ordinal_anova = car::Anova(ordinal)[[1]],
  ordinal_profile = confint(profile(ordinal, del = 0.05, maxsteps = 100)),
  ordinal_vif = car::vif(ordinal)[, 1],
  classes_anova = car::Anova(classes)[[1]],
  matched_anova = anova(matched)$Chisq[-1]
)
jsonlite::write_json(lapply(values, function(v) as.numeric(t(v))), "reference.json",
                     digits = I(8), pretty = TRUE)
