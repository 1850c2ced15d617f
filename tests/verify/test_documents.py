"""Whole documents: their structure, their context, what is proved and suspect, and bad input."""

import json
import random
import time
from pathlib import Path

import pytest
from egregium.verify import check, recheck
from egregium.verify.cli.app import app
from egregium.verify.cli.check import Session
from egregium.verify.documents.document import examined, load
from egregium.verify.documents.judge import judge
from egregium.verify.model.options import Options
from egregium.verify.search.hypothesis_adapter import draws
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

PAPER = Path(__file__).parent / "cases" / "paper" / "main.tex"
OPTIONS = Options(exact_only=True)


def written(folder, text, name="main.tex"):
    (folder / name).write_text(text)
    return folder / name


def outcomes(folder, text):
    found = (judge(claim.step, OPTIONS) for claim in load(written(folder, text)).claims)
    return [own.why or own.verdict.value for own in found]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("paper")
    result = CliRunner().invoke(app, ["check", str(PAPER), "--out", str(out), "--jobs", "1"])
    assert result.exit_code == 1, result.output
    (out / "output").write_text(result.output)
    return out


def test_each_relation_gets_the_outcome_in_its_comment(folder):
    records = json.loads((folder / "report.json").read_text())["claims"]
    for number, line in enumerate(PAPER.read_text().split("\n"), 1):
        found = {own["verdict"] for own in records if own["source"] == {"file": "main.tex", "line": number}}
        expected = line.partition("% expect: ")[2]
        assert not expected or found == {"quiet": {"unchecked"}, "absent": set()}.get(expected, {expected}), line


def test_a_suspect_is_shown_with_its_place_point_and_edit(folder):
    output = (folder / "output").read_text()
    assert "main.tex:18: suspect, Eq. 3" in output and "Fails: At " in output and "Edit: It is proved with" in output
    assert "3 suspect" in output.splitlines()[-1]
    assert (folder / "report.html").read_text().count('class="step"') == 15


def test_certificates_are_accepted(folder):
    assert [*recheck(folder).values()] == [None] * 7


def test_a_draft_has_the_same_verdicts_and_never_overwrites(tmp_path):
    text = r"Let $x \in \mathbb{R}^2$. \[ \|2x\|^2 = 4 x^\top x \] Let $x > 0$. \[ c = x (x + 1) = x^2 - x \]"
    arguments = ["draft", str(written(tmp_path, text)), str(path := tmp_path / "claims.toml")]
    assert [CliRunner().invoke(app, arguments).exit_code for _ in range(2)] == [0, 2]
    assert r"check = '$\|2x\|^2 = 4 x^\top x$'" in path.read_text()
    assert [own.verdict for own in check(path, exact_only=True).values()] == ["proved", "unchecked", "refuted"]


def test_watching_keeps_the_verdict_of_a_step_that_moved(tmp_path, capsys):
    path = written(tmp_path, r"\[ c = (a + b)^2 = a^2 - 2ab + b^2 \]")
    session = Session([str(path)], tmp_path / "out", 1, OPTIONS)
    session.run()
    path.write_text(f"\\[ 2(z + 1) = 2z + 2 \\]\n\n{path.read_text()}")
    assert session.run() == 1
    output = capsys.readouterr().out
    assert "main.tex:3: suspect" in output and "2 had not changed" in output


