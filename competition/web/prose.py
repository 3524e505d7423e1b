"""What users write, in Markdown with LaTeX formulas, as safe HTML."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

# No search passes the next opening mark of its kind, so unclosed ones cost linear time.
# A single dollar must hug its formula and stand outside words, which spares "$5 and $10" and R's train$wage.
# Pandoc writes [1] as \[1\], so brackets must begin with a space or hold a command or a sign such as = or ^.
_FORMULA = re.compile(
    r"""
      \$\$ (?P<dollars> (?: \\. | [^\\$] | \$(?!\$) )++ ) \$\$
    | \\\[ (?= \s++ (?!\\\]) | (?: \\[^][a-zA-Z] | [^\\=^_+<>] )*+ (?: [=^_+<>] | \\[a-zA-Z] ) )
        (?P<brackets> (?: \\[^][] | [^\\] )++ ) \\\]
    | (?P<environment> \\begin\{ (?P<name>
          (?: equation | align(?:ed|at)? | flalign | gather(?:ed)? | multline | eqnarray | split | cases
            | array | [pbBvV]?matrix ) \*? ) \}
        (?: \\(?!(?:begin|end)\{(?P=name)\}). | [^\\] )*+ \\end\{(?P=name)\} )
    | (?<![\w$\])`]) \$ (?! \s | [\d.,]++ \s [a-z]{2} )
        (?P<dollar> (?: \\. | [^\\$`] )++ ) (?<!\s) \$ (?= (?:st|nd|rd|th|s)? (?!\w) )
    | \\\( (?P<parentheses> (?: \\[^()] | [^\\] )++ ) \\\)
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_INLINE = ("dollar", "parentheses")
# An inline formula can't wrap, so one with more signs than this may have to scroll on a phone.
_MAX_INLINE_SIGNS = 24
# A long address that many links refer to, or a wide table's missing cells, can make megabytes of one post.
_MAX_GROWTH = 20

_MATHML = (
    "math mrow mi mn mo mtext mspace mfrac msqrt mroot mstyle mpadded mphantom menclose "
    "msub msup msubsup munder mover munderover mtable mtr mtd"
)
_SETTINGS = (
    "display displaystyle scriptlevel mathvariant accent stretchy fence form largeop movablelimits "
    "columnalign notation linethickness minsize maxsize width"
)
_WORD_OR_SMALL_LENGTH = re.compile(r"[a-z]+|-?[0-9](\.[0-9]{1,4})?(em|ex|pt|px)?")


# A line of R or Python: an assignment, a call that is not followed by prose, an import, or a block's head.
_STATEMENT = re.compile(
    r"""(?: > [ ] )? (?:
          [A-Za-z_.] [\w.$]*+ (?: \[ [^]]*+ \]++ | \( [\w.$]*+ \) | , [ ] \w++ )*+
            [ ]*+ (?: <- | = | %>% | \|> )
        | [A-Za-z_.] [\w.:]*+ \( (?: .* [(),+>%] )? [ ]*+ (?: \# .*+ )? $
        | (?: from [ ] [\w.]++ [ ] )? import [ ] [\w.]++ (?: [ ] as [ ] \w++ | , [\w, ]++ )? $
        | (?: for | if | while ) [ ]? \( .* \{ $
    )""",
    re.VERBOSE | re.ASCII,
)
_CONTINUATION = re.compile(r"\s|[])}]")
_MAX_LEADING_COMMENTS = 5


class ShownPicture(NamedTuple):
    path: str  # as a text names it
    address: str
    alt: str
    width: int
    height: int


def as_html(text: str, is_post: bool = False, pictures: Sequence[ShownPicture] = ()) -> str:
    """Renders Markdown as safe HTML. In a post, line breaks stay and pasted code needs no fence."""
    parser = _POSTS if is_post else _DOCUMENTS
    tokens = parser.parse(text)
    if _size(tokens) > _MAX_GROWTH * len(text):
        return f'<pre tabindex="0">{escape(text)}</pre>'
    return _CLEANER.clean(
        parser.renderer.render(tokens, parser.options, {"pictures": {each.path: each for each in pictures}})
    )


def _size(tokens: Sequence[Token]) -> int:
    return sum(
        1 + sum(len(str(value)) for value in token.attrs.values()) + _size(token.children or ())
        for token in tokens
    )


