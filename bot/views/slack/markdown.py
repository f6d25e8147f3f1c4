"""Markdown as Slack's mrkdwn, in which nothing can ping anyone, or as text for a terminal."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from bot.views.slack.blocks import FENCE, escape

_MARKS = {"strong": "*", "em": "_", "s": "~"}
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.S)
_VERSION_LABEL = re.compile(r"\bairflow(\d)\b")
# Slack reads <@U1>, <#C1> and <!here> as mentions, so only these become links.
_LINKABLE = ("https://", "http://", "mailto:")
_parser = MarkdownIt().enable(["table", "strikethrough"])


def to_mrkdwn(markdown: str, *, name_versions: bool = False) -> list[str]:
    """One string for each paragraph, list or code block.

    With `name_versions`, code that is labelled for one version of Airflow says so.
    """
    return _Renderer(slack=True, name_versions=name_versions).document(markdown)


def to_text(markdown: str, *, name_versions: bool = False) -> list[str]:
    """The same pieces as `to_mrkdwn` gives, for a terminal."""
    return _Renderer(slack=False, name_versions=name_versions).document(markdown)


@dataclass(frozen=True)
class _Renderer:
    slack: bool
    name_versions: bool

    def document(self, markdown: str) -> list[str]:
        return list(self.blocks(Node(_parser.parse(markdown))))

    def blocks(self, parent: Node) -> Iterator[str]:
        for node in parent.children:
            if node.type == "fence" and self.name_versions:
                majors = _VERSION_LABEL.findall(node.info)
                if len(majors) == 1:
                    yield self.marked("em", f"Airflow {majors[0]}:")
            if (text := self.block(node)).strip():
                yield text

    def block(self, node: Node) -> str:
        match node.type:
            case "fence" | "code_block":
                return self.code(node.content.rstrip())
            case "heading":
                return self.marked("strong", self.inline(node))
            case "bullet_list" | "ordered_list":
                return "\n".join(self.items(node))
            case "blockquote":
                return textwrap.indent("\n".join(self.blocks(node)), "> ")
            case "table":
                rows = (row for part in node.children for row in part.children)
                return "\n".join(" | ".join(map(self.inline, row.children)) for row in rows)
            case "html_block":
                return self.text(_COMMENT.sub("", node.content).strip())
            case _:
                return self.inline(node).strip()

    def items(self, node: Node) -> Iterator[str]:
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            bullet = f"{number}." if node.type == "ordered_list" else "•"
            pieces = (
                piece if piece.startswith(FENCE) else textwrap.indent(piece, "    ")
                for piece in self.blocks(item)
            )
            yield f"{bullet} " + "\n".join(pieces).lstrip()

    def inline(self, node: Node) -> str:
        inner = "".join(map(self.inline, node.children))
        match node.type:
            case "text" | "html_inline":
                return "" if node.content.startswith("<!--") else self.text(node.content)
            case "code_inline":
                return f"`{self.text(node.content)}`"
            case "softbreak":
                return " "
            case "hardbreak":
                return "\n"
            case "link" | "image":
                return self.link(str(node.attrs.get("href") or node.attrs.get("src", "")), inner)
            case _:
                return self.marked(node.type, inner)

    def link(self, url: str, label: str) -> str:
        if not url.lower().startswith(_LINKABLE):
            return label
        if not self.slack:
            return url if label in ("", url) else f"{label} ({url})"
        # The parser has percent-encoded any `|` or `>` in the address.
        return f"<{escape(url)}|{label}>" if label and "<" not in label else f"<{escape(url)}>"

    def code(self, source: str) -> str:
        if not self.slack:
            return textwrap.indent(source, "    ")
        # Backticks in the code must not close the fence.
        inert = escape(source).replace(FENCE, "\N{ZERO WIDTH SPACE}".join(FENCE))
        return f"{FENCE}\n{inert}\n{FENCE}"

    def marked(self, kind: str, text: str) -> str:
        mark = _MARKS.get(kind, "") if self.slack else ""
        return f"{mark}{text}{mark}"

    def text(self, text: str) -> str:
        return escape(text) if self.slack else text
