"""Small claim files for tests."""

import json
import tempfile
from pathlib import Path

from egregium.verify import check

HEADER = """
[symbols]
x = "real"
y = "real"
z = "real"
a = "real"
p = "positive"
q = "positive"
n = "nonnegative"
t = "[0, 1]"
w = "(0, 1)"
theta = "(0, pi)"
phi = "real"
A = { shape = [2, 2], range = "[-2, 2]" }
B = { shape = [2, 2], range = "[-2, 2]" }
u = { of = ["x", "y"] }
f = { of = ["x"] }
s = { of = ["t"], range = "positive" }

[define]
sphere = "metric([theta, phi], dtheta^2 + sin(theta)^2*dphi^2)"
round = "metric([x, y], 4*(dx^2 + dy^2)/(1 + x^2 + y^2)^2)"
bumpy = "metric([x, y], [[2 + x^2, x*y/2], [x*y/2, 1 + y^2 + x^2]])"
shear = "field([x, y], [y, 0])"
bend = "field([x, y], [-x, x^2])"
pendulum = "field([x, y], [y, -sin(x)])"
explode = "field([x], [x^2])"

[networks.net]
role = "field"
coords = ["x", "y"]
layers = [2, 3, 2]
activation = "tanh"
"""
SIZED = """
[symbols]
Z = "distribution"
n = "positive integer"
m = "positive integer"
k = "nonnegative integer"
l = "integer"
c = "positive"
x = "R^n"
y = "R^n"
z = "R^n"
r = "R^m"
A = "R^(n, n)"
B = "R^(n, n)"
C = "R^(n, n)"
X = "R^(n, n)"
W = "R^(m, n)"
U = "R^(n, m)"
M = "R^(m, m)"
S = "SPD(n)"
V = "SPD(n)"
P = "PSD(n)"
H = "Symmetric(n)"
D = "Diagonal(n)"
K = "Skew(n)"
Q = "Orthogonal(n)"
R = "SO(n)"
p = "Simplex(n)"
q = "Simplex(n)"
u = "Sphere(n)"
u2 = "Sphere(n)"
w = "tangent(u)"
w2 = "tangent(u)"
a = "Lorentz(n)"
b = "Lorentz(n)"
h = "tangent(a)"
bx = "Poincare(n, c)"
by = "Poincare(n, c)"
bz = "Poincare(n, c)"
d = { shape = ["n"], range = "positive" }
t = "real"
t2 = "real"
s = "positive"
f = { of = ["x", "t"], shape = ["n"] }
F = { of = ["x"], shape = ["n"] }
G = { of = ["x"], shape = ["m"] }
phi = { of = ["x"] }
psi = { of = ["x"] }
g = { of = ["t"] }

[define]
"add(x, y)" = "((1 + 2*c*dot(x, y) + c*dot(y, y))*x + (1 - c*dot(x, x))*y)/(1 + 2*c*dot(x, y) + c^2*dot(x, x)*dot(y, y))"
"scale(r, x)" = "tanh(r*atanh(sqrt(c)*norm(x)))*x/(sqrt(c)*norm(x))"
"lam(x)" = "2/(1 - c*dot(x, x))"
"mink(a, b)" = "dot(a, b) - 2*a[0]*b[0]"
"gyr(a, b, w)" = "add(-add(a, b), add(a, add(b, w)))"
I = "eye(n)"
"""


def claim_file(text, header=HEADER, **keys):
    lines = "".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in {"check": text, **keys}.items()
    )
    return f'{header}\n[[claim]]\nid = "c"\n{lines}'


def check_text(text, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "claims.toml")
        path.write_text(text, encoding="utf-8")
        return check(path, **options)


def result(text, assume=(), header=HEADER, **options):
    found = check_text(claim_file(text, header, assume=list(assume)), **options)["c"]
    assert not found.record["fault"], found.reason
    return found