def _inline_formula(state: StateInline, silent: bool) -> bool:
    if not (found := _FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("formula", "math", 0).meta["found"] = found
    state.pos = found.end()
    return True


def _block_formula(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Parses a formula on lines of its own, which may begin with + or - and must not become a list."""
    found = _FORMULA.match(state.src, state.bMarks[first] + state.tShift[first])
    if not found or found.lastgroup in _INLINE or state.is_code_block(first):
        return False
    after = first + found[0].count("\n") + 1
    if after > end or any(map(state.isEmpty, range(first, after))):
        return False
    # Again, without the marks of a quotation around it.
    found = _FORMULA.fullmatch(state.getLines(first, after, state.blkIndent, False).strip())
    if found and not silent:
        state.push("formula", "math", 0).meta["found"] = found
        state.line = after
    return bool(found)


def _pasted_code(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Parses lines of code with their comments, in which # and * must not become headings and emphasis."""
    after, statements, is_open = first, 0, False
    while after < end and not state.isEmpty(after) and state.sCount[after] >= state.blkIndent:
        line = state.getLines(after, after + 1, state.blkIndent, False).rstrip()
        if _STATEMENT.match(line):
            statements += 1
        elif not (
            is_open or line.startswith("#") or _CONTINUATION.match(line)
            if statements
            else line.startswith("#") and after - first < _MAX_LEADING_COMMENTS
        ):
            break
        after, is_open = after + 1, line.endswith((",", "(", "{", "+", "%>%", "|>"))
    code = state.getLines(first, after, state.blkIndent, True)
    # One line with an equals sign is as likely to be a sentence.
    if not statements or (after - first == 1 and "<-" not in code):
        return False
    if not silent:
        state.push("code_block", "code", 0).content = code
        state.line = after
    return True


def _render_formula(renderer: Any, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    from competition.web.formulas import mathml  # its table of symbols is slow to load

    found = tokens[index].meta["found"]
    is_block = found.lastgroup not in _INLINE
    if (formula := mathml(found[found.lastgroup], is_block=is_block)) is None:
        return f"<code>{escape(found[0])}</code>"
    if is_block or len(re.sub("<[^>]*>", "", formula)) > _MAX_INLINE_SIGNS:
        return f'<span class="{"displayed" if is_block else "long"}" tabindex="0">{formula}</span>'
    return formula


def _render_image(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """Renders an uploaded picture, and any other image as a link: a page loads nothing from another host."""
    image = tokens[index]
    address = str(image.attrs["src"])
    if picture := env["pictures"].get(unquote(address).removeprefix("./")):
        words = "".join(child.content for child in image.children or ())
        size = f'width="{picture.width}" height="{picture.height}"'
        return f'<img src="{escape(picture.address)}" alt="{escape(words.strip() or picture.alt)}" {size}>'
    label = escape(image.content or address)
    return (
        label
        if image.meta.get("in_link") or address.startswith("pictures/")
        else f'<a href="{escape(address)}">{label}</a>'
    )


def _find_linked_images(state: StateCore) -> None:
    """Marks the images that are inside links, as a link can't hold another."""
    for block in state.tokens:
        depth = 0
        for token in block.children or ():
            depth += token.nesting if token.tag == "a" else 0
            if token.type == "image":
                token.meta["in_link"] = depth > 0


def _fit_into_page(state: StateCore) -> None:
    """Headings start below the page's own and skip no level. Alignment becomes a class."""
    above: list[str] = []
    for token in state.tokens:
        if token.type == "heading_open":
            above = [*(tag for tag in above if tag < token.tag), token.tag]
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(len(above) + 1, 6)}"
        if token.attrs.get("style") == "text-align:right":
            token.attrs = {"class": "number"}


def _allowed_value(tag: str, attribute: str, value: str) -> str | None:
    return value if not tag.startswith("m") or _WORD_OR_SMALL_LENGTH.fullmatch(value) else None


def _parser(breaks: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"breaks": breaks})
    parser.inline.ruler.before("escape", "formula", _inline_formula)
    parser.block.ruler.before("table", "formula", _block_formula, {"alt": ["paragraph"]})
    parser.core.ruler.push("fit_into_page", _fit_into_page)
    parser.core.ruler.push("find_linked_images", _find_linked_images)
    parser.add_render_rule("formula", _render_formula)
    parser.add_render_rule("image", _render_image)
    return parser


_DOCUMENTS, _POSTS = _parser(breaks=False), _parser(breaks=True)
_POSTS.block.ruler.before("table", "pasted_code", _pasted_code, {"alt": ["paragraph"]})

_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | set(_MATHML.split()),
    attributes=nh3.ALLOWED_ATTRIBUTES
    | {tag: set(_SETTINGS.split()) for tag in _MATHML.split()}
    | {"span": {"tabindex"}},
    attribute_filter=_allowed_value,
    # What is wide scrolls, and so must take the focus.
    set_tag_attribute_values={"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},
    allowed_classes={"span": {"displayed", "long"}, "td": {"number"}, "th": {"number"}},
)
