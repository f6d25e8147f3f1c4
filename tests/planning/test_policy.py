from dataclasses import replace

import pytest

from bot.planning.plan import Action
from bot.requests.request import Approval
from tests.support import samples
from tests.support.samples import POLICY

OVERLAPPING = f"""{POLICY}
[[rules]]
name = "sales"
dags = "sales_*"
approvals = 0
window = "20:00-06:00"

[[rules]]
name = "finance"
tags = "finance"
channel = "CFINANCE"
approvers = ["UADA", "UBEN"]
approvals = 2

[[rules]]
name = "privacy"
tags = "pii"
approvers = ["UBEN", "UCHI"]
window = "22:00-08:00"
"""


@pytest.mark.parametrize(
    ("keys", "rule"),
    [
        ('dags = "SALES_*"', "r"),
        ('dags = ["ledger", "sales_et?"]', "r"),
        ('dags = "sales"', "default"),
        ('tags = "finance"', "r"),
        ('owners = "data-*"', "r"),
        ('owners = "finance"', "default"),
        ('dags = "sales_*"\ntags = "fin*"', "r"),
        ('dags = "sales_*"\ntags = "pii"', "default"),
    ],
)
def test_a_rule_matches_when_each_of_its_keys_does(keys, rule):
    plan = samples.plan(tags=("daily", "Finance"), owners=("ada", " data-eng"))
    terms = samples.config(f'{POLICY}[[rules]]\nname = "r"\n{keys}').terms_for(plan)
    assert [needed.rule for needed in terms.requirements] == [rule]


@pytest.mark.parametrize(
    ("keys", "runs", "over", "approvals"),
    [
        ("", 1, None, 1),
        ("", 500, "success", 1),
        ("two_approvals_above = 5", 5, None, 1),
        ("two_approvals_above = 5", 6, None, 2),
        ("approvals = 0\none_approval_above = 5", 5, "failed", 0),
        ("approvals = 0\none_approval_above = 5", 6, None, 1),
        ("approvals = 0", 1, "success", 1),
        ("approvals = 0\napprovals_to_rerun_successes = 0", 1, "success", 0),
        ("approvals_to_rerun_successes = 0", 1, "success", 1),
        ("approvals_to_rerun_successes = 2", 1, "failed", 1),
        ("approvals_to_rerun_successes = 2", 1, "success", 2),
    ],
)
def test_approvals_scale_with_size_and_with_rerunning_successes(keys, runs, over, approvals):
    terms = samples.config(POLICY + keys).terms_for(samples.plan(runs=runs, over=over))
    assert [needed.approvals for needed in terms.requirements] == [approvals]


def test_skipped_runs_do_not_count():
    plan = samples.plan(runs=9, over="success")
    skipped = [replace(run, action=Action.SKIP) for run in plan.runs]
    plan = replace(plan, runs=(*samples.plan(runs=1).runs, *skipped[1:]))
    config = samples.config(POLICY + "two_approvals_above = 1\napprovals_to_rerun_successes = 2")
    assert config.terms_for(plan).requirements[0].approvals == 1


def test_the_strictest_rule_picks_the_channel_and_every_window_holds():
    terms = samples.config(OVERLAPPING).terms_for(samples.plan(tags=("pii", "finance")))
    assert [(r.rule, r.approvals) for r in terms.requirements] == [
        ("finance", 2),
        ("privacy", 1),
        ("sales", 0),
    ]
    assert terms.channel == "CFINANCE"
    assert list(map(str, terms.windows)) == ["20:00-06:00", "22:00-08:00"]


def test_one_rules_approvers_cannot_stand_in_for_anothers():
    given = (Approval("UCHI", "chi", ("privacy",)), Approval("UADA", "ada", ("finance",)))
    plan = samples.plan(tags=("pii", "finance"))
    request = samples.progress(plan, OVERLAPPING, approvals=given).request
    assert request.approvals_missing == 1
    names = ("ada", "ben", "chi", "approver")
    assert [name for name in names if request.awaits(samples.person(name))] == ["ben"]


def test_without_default_approvers_only_matching_dags_can_be_launched():
    config = samples.config(f'[[rules]]\nname = "r"\ndags = "sales_*"\n{POLICY}')
    assert config.terms_for(samples.plan("ledger")) is None
    assert config.terms_for(samples.plan("sales_etl")).approvers == ("SPLATFORM",)


def test_a_deployment_takes_nothing_from_the_top():
    config = samples.config(f"{POLICY}[deployments.staging]")
    assert config.policies["staging"].terms_for(samples.plan()) is None
