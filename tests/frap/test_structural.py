import sympy

from identiflow.frap.solver.structural import input_output


def test_one_site_gives_the_papers_equation_26():
    result = input_output("one_site")
    derived = sympy.sympify(result.equation.removeprefix("0 = "))
    paper = sympy.sympify("-z_tt + D*z_txx + beta1*D*z_xx - (beta1 + beta2)*z_t")
    assert sympy.expand(derived - paper) == 0
    assert set(result.coefficients) == {"1", "-1/D", "beta1", "-(beta1 + beta2)/D"}
    assert result.identifiable == "globally"


def test_diffusion_gives_the_heat_equation():
    result = input_output("diffusion")
    assert (result.equation, result.identifiable) == ("0 = -z_t + D*z_xx", "globally")


def test_two_sites_are_determined_but_for_their_order():
    assert input_output("two_sites").identifiable == "up to relabelling sites"
