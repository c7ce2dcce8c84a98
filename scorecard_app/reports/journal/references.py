"""The papers that a manuscript may cite, in Vancouver style."""

REFERENCES = {
    "aalen": "Aalen OO, Johansen S. An empirical transition matrix for non-homogeneous Markov chains based on "
    "censored observations. Scand J Stat 1978;5:141–50.",
    "agresti": "Agresti A, Min Y. Simple improved confidence intervals for comparing matched proportions. "
    "Stat Med 2005;24:729–40.",
    "audet": "Audet C, Hansen P, Karam A, Ng CD, Perron S. Exact solution of L∞-norm and L2-norm plane separation. "
    "Montréal: GERAD; 2004.",
    "austin": "Austin PC. Balance diagnostics for comparing the distribution of baseline covariates between treatment "
    "groups in propensity-score matched samples. Stat Med 2009;28:3083–107.",
    "calibration": "Van Calster B, McLernon DJ, van Smeden M, Wynants L, Steyerberg EW. Calibration: the Achilles heel "
    "of predictive analytics. BMC Med 2019;17:230.",
    "carrizosa": "Carrizosa E, Nogales-Gómez A, Romero Morales D. Strongly agree or strongly disagree? Rating features "
    "in support vector machines. Technical report. Oxford: Saïd Business School; 2013.",
    "cox": "Cox DR. Regression models and life-tables. J R Stat Soc B 1972;34:187–220.",
    "delong": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more correlated receiver "
    "operating characteristic curves: a nonparametric approach. Biometrics 1988;44:837–45.",
    "dersimonian": "DerSimonian R, Laird N. Meta-analysis in clinical trials. Control Clin Trials 1986;7:177–88.",
    "efron": "Efron B, Tibshirani R. Improvements on cross-validation: the .632+ bootstrap method. "
    "J Am Stat Assoc 1997;92:548–60.",
    "fine": "Fine JP, Gray RJ. A proportional hazards model for the subdistribution of a competing risk. "
    "J Am Stat Assoc 1999;94:496–509.",
    "graf": "Graf E, Schmoor C, Sauerbrei W, Schumacher M. Assessment and comparison of prognostic classification "
    "schemes for survival data. Stat Med 1999;18:2529–45.",
    "grambsch": "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted residuals. "
    "Biometrika 1994;81:515–26.",
    "harrell": "Harrell FE, Lee KL, Mark DB. Multivariable prognostic models: issues in developing models, evaluating "
    "assumptions and adequacy, and measuring and reducing errors. Stat Med 1996;15:361–87.",
    "hastie": "Hastie T, Tibshirani R. Generalized additive models. Stat Sci 1986;1:297–310.",
    "jarray": "Jarray F, Boughorbel S. An interpretable SVM classifier by discrete-weight optimization.",
    "kaplan": "Kaplan EL, Meier P. Nonparametric estimation from incomplete observations. "
    "J Am Stat Assoc 1958;53:457–81.",
    "mccullagh": "McCullagh P. Regression models for ordinal data. J R Stat Soc B 1980;42:109–42.",
    "riley": "Riley RD, Ensor J, Snell KIE, et al. Calculating the sample size required for developing a clinical "
    "prediction model. BMJ 2020;368:m441.",
    "schemper": "Schemper M, Smith TL. A note on quantifying follow-up in studies of failure time. "
    "Control Clin Trials 1996;17:343–6.",
    "tripod": "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance for reporting clinical "
    "prediction models that use regression or machine learning methods. BMJ 2024;385:e078378.",
    "uno": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for evaluating overall adequacy of "
    "risk prediction procedures with censored survival data. Stat Med 2011;30:1105–17.",
    "vickers": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction models. "
    "Med Decis Making 2006;26:565–74.",
    "wilson": "Wilson EB. Probable inference, the law of succession, and statistical inference. "
    "J Am Stat Assoc 1927;22:209–12.",
    "wolbers": "Wolbers M, Blanche P, Koller MT, Witteman JCM, Gerds TA. Concordance for prognostic models with "
    "competing risks. Biostatistics 2014;15:526–39.",
    "youden": "Youden WJ. Index for rating diagnostic tests. Cancer 1950;3:32–5.",
    "zou": "Zou GY, Donner A. Construction of confidence limits about effect measures: a general approach. "
    "Stat Med 2008;27:1693–702.",
}
