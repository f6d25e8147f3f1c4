import json

import pytest

from bot.secrets import redact, scrub

SECRET = "hunter22"
HIDING_PLACES = [
    *(
        {key: SECRET}
        for key in (
            *("password", "DB_PASS", "dbPass", "passphrase", "api-key", "apiKey", "client_secret"),
            *("access_token", "Authorization", "private_key", "keyfile_dict", "service-account"),
        )
    ),
    {"targets": [{"credentials": {"user": "a", "word": [SECRET]}}]},
    {"url": f"postgresql://etl:{SECRET}@db/sales"},
    {"url": f"https://example.com/feed?day=1&access_token={SECRET}&page=2"},
    {"odbc": f"Server=db;Password={SECRET};Encrypt=yes"},
    {"command": f"load --password {SECRET} --fast"},
    {"args": ["--api-key", SECRET, "--fast"]},
    {"env": [{"name": "API_KEY", "value": SECRET}]},
    {"headers": [f"Authorization: Bearer {SECRET}"]},
    {"headers": [["password", SECRET]]},
    {"OPENAI_KEY": SECRET},
    {"stripeKey": SECRET},
    *(
        {"text": text.format(SECRET)}
        for text in (
            *("curl -H 'X-Api-Key: {}' host", "curl -u etl:{} host", "the password is {}"),
            *("password: {}", "password = {}", "password = '{}'", '[["password", "{}"]]'),
            *("postgres://me@corp:{}@db", "https://{}@host/repo.git", "Authorization: Basic {}"),
        )
    ),
    {"payload": json.dumps({"token": SECRET})},
]


@pytest.mark.parametrize("conf", HIDING_PLACES, ids=json.dumps)
def test_a_secret_is_hidden_in_the_conf_and_in_text_that_quotes_it(conf):
    before = json.dumps(conf)
    assert SECRET not in json.dumps(redact(conf))
    assert scrub(f"Airflow said: bad value {SECRET}.", conf) == "Airflow said: bad value ***."
    assert json.dumps(conf) == before


def test_an_approver_still_sees_the_rest():
    conf = {
        "author": "ada",
        "partition_key": "dt",
        "s3_key": "exports/2026/03.csv",
        "max_tokens": 4000,
        "columns": ["token", "amount"],
        "profile": "https://example.com:8443/@ada?mail=ada@example.com",
        "lake": "abfss://raw@account.dfs.core.windows.net/sales",
        "bypass": True,
        "passengers": [1, None],
        "url": "https://example.com:8443/feed?day=1",
        "env": [{"name": "REGION", "value": "eu"}],
        "args": ["--region", "eu"],
    }
    assert redact(conf) == conf
    assert redact({"url": "x?token=abc&day=1"}) == {"url": "x?token=***&day=1"}


@pytest.mark.parametrize("quote", [str, json.dumps, repr])
def test_a_secret_is_found_however_it_is_quoted(quote):
    secret = 'pä"ss\\word\n'
    assert scrub(quote(secret), {"password": secret}).strip("\"'") == "***"


def test_flags_and_small_numbers_under_secret_names_garble_nothing():
    reason = "True totals for 2026-03-01; None were loaded"
    assert scrub(reason, {"use_auth": True, "max_tokens": 1, "token": None, "key": "a"}) == reason


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("see mysql://etl:a/b@c@db/sales now", "see mysql://etl:***@db/sales now"),
        ("rotated ghp_" + "a1" * 18 + " today", "rotated *** today"),
        ("old id AKIA" + "A1" * 8, "old id ***"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END",
            "-----BEGIN RSA PRIVATE KEY-----***-----END",
        ),
    ],
)
def test_some_secrets_show_by_their_shape(text, kept):
    assert scrub(text) == kept