@pytest.mark.parametrize(
    ("text", "last"),
    [
        (r"\[ \mathbb{E}[aX + b] = a \mathbb{E}[X] + b \]", "proved"),
        (r"\[ \mathrm{Var}(aX) = a^2 \mathrm{Var}(X) \]", "proved"),
        (
            r"\[ \int_S p(x) \log \frac{p(x)}{q(x)} dx = \int_S p(x) \log p(x) dx - \int_S p(x) \log q(x) dx \]",
            "proved",
        ),
        (r"In addition, $\log$ is the natural logarithm. \[ \log(x y) - \log y = \log x \]", "proved"),
        (r"\[ \log p(x) \ge \mathbb{E}_{q(z|x)}[\log \frac{p(x, z)}{q(z|x)}] \]", "proved"),
        (
            r"\[ E_{p(x) p(y|x)}[\log \frac{p(y|x)}{p(y)}] = E_{p(x, y)}[\log p(y|x)] - E_{p(y)}[\log p(y)] \]",
            "proved",
        ),
        (
            r"\[ \nabla_w \mathbb{E}_{x \sim p_w}[f(x)] = \mathbb{E}_{x \sim p_w}[\nabla_w \log p_w(x) f(x)] \]",
            "proved",
        ),
        (r"\[ \sup_x |f(x) + g(x)| + O(h) \le \sup_x (|f(x)| + |g(x)|) + O(h) \]", "proved"),
        (r"\[ \frac{d}{dt} Tr(A^\top A) = 2 Tr(A^\top \dot A) \]", "proved"),
        (r"\[ f(x) + L \|2 v\|^2 = f(x) + 4 L \langle v, v \rangle \]", "proved"),
        (r"\[ E_{x \sim N(m, s^2)}[f(x) - x] = E_{u \sim N(0, 1)}[f(m + s u) - s u] - m \]", "proved"),
        (r"\[ \sum_{t=2}^T \log \frac{q(x_t)}{q(x_{t-1})} = \log q(x_T) - \log q(x_1) \]", "supported"),
        (r"\[ dX_t = u(X_t) dt + dW_t \]", "definition"),
        (r"\[ p(a | b) p(b) = p(b | a) p(a) \]", "proved"),
        (r"\[ c (x_1 + \dots + x_n) = \sum_{j=1}^n c x_j \]", "proved"),
        (
            r"\[ 2u \overset{\eqref{later}}{=} 2v + 2 \] \section{B} \[ u = v + 1 \label{later} \] \[ u - v = 1 \]",
            "proved",
        ),
        (r"With the Einstein convention, \[ g^{ij} g_{jk} v^k = v^i \]", "proved"),
        (r"\[ \nabla \log p(x) = \frac{\nabla p(x)}{p(x)} \]", "proved"),
        (r"\[ \max_x (x - a)^2 = \max_x (x^2 - 2ax + a^2) \]", "proved"),
        (r"\[ \mathrm{KL}(N(m, s^2) \| N(0, 1)) = (m^2 + s^2 - 1 - \log s^2)/2 \]", "proved"),
        (r"\[ \mathrm{KL}(N(m, s^2) \| N(0, 1)) = (m^2 + s^2 + 1 - \log s^2)/2 \]", "suspect"),
        (r"\[ H(N(m, s^2)) = \frac12 \log(2 \pi e s^2) \]", "proved"),
        (r"\[ H(N(m, s)) = \frac12 \log(2 \pi e s^2) \]", "definition"),
        (r"\[ H(N(m, v)) = \frac12 \log(2 \pi e v) \]", "proved"),
        (r"\[ h(U(x, t)) = \log(t - x) \]", "definition"),
        (r"\[ H(N(m, \sigma)) = \frac12 \log(2 \pi e \sigma^2) \]", "definition"),
        (r"\[ \log p(x) = \log \mathbb{E}_{q(z)}[p(x, z)/q(z)] \]", "proved"),
        (r"\[ \log p(x) = \log \mathbb{E}_{q(z)}[p(x, z)/q(z|x)] \]", "context"),
        (r"\[ \mathrm{KL}(q(z) \| p(z)) + \mathbb{E}_{q(z)}[\log p(z)] = \mathbb{E}_{q(z)}[\log q(z)] \]", "proved"),
        (r"For all $a$ and $b$, \[ (a + b)^2 = a^2 + b^2 \]", "suspect"),
        (r"\[ M = (AB)^T = A^T B^T \]", "suspect"),
        (r"\[ \int_0^\infty \lambda x e^{-\lambda x} dx = \frac{1}{\lambda} \]", "proved"),
        (r"\[ d(xy) = x \, dy + y \, dx \]", "context"),
        (r"Let $a, b$ be elements of a group. \[ c = a b a^{-1} = b \]", "context"),
        (r"\[ x^{*\top} \Sigma^{1/2} (2 y + y) = 3 y^T \Sigma^{1/2} x^* \]", "proved"),
        (r"\[ \int f(x) dx_1 \dots dx_n = 1 \]", "context"),
        (r"\[ \sum_{p_k = 1}^{p_{k-1}} \sum_{p_{k+1} \in S} f(p) p_{k-2} p = p_k p_{k+1} \]", "context"),
        (r"\[ \sum_{i=1}^n p^k (1 - p) = n p^k - n p^{k+1} \]", "proved"),
        (r"We obtain \[ 2(x + 1) = 3x + 2 \]", "context"),
        (r"For all $n \in \mathbb{N}$, \[ n^2 \ge n \]", "context"),
        (r"\[ s = \sum_{i=1}^n (x_i - m) = \sum_{i=1}^n x_i + n m \]", "suspect"),
        (r"\[ \frac{d}{dx} \sin 2x = \cos 2x \]", "suspect"),
        (r"For $x > 0$, \[ \log x \ge x - 1 \]", "suspect"),
        (r"\[ s = a - (b - c) = a - b - c \]", "suspect"),
        (r"The game is fair. Hence \[ s = a (b - c) = a b + a c = a (b - c + 0) \]", "suspect"),
        (r"The game is fair. Hence \[ s = (x - m)^2 + k x = x^2 + 2 m x + m^2 + k x \]", "suspect"),
        (r"\[ p(a | b) = 2 p(b | a) p(a) / p(b) \]", "suspect"),
        (r"We solve \begin{align} y (a + b) &= a \\ \Rightarrow b y &= a + a y \end{align}", "suspect"),
        (r"\begin{align} x + y &= 1 \\ x - y &= 1 \end{align}", "context"),
        (r"\[ d = \begin{vmatrix} a & b \\ b & a \end{vmatrix} = a^2 + b^2 \]", "suspect"),
        (r"\[ \mathbb{E}[XY] = X \mathbb{E}[Y] \]", "context"),
        (r"\[ \mathbb{E}[XY] = \mathbb{E}[X] \mathbb{E}[Y] \]", "context"),
        (r"Let $A$ and $B$ be matrices. \[ AB = BA \]", "context"),
        (
            r"\[ \frac{\partial L}{\partial w} = 2 \frac{\partial L}{\partial y} \frac{\partial y}{\partial w} \]",
            "context",
        ),
        (r"Let $y = x^2$. \[ \frac{d}{dx} (x y) = y \]", "context"),
        (r"\[ \sum_{i=1}^n a_i b_i = a_i \sum_{i=1}^n b_i \]", "context"),
        (r"\[ O(h) - O(h) = 0 \]", "context"),
        (r"\[ s = \sqrt{x^2} = x \]", "context"),
        (r"If $a = 2$, it is even. Then \[ a + a = 4 \]", "context"),
        (r"Let $a = 2$. \section{B} \[ a + a = 4 \]", "context"),
        (r"We solve \[ x (x + 1) = x^2 - x \]", "context"),
        (r"\[ 0 = 2a - 2b = a - b \]", "context"),
        (r"Let $P$ be a projection matrix. \[ M = P^2 + P = 2P \]", "context"),
        (r"\[ \nabla_x x^\top A x = 2 A x \]", "context"),
        (r"\[ s = \log 2 \pi = \pi \log 2 \]", "context"),
        (r"\[ a = \unknown{b} \]", "unread"),
        (r"\[ x_t = (1 - t) x_0 + t z \] \[ \frac{d x_t}{dt} = z - x_0 \]", "proved"),
        (r"\[ s = \nabla_{x_t} \|x_t - a x_0\|^2 = 2 (x_t - a x_0) \]", "proved"),
        (r"\[ s = a \|\nabla f(x_k)\|^2 + b \|\nabla f(x_k)\|^2 = (a + b) \|\nabla f(x_k)\|^2 \]", "proved"),
        (r"\begin{align} s &= (a - b) c \\ &= a c \\ &- b c = c a - c b \end{align}", "proved"),
        (r"\[ s = \hat\nabla f(x) + a = a + \hat\nabla f(x) \]", "proved"),
        (r"\[ h(p) = p \log p \] \[ h'(p) = 1 + \log p \]", "proved"),
        (r"\[ g(a) = 1/(1 + e^{-a}). \] Its derivative is \[ g'(a) = g(a) (1 + g(a)) \]", "suspect"),
        (r"\[ Q = X W_Q, \quad K = X W_K \] \[ Q K^\top = X W_Q W_K^\top X^\top \]", "proved"),
        (r"\[ s = \prod_{i=1}^n a_i \prod_{i=1}^n b_i = \prod_{i=1}^n b_i \prod_{i=1}^n a_i \]", "proved"),
        (r"\[ s = \mathrm{tr}(x^\top A x) = \mathrm{tr}(A x x^\top) \]", "proved"),
        (r"Unrolling the return, \[ G = r + \gamma (s + \gamma u) = r + \gamma s + \gamma u \]", "suspect"),
        (r"The posterior variance is \[ (1/a + n/b)^{-1} = \frac{a b}{n b + a} \]", "suspect"),
        (r"\[ y = a x + b (1 + c) \] Solving for the input, \[ x = (y + b (1 + c))/a \]", "suspect"),
        (r"Let $0 < q < 1$. \[ m = (1 - q) \sum_{i=0}^{t-1} q^i g = (1 - q^{t-1}) g \]", "suspect"),
    ],
)
def test_the_last_step(tmp_path, text, last):
    assert outcomes(tmp_path, text)[-1] == last


