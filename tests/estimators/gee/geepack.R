# Prints the values in test_gee_values.py. The data are made by arithmetic, as they are there.
library(geepack)
k <- 1:600
d <- data.frame(id = (k - 1) %/% 4, visit = (k - 1) %% 4 + 1, x = sin(k^2))
d$arm <- d$id %% 2
d$y <- as.numeric(sin(k^2 / 7) + sin(d$id^2) < 0.6 * d$x + 0.4 * d$arm - 0.3)
for (case in list(c("exchangeable", "logit"), c("ar1", "logit"), c("unstructured", "logit"),
                  c("exchangeable", "probit"), c("ar1", "cloglog"))) {
  fit <- geeglm(y ~ x + arm, binomial(case[2]), d, id = id, corstr = case[1],
                control = geese.control(1e-12, 200))
  values <- c(coef(fit), sqrt(diag(vcov(fit))), fit$geese$alpha[1])
  cat(sprintf('("%s", "%s"): [%s],\n', case[1], case[2], toString(signif(values, 9))))
}
