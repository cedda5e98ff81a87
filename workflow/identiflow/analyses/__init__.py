"""One folder for each analysis: its settings, steps, typed result, sentences and figures."""
