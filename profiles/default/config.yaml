# Snakemake applies this to every run, over any other profile, so the two share no key.

# A stage's key, in the name of its plan, already stands for its settings, inputs and code.
rerun-triggers: [mtime]
# Every output is renamed into place when it is whole, so none is ever incomplete.
ignore-incomplete: true
# identiflow takes a lock of its own, which a killed run cannot leave behind.
nolock: true
# One study's failure does not stop the others.
keep-going: true
scheduler: greedy
