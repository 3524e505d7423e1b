"""Django's translation tags, in every template. A site has one language: a fixed text is looked up once."""

from django import template
from django.template.base import Node, Parser, TextNode, Token, TokenType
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


def _rendered(node: Node) -> TextNode:
    context = template.Context()
    with context.bind_template(template.Template("")):
        return TextNode(node.render(context))
