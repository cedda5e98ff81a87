"""Differential algebra on a FRAP study's kinetics. It depends on no data, so it is one task."""

from identiflow.engine.context import Context
from identiflow.engine.step import Layout, Record, Step, Task, Variable
from identiflow.frap.solver.kinetics import KINETICS
from identiflow.frap.study import frap_study

VARIABLES = {
    "equation": Variable("the input-output equation of the total concentration z", kind=str),
    "coefficients": Variable("its coefficients, once it is monic", ("term",), str),
    "parameters": Variable("the kinetic parameters", ("parameter",), str),
    "identifiable": Variable("globally, up to relabelling sites, or not", kind=str),
    "caveat": Variable("what the result does not show", kind=str),
}


def _layout(context: Context) -> Layout:
    return Layout({"curve": context.curves[:1]}, VARIABLES)


def _derive(context: Context, task: Task) -> Record:
    from identiflow.frap.solver.structural import input_output

    name = frap_study(context.study).setup.model.kinetics
    return vars(input_output(name)) | {"parameters": KINETICS[name].parameters}


STEPS = (Step("structure_algebra", _layout, _derive),)
