"""What the connection does with answers that a healthy, recent Airflow never gives."""

import pytest

from bot.airflow import Connection, RefusedError, UnsupportedError
from bot.config import AirflowSettings
from tests.support.proxy import ALWAYS, Proxy


@pytest.fixture
def server():
    with Proxy(target="") as server:
        server.on("GET", "/api/v2/", status=404, times=ALWAYS)
        yield server


def connect(server, version):
    server.on("GET", "/version$", status=200, body={"version": version}, times=ALWAYS)
    return Connection(AirflowSettings(server.url, server.url, token="t"))


def test_an_airflow_before_2_9_is_refused_by_name(server):
    with pytest.raises(UnsupportedError, match=r"This is Airflow 2\.8\.4, and I need 2\.9"):
        connect(server, "2.8.4").api.dags()
    assert not server.calls_to("GET", "/dags")


def test_a_short_rate_limit_is_waited_out_and_nothing_is_sent_during_a_long_one(server):
    airflow = connect(server, "2.9.3").api
    server.on("GET", "/pools$", status=429, headers={"Retry-After": "1"})
    server.on("GET", "/pools$", status=200, body={"pools": [], "total_entries": 0})
    server.on("GET", "/pools$", status=429, headers={"Retry-After": "120"}, times=ALWAYS)

    assert airflow.pools() == ()
    for call in (airflow.pools, airflow.dags):
        with pytest.raises(RefusedError, match="Try again in 2 min"):
            call()
    assert len(server.calls_to("GET", "/pools$|/dags$")) == 3