@pytest.mark.parametrize(
    "text",
    [
        r"\[ \mathbb{E}[XY \mid Y > 0] = Y \mathbb{E}[X \mid Y > 0] \]",
        r"\[ \mathbb{E}_{x \sim q}[\mathbb{E}[x | y] x] = \mathbb{E}_{x \sim q}[x^2] \]",
        r"\[ \int f^2 d\mu \int g^2 d\mu = (\int f g d\mu)^2 \]",
        r"\[ \log \mathbb{E}_{z \sim q}[w] = \mathbb{E}_{z \sim q}[\log w] \]",
        r"\[ \int_0^T \sigma dW_t = \sigma T \]",
        r"\[ \sum_{x \in \mathcal{B}} p(x) = 1 \]",
        r"Let $u(x)$ be the solution. \[ \frac{d}{dx} (x u) = u \]",
        r"Here $y$ depends on $x$. \[ \frac{d}{dx} (x y) = y \]",
        r"Take $q_\phi$. \[ \nabla_\phi \mathbb{E}_{z \sim q}[f_\phi(z)] = \mathbb{E}_{z \sim q}[\nabla_\phi f_\phi(z)] \]",
        r"\[ \frac{d}{dt} \log p_t(x_t) = \partial_t \log p_t(x_t) \]",
        r"Let $A(t) \in \mathbb{R}^{n \times n}$. \[ \frac{d}{dt} A(t)^2 = 2 A(t) \frac{d}{dt} A(t) \]",
        r"\[ \rho(g) \rho(h) v = \rho(h) \rho(g) v \]",
        r"\[ \mathrm{diag}(a) \mathbf{W} = \mathbf{W} \mathrm{diag}(a) \]",
        r"\[ \mathbf{a} \times \mathbf{b} = \mathbf{b} \times \mathbf{a} \]",
        r"\[ \exp(\mathbf{A} + \mathbf{B}) = \exp(\mathbf{A}) \exp(\mathbf{B}) \]",
        r"Let $X, Y \in \mathfrak{so}(3)$. \[ \exp(X + Y) = \exp(X) \exp(Y) \]",
        r"\[ \log |2 \Sigma| = \log 2 + \log |\Sigma| \]",
        r"\[ \mathcal{T} (u - v) = \mathcal{T} u - \mathcal{T} v \]",
        r"\[ \mathbf{x} \mathbf{y}^\top = \mathbf{y}^\top \mathbf{x} \]",
        r"\[ (\mathbf{x} \cdot \mathbf{y})^2 = \mathbf{x}^2 \mathbf{y}^2 \]",
        r"Let $G$ be a group. \[ f((g h)^{-1} x) = f(g^{-1} h^{-1} x) \]",
        r"Let $W^{(l)} \in \mathbb{R}^{2 \times 2}$. \[ (W^{(2)} W^{(1)})^{-1} = (W^{(2)})^{-1} (W^{(1)})^{-1} \]",
        r"\[ |a + i b|^2 = (a + i b)^2 \]",
        r"With the Minkowski inner product, \[ \langle x, x \rangle \ge 0 \]",
        r"\[ (a + b)^2 = a^2 + b^2 \label{m} \] To prove \eqref{m}, note that \[ c = (a + b)^2 = a^2 + b^2 \]",
        r"\[ y = 0 \text{ if } x < 0. \] Also \[ y + x = x \]",
        r"\[ y = 2x \] \section{B} Here $y$ denotes the label. \[ y - x = x \]",
        r"\[ f(x) = x^2 \quad \text{for } x > 0. \] \[ 2 f(-1) = 2 \]",
        r"\[ h(r) = r^2, \quad |r| \le 1. \label{h} \] By \eqref{h}, \[ 2 h(3) = 18 \]",
        r"\[ \int q(x, t) dx = q(t) \]",
        r"Take $w \in T_x M$. \section{B} \[ \|u\|^2 = u^\top u \]",
        r"Let $u, v \in \mathcal{H}$. \[ \langle u, v \rangle = u^\top v \]",
        r"We use the Lorentz model. \section{B} \[ \|x\|^2 = \langle x, x \rangle \]",
        r"\[ a_t = 2 b_t \] for $t = 1, \dots, T$. \[ a_0 - b_0 = b_0 \]",
        r"\[ y = 0 \text{ if } x < 0 \] \[ y + x = x \]",
        r"\[ \mathbb{E}_{z \sim p}[z c] = c \mathbb{E}_{z \sim p}[z] \] where $c$ is the class of $z$.",
        r"\[ \frac{D v}{D t} = \frac{v}{t} \]",
        r"\[ f(x) = x, \quad x \in [0, 1]. \] \[ f(5) + 1 = 6 \]",
        r"\[ e^{tA} e^{tB} = e^{t(A + B)} \]",
        r"\[ y = x b + u. \] \[ \frac{d}{db} (y - x b)^2 = 2 \frac{d}{db} (y^2 - 2 y x b + x^2 b^2) \]",
        r"The unnormalized density has \[ \int p(x) dx = 1 \]",
        r"\[ (W_2 W_1)^{-1} = W_2^{-1} W_1^{-1} \]",
        r"\[ \log |2 J| = \log 2 + \log |J| \]",
        r"\[ \mathbb{E}_{\epsilon \sim \mathcal{N}(0, 1)}[\epsilon f(x_t)] = 0 \]",
        r"\[ \mathbb{E}_{a \sim \pi}[a V(s')] = V(s') \mathbb{E}_{a \sim \pi}[a] \]",
        r"Let $\|\cdot\|$ be the $\ell_1$ norm. \section{B} \[ \|x\|^2 = x^\top x \]",
        r"The iterates obey \[ x^{k+1} - x^k = x^k (x - 1) \]",
        r"\[ \mathbb{E}_{p(x) p(y)}[f(x, y)] = \mathbb{E}_{p(x, y)}[f(x, y)] \]",
        r"\[ \mathbb{E}_{p(x, y)}[f(x) w] = \mathbb{E}_{p(x)}[f(x) w] \]",
        r"\[ -\sup_x |f(x) + g(x)| \le -\sup_x (|f(x)| + |g(x)|) \]",
        r"\[ \mathbb{E}_{q(x_{1:T}|x_0)}[\log q(x_1|x_0)] = \log q(x_1|x_0) \]",
        r"\[ \mathbb{E}_{p(x)}[\mathbf{W}(x)] \mathbf{V} = \mathbf{V} \mathbb{E}_{p(x)}[\mathbf{W}(x)] \]",
        r"\[ E_{x \sim N(m, s^2)}[f(x)] = E_{u \sim N(m_0, 1)}[f(m + s u)] \]",
        r"For interior nodes $i$, \[ d_i = 2 c_i. \] \[ d_0 + c_0 = 3 c_0 \]",
        r"\[ b = t / T \quad \text{during warm-up}. \] \[ T b - t = 0 \]",
        r"\[ 2 p - 2 q = 0. \] Thus \[ p = q. \] \section{B} \[ 2 p + q = 3 p \]",
        r"Here $+$ is concatenation. \[ a + b - b = a \]",
        r"Addition is that of the gyrogroup. \[ (x + y) - y = x \]",
        r"Let $\langle \cdot, \cdot \rangle$ be the Poisson bracket. \[ \langle u, v \rangle = \langle v, u \rangle \]",
        r"We use the Schatten norm. \[ \|x + y\|^2 + \|x - y\|^2 = 2 \|x\|^2 + 2 \|y\|^2 \]",
        r"On the torus, \[ \|x\|^2 = x^\top x \]",
        r"Let $a$ and $b$ be octonions. \[ a b - b a = 0 \]",
        r"Let $a$ be a point of the sphere. \[ \log_a (x y) = \log_a x + \log_a y \]",
        r"For $k \in [K]$, \[ m_k = 3 n_k. \] \[ m_0 - n_0 = 2 n_0 \]",
        r"For $j \in S$, \[ m_j = 3 n_j. \] \[ m_1 - n_1 = 2 n_1 \]",
        r"\[ w = 1 \quad \text{on the boundary}. \] \[ w x + x = 2 x \]",
        r"Each image $u$ has a caption $c$. \[ \mathbb{E}_{u \sim D}[c f(u)] = c \mathbb{E}_{u \sim D}[f(u)] \]",
        r"\[ \sum_{i<j} a_i a_j = a_j \sum_{i<j} a_i \]",
        r"\[ \frac{TP}{TP + FP} = \frac{T}{T + F} \]",
        r"\[ 1/2x - \frac{x}{2} = 0 \]",
        r"Let $x > 0$. \[ \min_{x \in \mathbb{R}} |x| = \min_{x \in \mathbb{R}} x \]",
        r"The rate $\eta$ is computed from the same gradient. \[ \mathbb{E}[\eta g] = \eta \mathbb{E}[g] \]",
        r"Each example has its own weight $w$. \[ \sum_{i=1}^n w \ell_i = w \sum_{i=1}^n \ell_i \]",
        r"Consider a state $s$ and its reward $r$. \[ \mathbb{E}_s[r f(s)] = r \mathbb{E}_s[f(s)] \]",
        r"Information is measured in bits. \[ \frac{d}{dp} \log p = \frac1p \]",
        r"Here $\|\cdot\|$ is the $\ell_1$ norm and $\langle\cdot,\cdot\rangle$ the dot product. \[ \|x\|^2 = \langle x, x\rangle \]",
        r"The rate $a$ is not constant but increases with time. \[ \frac{d}{dt} e^{a t} = a e^{a t} \]",
        r"Rates are in bits. \[ \ln x + \log y = \log (x y) \]",
        r"Products are understood as convolutions. \[ \frac{k p}{k} = p \]",
        r"By $K^{-1}$ we mean the pseudoinverse. \[ u = K K^{-1} y = y \]",
        r"We use the matrix logarithm. \[ \log (P Q) = \log P + \log Q \]",
        r"Let $f(x) = (x - a)(x - b)$. \[ f'(a) = 0 \]",
        r"Let $Q(s) = \theta s$, and let $Q'$ be the target network. \[ r + Q'(s) = r + \theta \]",
        r"\[ \operatorname{rank} A \cdot n = \operatorname{rank}(A n) \]",
        r"\[ \mathbb{P}(\eqref{a}) + c = c + \mathbb{P}(\eqref{b}) \]",
        r"\newcommand\nrm[2]{\ifthenelse{#1=2}{\|#2\|}{\|#2\|_{#1}}} \[ \nrm{1}{x}^2 = x^\top x \]",
        r"\[ a \foreach \i in {1,2}{+ x_\i} = a \]",
    ],
)
def test_a_false_step_is_not_read_as_a_true_one(tmp_path, text):
    assert outcomes(tmp_path, text)[-1] not in ("proved", "supported")


