# Writes glmnet.json: Rscript glmnet.R. test_penalised_optimum.py makes the same data.
suppressMessages(library(glmnet))
i <- 1:150
x <- sapply(1:6, function(j) j * sin(0.7 * i * j + j^2) + cos(i))
y <- as.integer(x[, 1] - 0.4 * x[, 3] + 2.5 * sin(i^2) > 0)
kind <- y + as.integer(x[, 2] + 3 * cos(i^2) > 0)
at <- function(...) glmnet(x, ..., control = list(thresh = 1e-15, maxit = 1e7))
values <- list(
  lasso = coef(at(y, "binomial", lambda = 0.03))[, 1],
  ridge = coef(at(y, "binomial", alpha = 0, lambda = 0.1))[, 1],
  net = coef(at(y, "binomial", alpha = 0.3, lambda = 0.08))[, 1]
)
grouped <- coef(at(kind, "multinomial", type.multinomial = "grouped", lambda = 0.03))
values$grouped <- c((grouped[[2]] - grouped[[1]])[, 1], (grouped[[3]] - grouped[[1]])[, 1])
grid <- glmnet(x, y, "binomial")$lambda[1] * 10^seq(0, -4, length.out = 100)
cv <- cv.glmnet(x, y, family = "binomial", lambda = grid, foldid = i %% 7 + 1,
  control = list(thresh = 1e-13))
shown <- seq(1, 100, 9)
values <- c(values, list(
  strength = grid[shown], deviance = deviance(cv$glmnet.fit)[shown],
  cv_deviance = 150 * cv$cvm[shown], cv_std_error = 150 * cv$cvsd[shown],
  choices = c(cv$lambda.min, cv$lambda.1se)
))
line <- function(name) sprintf('"%s": [%s]', name, toString(sprintf("%.10g", values[[name]])))
writeLines(c("{", paste(sapply(names(values), line), collapse = ",\n"), "}"), "glmnet.json")
