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
