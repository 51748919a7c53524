# Writes r_matrices.json. Run it in this folder: Rscript r_matrices.R
suppressMessages({library(splines); library(rms)})
set.seed(1)
n <- 30
d <- data.frame(
  y = rbinom(n, 1, 0.5), x = round(rnorm(n), 2), z = round(runif(n, 1, 5), 2),
  k = sample(1:4, n, TRUE), f = sample(c("a", "b", "c"), n, TRUE), g = sample(c("u", "v"), n, TRUE),
  m = replace(round(rnorm(n), 2), c(2, 9), NA)
)
named <- c("Sepal.Length", "x.1", "a name", "lambda", "class", "C", "I", "Q")
for (name in named) d[[name]] <- round(runif(n), 2)
formulas <- c(
  "(x + z + k)^2", "f + x %in% f", "f / x", "0 + f + g", "factor(k)", "as.factor(k):x + x",
  "factor(k, levels=c(4, 2, 1, 3))", "relevel(factor(f), ref='b')", "relevel(factor(k), '3')",
  "factor(g, levels=c('v', 'u'), labels=c('V', 'U'))", "C(factor(f), contr.sum)",
  "C(factor(k), contr.poly)", "C(factor(k), contr.helmert)", "poly(x, 3)", "poly(z, 2, raw=TRUE)",
  "ns(x, df=3)", "ns(m, df=2)", "ns(z, knots=c(2, 3), Boundary.knots=c(1.5, 4))", "ns(k, df=3)",
  "0 + ns(x, 3, intercept=TRUE)", "bs(x, df=5)", "bs(z, degree=1, knots=3)", "bs(m, 4)",
  "rcs(x, 4)", "rcs(z, c(1.5, 3, 4))", "scale(x) + m", "scale(m)", "scale(z, center=FALSE)",
  "scale(z, 3, 2)", "cut(z, 3)", "cut(k, c(0, 1, 3, 4))", "cut(k, c(1, 3, 5), right=FALSE)",
  "cut(k, c(1, 2, 4), NULL, TRUE)", "cut(z, 3, labels=FALSE)", "cut(k, c(1, 2, 4))",
  "cut(x, quantile(x, c(0, .5, 1)), include.lowest=TRUE)", "ifelse(m > 0, x, z)",
  "ifelse(x > 0, 'hi', 'lo')", "ifelse(x > 0, 2, z > 3)", "ifelse(k == 4, NA, k)",
  "I(x > 0 & z < 3)", "I(m > 0 | z < 3)", "I(m > 0 & z < 3)", "I(!x > 0 | k == 2)", "is.na(m)",
  "I(x^2 + 1)", "I(-x^2)", "I(2^-k)", "I(k^2)", "I(2 * k %% 3)", "I((2 * k) %% 3)",
  "I(x * z / 7 %/% k)", "I(-k %% 3)", "I(x + k %in% c(1, 2))", "I(!f %in% c('a', 'b'))",
  "I((x > 0) + (z > 3))", "log(z, 2) + sqrt(z) + exp(x) + pmax(x, 0) + round(z)",
  "I((m - mean(m, na.rm=TRUE)) / sd(z)) + I(x / IQR(x))", "as.numeric(f == 'a') + as.integer(z)",
  "Sepal.Length + log(x.1 + 1) + I(`a name`^2) + lambda + I(class * lambda)",
  "C + I + Q + I(I^2) + C(factor(g))",
  "cut(x, quantile(x), include.lowest=TRUE)", "splines::ns(x, df=3)", "stats::poly(z, 2)",
  "ns(x, 2, Boundary.knots=range(x))", "I(k %in% 2:3)", "I(k %in% -1:2)", "I(k %in% (2 * 1:2))",
  "I(2 * k %in% 1:2^1)", "I(k %in% 4:3)", "cut(z, 1:5)", "cut(z, 0:2 * 2.5)", "cut(z, seq(1, 5, 2))",
  "cut(z, seq(from=1, to=5, length.out=3))", "cut(z, seq(1, by=2, length.out=3))", "cut(z, seq(5))",
  "cut(x, quantile(x, seq(0, 1, 0.2)), include.lowest=TRUE)", "cut(x, quantile(x, 0:3/3))",
  "interaction(f, g, drop=TRUE)", "interaction(g, x > 0, drop=TRUE)", "ordered(k)",
  "ordered(f, c('c', 'a', 'b'))", "factor(f, ordered=TRUE)", "as.ordered(f)",
  "relevel(factor(k), ref=3)", "factor(relevel(factor(f), 'b'), levels=c('c', 'b', 'a'))",
  "I(x %% -2) + I(x %/% 0.3) + trunc(x) + ceiling(z) + sign(x) + as.integer(3 * x)",
  "I(x / var(z)) + I(z - median(x)) + I(k / sum(z)) + log(z, base=10) + pmin(x, z - 3)"
)
matrices <- lapply(formulas, function(terms) {
  matrix <- model.matrix(as.formula(paste("y ~", terms)), d)
  matrix <- matrix[, colnames(matrix) != "(Intercept)", drop = FALSE]
  list(rows = as.integer(rownames(matrix)) - 1, columns = unname(t(matrix)))
})

samples <- list(
  small = round(rnorm(12), 2), large = round(rexp(130), 2), few = rep(1:6, 4), ties = rpois(120, 4),
  zeros = c(rep(0, 40), round(runif(110), 3)), both = c(rep(0:1, 20), round(runif(60), 3)),
  ceiling = c(rep(9, 15), round(rnorm(50), 2)), spike = c(rep(5, 100), 1:12),
  mostly_zeros = c(rep(0, 100), 1, rep(2, 4), 3:8)
)
knots <- lapply(samples, function(x) list(x = x, knots = lapply(3:7, function(k) {
  tryCatch(suppressWarnings(Hmisc::rcspline.eval(x, nk = k, knots.only = TRUE)), error = \(e) NA)
})))

d$s <- rbinom(n, d$k, 0.4)
fit <- glm(cbind(s, k - s) ~ x + offset(log(z)), binomial, d, control = list(epsilon = 1e-13))
dot <- glm(y ~ . - k, binomial, d[c("x", "y", "k", "z")], control = list(epsilon = 1e-13))
jsonlite::write_json(
  list(data = as.list(d), matrices = setNames(matrices, formulas), knots = knots,
       counts = unname(coef(fit)), dot = unname(coef(dot))),
  "r_matrices.json", digits = I(10), na = "null"
)
