"""The report's formats, and the folder that they go to."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from claims import HEADER, check_text
from egregium.verify import InputError
from egregium.verify.model.options import Options
from egregium.verify.model.record import Attachment, Hint, Witness, to_json
from egregium.verify.readers.inline import Context, suite_for
from egregium.verify.report import files, findings, formats, notation, paragraphs
from egregium.verify.report.markup import markdown, mathml
from egregium.verify.run import runner
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

HOSTILE = "<script>alert(1)</script> [link](http://localhost) | `x` \x1b[2J ]]> \\input{secret} % $ ^^5c {{ 1 }} Γᵏ é ő 名 🙂 𝔭"
NAMES = ["x_", "_", "a__b__c", "x_1_2", "xhat", "ξ_β", "名", "lambda", "O", "é"]
IDS = ["../../escape", "/absolute", "A", "a", "sympy", "random", "nul", "<b>&_%#"]
SUITE = f"""title = {json.dumps(HOSTILE, ensure_ascii=False)}
says = {json.dumps(HOSTILE * 30, ensure_ascii=False)}
{HEADER.replace("[define]", "".join(f'"{name}" = "real"{chr(10)}' for name in NAMES) + "[define]")}
[[claim]]
id = "misprint"
where = {json.dumps(HOSTILE, ensure_ascii=False)}
says = {json.dumps(HOSTILE, ensure_ascii=False)}
check = "sqrt(x^2)/2*3 == 1.5e0x"
repair = "sqrt(x^2) == abs(x)"
expect = "refuted"
[[claim]]
id = "names"
check = "{" + ".join(f"{name}^2" for name in NAMES)} + einsum('ii->', A)*f == 0"
[[claim]]
id = "wide"
check = "christoffel(bumpy) == christoffel(bumpy)"
[[claim]]
id = "prose"
unchecked = {json.dumps(HOSTILE, ensure_ascii=False)}
{"".join(f'[[claim]]{chr(10)}id = "{name}"{chr(10)}check = "1 == 2"{chr(10)}expect = "refuted"{chr(10)}' for name in IDS)}
[[table]]
title = "[1] & 2"
claims = ["wide"]
at = {{ x = 1, y = 2 }}
"""


@pytest.fixture(scope="module")
def report():
    return check_text(SUITE, exact_only=True)


@pytest.fixture
def folder(report, tmp_path):
    report.write(tmp_path / "out")
    return tmp_path / "out"


def program(*names):
    """CI installs these, so there a missing one is a failure."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found and not os.environ.get("EGREGIUM_ALL_TESTS"):
        pytest.skip(f"{names[0]} is not installed")
    return found


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_users_text_stays_text_and_no_path_is_recorded(folder):
    tags, parser, written = set(), HTMLParser(), snapshot(folder)
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.feed(written["report.html"].decode())
    assert {"math", "svg"} <= tags and not {"script", "b"} & tags
    marked = (written["report.md"] + written["review.md"]).decode()
    assert "<script" not in marked and "](" not in marked and "\x1b" not in marked and "&#" not in marked
    assert rb"\input" not in written["report.tex"] and written["report.tex"].isascii()
    assert not [name for name, data in written.items() if b"/tmp" in data or b"claims.toml" in data]


def test_an_id_cannot_steer_a_file(report, folder):
    paths = [report[name].record["reproducer"] for name in IDS]
    stems = ["escape", "absolute", "A", "a-2", "sympy-2", "random-2", "nul-2", "b"]
    assert paths == [f"reproduce/{stem}.py" for stem in stems]
    assert list(folder.parent.iterdir()) == [folder] and all((folder / path).is_file() for path in paths)


def test_a_refutation_has_its_paragraph(folder):
    quoted = next(
        line for line in (folder / "report.md").read_text(encoding="utf-8").splitlines() if line.startswith(">")
    )
    for part in (
        r"$\frac{\sqrt{x^{2}}}{2} \cdot 3 = (1.5 \times 10^{0}) x$ for $x \in \mathbb{R}$",
        "At $x = -1$",
        "certifies",
        r"proved instead: $\sqrt{x^{2}} = \left\vert x\right\vert$ for $x \in \mathbb{R}$",
    ):
        assert part in quoted