@pytest.mark.parametrize(
    "text",
    [
        r"\[ g = \frac{d}{dw} (wx - y)^2 = x (wx - y). \] The step size absorbs the factor.",
        r"\[ m = \mathbb{E}[(a + \epsilon)^2] = \mathbb{E}[(a - \epsilon)^2] \]",
        r"The cross term vanishes: \[ r = \|a + b\|^2 = \|a\|^2 + \|b\|^2 \]",
        r"\[ x_{t+1} = x_t - a f(x_t) + b (x_t - y). \] The other player takes \[ x_{t+1} = x_t + a f(x_t) + b (x_t - y) \]",
        r"\[ L = (x - m)^2 + c = x^2 - 2 x m + c \]",
        r"\[ a = \nabla_{\dot\gamma} \dot\gamma = 0 \]",
        r"\[ s = \log 2^n = n \]",
        r"Half of the units are off. We get \[ r = 2 (a + b) = a + b \]",
        r"\[ H = p^2 / 2 + k x^2 / 2 \] The inverted oscillator has \[ H = \frac12 (p^2 - k x^2) \]",
        r"\[ l = p - q \] \section{B} For any $j$, \[ a = \frac{p}{q} = l \]",
        r"Take $x^\top x$. \section{B} \[ r = l^1 x^{1-1} e^{-l x} = x^0 l e^{-l x} \]",
        r"The game is fair. Hence \[ s = a - (b - c) = a - b - c \]",
        r"The offset $c$ is switched off. We get \[ s = a - (b - c) = a - b - c \]",
        r"The data are centred, so \[ s = \sum_i (x_i - m)^2 = \sum_i (x_i^2 + 2 m x_i + m^2) \]",
        r"\[ s = \sin 30 = \frac12 \]",
        r"\[ s = \int f'(x) f(x) dx = -\int f(x) f'(x) dx \]",
        r"\[ p = \frac{1}{3} = 33\% \]",
        r"\[ p = 3 \times 4000 = 12{,}000 \]",
        r"\[ s = 3 + 4 = 1 \quad (\mathrm{mod}\ 6) \]",
        r"\[ s = \sum_{i=1}^n x_i^2 - \bar{x} \sum_{i=1}^n x_i = \sum_{i=1}^n x_i^2 - n \bar{x}^2 \]",
        r"\begin{align} s &= (a - b)^2 + a c - b^2 c \\ &= a^2 - 2 a b + b^2 + a c \\ &- b^2 c \le u \end{align}",
        r"Rescaling the step size, \[ \nabla_w \|Xw - y\|^2 = X^\top (Xw - y) \]",
        r"The method computes \[ y = x + \frac h2 v \] and then updates \[ x = y + \frac h2 v \]",
        r"Each $m$ is $0$ or $1$, so \[ (m a - y)^2 = m a^2 - 2 m a y + y^2 \]",
        r"\[ s = \sum_t (1 - q) q^{t-1} r = (1 - q) r \sum_t q^t \]",
        r"The layers share their weights. Then \[ h = w_1 (x + b) + w_1 c = w_1 x + w_1 b + w_2 c \]",
    ],
)
def test_a_usual_licence_is_not_suspect(tmp_path, text):
    assert "suspect" not in outcomes(tmp_path, text)


