import pytest

from bot.policy.access import Right, authorize
from bot.requests.request import Approval
from tests.support import samples, snapshots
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
    terms = samples.config(f'{POLICY}[[rules]]\nname = "r"\n{keys}').terms_for(plan.works)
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
    terms = samples.config(POLICY + keys).terms_for(samples.plan(runs=runs, over=over).works)
    assert [needed.approvals for needed in terms.requirements] == [approvals]


def test_skipped_runs_do_not_count():
    done = [snapshots.run(f"2026-03-0{day}") for day in range(2, 10)]
    plan = snapshots.plan("2026-03-01 2026-03-09", snapshots.profile(), done)
    config = samples.config(POLICY + "two_approvals_above = 1\napprovals_to_rerun_successes = 2")
    assert config.terms_for(plan.works).requirements[0].approvals == 1


def test_the_strictest_rule_picks_the_channel_and_every_window_holds():
    terms = samples.config(OVERLAPPING).terms_for(samples.plan(tags=("pii", "finance")).works)
    assert [(r.rule, r.approvals) for r in terms.requirements] == [
        ("finance", 2),
        ("privacy", 1),
        ("sales", 0),
    ]
    assert terms.channel == "CFINANCE"
    assert list(map(str, terms.windows)) == ["20:00-06:00", "22:00-08:00"]


def test_one_rules_approvers_cannot_stand_in_for_anothers():
    ada, chi = (samples.person(name).actor for name in ("ada", "chi"))
    given = (Approval(chi, ("privacy",)), Approval(ada, ("finance",)))
    request = samples.progress(samples.plan(tags=("pii", "finance")), OVERLAPPING).request
    request = request.with_review(approvals=given)
    subject = request.subject(request.review.terms)

    assert request.review.missing == 1
    people = map(samples.person, ("ada", "ben", "chi", "approver"))
    assert [each.name for each in people if not authorize(each, Right.APPROVE, subject)] == ["ben"]


def test_without_default_approvers_only_matching_dags_can_be_launched():
    config = samples.config(f'[[rules]]\nname = "r"\ndags = "sales_*"\n{POLICY}')
    assert config.terms_for(samples.plan("ledger").works) is None
    assert config.terms_for(samples.plan("sales_etl").works).approvers == ("SPLATFORM",)


def test_a_deployment_takes_nothing_from_the_top():
    config = samples.config(f"{POLICY}[deployments.staging]")
    assert config.policies["staging"].terms_for(samples.plan().works) is None
