# Prints the values of D1 in test_pooled.py: the statistic, its two df and the p-value.
copy <- function(k, i = 1:120) data.frame(
  y = as.integer(sin(i) + cos(2 * i) / 2 + 2 * sin(i * i) > 0),
  x = ifelse(i %% 3 == 0, sin(i * k * 7), sin(i)), z = cos(2 * i),
  g = letters[1 + ifelse(i %% 4 == 0, (i * k) %/% 8 %% 3, i %/% 5 %% 3)])
fits <- function(f) mice::as.mira(lapply(1:6, function(k)
  glm(f, binomial, copy(k), control = list(epsilon = 1e-14))))
for (smaller in c(y ~ x + z, y ~ g + z, y ~ g))
  cat(format(mice::D1(fits(y ~ x + z + g), fits(smaller))$result[1:4], digits = 9), "\n")
