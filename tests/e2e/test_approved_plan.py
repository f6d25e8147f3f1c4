"""An approval is for one Plan, and approved work waits where it should."""

from tests.support.waiting import eventually


def test_a_plan_that_has_shrunk_goes_on_with_the_rest(lab, bot):
    dag = lab.dag()
    number = bot.file(f"{dag} 2026-01-01 2026-01-03")
    dag.seed("2026-01-02")

    bot.approve(number)

    assert "2 of 2 runs succeeded; 1 more no longer needed launching" in str(bot.report(number))
    assert (
        "1 run (2026-01-02) changed in Airflow" in bot.wait_for_event(number, "shrunk")["summary"]
    )
    assert sorted(dag.executions()) == ["2026-01-01", "2026-01-02", "2026-01-03"]


def test_a_plan_that_would_touch_more_is_asked_for_again(lab, bot):
    dag = lab.dag("nothing()")
    dag.seed("2026-01-02")
    number = bot.file(f"{dag} 2026-01-01 2026-01-03 --reprocess-behavior failed")
    old_card = bot.wait_for_status(number, "2 new runs")
    dag.mark("2026-01-02", "failed")

    bot.approve(number)

    assert "not approved: 2026-01-02" in bot.wait_for_event(number, "asked_again")["summary"]
    assert dag.backfills() == []
    assert "has changed" in str(bot.approver.reply_to(bot.approver.click(old_card, "Approve")))
    bot.approver.click(bot.wait_for_status(number, "3 runs (2 new, 1 rerun)"), "Approve")
    assert bot.ending(number)["summary"] == "3 of 3 runs succeeded."


def test_an_edit_to_the_source_between_batches_needs_approval_for_what_is_left(lab, rig):
    dag = lab.dag()
    dag.order(hold="*")
    bot = rig.start("canary_above = 1")
    number = bot.launch(f"{dag} 2026-01-01 2026-01-03")
    eventually(dag.executions)

    # Only a parse since the canary began shows that it ran the approved code.
    began = lab.now()
    eventually(lambda: lab.api.dag(dag.id).parsed_at > began)
    bot.proxy.clear()
    eventually(lambda: len(bot.proxy.calls_to("GET", "/details$")) > 1)
    dag.file.write_text(dag.file.read_text() + "    nothing('added')\n")
    eventually(lambda: "added" in lab.call("GET", f"/dagSources/{dag}")["content"])
    dag.order()

    again = bot.wait_for_event(number, "asked_again")
    assert "source file has changed. What is left, 2 new runs," in again["summary"]
    assert list(dag.states()) == ["2026-01-01"]
    assert bot.ending(bot.approve(number))["summary"] == "3 of 3 runs succeeded."
    canaries = [
        event["summary"] for event in bot.events(number) if "the canary" in event["summary"]
    ]
    assert canaries == ["Sending the canary: 2026-01-01.", "Sending the canary: 2026-01-02."]


def test_a_changed_policy_needs_approval_again_and_an_unused_approval_expires(lab, bot):
    dag = lab.dag("nothing()")
    number = bot.launch(f"{dag} 2026-01-01 --at in 1h")
    bot.wait_for_status(number, "Nothing new starts until")

    bot.start("approvals = 2")
    bot.skip(hours=1)

    assert "policy" in bot.wait_for_event(number, "asked_again")["summary"]
    bot.approver.command("freeze month end")
    bot.approve(number)
    bot.approver2.command(f"approve {number}")
    bot.skip(hours=25)
    assert "approval ran out" in bot.ending(number)["summary"]
    assert dag.runs() == {}


def test_a_preview_that_is_out_of_date_is_shown_again_instead_of_filed(lab, bot):
    dag = lab.dag("nothing()")
    preview = bot.requester.command(f"preview {dag} 2026-01-01 2026-01-02")
    dag.seed("2026-01-01")

    bot.requester.click(preview, "Request approval")
    bot.requester.submit({"Reason": "late data"})

    assert "1 new, 1 skipped" in str(bot.requester.wait_for("nothing was filed"))
    assert bot.events() == []


def test_a_second_request_queues_and_names_the_holder(lab, bot):
    dag = lab.dag()
    dag.order(hold=["2026-01-01"])
    first = bot.launch(f"{dag} 2026-01-01")
    eventually(dag.executions)

    assert "busy with request 1, by requester" in str(
        bot.requester.command(f"preview {dag} 2026-01-02")
    )
    second = bot.launch(f"{dag} 2026-01-02")

    bot.wait_for_status(second, "Queued behind request 1, by requester")
    dag.order()
    assert [bot.ending(n)["event"] for n in (first, second)] == ["succeeded", "succeeded"]
    assert "done_outside" not in bot.happened(second)


