"""Tags for every template. A site has one language, so a fixed text is translated as its template loads."""

from django import template
from django.conf import settings
from django.template.base import Node, NodeList, Parser, TextNode, Token, TokenType
from django.templatetags import i18n

register = template.Library()


@register.tag
def translate(parser: Parser, token: Token) -> Node:
    node = i18n.do_translate(parser, token)
    is_fixed = token.contents.endswith(("'", '"')) and not node.filter_expression.filters
    return _rendered(node) if is_fixed else node


@register.tag
def blocktranslate(parser: Parser, token: Token) -> Node:
    node = i18n.do_block_translate(parser, token)
    has_values = node.counter or any(part.token_type is TokenType.VAR for part in node.singular)
    return node if has_values or node.asvar else _rendered(node)


@register.tag
def once(parser: Parser, token: Token) -> Node:
    """For what is the same on every page, such as a fixed address."""
    nodes = parser.parse(("endonce",))
    parser.delete_first_token()
    return _rendered(nodes)


@register.simple_tag
def site_language() -> str:
    return settings.LANGUAGE_CODE


def _rendered(node: Node | NodeList) -> TextNode:
    context = template.Context()
    with context.bind_template(template.Template("")):
        return TextNode(node.render(context))
