import pytest

from bot.parsing.slack_text import from_slack


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("a &amp;&amp; b &lt; c &gt; d", "a && b < c > d"),
        ("&amp;lt;", "&lt;"),
        ("&lt;http://a.b|c&gt;", "<http://a.b|c>"),
        ("preview <http://sales.etl|sales.etl>", "preview sales.etl"),
        ("<https://x.test/?a=1&amp;b=2>", "https://x.test/?a=1&b=2"),
        ("<https://x.test/T-1|the ticket>", "the ticket (https://x.test/T-1)"),
        ("<mailto:a@x.test|a@x.test>", "a@x.test"),
        ("<tel:20260301|2026-03-01>", "2026-03-01"),
        ("<s3://bucket/key>", "s3://bucket/key"),
        ("<@U123|ana> and <@U456>", "<@U123> and <@U456>"),
        ("<#C1|data> <!here> <!subteam^S1|@oncall>", "#data @here @oncall"),
        ("\ufeff status\u00a03\u200b\r\n", "status 3"),
        ("`status 3`", "status 3"),
        ("`status` 3", "status 3"),
        ("```bash\nairflow tasks clear\n```", "airflow tasks clear"),
    ],
)
def test_mangling_is_undone(sent, typed):
    assert from_slack(sent) == typed


def test_punctuation_is_kept():
    text = "it’s the “vendor” — again; see `orders` 👩\u200d💻"
    assert from_slack(text) == text
