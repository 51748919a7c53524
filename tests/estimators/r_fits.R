# Writes r_fits.json. Run it from this folder: Rscript r_fits.R
suppressMessages(for (p in c("survival", "logistf", "sandwich", "survey", "MASS"))
  library(p, character.only = TRUE))

# The same rows as rows() in test_fits_against_r.py, with no random generator to share.
i <- 1:900
u <- function(k) (i * i * k + i * 7 * k) %% 1009 / 1009
d <- data.frame(a = 4 * u(31) - 2, b = u(57), g = letters[1 + i %% 3], o = u(91) - 0.5,
                w = 1 + i %% 4, n = 2 + i %% 5, c1 = i %% 23, c2 = i %/% 60, h = i %% 23 %% 4,
                small = floor(sqrt(3 * i)), large = i %% 2, pair = (i - 1) %/% 4)
noise <- qlogis(u(123) + 0.0004)
d$y <- as.integer(d$a + noise > 0.5)
d$strong <- as.integer(8 * d$a + noise > 0)
d$k <- floor(d$n * plogis(d$a + noise) + 0.5)
d$grade <- findInterval(d$a + noise, c(-1, 0, 1.5))
d$first <- as.integer(ave(d$a + noise, d$pair, FUN = rank) == 4)
d$pair_weight <- 1 + d$pair %% 3
d$pair_cluster <- d$pair %% 15
d$split <- as.integer(d$a > 0)
few <- d[1:40, ]

out <- list()
keep <- function(name, fit, v = vcov(fit), b = coef(fit))
  out[[name]] <<- list(params = unname(b), bse = unname(sqrt(diag(v))))
tight <- glm.control(1e-14, 100)
refined <- function(fit) update(fit, start = coef(fit))

fits <- list(plain = refined(glm(y ~ g + a, binomial, d, control = tight)),
             trials = refined(glm(cbind(k, n - k) ~ g + a + offset(o), binomial, d, control = tight)))
for (name in names(fits)) {
  fit <- fits[[name]]
  for (type in c("HC0", "HC1", "HC2", "HC3")) keep(paste(name, type), fit, vcovHC(fit, type))
  keep(paste(name, "one way"), fit, vcovCL(fit, d["c1"], type = "HC0"))
  keep(paste(name, "two way"), fit, vcovCL(fit, d[c("c1", "c2")], type = "HC0"))
}

options(survey.lonely.psu = "adjust")
d$lone <- ifelse(d$c1 == 0, 9, d$h)
designs <- list(weights = svydesign(~1, weights = ~w, data = d),
                strata = svydesign(~1, strata = ~h, weights = ~w, data = d),
                units = svydesign(~c1, strata = ~h, weights = ~w, data = d),
                lonely = svydesign(~c1, strata = ~lone, weights = ~w, data = d))
designs$subpop <- subset(designs$units, c1 > 2 & b > 0.3)
for (name in names(designs))
  keep(paste("survey", name), svyglm(y ~ g + a, designs[[name]], family = quasibinomial, control = tight))

fit <- polr(factor(grade) ~ g + a, d, Hess = TRUE, control = list(reltol = 1e-15))
keep("ologit", fit, b = c(coef(fit), fit$zeta))
keep("ologit HC0", fit, sandwich(fit), c(coef(fit), fit$zeta))
keep("ologit two way", fit, vcovCL(fit, d[c("c1", "c2")], type = "HC0"), c(coef(fit), fit$zeta))
keep("ologit survey", svyolr(factor(grade) ~ g + a, designs$units, control = list(reltol = 1e-15)))

keep("clogit mixed sets", clogit(y ~ g + a + offset(o) + strata(small), d))
keep("clogit large sets", clogit(y ~ g + a + strata(large), d))
keep("clogit strong", clogit(strong ~ g + a + strata(c2), d))
keep("clogit counts", clogit(y ~ g + a + strata(small), d[rep(i, d$w), ]))
fit <- clogit(first ~ g + a + strata(pair) + cluster(pair), d, weights = pair_weight, method = "breslow")
keep("clogit weights", fit, vcov(fit) * 225 / 224)
fit <- clogit(first ~ g + a + strata(pair) + cluster(pair_cluster), d, method = "breslow")
keep("clogit clusters", fit, vcov(fit) * 15 / 14)

exact <- logistf.control(maxit = 500, lconv = 1e-12, gconv = 1e-10, xconv = 1e-10)
firth <- function(name, ...) out[[name]] <<- list(params = unname(coef(logistf(..., pl = FALSE, control = exact))))
firth("firth", y ~ g + a, few)
firth("firth separated", split ~ g + a, few)
firth("firth offset", y ~ g + a + offset(o), few)
firth("firth counts", y ~ g + a, few[rep(1:40, few$w), ])
long <- few[rep(1:40, few$n), ]
long$y <- as.integer(sequence(few$n) <= long$k)
firth("firth trials", y ~ g + a, long)

lines <- sprintf('"%s": %s', names(out), sapply(out, jsonlite::toJSON, digits = I(10)))
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), "r_fits.json")
