"""Each word's printed form, and what a reader must be told of it."""

from __future__ import annotations

from typing import NamedTuple

from ....symbolic.catalogue import ENTRIES
from ...model.suite import Conventions

LOOSE, SUM, OPEN, PRODUCT, POWER, SCRIPTED, ATOM = range(7)
"""How tightly a formula holds together. An OPEN one, such as Σ, reaches to the end of its product."""


class Form(NamedTuple):
    """<x> is an argument as it is, and <*> the arguments that the form does not name. <x:p> has brackets if it is a sum,
    <x:a> unless it is one symbol or call, and <x:1> is a position, which counts from 1. The gloss has LaTeX in dollars."""

    latex: str
    level: int
    gloss: str = ""


_STAR = r"$m^{\ast} g$ is the pullback of a metric $g$ by a map $m$"
_FLAT = rf"{_STAR}|$g_{{\mathrm{{Eucl}}}}$ is the Euclidean metric"
_FLOW = r"$\Phi_{a \to b}^{f}$ is the flow of a field $f$ from time $a$ to $b$"
_JACOBIAN = r"$\mathrm{J}$ is the Jacobian"
_DRAWS = r"_{<draw>}\left[<e>\right]"
_LIE = r"$\mathcal{L}$ is the Lie derivative"

FORMS: dict[str, Form] = {
    "exp x": Form("e^{<x>}", POWER),
    "log x base": Form(r"\log_{<base>}(<x>)", ATOM),
    "abs x": Form(r"\left|<x>\right|", ATOM),
    "sqrt x": Form(r"\sqrt{<x>}", ATOM),
    "gamma x": Form(r"\Gamma(<x>)", ATOM, r"$\Gamma$ is the gamma function"),
    "loggamma x": Form(r"\log \Gamma(<x>)", OPEN, r"$\Gamma$ is the gamma function"),
    "digamma x": Form(r"\psi(<x>)", ATOM, r"$\psi$ is the digamma function"),
    "beta a b": Form(r"\mathrm{B}(<a>, <b>)", ATOM, r"$\mathrm{B}$ is the beta function"),
    "factorial n": Form("<n:a>!", POWER),
    "binomial n k": Form(r"\binom{<n>}{<k>}", ATOM),
    "besseli order x": Form("I_{<order>}(<x>)", ATOM, r"$I_{\nu}(x)$ is the modified Bessel function of the first kind"),
    "piecewise condition a b": Form(r"\begin{cases} <a> & \text{if } <condition> \\ <b> & \text{otherwise} \end{cases}", LOOSE),
    "transpose A": Form(r"<A:a>^{\top}", POWER),
    "inv A": Form("<A:a>^{-1}", POWER),
    "pinv A": Form("<A:a>^{+}", POWER, "the superscript + marks the pseudo-inverse"),
    "sqrtm A": Form("<A:a>^{1/2}", POWER),
    "expm A": Form(r"\exp(<A>)", ATOM, "exp of a matrix is the matrix exponential"),
    "logm A": Form(r"\log(<A>)", ATOM, "log of a matrix is its principal logarithm"),
    "eye n": Form("I_{<n>}", SCRIPTED),
    "zeros m": Form(r"\mathbf{0}_{<m>}", SCRIPTED),
    "zeros m n": Form(r"\mathbf{0}_{<m:a> \times <n:a>}", SCRIPTED),
    "ones m": Form(r"\mathbf{1}_{<m>}", SCRIPTED, r"$\mathbf{1}$ has 1 in every entry"),
    "ones m n": Form(r"\mathbf{1}_{<m:a> \times <n:a>}", SCRIPTED, r"$\mathbf{1}$ has 1 in every entry"),
    "hadamard A B": Form(r"<A:a> \odot <B:a>", LOOSE, r"$\odot$ is the product entry by entry"),
    "kron A B": Form(r"<A:a> \otimes <B:a>", LOOSE, r"$\otimes$ is the Kronecker product"),
    "cross u v": Form(r"<u:a> \times <v:a>", LOOSE),
    "outer u v": Form(r"<u:a> <v:a>^{\top}", PRODUCT),
    "dot u v": Form(r"\langle <u>, <v> \rangle", ATOM),
    "dot u v g": Form(r"\langle <u>, <v> \rangle_{<g>}", SCRIPTED),
    "norm v": Form(r"\left\|<v>\right\|", ATOM),
    "norm v g": Form(r"\left\|<v>\right\|_{<g>}", SCRIPTED),
    "frobenius A": Form(r"\left\|<A>\right\|_{F}", SCRIPTED),
    "spectral_norm A": Form(r"\left\|<A>\right\|_{2}", SCRIPTED, "the 2-norm of a matrix is its greatest singular value"),
    "eigenvalues S": Form(r"\lambda(<S>)", ATOM, r"$\lambda$ of a matrix lists its eigenvalues in ascending order"),
    "singular_values A": Form(r"\sigma(<A>)", ATOM, r"$\sigma$ of a matrix lists its singular values in descending order"),
    "spectral_radius A": Form(r"\rho(<A>)", ATOM, r"$\rho$ of a matrix is its spectral radius"),
    "spectral_abscissa A": Form(r"\alpha(<A>)", ATOM, r"$\alpha$ of a matrix is the greatest real part of its eigenvalues"),
    "sum e i a b": Form(r"\sum_{<i> = <a>}^{<b>} <e:p>", OPEN),
    "prod e i a b": Form(r"\prod_{<i> = <a>}^{<b>} <e:a>", OPEN),
    "integrate e t a b": Form(r"\int_{<a>}^{<b>} <e:p> \, d<t>", OPEN),
    "limit e h a": Form(r"\lim_{<h> \to <a>} <e:a>", OPEN),
    "limit e h a side=right": Form(r"\lim_{<h> \downarrow <a>} <e:a>", OPEN),
    "limit e h a side=left": Form(r"\lim_{<h> \uparrow <a>} <e:a>", OPEN),
    "substitute e coords point": Form(r"\left[<e>\right]_{<coords> = <point>}", SCRIPTED),
    "partials e coords": Form(r"\partial_{<coords>} <e:a>", OPEN, r"$\partial_{x}$ lists the partial derivatives by the entries of $x$, on a last index"),
    "jacobian m": Form(r"\mathrm{J}_{<m>}", SCRIPTED, _JACOBIAN),
    "jacobian m x": Form(r"\mathrm{J}_{<x>}(<m>)", ATOM, f"{_JACOBIAN} by the variable in its subscript"),
    "prodint S t a b": Form(r"\mathcal{T}\exp\left(\int_{<a>}^{<b>} <S:p> \, d<t>\right)", ATOM, r"$\mathcal{T}\exp$ is the ordered exponential, with later factors on the left"),
    "prodint S t a b later=right": Form(r"\bar{\mathcal{T}}\exp\left(\int_{<a>}^{<b>} <S:p> \, d<t>\right)", ATOM, r"$\bar{\mathcal{T}}\exp$ is the ordered exponential, with later factors on the right"),
    "O p": Form(r"\mathcal{O}(<p>)", ATOM, r"the variable under $\mathcal{O}$ tends to 0"),
    "approx digits": Form(r"<digits> \text{ (rounded)}", LOOSE),
    "Normal mean variance": Form(r"\mathcal{N}(<mean>, <variance>)", ATOM, r"$\mathcal{N}$ takes the mean and the variance"),
    "E e draw": Form(rf"\mathbb{{E}}{_DRAWS}", ATOM),
    "Var e draw": Form(rf"\operatorname{{Var}}{_DRAWS}", ATOM),
    "Cov e draw": Form(rf"\operatorname{{Cov}}{_DRAWS}", ATOM),
    "Pr e draw": Form(rf"\operatorname{{Pr}}{_DRAWS}", ATOM),
    "law e draw": Form(rf"\operatorname{{Law}}{_DRAWS}", ATOM),
    "pdf P x": Form(r"\operatorname{pdf}(<x>; <P>)", ATOM),
    "cdf P x": Form(r"\operatorname{cdf}(<x>; <P>)", ATOM),
    "entropy P": Form(r"\mathrm{H}(<P>)", ATOM, r"$\mathrm{H}$ is the entropy, in nats"),
    "KL P Q": Form(r"\operatorname{KL}(<P> \parallel <Q>)", ATOM),
    "fisher P parameters": Form(r"\mathcal{I}_{<parameters>}(<P>)", ATOM, r"$\mathcal{I}$ is the Fisher information in the parameters of its subscript"),
    "sde x drift diffusion": Form(r"\left[d<x> = <drift:p> \, \mathrm{dt} + <diffusion:p> \, \mathrm{dW}\right]", ATOM, r"$\mathrm{W}$ is a Brownian motion, in Itô's sense"),
    "sde x drift diffusion time": Form(r"\left[d<x> = <drift:p> \, d<time> + <diffusion:p> \, \mathrm{dW}\right]", ATOM, r"$\mathrm{W}$ is a Brownian motion, in Itô's sense"),
    "transition X t0 t1": Form(r"\operatorname{Law}_{<t0> \to <t1>}(<X>)", ATOM, r"$\operatorname{Law}_{a \to b}$ is a diffusion's law at time $b$, from its state at time $a$"),
    "fokker_planck X p": Form(r"\operatorname{FP}(<p>; <X>)", ATOM, r"$\operatorname{FP}(p; X)$ is the rate at which the diffusion $X$ changes a density $p$, by the Fokker–Planck equation"),
    "metric coords g": Form(r"<g> \text{ in } <coords>", LOOSE),
    "map coords components": Form(r"<coords> \mapsto <components>", LOOSE),
    "field coords components": Form(r"<coords> \mapsto <components>", LOOSE),
    "field coords components time": Form(r"<coords> \mapsto <components> \text{ at time } <time>", LOOSE),
    "compose outer inner": Form(r"<outer:a> \circ <inner:a>", LOOSE),
    "christoffel g": Form(r"\Gamma[<g>]", ATOM, r"$\Gamma[g]$ is the array of the Christoffel symbols of a metric $g$"),
    "sectional g u v": Form(r"\mathrm{K}_{<g>}(<u>, <v>)", ATOM, r"$\mathrm{K}$ is the sectional curvature"),
    "kretschmann g": Form(r"\left\|\operatorname{Riem}(<g>)\right\|^{2}", POWER, "the square of the Riemann tensor Riem is taken with the metric"),
    "pullback m": Form(r"<m:a>^{\ast} g_{\mathrm{Eucl}}", LOOSE, _FLAT),
    "pullback m g": Form(r"<m:a>^{\ast} <g:a>", LOOSE, _STAR),
    "lie f g": Form(r"\mathcal{L}_{<f>} <g:a>", OPEN, _LIE),
    "grad h g": Form(r"\nabla_{<g>} <h:a>", OPEN),
    "hessian h g": Form(r"\nabla^{2}_{<g>} <h:a>", OPEN, r"$\nabla^{2}$ is the Hessian"),
    "laplacian h g": Form(r"\Delta_{<g>} <h:a>", OPEN),
    "div f g": Form(r"\operatorname{div}_{<g>}(<f>)", ATOM),
    "covariant T g": Form(r"\nabla^{<g>}(<T><*>)", ATOM, r"$\nabla^{g}$ is the covariant derivative of a metric $g$, with the new index last"),
    "raise_index T g slot": Form(r"\sharp_{<slot:1>}^{<g>}(<T>)", ATOM, r"$\sharp_{k}^{g}$ raises the $k$th index with the metric $g$"),
    "lower_index T g slot": Form(r"\flat_{<slot:1>}^{<g>}(<T>)", ATOM, r"$\flat_{k}^{g}$ lowers the $k$th index with the metric $g$"),
    "geodesic g v": Form(r"\operatorname{acc}_{<g>}(<v>)", ATOM, r"$\operatorname{acc}_{g}(v)$ is the acceleration $-\Gamma^{k}_{ij} v^{i} v^{j}$ of a geodesic with the velocity $v$"),
    "change_coordinates T m": Form(r"<m:a>^{\ast}(<T><*>)", LOOSE, r"$m^{\ast}(T)$ is a tensor $T$ in new coordinates, where the map $m$ gives the old ones"),
    "exp_map M x v": Form(r"\operatorname{Exp}_{<x>}^{<M>}(<v>)", ATOM, "Exp is the Riemannian exponential map"),
    "log_map M x y": Form(r"\operatorname{Log}_{<x>}^{<M>}(<y>)", ATOM, "Log is the Riemannian logarithm"),
    "distance M x y": Form(r"\operatorname{dist}_{<M>}(<x>, <y>)", ATOM, "dist is the geodesic distance"),
    "transport M x y v": Form(r"\operatorname{PT}_{<x> \to <y>}^{<M>}(<v>)", ATOM, "PT is parallel transport along the geodesic"),
    "inner M x u v": Form(r"\langle <u>, <v> \rangle_{<x>}^{<M>}", POWER, r"$\langle u, v \rangle_{x}^{M}$ is the inner product of a space $M$ at $x$"),
    "flow f t0 t1": Form(r"\Phi_{<t0> \to <t1>}^{<f>}", POWER, _FLOW),
    "homogeneous_ricci L g": Form(r"\operatorname{Ric}_{<L>}(<g>)", ATOM, r"$\operatorname{Ric}_{L}$ is the Ricci tensor of an invariant metric on a Lie algebra $L$"),
    "ricci_flow L g t": Form(r"\operatorname{RF}_{<t>}^{<L>}(<g>)", ATOM, r"$\operatorname{RF}_{t}^{L}(g)$ is the Ricci flow on a Lie algebra $L$ from the metric $g$, at time $t$"),
    "extinction_time L g": Form(r"T_{\mathrm{ext}}^{<L>}(<g>)", ATOM, r"$T_{\mathrm{ext}}^{L}(g)$ is the time at which the Ricci flow from $g$ on a Lie algebra $L$ ends"),
    "soliton_constant L g": Form(r"\lambda_{\mathrm{sol}}^{<L>}(<g>)", ATOM, r"a soliton $g$ on a Lie algebra has $g^{-1} \operatorname{Ric} = \lambda_{\mathrm{sol}} I + D_{\mathrm{sol}}$, with a derivation $D_{\mathrm{sol}}$"),
    "soliton_derivation L g": Form(r"D_{\mathrm{sol}}^{<L>}(<g>)", ATOM, r"a soliton $g$ on a Lie algebra has $g^{-1} \operatorname{Ric} = \lambda_{\mathrm{sol}} I + D_{\mathrm{sol}}$, with a derivation $D_{\mathrm{sol}}$"),
    "derivation_defect L D": Form(r"\operatorname{defect}_{<L>}(<D>)", ATOM, r"$\operatorname{defect}(D)$ is the array of $D[x, y] - [Dx, y] - [x, Dy]$, which is zero for a derivation"),
    "order e n": Form(r"\operatorname{order}_{<n> \to \infty}(<e>)", ATOM, "order is the measured order of convergence to 0, or 0 if there is none"),
    "flow_metric f t T": Form(r"(\Phi_{<t> \to <T>}^{<f>})^{\ast} g_{\mathrm{Eucl}}", LOOSE, f"{_FLOW}|{_FLAT}"),
    "flow_metric f t T output": Form(r"(\Phi_{<t> \to <T>}^{<f>})^{\ast} <output:a>", LOOSE, f"{_FLOW}|{_STAR}"),
    "network_ricci f t T": Form(r"\mathcal{P}_{<t> \to <T>}(<f><*>)", ATOM, r"$\mathcal{P}_{a \to b}(f)$ is the limit of $(g - J^{\top} g J)/(2 \delta t)$ for the Jacobian $J$ of a step $\delta t$ of $f$, where $g$ is the output metric pulled back from time $b$ to $a$"),
    "layer_metric layers": Form(r"g_{\mathrm{layers}}(<layers><*>)", ATOM, r"$g_{\mathrm{layers}}$ is the output metric, pulled back through the layers one by one"),
    "exp_metric source": Form(r"g_{\mathrm{exp}}(<source><*>)", ATOM, r"$g_{\mathrm{exp}}$ is $g(T) \exp \int_{T}^{t} (JJ - I)/\delta t$, for the output metric $g(T)$ and the steps' Jacobians $J$"),
    "statistic experiment name": Form(r"<name>(<experiment>)", ATOM, "a statistic of a training experiment has a value for each seed"),
}  # fmt: skip
"""By a word and the parameters that it was given. Several glosses stand between bars."""

