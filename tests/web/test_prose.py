"""Markdown with formulas: what is drawn, what stays text, and that nothing else gets in."""

import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from competition.web.formulas import MAX_DEPTH, MAX_LENGTH
from competition.web.prose import as_html
from tests.leaks.markup import faults_in

HALF = "<mfrac><mrow><mi>a</mi></mrow><mrow><mn>2</mn></mrow></mfrac>"


def text_of(page):
    return unescape(re.sub("<[^>]*>", "", page)).strip()


@pytest.mark.parametrize(
    ("source", "display"),
    [
        ("So $%s$.", "inline"),
        ("the $%s$th", "inline"),
        (r"So \(%s\).", "inline"),
        ("| a |\n|-|\n| $%s$ |", "inline"),
        ("So $$%s$$ holds.", "block"),
        ("So\n$$\n%s\n+ b\n- c\n$$\nholds.", "block"),
        ("- So\n  \\[\n  %s\n  + b\n  \\]", "block"),
        ("> $$\n> %s\n> $$", "block"),
        *(
            (f"\\begin{{{name}}}\n%s\n\\end{{{name}}}", "block")
            for name in (
                "equation",
                "align*",
                "aligned",
                "gather",
                "multline",
                "eqnarray",
                "pmatrix",
                "cases",
            )
        ),
    ],
)
def test_each_way_to_write_a_formula(source, display):
    page = as_html(source % r"\frac{a}{2}")
    assert HALF in page
    assert re.findall('<math display="(.*?)"', page) == [display]
    assert not set(text_of(page)) & set("$\\>")


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and $10.",
        "From $5-$10, or 5$ and 10$.",
        "About $5,000 in US$ terms",
        "Pay $10, then use train$wage and test$wage.",
        "fit$coef[1]$x and (a)$b$",
        "$ 5 or $ 6",
    ],
)
def test_prices_and_r_stay_text(text):
    assert as_html(text) == f"<p>{text}</p>\n"


def test_code_and_escaped_dollars_stay_text():
    assert "<math" not in as_html("`$x$` \\$x\\$ $5: `a$ b`\n\n    $$x$$\n\n```\n$$x$$\n```")


@pytest.mark.parametrize(
    ("latex", "signs"),
    [
        (r"\boldsymbol{\beta} \mathbf{X1} \mathbb{RE} \mathcal{LN}", "𝜷𝐗𝟏ℝ𝔼ℒ𝒩"),
        (r"\hat y \sim a<b", "yˆ∼a<b"),
        (r"\text{<b>&}", "<b>&"),
        (r"\begin{align} a &= b \label{x} \\[2pt] c &= d \tag{7} \end{align}", "a=bc=d(7)"),
        (r"\arg\min_b \lVert b \rVert", "argminb‖b‖"),
    ],
)
def test_latex_signs_become_their_characters(latex, signs):
    page = as_html(f"$${latex}$$")
    assert "<math" in page
    assert text_of(page) == signs


@pytest.mark.parametrize(
    "latex",
    [
        r"\frac{1}",
        "x^",
        r"\left( x",
        r"\nosuch x",
        r"\sqrt{<b>",
        r"\begin{matrix} a",
        "x+" * MAX_LENGTH + "x",
        "{" * (MAX_DEPTH + 1) + "x" + "}" * (MAX_DEPTH + 1),
        "{" * 990 + "x" + "}" * 990,
        r"\def\a{\a\a}\a",
        r"\\\[1pt]def\a{x}\a",
        r"\newcommand{\a}[1]{#1#1}" + r"\a{" * 30 + "x" + "}" * 30,
        r"\sideset{_a}{_b}{" * 12 + "x" + "}" * 12,
    ],
    ids=lambda latex: latex[:20],
)
def test_what_cannot_be_drawn_stays_as_typed(latex):
    page = as_html(f"${latex}$")
    assert page.startswith("<p><code>")
    assert text_of(page) == f"${latex}$"


