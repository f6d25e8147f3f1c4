"""Missing and failed runs, for one DAG or for all with a tag."""

from collections import defaultdict

from bot import wording
from bot.planning.draft import Draft, Outage
from bot.planning.plan import Plan
from bot.planning.step import Skip
from bot.requests.progress import Progress
from bot.views.slack import blocks, preview, weeks
from bot.views.slack.blocks import Block, Message, escape
from bot.views.text import calendar
from bot.views.text.say import say

# Short enough for every DAG of a tag to have its line in one message.
LONGEST_LINE = 230
UNKNOWN = (
    "older than the oldest run that Airflow holds. Their history may have been purged, so they "
    "are not planned."
)


def gaps_message(draft: Draft) -> Message:
    plan = draft.plan
    body = [blocks.header(_count(plan).capitalize()), blocks.section(preview.subject(plan))]
    if not plan.runs:
        body += preview.finding_blocks(plan.blocks, None)
    body += weeks.calendar(calendar.gaps(plan), plan.target.zone)
    body += [blocks.section(escape("\n".join(blame)))] if (blame := _failures(plan)) else []
    buttons = []
    if plan.steps:
        label = f"Plan {wording.count(len(plan.steps), 'run')}"
        buttons.append(blocks.button(label, "draft_show", str(draft.id), "primary"))
    if unknown := _unknown(plan):
        body.append(blocks.context(f"❓ {wording.count(unknown, 'date')}: {UNKNOWN}"))
        buttons.append(blocks.button("Plan the unknown too", "draft_unknown", str(draft.id)))
    return Message(
        escape(f"{plan.scope.dag_id}: {_count(plan)}"),
        [*body, *([blocks.actions(*buttons)] if buttons else [])],
    )


def outage_message(outage: Outage) -> Message:
    ready = outage.fileable
    title = (
        f"{len(ready)} of {wording.count(len(outage.drafts) + len(outage.problems), 'DAG')} to fill"
    )
    lines = [_line(draft.plan) for draft in outage.drafts]
    lines += [_bullet(name, why) for name, why in outage.problems.items()]
    body = [
        blocks.header(title),
        blocks.section(escape(f"Tag `{outage.tag}`, {outage.period}")),
        *_sections(lines),
    ]
    if any(_unknown(draft.plan) for draft in outage.drafts):
        body.append(blocks.context(f"Unknown dates are {UNKNOWN}"))
    if ready:
        reason = f"Fill the gaps in DAGs tagged {outage.tag}, {outage.period}"
        value = f"{','.join(str(draft.id) for draft in ready)} {reason}"
        label = f"File {wording.count(len(ready), 'request')}"
        body.append(
            blocks.context(
                "Each is approved by itself, and starts once its upstream DAGs have succeeded."
            )
        )
        body.append(blocks.actions(blocks.button(label, "draft_file_all", value, "primary")))
    return Message(title, body)


def filed_message(results: dict[str, Progress | str]) -> Message:
    lines = [_bullet(name, _fate(result)) for name, result in results.items()]
    lead = "Filed, upstream first:"
    return Message(lead, _sections([lead, *lines]))


def _fate(result: Progress | str) -> str:
    if isinstance(result, str):
        return f"not filed. {result}"
    upstream = [str(edge) for edge in result.plan.steps[0].after]
    return f"request {result.request.id}" + (
        f", after {wording.listing(upstream)}" if upstream else ""
    )


def _line(plan: Plan) -> str:
    blocked = f". Blocked: {say(plan.blocks[0].remark)}" if plan.steps and plan.blocks else ""
    tasks = sorted({step.failed_task for step in plan.steps if step.failed_task})
    blame = f" ({wording.names(tasks, 2)})" if tasks else ""
    return _bullet(plan.scope.dag_id, _count(plan) + blame + blocked)


def _bullet(dag_id: str, said: str) -> str:
    return blocks.clip(escape(f"• `{blocks.abridge(dag_id)}`: {said}"), LONGEST_LINE)


def _sections(lines: list[str]) -> list[Block]:
    step = blocks.SECTION_LIMIT // (LONGEST_LINE + 1)
    return [blocks.section("\n".join(lines[at : at + step])) for at in range(0, len(lines), step)]


def _failures(plan: Plan) -> list[str]:
    dates = defaultdict(list)
    for step in plan.steps:
        if step.failed_task:
            dates[step.failed_task].append(step.date)
    commonest = sorted(dates, key=lambda task: -len(dates[task]))[: wording.MOST_NAMED]
    return [
        f"`{task}` failed on {wording.dates(dates[task], plan.target.zone)}." for task in commonest
    ]


def _count(plan: Plan) -> str:
    failed = sum(step.mends_a_failure for step in plan.steps)
    counts = {"missing": len(plan.steps) - failed, "failed": failed, "unknown": _unknown(plan)}
    return ", ".join(f"{n:,} {what}" for what, n in counts.items() if n) or "no gaps"


def _unknown(plan: Plan) -> int:
    return sum(run.why is Skip.UNKNOWN for run in plan.advice.skipped)
