"""Proofs for every size. In a row, `{a|b}` is a in the true claim and b in its false twin, and `;` starts an assumption."""

import functools
import re
from dataclasses import replace
from pathlib import Path

import pytest
from claims import SIZED, result
from egregium.symbolic.kernel.theorem import Rejected
from egregium.verify.engine.investigate import glance
from egregium.verify.model.errors import InputError
from egregium.verify.model.findings import Status
from egregium.verify.model.record import Attachment
from egregium.verify.model.stages import Stage
from egregium.verify.model.tree import walk
from egregium.verify.proofs.certificate import certificate, replay
from egregium.verify.readers import loader
from egregium.verify.run.examine import examine
from egregium.verify.search.space import Space
from egregium.verify.words import named_metrics, topic
from egregium.verify.words.topic import meaning_of
from proofs import OPTIONS, proof_of, quick_loading, replayed, suite_of

KINDS = {
    "inverses": """
        inv(A@B) == {inv(B)@inv(A)|inv(A)@inv(B)}
        inv(A + U@M@W) == inv(A) - inv(A)@U@inv(inv(M) + W@inv(A)@U)@W@inv(A)
        inv(I + A@B)@A == A@inv(I + B@A)
        inv(inv(A) + inv(B)) == A@inv(A + B)@B
        A - A@inv(A + B)@A == B - B@inv(A + B)@B
        inv(I + inv(A)) == A@inv(A + I)
        inv(A + B@B.T)@B == inv(A)@B@inv(I + B.T@inv(A)@B)
        x.T@inv(A + y@z.T)@y == x.T@inv(A)@y/(1 + z.T@inv(A)@y)
        inv(I + x@y.T) == I {-|+} x@y.T/(1 + dot(x, y))
        inv({Q|A}) == {Q|A}.T
        ((I - K)@inv(I + K)).T@(I - K)@inv(I + K) == I
    """,
    "determinants": """
        det(A + x@y.T) == det(A)*(1 + y.T@inv(A)@x)
        det(t*A) == t{^n|}*det(A)
        det(-A) == (-1)^n*det(A)
        det(inv(A)) == {1/|}det(A)
        det(A@B + A@C) == det(A)*det(B + C)
        det(Q@A@Q.T) == det(A)
        det({R|Q}@A) == det(A)
        det({W@W.T|W.T@W}) == det(W@W.T)
        det(D) == prod(diag(D))
        log(det(s*S)) == n*log(s) + log(det(S))
    """,
    "blocks": """
        det(block([[A, U], [{0|W}, M]])) == det(A)*det(M)
        inv(block([[A, 0], [0, M]])) == block([[inv(A), 0], [0, inv(M)]])
        block([[A, U], [W, M]])@block([x, r]) == block([A@x + U@r, W@x + M@r])
        vec(A@X@B) == kron({B.T|B}, A)@vec(X)
        inv(kron(A, M)) == kron(inv(A), inv(M))
        trace(kron(A, M)) == trace(A)*trace(M)
        det(kron(A, M)) == {det(A)^m*det(M)^n|det(A)^n*det(M)^m}
        trace(A.T@B) == dot(vec(A), vec(B))
    """,
    "derivatives": """
        grad(det(X), X) == adjugate(X){.T|}
        grad(det(A@X@B), X) == det(A@X@B)*inv(X).T
        diff(det(A + t*B), t) == det(A + t*B)*trace(inv(A + t*B)@diff(t*B, t))
        grad(log(abs(det(X))), X) == inv(X).T
        grad(x.T@inv(X)@y, X) == {-|}inv(X).T@x@y.T@inv(X).T
        grad(trace(A@X@B@X.T@C), X) == A.T@C.T@X@B.T + C@A@X@B
        grad(frobenius(X)^2, X) == 2*X
        jacobian((x - y)/norm(x - y), x) == I/norm(x - y) - (x - y)@(x - y).T/norm(x - y)^3
        hessian(x.T@A@x + y.T@x, x) == A + A{.T|}
        diff(log(det(A + t*B)), t) == trace(inv(A + t*B)@B)
        jacobian(tanh(W@x + r), x) == diag(ones(m) - hadamard(tanh(W@x + r), tanh(W@x + r)))@W
        grad(-dot(p, log(softmax(x))), x) == softmax(x) - p
        grad(logsumexp(x), x) == softmax(x)
        diff(t^n, t) == n*t^(n{ - 1|})
    """,
    "matrix-functions": """
        diff(expm(t*A{| + B}), t) == A@expm(t*A{| + B})
        expm({K|A}).T@expm({K|A}) == I
        inv(expm(A)) == expm(-A)
        inv(sqrtm(S))@S@inv(sqrtm(S)) == I
        trace(logm(S)) == log(det(S))
        sum(eigenvalues(H)) == trace(H)
        prod(eigenvalues(H)) == det(H)
    """,
    "powers": """
        A^(k + m) == A^m@A{^k|}
        (A^k).T == (A{.T|})^k
        det(A^k) == det(A){^k|}
        ({H|K}^k).T == {H|K}^k
        trace(A^k@B@A) == trace(B@{A|A.T}^(k + 1))
        grad(x.T@X^m@y, X) == sum((X^j).T@x@y.T@(X^(m - 1 - j)){.T|}, j, 0, m - 1)
    """,
    "inequalities": """
        abs(dot(x, y)) <= norm(x)*norm(y)
        norm(x + y) <= norm(x) + norm(y)
        dot(x, y) <= s*dot(x, x)/2 + dot(y, y)/(2*s)
        trace(A)^2 <= {n*|}frobenius(A)^2
        x.T@inv(S)@x >= 0
        x.T@{S|P}@x > 0 ; norm(x) > 0
        dot(x, x) {>=|>} 0
        sum(i^2 + 1, i, 1, {n|k}) > 0
        softmax(x) <= ones(n)
        y.T@hessian(logsumexp(x), x)@y >= 0
        dot(p, hadamard(x, x)) >= dot(p, x)^2
        abs(dot(u, u2)) <= 1
    """,
    "sums": """
        sum((x[i] - mean(x))^2, i, 0, n - 1) == dot(x, x) - {n*|}mean(x)^2
        sum(i, i, 1, {n|l}) == {n*(n + 1)|l*(l + 1)}/2
        sum(i^3, i, 1, k) == sum(i, i, 1, k)^2
        sum(t^i, i, 0, k - 1) == (1 - t^k)/(1 - t) ; t != 1
        sum(g(i + 1) - g(i), i, 0, k - 1) == g(k) - g(0)
        sum(x[i + 1] - x[i], i, 0, n - 2) == x[n - 1] - x[0]
        sum(1/i^2, i, 1, n) <= 2 - 1/n
        prod(1 + 1/i, i, 1, n) == n + {1|2}
        sum(1/(i*(i + 1)), i, 1, k) == k/(k + 1){| + 1}
        (1 + t)^k >= 1 + k*t ; t >= {-1|-9}
        (-1)^(2*l) == 1
        sum(sum((x[i] - x[j])^2, i, 0, n - 1), j, 0, n - 1) == 2*n*dot(x, x) - 2*sum(x)^2
        sum(sum(j, j, 1, i), i, 1, n) == n*(n + 1)*(n + 2)/6
    """,
    "functions": """
        laplacian(phi*psi, x) == phi*laplacian(psi, x) + psi*laplacian(phi, x) + 2*dot(grad(phi, x), grad(psi, x))
        grad(phi(A@x), x) == A{.T|}@at(grad(phi, x), x=A@x)
        jacobian(F(F(x)), x) == at(jacobian(F, x), x=F)@jacobian(F, x)
        laplacian(phi(Q@x), x) == at(laplacian(phi, x), x=Q@x)
        laplacian(g(norm(x)), x) == g''(norm(x)) + {(n - 1)|n}*g'(norm(x))/norm(x)
        diff((4*pi*s)^(-n/2)*exp(-dot(x, x)/(4*s)), s) == laplacian((4*pi*s)^(-n/2)*exp(-dot(x, x)/(4*s)), x)
    """,
    "curvature": """
        scalar(stereographic_sphere(x)) == n*(n {-|+} 1)
        ricci(klein_ball(x)) == -(n - 1)*klein_ball(x)
        sectional(poincare_ball(x), y, z) == -1
        riemann(pullback(map(x, F))) == 0
    """,
    "convexity": """
        dot({p|d}, exp(x)) >= exp(dot({p|d}, x))
        dot(p, log(d)) <= log(dot(p, d))
        sum(p[i]*x[i]^{4|3}, i, 0, n - 1) >= dot(p, x)^{4|3}
        dot(p, abs(x)) {>=|>} abs(dot(p, x))
        sum(p[i]/{d|x}[i], i, 0, n - 1) >= 1/dot(p, {d|x})
        dot(p, sqrt(d)) <= sqrt(dot(p, d))
        sum(d[i]*log(d[i]/p[i]), i, 0, n - 1) >= sum(d)*log(sum(d))
        -dot(p, log(p)) <= log(n)
        logsumexp(x) >= mean(x) + log(n)
    """,
    "hypotheses": """
        x == inv(A)@y ; A{|.T}@x == y
        (I - A)@(I - A) == I - A ; A@A == A
        inv(A)@B == B@inv(A) ; A@B == B@A
        dot(x, A@y) == dot(A@x, y) ; A == {|-}A.T
        norm(A@x)^2 == t^2*norm(x)^2 ; A@x == t*x
        trace(H@{K|S}) == 0
        {D|H}@diag(x) == diag(x)@{D|H}
        x == 0 ; norm(x) == 0
        I[k, l]*x[k] == I[k, {l|k}]*x[l]
    """,
    "spaces": """
        add(bx, add(by, bz)) == add(add(bx, by), gyr(bx, by, bz))
        {norm|}(add(bx, by)) == {norm|}(add(by, bx))
        scale(t + t2, bx) == add(scale(t, bx), scale(t2, bx))
        distance(Poincare(n, c), bx, by) == distance(Poincare(n, c), by, bx)
        transport(Poincare(n, c), bx, by, y) == lam(bx)/lam(by)*gyr(by, -bx, y)
        norm(exp_map(Sphere(n), u, w)) == 1
        dot(exp_map(Sphere(n), u, w/5), u) == cos(norm(w)/5)
        dot(transport(Sphere(n), u, u2, w), {u2|u}) == 0
        exp_map(SPD(n), S, log_map(SPD(n), S, V)) == V
        exp_map(SO(n), R, R@K) == R@expm(K)
    """,
}
# Each operation beside another way to write it, on arguments with no symmetry that could hide a swap of slots.
WAVE, SLOPE = "metric(x, exp(2*dot(y, x))*I)", "exp(-2*dot(y, x))"
OPERATIONS = f"""
    integrate(dot(x + o*y, y), o, 0, 1) + integrate(o^k*exp(-o), o, 0, oo) == dot(x + y/2, y) + factorial(k)
    limit((exp(o*dot(x, y)) - 1)/o, o, 0) == dot(x, y)
    exp(t*dot(x, y)) == 1 + t*dot(x, y) + O(t^2)
    E(log(pdf(Normal(y, c), o)), o ~ Normal(x, S)) == -(dot(x - y, x - y) + trace(S))/(2*c) - n*log(2*pi*c)/2
    E(o*j, o ~ Exponential(rate=c), j ~ Normal(n, 1)) == n/c
    E(log(1 + x[j]^2), j ~ Categorical(p)) == sum(p[i]*log(1 + x[i]^2), i, 0, n - 1)
    E(o + log(o), o ~ Dirichlet(exp(y))) == exp(y)/sum(exp(y)) + digamma(exp(y)) - digamma(sum(exp(y)))*ones(n)
    E(n*o + 1, o ~ Z) == n*E(o, o ~ Z) + 1
    transition(sde(x, -x, 1), 0, c) == Normal(exp(-c)*x, (1 - exp(-2*c))/2)
    (A@B.T)[0, n - 1] + pi*trace(A) == sum(A[0, i]*B[n - 1, i] + pi*A[i, i], i, 0, n - 1)
    ([[1, 2], [3, 4]]@[t, s])[1]*inv(A)@A@B == (3*t + 4*s)*B
    einsum('ij,kj->ki', A, B) + diag(x)@A == B@A.T + hadamard(outer(x, ones(n)), A)
    dot([t, s], [1, 2])*x + zeros(n) == (t + 2*s)*x
    A@adjugate(A) == det(A)*I
    A^(m + 1)@B == A@A^m@B
    rank(A)*pinv(A)@inv(A) == n*inv(A@A)
    det(expm(A)) == exp(trace(A))
    trace(logm(S)) + sum(eigenvalues(H)) + trace(sqrtm(S)@sqrtm(S)) == log(det(S)) + trace(H + S)
    vec(A@X@B) == kron(B.T, A)@vec(X)
    block([[A, B], [C, X]])@block([x, y]) == block([A@x + B@y, C@x + X@y])
    s^t*prod(2*x[i], i, 0, n - 1) == exp(t*log(s))*2^n*det(diag(x))
    piecewise(t < 1, hadamard(sign(x), x), 2*x) == piecewise(t >= 1, 2*x, abs(x))
    binomial(n + s, s)*gamma(s + 1)*factorial(n)*besseli(m, s) == gamma(n + s + 1)*besseli(m, s)
    sum(t^i/factorial(i), i, 1, oo) + sum(binomial(n, i), i, 0, n) == exp(t) - 1 + 2^n
    softmax(x)*exp(logsumexp(x)) == exp(x)
    at(diff(t^2*x, t), t=s) == 2*s*x
    jacobian(A@F, x) == A@jacobian(F, x)
    pullback(compose(map(x, A@x), map(x, B@x))) == (A@B).T@A@B
    jacobian(map(x, A@x)) == A
    christoffel({WAVE}) == einsum('ki,j->kij', I, y) + einsum('kj,i->kij', I, y) - einsum('ij,k->kij', I, y)
    riemann(half_space(x)) == (einsum('lj,ik->lijk', I, I) - einsum('li,jk->lijk', I, I))/x[n - 1]^2
    ricci({WAVE}) == (n - 2)*(y@y.T - dot(y, y)*I)
    scalar({WAVE}) == -(n - 1)*(n - 2)*dot(y, y)*{SLOPE}
    einstein({WAVE}) == (n - 2)*(y@y.T + (n - 3)*dot(y, y)*I/2)
    kretschmann(half_space(x)) == 2*n*(n - 1)
    sectional(half_space(x), y, z) == -1
    geodesic({WAVE}, z) == dot(z, z)*y - 2*dot(y, z)*z
    grad(dot(z, x), {WAVE}) == {SLOPE}*z
    hessian(dot(z, x), {WAVE}) == dot(y, z)*I - y@z.T - z@y.T
    laplacian(dot(z, x), {WAVE}) == (n - 2)*dot(y, z)*{SLOPE}
    div(field(x, A@x), {WAVE}) == trace(A) + n*dot(y, A@x)
    lie(field(x, A@x), {WAVE}) == (A + A.T + 2*dot(y, A@x)*I)/{SLOPE}
    dot(exp_map(Sphere(n), u, w), u) + inner(Sphere(n), u, w, w) == cos(norm(w)) + dot(w, w)
    cos(distance(Sphere(n), u, u2)) + dot(log_map(Sphere(n), u, u2), u) == dot(u, u2)
    transport(Sphere(n), u, u2, w) == w - dot(u2, w)/(1 + dot(u, u2))*(u + u2)
"""
ONE_SIZE_ONLY = {"weyl", "lie_algebra"}  # they share a `Meaning` with others
METRICS = {
    "stereographic_sphere": "4*s^2*I/(1 + dot(x, x))^2",
    "poincare_ball": "4*s^2*I/(1 - dot(x, x))^2",
    "klein_ball": "s^2*(I/(1 - dot(x, x)) + x@x.T/(1 - dot(x, x))^2)",
    "hyperboloid": "s^2*(I - x@x.T/(1 + dot(x, x)))",
    "half_space": "s^2*I/x[n - 1]^2",
}
CASES = Path(__file__).with_name("cases") / "sizes"
SLOW = {"geodesic-velocity", "affine-invariance", "damped-rotation", "euler-step-grows", "sphere-log-undoes-exp"}


