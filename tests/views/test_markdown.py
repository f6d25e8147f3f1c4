import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.views.slack.markdown import to_mrkdwn, to_text


@pytest.mark.parametrize(
    ("markdown", "mrkdwn"),
    [
        ("**bold**, *slanted*,\n~~gone~~ and `a < b`", "*bold*, _slanted_, ~gone~ and `a &lt; b`"),
        ("[docs](https://example.com/?a=1&b=2)", "<https://example.com/?a=1&amp;b=2|docs>"),
        ("[next](other.md) and [all](!channel)", "next and all"),
        ("### Steps", "*Steps*"),
        ("3. one\n   - inner\n4. two", "3. one\n    • inner\n4. two"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "a | b\n1 | 2"),
        ("```python\nx >> y\n```", "```\nx &gt;&gt; y\n```"),
        ("<!-- private -->\n\nshown <!-- private -->", "shown"),
    ],
)
def test_markdown_becomes_mrkdwn(markdown, mrkdwn):
    assert to_mrkdwn(markdown) == [mrkdwn]


def test_code_for_one_version_says_so():
    code = "```bash airflow3\nls\n```"
    assert to_mrkdwn(code, name_versions=True) == ["_Airflow 3:_", "```\nls\n```"]
    assert to_mrkdwn(code) == ["```\nls\n```"]


def test_backticks_in_code_do_not_close_it():
    [code] = to_mrkdwn("~~~\n```\n~~~")
    assert code.count("```") == 2


def test_a_terminal_gets_no_markup():
    markdown = "**a** < [b](https://example.com)\n\n```\nx >> y\n```"
    assert to_text(markdown) == ["a < b (https://example.com)", "    x >> y"]


PIECES = ["<!here>", "<@U1>", "&lt;!here&gt;", "[", "](", "@U1", "https://a.b", *"<>|)`\n\\!#"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_nothing_can_ping_anyone(markdown):
    assert not re.search(r"<(?!https?://|mailto:)", "\n".join(to_mrkdwn(markdown)))