def test_a_review_is_cut_to_length_between_findings(report):
    first = report["misprint"].content
    many = replace(report.content, claims=[replace(first, id=f"c{k}", says="See [1].", where=None) for k in range(90)])
    text = formats.render("review.md", report=many)
    shown, rest = len(re.findall(r"^\*\*\d+\. ", text, re.MULTILINE)), re.search(r"(\d+) more findings", text)[1]
    assert 4500 < len(text) <= 5000 and shown + int(rest) == 90
    assert "See [1]." in text and "&#" not in text and "authors" in text


def test_statements_fold_their_claims_and_hide_no_surprise():
    claims = {
        "a": 'check = "k == 1"\neach = { k = [1, 2] }',
        "b": 'check = "0 < 0"\nrepair = "0 <= 0"\nexpect = "refuted"\nrank = 1\ntitle = "Strict"\nbecause = "A tie."',
        "control": 'check = "1 == 1"\nunder = "b"',
        "surprise": 'check = "[1, 2] == [1, 3]"\nunder = "b"',
    }
    found = check_text("".join(f'[[claim]]\nid = "{name}"\n{own}\n' for name, own in claims.items()), exact_only=True)
    every = findings.statements(found.content)
    assert [(own.heading, [other.id for other in own.folded]) for own in findings.ranked(every)] == [
        ("Strict", ["control"]),
        ("a[2]", ["a[1]"]),
        ("surprise", []),
    ]
    assert findings.opening(found.content, every) == "All 3 statements are refuted by a counterexample."
    assert "both 0, so the strict inequality fails" in str(found["b"]) and "the 2nd entry" in str(found["surprise"])
    assert "A tie. This is proved instead: 0 \\le 0." in "".join(paragraphs.finding(every[1]))


def test_markdown_gives_back_a_users_text_as_text():
    for text in (
        HOSTILE.replace("\x1b", ""),
        "&#95; a_b _c_ *d* ![e](f) www.g.h @i $j$ \\(k\\) ~~l~~",
        "1. [m]: n",
        "# o",
        "> p",
    ):
        (_, inline, _) = MarkdownIt("commonmark").enable("strikethrough").parse(markdown.text(text))
        assert {own.type for own in inline.children} <= {"text", "code_inline"} and "&#" not in markdown.text(text)
        assert "".join(own.content for own in inline.children) == text


@pytest.mark.parametrize(
    ("latex", "text"),
    [(r"{\left(\frac{W}{2}\right)}^{2}", "(((W)/(2)))2"), (r"2 \sqrt{W} e^{W}", "2(√(W))(e^(W))")],
)
def test_a_formula_that_is_too_wide_is_written_in_a_line(latex, text):
    wide = "+".join("abcdfghijklmnopqrstuvwxyz")
    markup = mathml.mathml(latex.replace("W", wide))
    assert markup.striptags() == text.replace("W", wide) and "<wbr>" in markup


def test_junit(folder):
    (suite,) = root = ElementTree.parse(folder / "junit.xml").getroot()
    assert set(root.attrib) <= {"name", "time", "tests", "failures", "errors"}  # all that junit-10.xsd allows there
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["13", "1", "0", "1"]
    assert "the left side is" in suite.find("testcase[@name='names']/failure").get("message")


def test_latex_compiles(folder):
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "report.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]


OVERFLOWING = """[...document.querySelectorAll('math, code, td')].filter(own => {
    const edge = Math.min(innerWidth, own.parentElement.closest('dd, td, body').getBoundingClientRect().right);
    return own.checkVisibility() && own.getBoundingClientRect().right > edge + 1;
}).map(own => own.textContent)"""