def claims_of(table, false=False):
    rows = [row.strip() for row in table.strip().splitlines() if not false or "|" in row]
    return suite_of(
        [re.sub(r"{(.*?)\|(.*?)}", r"\2" if false else r"\1", row).split(" ; ") for row in rows], SIZED
    ).claims


def statuses(claim, *sizes):
    """What a few points show on the route for one size. Two integers get different values."""
    choices = [{name: size + k for k, name in enumerate(claim.family.integers)} for size in sizes]
    return {found.status for own in choices for found in glance(Space(claim.family.at(own).statement), OPTIONS)}


@pytest.mark.parametrize("kind", KINDS)
def test_the_true_claims_are_proved(kind):
    assert [claim.check for claim in claims_of(KINDS[kind]) if not proof_of(claim)] == []


@pytest.mark.parametrize("kind", KINDS)
def test_the_twins_are_not_proved(kind):
    twins = claims_of(KINDS[kind], false=True)
    assert twins and all(twin.family.general for twin in twins)
    assert [twin.check for twin in twins if proof_of(twin)] == []


@functools.cache
def operations():
    return claims_of(OPERATIONS)


@pytest.mark.parametrize("k", range(len(OPERATIONS.strip().splitlines())))
def test_a_meaning_for_every_size_agrees_with_an_instance(k):
    claim = operations()[k]
    assert proof_of(claim), claim.check
    found = statuses(claim, 3)
    assert Status.HOLDS in found and Status.FAILS not in found, claim.check