OPTIONS = {
    "network_ricci reading=matrix": r"the matrix reading has $J^{\top} J g$ for $J^{\top} g J$",
    "network_ricci reading=lie": r"the lie reading is $-\frac{1}{2}$ times the Lie derivative of $g$ along $f$",
    "network_ricci step": r"step is a finite $\delta t$",
    "exp_metric reading=matrix": r"the matrix reading takes $JJ$ for $J^{\top} J$",
    "exp_metric direction=forward": "forward integrates from $t$ to $T$",
    "exp_metric combine=product": "product keeps the ordered product in place of the exponential",
    **{f"{word} slots": "slots has u for each upper index and d for each lower one" for word in ("covariant", "change_coordinates")},
}  # fmt: skip
"""The gloss for an option that is not at its default."""

_FAMILIAR = """sin cos tan cot sec csc sinh cosh tanh coth sech csch exp log erf erfc min max diag det rank mean softmax
Uniform Beta Dirichlet Bernoulli Binomial Poisson Exponential Gamma"""
NAMES: dict[str, tuple[str, str]] = {
    **{name: (name, "") for name in _FAMILIAR.split()},
    **{f"a{name}": (f"arc{name}", "") for name in ("sin", "cos", "tan")},
    **{f"a{name}": (f"ar{name}", "") for name in ("sinh", "cosh", "tanh")},
    "trace": ("tr", ""), "sign": ("sgn", ""), "relu": ("ReLU", ""), "adjugate": ("adj", "adj is the adjugate"),
    "riemann": ("Riem", "Riem is the Riemann tensor"),
    "ricci": ("Ric", "Ric is the Ricci tensor"),
    "scalar": ("Scal", "Scal is the scalar curvature"),
    "einstein": ("Ein", "Ein is the Einstein tensor"),
    "weyl": ("Weyl", "Weyl is the trace-free part of the Riemann tensor"),
    **{name: (name, gloss) for name, gloss in {
        "sigmoid": r"$\operatorname{sigmoid}(x) = 1/(1 + \exp(-x))$",
        "softplus": r"$\operatorname{softplus}(x) = \log(1 + \exp(x))$",
        "logsumexp": r"$\operatorname{logsumexp}(v) = \log \sum_{i} \exp(v_{i})$",
        "sum": "sum adds all the entries",
        "prod": "prod multiplies all the entries",
        "vec": "vec stacks the columns",
        "block": "block joins arrays into one",
        "compose": "compose applies its maps from the last to the first",
        "Laplace": "Laplace takes the mean and the scale",
        "Categorical": r"$\operatorname{Categorical}(p)$ is $k = 0, 1, \ldots$ with the probability $p_{k + 1}$",
        "Density": "Density takes a density, its variable and any ends of its support",
        "layers": r"$\operatorname{layers}(f, a, b, n)$ lists the $n$ Euler steps of a field $f$ from time $a$ to $b$",
        "steps": r"$\operatorname{steps}(f, a, b, n)$ lists the exact flows of a field $f$ over $n$ equal parts of the time from $a$ to $b$",
        "Symmetric": "", "Diagonal": "", "Orthogonal": "",
        "Skew": "Skew is the set of antisymmetric matrices",
        "PSD": "PSD is the set of symmetric positive semidefinite matrices",
        "SPD": "SPD is the space of symmetric positive definite matrices|SPD has the affine-invariant metric",
        "SO": "SO is the group of rotations",
        "Simplex": "Simplex is the set of probability vectors",
        "Sphere": r"$\operatorname{Sphere}(n)$ is the unit sphere in $\mathbb{R}^{n}$",
        "Poincare": r"$\operatorname{Poincare}(n, c)$ is the Poincaré ball in $\mathbb{R}^{n}$ of curvature $-c$",
        "Lorentz": r"$\operatorname{Lorentz}(n)$ is the hyperboloid in $\mathbb{R}^{n}$, whose first entry is the time",
    }.items()},
}  # fmt: skip
"""Ordinary functions, by the name that stands before their arguments, and their gloss."""


