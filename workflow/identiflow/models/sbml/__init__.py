"""SBML models, read into ODEs."""