def test_each_such_meaning_is_compared():
    """The functions of one number share a meaning, and count as one."""

    def key(op):
        meaning = topic._MEANINGS[op]
        return meaning.indexed or (op.name if meaning.formula else None)

    met, pending = set(), [node for claim in operations() for node in claim.nodes]
    for root in pending:
        for node in (node for node in walk([root]) if node not in met):
            met.add(node)
            pending += [meaning_of(node).formula(node)] if meaning_of(node).formula else []
    assert {*map(key, topic._MEANINGS)} - {key(node.op) for node in met} - {None} <= ONE_SIZE_ONLY


@pytest.mark.parametrize("name", named_metrics._VECTOR_FORMS)
def test_a_named_metric_of_a_vector_is_that_of_its_entries(name):
    (claim,) = claims_of(f"{name}(x, s) == {METRICS[name]}")
    assert proof_of(claim)
    assert statuses(claim, 1, 2, 3) & {Status.HOLDS, Status.FAILS} == {Status.HOLDS}


@pytest.mark.parametrize("name", ["dimension", "manifolds"])
def test_each_case_meets_its_expectation(name):
    with quick_loading():
        suite = loader.load(CASES / f"{name}.toml", OPTIONS)
    options = replace(OPTIONS, without=frozenset({Stage.HINTS}))
    for k, claim in enumerate(suite.claims):
        if claim.id not in SLOW:
            outcome = examine(suite, k, options)
            assert outcome.record.met, (claim.id, outcome.record.reason)
            if claim.expect == "proved":
                assert replayed(outcome.attached[Attachment.CERTIFICATE])["indexed"]
            if claim.expect == "refuted":
                assert not proof_of(claim), claim.id