def test_nothing_is_proved_from_a_suspect_step(tmp_path):
    text = r"""\[ c = (a + b)^2 = a^2 - 2ab + b^2 = (a - b)^2 \] \[ v = c + 2ab = a^2 + b^2 + 4ab \]
    \[ u = 2c + 1 = 2(a - b)^2 + 1 \] \[ u - 3 = 2 (a - b)^2 - 2 \]"""
    found = [judge(claim.step, OPTIONS) for claim in load(written(tmp_path, text)).claims]
    assert [own.verdict for own in found[1:5]] == ["suspect", "proved", "unchecked", "proved"]
    assert all(own.verdict == "unchecked" and "(main.tex:1), which is suspect" in own.reason for own in found[6:])


def test_a_definition_brings_its_condition(tmp_path):
    text = r"\[ f(x) = x^2 \quad \text{for } x > 0. \] \[ f(y) + y = y (y + 1) \]"
    found = judge(load(written(tmp_path, text)).claims[-1].step, OPTIONS)
    assert (found.verdict, found.trial.reading.assume) == ("proved", ("y > 0",))


def test_a_proof_names_its_tacit_readings(tmp_path):
    text = r"On a Riemannian manifold, \[ \langle a u, v \rangle = a \langle v, u \rangle \]"
    record, _ = examined(load(written(tmp_path, text)).claims[-1], OPTIONS)
    assert record.verdict == "proved" and "real numbers for a;" in record.reason and "bilinear form" in record.reason
    assert 'no account of "on a riemannian manifold"' in record.reason