PIECES = r"""
    $ $$ \( \) \[ \] { } ^ _ & \\ ' x 1 \frac \sqrt \left( \right) \hat \mathbf \begin{matrix} \end{matrix}
    \href{javascript:run()} \style{color:red} \class{notice} \color{red} \rule{9in}{9in} \hspace{99em}
    \text{</math><script>run()</script>} \text{&lt;img&gt;} \unicode{3C} \unicode{D800} \hspace{"onclick=}
"""


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=8))
def test_a_formula_brings_no_script_style_link_or_great_size(pieces):
    page = as_html(f"$${' '.join(pieces)}$$")
    assert faults_in(page) == []
    tags = " ".join(re.findall("<[^>]*>", page.encode().decode()))
    assert not re.search(r"href|color|notice|<img|99em|9in", tags)


def test_headings_tables_and_code_fit_the_page():
    page = as_html("### A\n###### B\n# C\n\n| n |\n|-:|\n| 1 |\n\n    code")
    assert re.findall(r"<h(\d)>", page) == ["2", "3", "2"]
    for part in ('<table tabindex="0">', '<td class="number">', '<pre tabindex="0">'):
        assert part in page


def test_a_picture_becomes_a_link():
    page = as_html("![A <plot>](https://example.org/a.png)")
    assert '<a href="https://example.org/a.png" rel="noopener noreferrer">A &lt;plot&gt;</a>' in page


def test_the_overview_draws_formulas(contest, cast):
    contest.change(description=r"$\frac{a}{2}$", rules=r"\[\frac{a}{2}\]")
    assert cast.ann.web.get(f"{contest.page}/").text.count(HALF) == 2


@pytest.mark.parametrize("inside", ["1", "1, 2-4", "sic", "Smith 2020, p. 3", r"my\_file", " ", ""])
@pytest.mark.parametrize("line", ["%s Smith", "See %s and %s.", "%s"])
def test_escaped_brackets_stay_text(line, inside):
    page = as_html(line.replace("%s", rf"\[{inside}\]"))
    assert text_of(page) == line.replace("%s", f"[{inside}]").replace("\\", "")


@pytest.mark.parametrize("inside", ["y = x", "x^2", "x_i", r"\alpha", " x ", "\nx\n"])
def test_brackets_around_mathematics_are_a_formula(inside):
    assert as_html(rf"By \[1\], \[{inside}\]").count("<math") == 1


@pytest.mark.parametrize("label", ["![a](x.png)", "*![a](x.png)*"])
def test_a_linked_picture_is_the_text_of_its_link(label):
    page = as_html(f"[{label}](http://z) ![b](y.png)")
    assert [(to, text_of(text)) for to, text in re.findall('<a href="(.*?)".*?>(.*?)</a>', page)] == [
        ("http://z", "a"),
        ("y.png", "b"),
    ]


@pytest.mark.parametrize(
    "text",
    [f"[a]: http://z/{'x' * 2000}\n\n{'[a] ' * 700}", f"{'|a' * 200}\n{'|-' * 200}\n" + "b\n" * 200],
    ids=["links", "cells"],
)
def test_a_text_that_would_swell_is_shown_as_typed(text):
    assert as_html(text) == f'<pre tabindex="0">{text}</pre>'


R_CODE = """# Fit the model
fit <- lm(log(wage) ~ a*b*c + I(x^2),
          data = train)
test$wage <- predict(fit, test)
for (i in 1:3) {
  print(i)
}
write.csv(test, "my_file_1.csv", row.names = FALSE)  # done"""
PYTHON_CODE = "import pandas as pd\n# read\nX, y = train[cols], train.__dict__\nmodel.fit(X, y)"


@pytest.mark.parametrize("code", [R_CODE, PYTHON_CODE, "y <- a*b*c", "> x <- 1\n> mean(x)"])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_code_pasted_into_a_post_stays_as_typed(code, gap):
    page = as_html(f"I ran **this**:{gap}{code}{gap}Why does it fail?", is_post=True)
    assert text_of(re.search("<pre.*</pre>", page, re.S)[0]) == code
    assert "<strong>this</strong>" in page
    assert "<p>Why does it fail?</p>" in page


@pytest.mark.parametrize(
    "text",
    ["MSE = 0.3 is *my* best", "# Heading\nWords", "lm() fails.\nglm(x) does too.", "$a = 1$\n$b = 2$"],
)
def test_a_post_s_prose_is_not_taken_for_code(text):
    assert "<pre" not in as_html(text, is_post=True)


def test_line_breaks_stay_in_a_post_and_not_in_a_description():
    assert ("<br>" in as_html("One\ntwo", is_post=True), "<br>" in as_html("One\ntwo")) == (True, False)