def test_a_side_that_ceases_to_exist_at_a_large_integer():
    assert result("sqrt(10 - n)^2 == 10 - n", header=SIZED, exact_only=True).record["verdict"] == "undecided"


@pytest.mark.parametrize(
    ("check", "advice"),
    [
        ("grad(log(det(X)), X) == inv(X).T", "det(X) > 0"),
        ("sqrt(dot(x, y))^2 == dot(x, y)", "dot(x, y) >= 0"),
        ("exp(log(x=det(X))) == det(X)", "det(X) > 0"),
        ("sin(trace(X))*exp(log(det(X))) == sin(trace(X))*det(X)", "det(X) > 0"),
    ],
)
def test_the_advice_on_a_missing_side_serves_for_every_size(check, advice):
    assert f'Add assume = ["{advice}"]' in result(check, header=SIZED, exact_only=True).record["reason"]
    assert proof_of(claims_of(f"{check} ; {advice}")[0])


@pytest.mark.parametrize("indices", ["[0, 1]", "[0][1]"])
def test_an_entry_of_listed_blocks_is_not_read_as_a_block_where_two_sizes_agree(indices):
    (claim,) = claims_of(f"[[H, U], [U.T, M + M.T]]{indices} == 0")
    assert claim.family.at({"n": 2, "m": 3}).statement.relation.left.shape == ()
    with pytest.raises(InputError, match="ambiguous"):
        claim.family.at({"n": 2, "m": 2})