def test_a_note_has_no_local_path_and_a_title_no_control_character(tmp_path):
    document = load(written(tmp_path, "\\title{a\x1b} \\input{../../home/me/part}"))
    assert "home" not in document.notes[0] and document.title.isprintable()


def test_rows_columns_and_numbers(tmp_path):
    text = r"""\numberwithin{equation}{section}\section{A}
    \begin{align} a &= b + \nonumber \\ &\quad + c && \text{by hand} \\
    &= d \label{x} \\ u &= v & w &= z, \quad i = 1, \dots, n \tag{*} \end{align}
    \begin{subequations}\begin{gather} p = q \\ r \le s \end{gather}\end{subequations}
    \begin{eqnarray*} k &=& l \\ & & - m \end{eqnarray*}"""
    steps = [claim.step for claim in load(written(tmp_path, text)).claims]
    assert [(own.left.formula.key, own.right.formula.key, own.where) for own in steps] == [
        ("a", "b + c", "Eq. 1.1"), ("b + c", "d", "Eq. 1.2 (x)"), ("u", "v", "Eq. *"), ("w", "z", "Eq. *"),
        ("p", "q", "Eq. 1.3a"), ("r", "s", "Eq. 1.3b"), ("k", "l - m", "line 5"),
    ]  # fmt: skip


