"""The FRAP model of Ciocanel et al. (2024), solved without time stepping."""