def test_a_freeze_pauses_the_batch_and_holds_new_launches_until_thaw(lab, bot):
    busy, idle = lab.dag(wait=False), lab.dag("nothing()")
    lab.wait_for(busy)
    busy.order(hold=["2026-01-01"])
    running = bot.launch(f"{busy} 2026-01-01 2026-01-02 --max-active-runs 1")
    eventually(busy.executions)

    bot.approver.command("freeze warehouse migration")
    waiting = bot.launch(f"{idle} 2026-01-01")

    eventually(lambda: busy.backfills()[0]["is_paused"])
    busy.order()
    bot.wait_for_status(running, "1 succeeded")
    bot.wait_for_status(waiting, "Frozen by approver: warehouse migration")
    assert (busy.executions(), idle.runs()) == (["2026-01-01"], {})
    bot.approver.command("thaw")
    assert [bot.ending(n)["event"] for n in (running, waiting)] == ["succeeded", "succeeded"]


def test_nothing_new_starts_outside_the_window_even_across_a_restart(lab, bot):
    dag = lab.dag()
    dag.order(hold=["2026-01-01"])
    hour = bot.now().hour
    window = f"{(hour + 2) % 24:02}:00-{(hour + 5) % 24:02}:00"
    number = bot.launch(f"{dag} 2026-01-01 2026-01-02 --max-active-runs 1 --window {window}")

    bot.wait_for_status(number, f"in the window {window}")
    assert dag.backfills() == []
    bot.skip(hours=2)
    eventually(dag.executions)
    bot.skip(hours=3)
    eventually(lambda: dag.backfills()[0]["is_paused"])
    dag.order()
    bot.start()
    bot.wait_for_status(number, "1 succeeded")
    assert dag.executions() == ["2026-01-01"]
    bot.skip(hours=21)
    assert bot.ending(number)["event"] == "succeeded"


def test_throttle_holds_from_the_next_batch_and_never_above_the_approval(lab, rig):
    dag = lab.dag()
    dag.order(hold=["2026-01-01"])
    bot = rig.start("canary_above = 2")
    number = bot.launch(f"{dag} 2026-01-01 2026-01-03")
    eventually(dag.executions)

    assert "Choose from 1 to 3" in str(bot.requester.command(f"throttle {number} 4"))
    bot.requester.command(f"throttle {number} 2")

    bot.wait_for_status(number, "3 at a time for the 1 run left in this batch, then 2")
    dag.order()
    bot.ending(number)
    assert [backfill["max_active_runs"] for backfill in dag.backfills()] == [3, 2]


def test_what_is_done_in_airflow_itself_is_noticed_and_recorded(lab, bot):
    dag = lab.dag()
    dag.order(hold="*")
    number = bot.file(f"{dag} 2026-01-01 2026-01-03 --max-active-runs 1")
    theirs = dag.backfill("2026-02-01", "2026-02-01")
    bot.approve(number)

    bot.wait_for_status(number, f"Queued behind backfill {theirs}")
    dag.order(hold=["2026-01-01"])
    eventually(lambda: "2026-01-01" in dag.executions())
    ours = dag.backfills()[-1]["id"]
    lab.call("PUT", f"/backfills/{ours}/pause")
    bot.wait_for_status(number, "was paused in Airflow")
    lab.call("PUT", f"/backfills/{ours}/unpause")
    bot.wait_for_status(number, "Running")
    lab.call("PUT", f"/backfills/{ours}/cancel")
    bot.wait_for_status(number, "Cancelling")
    dag.order()

    assert "Cancelled by someone in Airflow. 1 of 3 runs succeeded" in bot.ending(number)["summary"]
    outside = [event["summary"] for event in bot.events(number) if event["actor"] == "airflow"]
    assert outside[:3] == [
        f"Backfill {theirs} (2026-02-01) was started in Airflow, outside the bot.",
        f"Backfill {ours} was paused in Airflow.",
        f"Backfill {ours} was unpaused in Airflow.",
    ]
    assert outside[-1] == f"Backfill {ours} was cancelled in Airflow."


def test_a_date_that_failed_at_other_hands_is_no_success(lab, bot):
    dag = lab.dag("nothing()")
    number = bot.file(f"{dag} 2026-01-01 2026-01-02")
    dag.seed("2026-01-02", "failed")

    ending = bot.ending(bot.approve(number))

    assert ending["event"] == "failed"
    assert "1 more dropped out without success (2026-01-02)" in ending["summary"]
    assert "1 run: 1 rerun" in str(bot.requester.command(f"retry {number}"))


def test_a_request_does_not_outlive_its_requesters_right_to_make_it(lab, bot):
    dag = lab.dag("nothing()")
    number = bot.file(f"{dag} 2026-01-01")

    bot.start('approvals = 0\nrequesters = ["UAPPROVER"]')

    assert "has to be filed again" in bot.ending(number)["summary"]
    assert dag.runs() == {}
