# The five examples of Eisenberg and Hayashi (2014), Mathematical Biosciences 256:116-126.
#
#   identiflow run config/eisenberg.yaml
#
# The paper gives no time grids or noise, and omits some starting values; those here are ours.
# docs/papers.md sets the results beside the paper's.

studies:
  example1:  # eq. 5: two linear compartments
    model:
      type: ode
      equations:
        x1: k12*x2 - (k01 + k21)*x1
        x2: k21*x1 - (k02 + k12)*x2
      initial: {x1: 15, x2: 0}
      outputs: {y: x1/V}
    parameters:
      k12: {value: 1}
      k21: {value: 0.7}
      k02: {value: 0.4}
      k01: {value: 0.7}
      V: {value: 3}
    data: {times: {start: 0, stop: 10, step: 0.1}}
    noise: {sigma: 0.01}
    # These data are exact, so the estimate is the truth and needs no search.
    <<: &at_the_truth
      analyses: [combinations]
      sweep: false
      fit: {starts: 1}

  example2:  # eq. 7: the same, with a loose pair
    model:
      type: ode
      equations:
        x1: k1*x2 - (k2 + k3 + k4)*x1
        x2: k4*x1 - (k5 + k1)*x2
      initial: {x1: 15, x2: 0}
      outputs: {y: x1/V}
    parameters:
      k1: {value: 2.3}
      k2: {value: 0.421}
      k3: {value: 0.52}
      k4: {value: 0.61}
      k5: {value: 1.23}
      V: {value: 2.2}
    data: {times: {start: 0, stop: 10, step: 0.1}}
    noise: {sigma: 0.01}
    combinations:
      also_profile: [[k4, k1, k2, k3, k5, V]]  # Fig. 5: with no subset chosen, k2 only scatters
    <<: *at_the_truth

  example3:  # eq. 9: two connected components
    model:
      type: ode
      expressions: {k12: p1*p2, Vmax: p2 + p3 + p4, Km: p4 + p5, k21: p6 + p7, k02: p7 + p8}
      equations:
        x1: k12*x2 - Vmax*x1/(Km + x1) - k21*x1
        x2: k21*x1 - (k12 + k02)*x2
      initial: {x1: 15, x2: 0}
      outputs: {y: x1}
    parameters:
      p1: {value: 2}
      p2: {value: 0.4}
      p3: {value: 3}
      p4: {value: 0.8}
      p5: {value: 1.2}
      p6: {value: 0.8}
      p7: {value: 1.5}
      p8: {value: 0.3}
    data: {times: {start: 0, stop: 5, step: 0.05}}
    noise: {sigma: 0.001}
    <<: *at_the_truth

  example4:  # eq. 11 and Table 1: thyroid-stimulating hormone
    model:
      type: ode
      inputs: {plasma: 1}  # T3P + T4P
      equations:
        TSH: 1000*B0*(1 + A0*sin(2*pi/24*t - phi))*exp(-c*T3B) - kdegTSH*TSH
        T3B: k34*plasma - kdegT3B*T3B
      initial: {TSH: 1, T3B: 0}
      outputs: {y: TSH}
    parameters:
      B0: {value: 1.166}
      A0: {value: 0.4982847341337907}  # 581/1166
      phi: {value: 3.71, bounds: [0, 6.283185307179586]}
      c: {value: 1}
      k34: {value: 0.118}
      kdegTSH: {value: 0.756}
      kdegT3B: {value: 0.037}
    data: {times: {start: 0, stop: 72, step: 0.5}}
    noise: {sigma: 1}
    <<: *at_the_truth

  example5:  # eq. 12 and Table 2: the repressilator
    model:
      type: ode
      equations:
        m1: alpha01 + alpha1/(1 + (p3/K3)^n) - kdegm1*m1
        m2: alpha02 + alpha2/(1 + (p1/K1)^n) - kdegm2*m2
        m3: alpha03 + alpha3/(1 + (p2/K2)^n) - kdegm3*m3
        p1: beta1*m1 - kdegp1*p1
        p2: beta2*m2 - kdegp2*p2
        p3: beta3*m3 - kdegp3*p3
      initial: {m1: 1, m2: 0, m3: 0, p1: 0, p2: 0, p3: 0}
      outputs: {y1: m1, y2: m2, y3: m3}
    parameters:
      K1: {value: 40}
      K2: {value: 30}
      K3: {value: 50}
      beta1: {value: 0.1155}
      beta2: {value: 0.23}
      beta3: {value: 0.0789}
      alpha01: {value: 5e-4}
      alpha02: {value: 1e-4}
      alpha03: {value: 9e-4}
      alpha1: {value: 0.5}
      alpha2: {value: 0.7}
      alpha3: {value: 0.8}
      kdegm1: {value: 0.005776}
      kdegm2: {value: 0.00987}
      kdegm3: {value: 0.00345}
      kdegp1: {value: 0.001155}
      kdegp2: {value: 0.00059}
      kdegp3: {value: 0.004982}
      n: {value: 2}
    data: {times: {start: 0, stop: 10000, step: 50}}
    noise: {sigma: 0.01}
    <<: *at_the_truth
