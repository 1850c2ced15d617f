"""The commands of LaTeX and its usual packages, by what they mean in a formula."""

from __future__ import annotations

from ...model.syntax import GREEK


def commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


def _all(meaning: str, names: str) -> dict[str, str]:
    return dict.fromkeys(commands(names), meaning)


LETTERS = commands(
    " ".join([*GREEK, *map(str.title, GREEK)])
    + " varepsilon vartheta varphi varrho varsigma varpi varkappa ell hbar imath jmath aleph wp Re Im blacktriangle triangledown"
)
MARKS = commands("emptyset varnothing bullet star dagger ddagger perp top bot circ square diamond triangle sharp flat")
"""Signs that may stand as a name or a label."""
ACCENTS = commands("hat bar tilde vec dot ddot check breve acute grave mathring underline overleftarrow")
BOLD = r"\mathbf"
FONTS = {
    **_all(BOLD, "mathbf bm boldsymbol pmb textbf mathbold bold symbf mathbfit symbfit symbfup mathbfup"),
    **_all(r"\mathbb", "mathbb mathbbm mathds Bbb mathbbold symbb vvmathbb"),
    **_all(r"\mathrm", "mathrm operatorname mathsf mathtt mathup mathop mathsfit symup symrm symsf"),
    **_all(r"\text", "text textrm textnormal textup textsf texttt textsc textit emph mbox hbox"),
    **{name: name for name in commands("mathcal mathscr mathfrak mathit")},
}
SWITCHES = {r"\bf": BOLD, r"\cal": r"\mathcal", **_all(r"\mathrm", "rm sf tt operator@font")}
SIZES = frozenset(
    f"\\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")
) | commands("left right middle mleft mright")
IGNORED = frozenset({" ", "~", "$", "\\ ", r"\,", r"\;", r"\:", r"\!", r"\>", r"\/", r"\-"}) | commands(
    """par displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag relax allowbreak xspace
    displaybreak thinspace medspace thickspace negthinspace enspace enskip hfill small footnotesize scriptsize tiny large
    Large normalsize sffamily rmfamily bfseries itshape normalfont it strut mathstrut qedhere protect hline noindent
    centering boldmath unboldmath ensuremath boxed fbox mathord mathbin mathrel mathopen mathclose mathinner smash
    mathclap mathllap mathrlap lefteqn shoveleft shoveright cancel bcancel xcancel nobreak begingroup endgroup
    IEEEyesnumber IEEEnonumber allowdisplaybreaks expandafter noexpand upshape scshape slshape ttfamily mdseries
    nolinebreak medskip smallskip negmedspace negthickspace bigstrut ignorespaces unskip"""
)
DROPPED = commands(
    """label tag color hspace vspace mspace phantom hphantom vphantom textcolor colorbox mathcolor cancelto scalebox
    raisebox footnote noalign cite citep citet"""
)
"""Each goes with its first argument."""
REFERENCES = commands("eqref ref cref Cref autoref")
ARGUMENTS = {
    **dict.fromkeys(commands("frac binom overset underset"), 2),
    **dict.fromkeys(ACCENTS | commands("sqrt substack pmod xrightarrow") | {"^", "_"}, 1),
}
SYNONYMS = {
    **{chr(ord("α") + k): f"\\{name}" for k, name in enumerate(GREEK)},
    **{chr(ord("Α") + k): f"\\{name.title()}" for k, name in enumerate(GREEK)},
    **{f"\\up{name}": rf"\mathrm{{\{name}}}" for own in GREEK for name in (own, own.title())},
    **{own.title(): own for own in ACCENTS}, r"\hslash": r"\hbar",
    **_all(r"\frac", "dfrac tfrac cfrac nicefrac sfrac"), **_all(r"\binom", "dbinom tbinom"),
    **_all("≤", "le leq leqslant leqq"), **_all("≥", "ge geq geqslant geqq"), **_all("≠", "ne neq"),
    **_all("≔", "coloneqq coloneq triangleq doteq Coloneqq"), **_all("≕", "eqqcolon eqcolon"),
    **_all("≈", "approx simeq approxeq cong asymp"), **_all("~", "sim"), **_all("∈", "in"), **_all("∝", "propto"),
    **_all("→", "to rightarrow longrightarrow mapsto longmapsto downarrow uparrow searrow nearrow"),
    **_all("←", "gets leftarrow longleftarrow"), **_all("<", "lt"), **_all(">", "gt"), **_all("≡", "equiv"),
    **_all("⇒", "Rightarrow Longrightarrow implies therefore Leftarrow Longleftarrow impliedby"),
    **_all("⇔", "Leftrightarrow Longleftrightarrow iff"), **_all(":", "colon vcentcolon"),
    **_all("…", "dots ldots cdots vdots ddots dotsc dotsb dotsm hdots"), **_all("|", "vert"), **_all("‖", "Vert | parallel"),
    **_all(r"\{", "lbrace"), **_all(r"\}", "rbrace"), **_all("[", "lbrack"), **_all("]", "rbrack"),
    **_all("(", "lparen"), **_all(")", "rparen"), **_all(r"\quad", "qquad"), **_all("*", "ast"), **_all("'", "prime"),
    **_all(r"\top", "intercal"), **_all(r"\log", "ln"), **_all(r"\overset", "stackrel"), **_all("/", "div slash"),
    **_all("\\\\", "cr newline"), **_all(r"\cdot", "cdotp"), r"\widehat": r"\hat", r"\widetilde": r"\tilde",
    **_all(r"\bar", "overline widebar overbar"), r"\widecheck": r"\check", r"\overrightarrow": r"\vec", r"\_": "_", r"\'": "'",
    "−": "-", "–": "-", "·": r"\cdot", "⋅": r"\cdot", "×": r"\times", "∞": r"\infty", "∂": r"\partial", "∇": r"\nabla",
    "∑": r"\sum", "∏": r"\prod", "∫": r"\int", "′": "'", "’": "'", "⊤": r"\top", "⟨": r"\langle", "⟩": r"\rangle",
    "ℝ": r"\mathbb{R}", "∼": "~", "∣": r"\mid", "，": ",", "。": ".", "ϵ": r"\epsilon", "ϕ": r"\phi", "⩽": "≤", "⩾": "≥",
}  # fmt: skip
SIGNS = {
    "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≔": ":=", "≕": "=:", "≈": r"\approx", "~": r"\sim", "∈": r"\in", "≡": r"\equiv",
    "∝": r"\propto", "→": r"\to", "←": r"\gets", "|": r"\mid", "‖": r"\|", **{sign: sign for sign in "=<>,;:"},
}  # fmt: skip
"""What may stand between the members of a list, and its LaTeX."""
OTHER_RELATIONS = commands(
    """subset subseteq supset supseteq subsetneq notin ni ll gg prec preceq succ succeq lesssim gtrsim nleq ngeq nless ngtr
    xrightarrow leadsto rightsquigarrow hookrightarrow leftrightarrow rightharpoonup models vdash lessapprox gtrapprox
    succcurlyeq preccurlyeq nsim not"""
)
RELATIONS = frozenset("=<>≤≥≠≔≕≈~∈≡∝→←") | OTHER_RELATIONS
LOOSE_OPERATORS = commands(
    "cup cap oplus ominus wedge vee land lor setminus backslash bmod mod sqcup uplus perp boxplus"
)
"""Operators whose rank beside + is not known. The tight ones bind closer than +."""
TIGHT_OPERATORS = commands("odot otimes circ star oslash bullet diamond boxtimes circledast sharp #") | {"*"}
BRACKETS = {"(": ")", "[": "]", r"\{": r"\}", r"\langle": r"\rangle", r"\lfloor": r"\rfloor", r"\lceil": r"\rceil"}
_INVERTIBLE = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
FUNCTIONS = {
    **{name: name for name in (*_INVERTIBLE, "exp", "log", "cot", "sec", "csc", "coth", "sech", "csch", "erf", "erfc")},
    **{f"{arc}{name}": f"a{name}" for arc in ("a", "ar", "arc") for name in _INVERTIBLE},
    **dict.fromkeys(("tr", "Tr", "trace", "Trace"), "trace"), "ln": "log", "det": "det", "sgn": "sign", "sign": "sign",
}  # fmt: skip
"""The word of the claim language for each."""
BINDERS = commands(
    "max min sup inf lim limsup liminf argmax argmin argsup arginf bigcup bigcap bigoplus bigotimes oint minimize maximize"
)
NAMED = commands("Pr dim ker deg gcd arg hom lg")
"""Functions that have a command, and no meaning here."""
MATRICES = frozenset({"matrix", "pmatrix", "bmatrix", "Bmatrix", "vmatrix", "smallmatrix", "psmallmatrix", "array"})
CONNECTIVES = frozenset(
    """if for when whenever where with and or since because as given otherwise else then so hence thus by iff on in at
    while but s.t. st a.s. a.e. i.e. provided unless""".split()  # noqa: SIM905
)
"""Words that are never the name of a quantity."""