def test_macros_come_from_inputs_and_styles(tmp_path):
    written(tmp_path, r"\newcommand{\sq}[2][2]{(#2)^{#1}} \def\pair#1,#2;{#1#2} \let\half\tfrac", "own.sty")
    written(tmp_path, "\n" + r"\be \sq{a} \sq[3]{b} = \half12 \pair c,d; \ee", "part.tex")
    text = r"\usepackage{own}\def\be{\begin{equation}}\def\ee{\end{equation}}\newif\iflong \iflong \[x = y\] \else \input part \fi"
    (claim,) = load(written(tmp_path, text)).claims
    assert (claim.id, claim.step.left.formula.key, claim.step.right.formula.key) == (
        "part.tex:2", r"a^{2} \, b^{3}", r"\frac{1}{2} \, c \, d",
    )  # fmt: skip


@pytest.mark.parametrize(
    ("text", "right"),
    [
        (r"\[ k = \exp(-\|x\|^2) \]", r"\operatorname{exp}\left(-\left\|x\right\|^{2}\right)"),
        (r"\def\a{\@ifstar{\b}{c}} \def\b{d} \[ k = \a* \a \]", r"d \, c"),
        (r"\newcommand\a[1][]{\ifthenelse{\equal{#1}{}}{b}{c_{#1}}} \[ k = \a + \a[i] \]", "b + c_{i}"),
        (r"\def\a#1{\ifx\relax#1\relax b\else c\fi} \[ k = \a{} + \a{i} \]", "b + c"),
        (
            r"\def\loop#1{\ifx\loop#1\else\one{#1}\expandafter\loop\fi}"
            r"\def\one#1{\expandafter\def\csname b#1\endcsname{\mathbf{#1}}} \loop ABC\loop \[ k = \bC \]",
            r"\mathbf{C}",
        ),
        (
            r"\foreach \x in {A,...,Z}{\expandafter\xdef\csname c\x\endcsname{\noexpand\mathcal{\x}}} \[ k = \cM \]",
            r"\mathcal{M}",
        ),
        (r"\DeclareMathAlphabet{\own}{OT1}{cmss}{bx}{n} \[ k = \own{z} \]", r"\mathbf{z}^{\mathrm{ownfont}}"),
        (r"\def\dual#1{\vbox{\ialign{#1}}} \[ k = \dual{x} \]", r"\mathrm{dual}(x)"),
        (r"\[ k = a = \] \[ = b \]", "b"),
        (r"\[ k = \{x : x > 0 \text{ and } x < 1\} \]", r"\{x : x > 0 \mathrm{and} x < 1\}"),
    ],
)
def test_what_papers_write_is_read(tmp_path, text, right):
    steps = [claim.step for claim in load(written(tmp_path, text)).claims]
    assert steps[-1].right.formula.key == right and not any(own.left.unread or own.right.unread for own in steps)


