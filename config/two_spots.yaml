# Two spot sizes together give binding rates far more closely than either alone (docs/many-cells.md).
# The two curves are simulated in an open plane, with D = 10, beta1 = beta2 = 0.4, alpha = 0.6,
# edge = 0.5 and independent noise of SD 0.015.
studies:
  two_spots:
    model: {type: frap, kinetics: one_site, cell: unbounded, fading: false}
    data: {samples: config/two_spots/samples.csv}  # gives each file's radius
    shared: [D, beta1, beta2, alpha, edge]         # the same molecule, and the same beam
    analyses: [profile]