def test_a_fixed_size_takes_the_short_proof():
    header = '[symbols]\nA = "R^(5, 5)"\nB = "R^(5, 5)"'
    true, false = suite_of(["inv(A@B) == inv(B)@inv(A)", "inv(A@B) == inv(A)@inv(B)"], header).claims
    content = replayed(certificate(true.excerpt, [proof_of(true, long=False)]))
    assert content["indexed"] and len(content["steps"]) < 10
    with pytest.raises(Rejected):
        replay(content, false)


@pytest.mark.parametrize(
    ("claim", "proved"), [("grad(dot(x, x), x) == x", True), ("spectral_radius(2*diag(x)) == max(abs(x))", False)]
)
def test_a_hint_is_proved_only_by_a_proof_for_every_size(claim, proved):
    (hint,) = result(claim, header=SIZED, exact_only=True).record["hints"]
    assert (hint["kind"], hint["value"], hint.get("proved", True)) == ("factor", "2", proved)


def test_an_inverse_that_exists_in_one_case_of_an_integer_gives_no_law_outside_it():
    (claim,) = claims_of("adjugate(A)*sqrt((I[k, 0]*trace(inv(A + k*B)) + 1)^2) == 0*A ; det(A) == 0 ; k < n")
    assert not proof_of(claim)