def test_in_a_browser(folder):
    executable, requests = program("chromium", "chromium-browser", "google-chrome"), []
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=executable).new_page(viewport={"width": 360, "height": 700})
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "report.html").as_uri())
        assert requests == [page.url]
        assert page.locator("mfrac").first.bounding_box()["height"] > 24
        page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
        assert page.evaluate(OVERFLOWING) == [] and page.evaluate("document.documentElement.scrollWidth") <= 360
        page.get_by_label("proved 1").check()
        assert [page.locator(f"{tag}[data-verdict]:visible").count() for tag in ("tr", "section")] == [1, 1]

        def paper():
            return page.evaluate("getComputedStyle(document.body).backgroundColor")

        light = paper()
        page.emulate_media(color_scheme="dark")
        assert paper() != light
        page.emulate_media(media="print")
        assert paper() == light and not page.locator("fieldset").is_visible()
        page.get_by_label("all 12").evaluate("own => own.click()")
        page.set_viewport_size({"width": 672, "height": 700})  # A4 within its margins
        assert page.evaluate(OVERFLOWING) == []


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("a/b*c == 0.798", r"\frac{{a}}{{b}} \cdot {c} = 0.798"),
        ("-x^2 <= r(1 - x)", r"{-}{{x}}^{2} \le {r} \cdot (1 - {x})"),
        ("2^(x + 1) == f(θ_1)", r"{2}^{{x} + 1} = {f}({\theta_{1}})"),
        ("x - (y - 1/3) == 1e-40*-x", r"{x} - \left({y} - \frac{1}{3}\right) = 1{\times}10^{-40} \cdot ({-}{x})"),
        ("([x] @ [y])*A @ A == 0", r"([{x}] \cdot [{y}]) \cdot {A} \cdot {A} = 0"),
        ("max(sqrt(h), A[0, 1]) == trace(A)", r"\mathrm{max}(\sqrt{{h}}, {A_{0,1}}) = \mathrm{trace}({A})"),
        (
            "metric([x], dx^2)[x, x] == f'",
            r"{\mathrm{metric}([{x}], {{\mathit{dx}}}^{2})}_{0, 0} = \mathrm{diff}({f}({x}), {x})",
        ),
    ],
)
def test_the_parsed_formula_is_the_tree_that_was_checked(text, latex):
    names = Context({"f": {"of": ["x"]}, "A": {"shape": [2, 2]}}, {"h": "x^2 + 1"})
    claim = suite_for(text, names, Options()).claims[0]
    found = notation.parsed(replace(claim, check="0 == 1"))
    assert (found.check, found.definitions) == (latex, {"h": "{{x}}^{2} + 1"} if "(h)" in text else {})


def test_a_draw_is_never_shown_by_its_first_outcome():
    claim = suite_for("E(k^2 + x, k ~ Bernoulli(1/2)) == 0", Context({}, {}), Options()).claims[0]
    assert notation.parsed(claim).check is None


def test_a_second_run_keeps_edits_and_others_files_and_drops_its_own_stale_ones(folder):
    edited = (folder / "report.md").read_bytes() + b"My notes"
    (folder / "report.md").write_bytes(edited)
    (folder / "reproduce" / "mine.py").write_text("1")
    check_text('[[claim]]\nid = "c"\ncheck = "1 == 1"', exact_only=True).write(folder)
    written = snapshot(folder)
    assert set(written) == {*files.NAMES, "report.edited-1.md", "reproduce/mine.py", "proofs/c.json"}
    assert written["report.edited-1.md"] == edited


THREE = "".join(f'[[claim]]\nid = "{name}"\ncheck = "1 == {value}"\n' for name, value in (("a", 2), ("b", 1), ("c", 1)))


@pytest.fixture(scope="module")
def parts():
    return {only: check_text(THREE, exact_only=True, only=list(only)) for only in ("", "b", "c", "bc", "abc")}


def test_a_subset_says_so_in_every_format(parts, tmp_path):
    written = snapshot(parts["b"].write(tmp_path))
    del written["proofs/b.json"]
    assert json.loads(written.pop("report.json"))["subset"] == {"only": ["b"], "total": 3}
    for text in [*map(bytes.decode, written.values()), repr(parts["b"]), parts["b"]._repr_html_()]:
        assert "subset" in text and "(1 of 3)" in text and "No counterexample to any" not in text
    assert parts["abc"].record == parts[""].record


@pytest.mark.parametrize(
    ("first", "second", "place"), [("", "b", "subset"), ("bc", "b", "subset"), ("b", "c", ""), ("b", "", "")]
)
def test_a_subset_replaces_no_fuller_report(first, second, place, parts, tmp_path):
    parts[first].write(tmp_path)
    assert parts[second].write(tmp_path) == tmp_path / place
    assert len(json.loads((tmp_path / "report.json").read_bytes())["claims"]) == len(parts[first if place else second])


def test_a_report_whose_record_is_gone_is_not_replaced_by_a_subset(parts, tmp_path):
    (parts[""].write(tmp_path) / "report.json").unlink()
    assert parts["b"].write(tmp_path) == tmp_path / "subset"


