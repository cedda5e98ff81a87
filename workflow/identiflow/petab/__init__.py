"""PEtab v1 problems: an SBML model, and tables of conditions, measurements and parameters."""