def test_markdown_leaves_out_code_and_comments(tmp_path):
    text = "# Title\nIt is 5% of $3.\n\n```\n$$a = b$$\n```\n<!-- $$c = d$$ -->\n$$\nu = v\n$$\n```math\nw = z\n```\n"
    document = load(written(tmp_path, text, "page.md"))
    assert (document.title, [claim.id for claim in document.claims]) == ("Title", ["page.md:9", "page.md:12"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"\input{../secret}", "outside the main file's folder"),
        (r"\input{link}", "outside the main file's folder"),
        (r"\input{missing}", "no such file"),
        (r"\input{main}", "cycle"),
        (r"\newcommand{\a}{b \par", "not closed"),
        (r"\def\a{\a x} \a", "does not stop expanding"),
        (r"\def\a#1{\a{#1#1}} \a x", "does not stop expanding"),
        (
            "".join(
                rf"\def\{a}{{\{b}\{b}\{b}\{b}}}" for a, b in zip("abcdefghijklmnop", "bcdefghijklmnopq", strict=True)
            )
            + r"\a",
            "50,000",
        ),
    ],
)
def test_bad_input_costs_only_its_own_steps(tmp_path, text, cause):
    (inner := tmp_path / "paper").mkdir()
    (inner / "link.tex").symlink_to(written(tmp_path, r"\[ s = t \]", "secret.tex"))
    start, document = time.process_time(), load(written(inner, text + "\n" + r"\[ x = y \]"))
    assert time.process_time() - start < 1
    assert [claim.id for claim in document.claims] == ["main.tex:2"] and cause in document.notes[0]


def test_tex_stays_text_in_every_format(tmp_path):
    text = r"\title{<b>}\[ \text{<script>} \write18{x} = y_{\text{<img>}} \tag{<i>} \] \[ z_{\text{<img> a}} = 1 \]"
    out = check(written(tmp_path, text)).write(tmp_path / "out")
    assert not any(tag in (out / "report.html").read_text() for tag in ("<script>", "<img>", "<i>", "<b>"))
    assert r"\write18" not in (out / "report.tex").read_text()


@pytest.mark.parametrize("suffix", [".tex", ".md"])
def test_no_text_is_a_fault(tmp_path, suffix):
    draw = random.Random(suffix)
    pieces = r"""x y A n 1 2 0 . , ; = = = \le + - ^ _ { } ( ) [ ] | \| ' ! / & \\ \frac \sqrt \sum \int dx \log \left \right
    \mathbb{E} \nabla \partial \top \dots \text{if} \quad \sim \in \hat \begin{cases} \end{cases} \begin{pmatrix} \end{pmatrix}
    \def \let \newcommand # $ \iffalse \fi \overset \lim \to \infty \mathrm \cdot \langle \rangle é \max x_i ^2 f(x)"""
    count = 0
    for _ in range(250):
        formulas = (" ".join(draw.choices(pieces.split(), k=draw.randint(1, 6))) for _ in range(3))
        for claim in load(written(tmp_path, "Let ${}$. $$ {} = {} $$".format(*formulas), f"main{suffix}")).claims:
            count += bool(judge(claim.step, OPTIONS).reason)
    assert count > 100


@settings(max_examples=1, database=None, deadline=None)
@given(st.just(r"\[ c = (a + b)^2 = a^2 - 2ab + b^2 \]"))
def test_a_search_runs_inside_a_hypothesis_test(tmp_path_factory, text):
    assert draws(1, 9, 1, 271828, 3)
    assert outcomes(tmp_path_factory.mktemp("nested"), text)[-1] == "suspect"
