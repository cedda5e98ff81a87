"""The families that `distribution` can name."""

from identiflow.problem.noise.family import Family
from identiflow.problem.noise.normal import Normal


def family_named(name: str, freedom: float | None = None) -> Family:
    """The family of this name. Only Student's t has degrees of `freedom`."""
    if name == "normal":  # the others load SciPy, which most jobs can do without
        return Normal()
    from identiflow.problem.noise.laplace import Laplace
    from identiflow.problem.noise.lognormal import LogNormal
    from identiflow.problem.noise.negative_binomial import NegativeBinomial
    from identiflow.problem.noise.poisson import Poisson
    from identiflow.problem.noise.student_t import StudentT

    student = StudentT(freedom) if freedom else StudentT()
    families = LogNormal(), Laplace(), student, Poisson(), NegativeBinomial()
    return {family.name: family for family in families}[name]
