# Models of textbook forms, for structure.py. Every starting value is unknown, and u is arbitrary.
SEIR with asymptomatic cases:
  equations:
    S: -b*S*(I + q*A)/N
    E: b*S*(I + q*A)/N - k*E
    I: p*k*E - g*I
    A: (1 - p)*k*E - h*A
    R: g*I + h*A
  outputs: {out1: r*k*p*E}
SEIR with quarantine:
  equations:
    S: L - b*S*I - m*S
    E: b*S*I - (k + m)*E
    I: k*E - (g + d + m)*I
    Q: d*I - (e + m)*Q
  outputs: {out1: Q}
SIR with treatment:
  equations:
    S: -b*S*(I + d*T)/N
    I: b*S*(I + d*T)/N - (a + g)*I
    T: g*I - n*T
  outputs: {out1: T}
SEIR with hospital deaths:
  equations:
    S: -b*S*I/N
    E: b*S*I/N - s*E
    I: s*E - (g + h)*I
    H: h*I - (r + d)*H
    D: d*H
  outputs: {out1: D}
SEIR with vaccination:
  equations:
    S: m*N - b*S*I - (v + m)*S + w*V
    V: v*S - e*b*V*I - (w + m)*V
    E: b*S*I + e*b*V*I - (k + m)*E
    I: k*E - (g + m)*I
  outputs: {out1: r*I}
host and vector:
  equations:
    S: m*N - b*S*W/N - m*S
    I: b*S*W/N - (g + m)*I
    U: L - c*U*I/N - d*U
    W: c*U*I/N - d*W
  outputs: {out1: k*I}
target-mediated disposition:
  equations:
    L: -kel*L - kon*L*R + koff*P + u/V
    R: ks - kd*R - kon*L*R + koff*P
    P: kon*L*R - (koff + ki)*P
  outputs: {out1: L + P}
two compartments, oral:
  equations:
    G: -ka*G + F*u
    A: ka*G - (CL + Q)/V1*A + Q/V2*B
    B: Q/V1*A - Q/V2*B
  outputs: {out1: A/V1}
parent and metabolite:
  equations:
    G: -ka*G
    A: F*ka*G - (k10 + k12 + km)*A + k21*B
    B: k12*A - k21*B
    C: km*A - ke*C
  outputs: {out1: A/V, out2: C/W}
indirect response:
  equations:
    C: -k*C
    R: kin*(1 - Imax*C/(IC + C)) - kout*R
  outputs: {out1: s*R}
glucose minimal model:
  equations:
    G: -(p1 + X)*G + p1*Gb
    X: -p2*X + p3*(u - Ib)
  outputs: {out1: G}
transfection:
  equations:
    m: -d1*m - d2*m*e
    G: kt*m - b*G
    e: d3*c - d2*m*e
    c: -d3*c + d2*m*e
  outputs: {out1: G}
enzyme:
  equations:
    S: -k1*E*S + k2*C
    E: -k1*E*S + (k2 + k3)*C
    C: k1*E*S - (k2 + k3)*C
    P: k3*C
  outputs: {out1: s*P + o}
self-repression:
  equations:
    m: a/(1 + (p/K)^n) + a0 - dm*m
    p: b*m - dp*p
  outputs: {out1: s*p}
toggle switch:
  equations:
    x: a1/(1 + y^n) - d1*x
    y: a2/(1 + x^m) - d2*y
  outputs: {out1: s*x}
treated Gompertz growth:
  equations:
    x: r*x*log(K/x) - e*c*x
    c: -k*c + u
  outputs: {out1: s*x}
predator and prey:
  equations:
    x: r*x*(1 - x/K) - a*x*y/(1 + a*h*x)
    y: e*a*x*y/(1 + a*h*x) - d*y
  outputs: {out1: q*y}
chemostat:
  equations:
    S: D*(Sin - S) - mu*S*X/(Y*(K + S))
    X: mu*S*X/(K + S) - (D + kd)*X
  outputs: {out1: X}
