"""PEtab problems: an SBML model, and tables of conditions, measurements and parameters."""
