# The values in test_other_links.py. The data are made without random numbers, there as here.
i <- 1:60
d <- data.frame(x = sin(i), n = 1 + i %% 4)
d$k <- floor((d$n + 1) * pmin(0.99, pmax(0, 0.5 + 0.25 * d$x + 0.4 * cos(7 * i))))
options(digits = 9)
for (link in c("probit", "cloglog")) {
  fit <- glm(cbind(k, n - k) ~ x, binomial(link), d, control = list(epsilon = 1e-14))
  print(cbind(
    hatvalues(fit), cooks.distance(fit), rstandard(fit), rstandard(fit, type = "pearson")
  )[2:3, ])
  print(confint(fit, "x"))
}