FitzHugh-Nagumo:
  equations:
    v: c*(v - v^3/3 + w) + i
    w: -(v - a + b*w)/e
  outputs: {out1: v}
viral dynamics under treatment:
  equations:
    T: s - d*T - (1 - eta)*b*V*T
    I: (1 - eta)*b*V*T - de*I
    V: (1 - ep)*p*I - c*V
    W: ep*p*I - c*W
  outputs: {out1: V + W}
four compartments in a row:
  equations:
    x1: u - (k21 + k01)*x1 + k12*x2
    x2: k21*x1 - (k12 + k32 + k02)*x2 + k23*x3
    x3: k32*x2 - (k23 + k43 + k03)*x3 + k34*x4
    x4: k43*x3 - (k34 + k04)*x4
  outputs: {out1: x1}
four compartments in a star:
  equations:
    x1: u - (k21 + k31 + k41 + k01)*x1 + k12*x2 + k13*x3 + k14*x4
    x2: k21*x1 - (k12 + k02)*x2
    x3: k31*x1 - (k13 + k03)*x3
    x4: k41*x1 - (k14 + k04)*x4
  outputs: {out1: x1/V}
three compartments, all linked:
  equations:
    x1: u - (k21 + k31 + k01)*x1 + k12*x2 + k13*x3
    x2: k21*x1 - (k12 + k32 + k02)*x2 + k23*x3
    x3: k31*x1 + k32*x2 - (k13 + k23 + k03)*x3
  outputs: {out1: x1}
four compartments in a cycle:
  equations:
    x1: u - (k21 + k01)*x1 + k14*x4 + k12*x2
    x2: k21*x1 - (k32 + k12)*x2
    x3: k32*x2 - (k43 + k03)*x3 + k34*x4
    x4: k43*x3 - (k14 + k34)*x4
  outputs: {out1: x2}
three compartments, no input:
  equations:
    x1: -(k21 + k31 + k01)*x1 + k12*x2 + k13*x3
    x2: k21*x1 - (k12 + k02)*x2
    x3: k31*x1 - k13*x3
  outputs: {out1: x1}
four compartments, no input:
  equations:
    x1: -(k21 + k01)*x1 + k12*x2
    x2: k21*x1 - (k12 + k32)*x2 + k23*x3
    x3: k32*x2 - (k23 + k43)*x3 + k34*x4
    x4: k43*x3 - k34*x4
  outputs: {out1: x1}
three competing species:
  equations:
    x: x*(r1 + a11*x + a12*y + a13*z)
    y: y*(r2 + a21*x + a22*y + a23*z)
    z: z*(r3 + a31*x + a32*y + a33*z)
  outputs: {out1: x}
kinase cascade:
  equations:
    a: k1*u*(A - a)/(K1 + A - a) - v1*a/(L1 + a)
    b: k2*a*(B - b)/(K2 + B - b) - v2*b/(L2 + b)
    c: k3*b*(C - c)/(K3 + C - c) - v3*c/(L3 + c)
  outputs: {out1: s*c}
SIR with relapse:
  equations:
    S: -b*I*S/N - u*S/N
    L: b*I*S/N - a*L
    I: a*L - g*I + s*Q
    Q: (1 - e)*g*I - s*Q
  outputs: {out1: I/N}
epidemic with detection:
  equations:
    S: -S*(al*I + be*D + ga*A + de*R)
    I: S*(al*I + be*D + ga*A + de*R) - (ep + ze + la)*I
    D: ep*I - (et + rh)*D
    A: ze*I - (th + mu + ka)*A
    R: et*D + th*A - (nu + xi)*R
    T: mu*A + nu*R - (si + ta)*T
  outputs: {out1: D, out2: R, out3: T}
SEIR with two routes:
  equations:
    S: -S*(b1*I + b2*A)
    E: S*(b1*I + b2*A) - (a + s)*E
    A: a*E - g1*A
    I: s*E - (g2 + h)*I
    H: h*I - (g3 + d)*H
    D: d*H
  outputs: {out1: D}
