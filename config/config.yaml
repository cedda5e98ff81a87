# Four examples. Keep the one that is most like your study, and edit it.
# Each writes results/<its name>/report.html.
# Every key is described in docs/config.md. Paths are relative to the folder that you run in.

seed: 1

# For `--slurm`:
# resources: {account: my_lab, partition: short, runtime: 30, mem_mb: 2000}

studies:
  # A FRAP recording in a table. This one is simulated, with D = 4, beta1 = 0.08 and beta2 = 0.06.
  # Put your own file, columns and radius here.
  cell:
    model:
      type: frap
      kinetics: one_site                  # or diffusion, or two_sites
      bleach: {shape: circle, radius: 2}  # µm
      # The bleach's depth and edge are estimated. An image of them narrows D:
      # postbleach: {image: first_frame.tif, pixel_size: 0.1}
    data:
      file: config/cell.csv
      time: Time [s]
      signal: Bleached
      reference: Reference
      background: Background
    # With no `noise`, its size and its correlation in time are estimated.

  # The same molecule in a simulated movie, which determines D too. The file is calibrated, and the
  # bleach and the cell's outline are found.
  movie:
    model: {type: movie}
    data: {file: config/movie.tif}
    analyses: [profile]

  # An experiment not yet done: what would these times and this noise determine?
  # It is Set 2 of Ciocanel et al. (2024), simulated at each `value`.
  set2:
    model:
      type: frap
      bleach: {shape: square, size: 10}
      postbleach: {alpha: 1.25, r_x: 5.64, r_y: 3.27}
      domain: 100
    parameters:
      D: {value: 1, bounds: [1e-3, 100]}
      beta1: {value: 1e-3, bounds: [1e-8, 100]}  # unbinding, k_off
      beta2: {value: 1e-4, bounds: [1e-8, 100]}  # binding, k_on*
      p: {value: 0.25, fixed: true}              # the free fraction at the bleach
      C0: {value: 0.75, fixed: true}
    data: {times: {start: 0, stop: 500, step: 5}}
    noise: {relative_to_mean: 0.1}
    analyses: [fisher, profile]                  # also: mcmc, ridge, combinations

  # Your own equations. This is Example 1 of Eisenberg and Hayashi (2014): no data could
  # determine its four rates, but they determine three combinations of them.
  two_compartment:
    model:
      type: ode
      equations:
        x1: k12*x2 - (k01 + k21)*x1
        x2: k21*x1 - (k02 + k12)*x2
      initial: {x1: 15, x2: 0}
      outputs: {y: x1/V}
    parameters: {k12: {value: 1}, k21: {value: 0.7}, k02: {value: 0.4}, k01: {value: 0.7}, V: {value: 3}}
    data: {times: {start: 0, stop: 10, step: 0.1}}
    noise: {sigma: 0.01}
    analyses: [fisher, profile, combinations]
