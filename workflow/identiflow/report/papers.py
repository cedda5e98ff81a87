"""The papers that a Methods section may cite, by the names under which its sentences do."""

PAPERS = {
    "Beal 2001": "Beal SL (2001). Ways to fit a PK model with some data below the quantification "
    "limit. Journal of Pharmacokinetics and Pharmacodynamics 28, 481–504.",
    "Ciocanel et al. 2024": "Ciocanel M-V, Ding L, Mastromatteo L, Reichheld S, Cabral S, Mowry K, "
    "Sandstede B (2024). Parameter identifiability in PDE models of fluorescence recovery after "
    "photobleaching. Bulletin of Mathematical Biology 86, 36. doi:10.1007/s11538-024-01266-4",
    "Dauncey et al. 2015": "Dauncey PD, Kenzie M, Wardle N, Davies GJ (2015). Handling "
    "uncertainties in background shapes: the discrete profiling method. Journal of "
    "Instrumentation 10, P04015.",
    "Eisenberg and Hayashi 2014": "Eisenberg MC, Hayashi MAL (2014). Determining identifiable "
    "parameter combinations using subset profiling. Mathematical Biosciences 256, 116–126. "
    "doi:10.1016/j.mbs.2014.08.008",
    "Haario et al. 2006": "Haario H, Laine M, Mira A, Saksman E (2006). DRAM: efficient adaptive "
    "MCMC. Statistics and Computing 16, 339–354.",
    "Hairer and Wanner 1996": "Hairer E, Wanner G (1996). Solving Ordinary Differential Equations "
    "II: Stiff and Differential-Algebraic Problems, 2nd edition. Springer.",
    "Hucka et al. 2003": "Hucka M, Finney A, Sauro HM, et al. (2003). The systems biology markup "
    "language (SBML): a medium for representation and exchange of biochemical network models. "
    "Bioinformatics 19, 524–531.",
    "Hurvich and Tsai 1989": "Hurvich CM, Tsai C-L (1989). Regression and time series model "
    "selection in small samples. Biometrika 76, 297–307.",
    "Kreutz et al. 2012": "Kreutz C, Raue A, Timmer J (2012). Likelihood based observability "
    "analysis and confidence intervals for predictions of dynamic models. BMC Systems Biology 6, "
    "120.",
    "Moré and Sorensen 1983": "Moré JJ, Sorensen DC (1983). Computing a trust region step. SIAM "
    "Journal on Scientific and Statistical Computing 4, 553–572.",
    "Patterson and Thompson 1971": "Patterson HD, Thompson R (1971). Recovery of inter-block "
    "information when block sizes are unequal. Biometrika 58, 545–554.",
    "Raue et al. 2009": "Raue A, Kreutz C, Maiwald T, Bachmann J, Schilling M, Klingmüller U, "
    "Timmer J (2009). Structural and practical identifiability analysis of partially observed "
    "dynamical models by exploiting the profile likelihood. Bioinformatics 25, 1923–1929.",
    "Schmiester et al. 2021": "Schmiester L, Schälte Y, Bergmann FT, et al. (2021). "
    "PEtab—Interoperable specification of parameter estimation problems in systems biology. PLoS "
    "Computational Biology 17, e1008646.",
    "Schwarz 1978": "Schwarz G (1978). Estimating the dimension of a model. Annals of Statistics "
    "6, 461–464.",
    "Sedoglavic 2002": "Sedoglavic A (2002). A probabilistic algorithm to test local algebraic "
    "observability in polynomial time. Journal of Symbolic Computation 33, 735–755.",
    "Vehtari et al. 2021": "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C (2021). "
    "Rank-normalization, folding, and localization: an improved R-hat for assessing convergence "
    "of MCMC. Bayesian Analysis 16, 667–718.",
    "Welch 1947": "Welch BL (1947). The generalization of 'Student's' problem when several "
    "different population variances are involved. Biometrika 34, 28–35.",
    "Yuen 1974": "Yuen KK (1974). The two-sample trimmed t for unequal population variances. "
    "Biometrika 61, 165–170.",
}