@pytest.mark.parametrize(
    ("name", "between"),
    [("reproduce/a.py", "subset"), ("reproduce/a.py", "other suite"), ("report.md", "no record"), ("report.json", "")],
)
def test_an_edit_is_kept_and_announced(name, between, parts, tmp_path, caplog):
    path = parts[""].write(tmp_path) / name
    edited = path.read_bytes().replace(b"1 == 2", b"1 == 2, see my note")
    path.write_bytes(edited)
    if between == "subset":
        parts["b"].write(tmp_path)
    elif between == "other suite":
        check_text('[[claim]]\nid = "c"\ncheck = "1 == 1"', exact_only=True).write(tmp_path)
    elif between == "no record":
        (tmp_path / "report.json").unlink()
    parts[""].write(tmp_path)
    (kept,) = tmp_path.rglob("*.edited-*")
    assert kept.read_bytes() == edited != path.read_bytes() and f"kept as {kept.name}" in caplog.text


def test_a_certificate_is_named_kept_and_removed_like_a_script(monkeypatch, tmp_path):
    def certified(*arguments):
        for outcome in outcomes(*arguments):
            yield replace(outcome, attached={**outcome.attached, Attachment.CERTIFICATE: '{"generator":"Egregium"}'})

    outcomes, ids = runner.outcomes, ["../up", "trace", "nul", "Trace"]
    monkeypatch.setattr(runner, "outcomes", certified)
    report = check_text("".join(f'[[claim]]\nid = "{name}"\ncheck = "1 == 2"\n' for name in ids), exact_only=True)
    paths = [f"proofs/{stem}.json" for stem in ("up", "trace", "nul-2", "Trace-2")]
    assert [claim["certificate"] for claim in report.record["claims"]] == paths
    assert {*paths, "reproduce/trace-2.py"} <= set(snapshot(report.write(tmp_path)))
    (tmp_path / paths[0]).write_text('{"generator": "Egregium", "note": "mine"}')
    report.write(tmp_path)
    monkeypatch.undo()
    plain = check_text('[[claim]]\nid = "c"\ncheck = "1 == 1"', exact_only=True)
    assert set(snapshot(plain.write(tmp_path))) == {*files.NAMES, "proofs/up.edited-1.json", "proofs/c.json"}


def test_the_record_in_python_is_the_one_in_the_file(report, folder):
    written = json.loads((folder / "report.json").read_bytes())
    assert {key: written[key] for key in written if key not in ("files", "digest")} == report.record
    assert [result.record for result in report.values()] == written["claims"]
    assert report["misprint"].witness["point"] == {"x": "-1"}


def test_an_optional_key_is_left_out_only_at_its_default():
    assert to_json(Hint("factor", "2")) == {"kind": "factor", "value": "2"}
    assert to_json(Hint("factor", "2", proved=False))["proved"] is False
    gap = {"component": [], "left": "1", "right": "2", "difference": "1", "error": 0.0, "certified": True}
    assert to_json(Witness(point={}, **gap, left_exact=None)) == {"point": {}, **gap, "left_exact": None}


def test_a_record_of_an_earlier_version_is_replaced_without_a_copy(parts, tmp_path):
    path = parts["b"].write(tmp_path) / "report.json"
    record = json.loads(path.read_bytes())
    path.write_text(json.dumps({key: record[key] for key in record if key not in ("digest", "subset")}))
    assert set(snapshot(parts[""].write(tmp_path))) == {
        *files.NAMES,
        "reproduce/a.py",
        "proofs/b.json",
        "proofs/c.json",
    }


def test_a_failed_write_leaves_the_last_report(folder, monkeypatch):
    before, write = snapshot(folder), Path.write_bytes

    def full(path, data):
        if b'"format": 1' in data:
            raise OSError(28, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(InputError, match="No space"):
        check_text('[[claim]]\nid = "c"\ncheck = "1 == 1"', exact_only=True).write(folder)
    assert snapshot(folder) == before


def test_a_notebook_shows_a_result_and_a_report(report):
    assert "<math" in report["misprint"]._repr_html_() and "<script" not in report._repr_html_()


@pytest.mark.parametrize("line", ['under = "c"', 'under = "other"', "rank = 0", "rank = true", 'rank = "first"'])
def test_a_wrong_rank_or_statement_is_a_mistake(line):
    with pytest.raises(InputError, match=line.split()[0]):
        check_text(f'[[claim]]\nid = "c"\ncheck = "1 == 1"\n{line}', exact_only=True)
