import pytest

from bot.errors import UserError
from bot.planning.plan import Finding, Level
from bot.remarks import remark
from bot.requests.events import Kind
from bot.requests.request import State
from bot.store.audit import AuditFilter
from bot.workflow import decisions, freezes
from tests.support import samples
from tests.support.samples import APPROVER, NOW, POLICY, REQUESTER

BLOCKED = (Finding(Level.BLOCK, remark("dag_paused", dag="d", forecast=False, offer=False)),)


def events(context):
    with context.store.reading() as tables:
        return list(tables.audit.find(AuditFilter()))


@pytest.mark.parametrize(
    ("policy", "by", "findings", "cause"),
    [
        ("", REQUESTER, (), "No approvers are set"),
        (POLICY + 'requesters = "UADA"', REQUESTER, (), "does not let you request"),
        (POLICY + "approvals = 2", APPROVER, (), "too few approvers besides you"),
        (POLICY + "approvals = 0", REQUESTER, BLOCKED, "`d` is paused"),
    ],
    ids=["no approvers", "not a requester", "small group", "blocked"],
)
def test_a_refused_filing_leaves_only_its_refusal(tmp_path, policy, by, findings, cause):
    with samples.serving(tmp_path / "bot.db", policy) as context:
        with pytest.raises(UserError, match=cause):
            samples.file(context, samples.plan(findings=findings), by)
        assert [(event.kind, event.actor) for event in events(context)] == [
            (Kind.REFUSED, by.actor)
        ]


def test_a_plan_is_filed_once_and_its_secrets_stay_off_the_record(tmp_path):
    plan = samples.plan(conf={"region": "eu", "api_key": "hunter22"})
    with samples.serving(tmp_path / "bot.db") as context:
        samples.file(context, plan, reason="the new key is hunter22")
        with pytest.raises(UserError, match="already filed this, as request 1"):
            samples.file(context, plan)
        filed, _ = logged = events(context)
    assert "hunter22" not in repr(logged)
    assert filed.detail["plan"]["effect"]["settings"]["conf"] == {"region": "eu", "api_key": "***"}
    assert filed.detail["digest"] == plan.digest
    assert filed.detail["policy"]["requirements"][0]["rule"] == "default"


def test_an_approval_is_for_the_plan_and_policy_on_the_card(tmp_path):
    with samples.serving(tmp_path / "bot.db") as context:
        request = samples.file(context, samples.plan())
        stricter = samples.context(context.store.path, POLICY + "approvals = 2")
        for within, digest in (
            (context, samples.plan(runs=4).digest),
            (stricter, request.review.digest),
        ):
            with pytest.raises(UserError, match="has changed"):
                decisions.approve(within, APPROVER, 1, digest[:12])
        assert (
            decisions.approve(context, APPROVER, 1, request.review.digest[:12]).state
            is State.APPROVED
        )


def test_a_freeze_reaches_only_the_deployments_that_the_person_approves_for(tmp_path):
    policy = f'{POLICY}[deployments.eu]\nchannel = "CEUROPE"\napprovers = "UADA"'
    with samples.serving(tmp_path / "bot.db", policy) as context:
        assert freezes.freeze(context, APPROVER, "migration", None) == ["default"]
        with pytest.raises(UserError, match="Only an approver"):
            freezes.freeze(context, APPROVER, "migration", "eu")
        with pytest.raises(UserError, match="Nobody has frozen"):
            freezes.thaw(context, samples.person("ada"), None)
        with context.store.reading() as tables:
            frozen = [each.freeze(tables, NOW) for each in context.deployments.values()]
    assert frozen == [remark("frozen", name="approver", reason="migration"), None]