def with_conventions(gloss: str, own: Conventions) -> str:
    """That of a curvature, with the order of its indices and its sign."""
    formula = r"\partial_{i} \Gamma^{l}_{jk} - \partial_{j} \Gamma^{l}_{ik} + \Gamma^{p}_{jk} \Gamma^{l}_{ip} - \Gamma^{p}_{ik} \Gamma^{l}_{jp}"
    formula = formula if own.riemann_sign > 0 else f"-({formula})"
    riemann = f" $R^{{l}}_{{ijk}} = {formula}$, with its indices in the order ${', '.join(own.riemann_slots)}$"
    ricci = ", with the sign that makes a sphere's curvature negative" * (own.ricci_sign < 0)
    endings = {
        FORMS["christoffel g"].gloss: rf", with the indices of $\Gamma^{{k}}_{{ij}}$ in the order ${', '.join(own.christoffel_slots)}$",
        FORMS["homogeneous_ricci L g"].gloss: ricci,
        **{NAMES[word][1]: riemann for word in ("riemann", "weyl")},
        **{NAMES[word][1]: ricci for word in ("ricci", "scalar", "einstein")},
    }  # fmt: skip
    return gloss + endings.get(gloss, "")


for _name, _entry in ENTRIES.items():
    _sign = r"g_{\mathrm{" + _name.replace("_", r"\ ") + "}}"
    _parameters = "".join(f", then {own}" for own in [", ".join(_entry.parameters)] if own)
    FORMS[f"{_name} coords"] = Form(
        f"{_sign}(<coords><*>)",
        ATOM,
        f"${_sign}$ takes the coordinates ({', '.join(_entry.letters)}{', …' * _entry.any_dimension}){_parameters}: "
        + _entry.description[0].lower()
        + _entry.description[1:],
    )
