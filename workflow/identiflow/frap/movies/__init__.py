"""FRAP movies: from the microscope's file to a model of the whole cell."""
