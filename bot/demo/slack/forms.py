"""A modal's inputs: what Slack's client checks, and the state that it sends to the app."""

import re
from typing import Any

from bot.demo.slack.directory import Json
from bot.demo.slack.refusal import PageError

# For each element, its key in the state, and the key that holds its initial value.
KEYS = {
    "plain_text_input": ("value", "initial_value"),
    "number_input": ("value", "initial_value"),
    "datepicker": ("selected_date", "initial_date"),
    "external_select": ("selected_option", "initial_option"),
    "static_select": ("selected_option", "initial_option"),
    "multi_static_select": ("selected_options", "initial_options"),
    "radio_buttons": ("selected_option", "initial_option"),
    "checkboxes": ("selected_options", "initial_options"),
}


def inputs(view: Json) -> dict[str, Json]:
    return {block["block_id"]: block for block in view["blocks"] if block["type"] == "input"}


def with_state(view: Json, entered: Json) -> Json:
    """`entered` has text, an option or a list of options for each input that was changed."""
    if unknown := entered.keys() - inputs(view).keys():
        raise PageError(f"The form has no input {', '.join(sorted(unknown))}.")
    values = {}
    for block_id, block in inputs(view).items():
        element = block["element"]
        key, _ = KEYS[element["type"]]
        value = _value(block, entered) or ([] if key == "selected_options" else None)
        values[block_id] = {element["action_id"]: {"type": element["type"], key: value}}
    return view | {"state": {"values": values}}


def problems(view: Json, entered: Json) -> dict[str, str]:
    found = {name: _problem(block, _value(block, entered)) for name, block in inputs(view).items()}
    return {name: problem for name, problem in found.items() if problem}


def _value(block: Json, entered: Json) -> Any:
    _, initial = KEYS[block["element"]["type"]]
    return entered.get(block["block_id"], block["element"].get(initial))


def _problem(block: Json, value: Any) -> str | None:
    element = block["element"]
    if not value:
        return None if block.get("optional") else "Please complete this required field."
    if element["type"] == "plain_text_input":
        fewest, most = element.get("min_length", 0), element.get("max_length", 3000)
        if not fewest <= len(str(value)) <= most:
            return f"Enter {fewest} to {most} characters."
    if element["type"] == "number_input":
        return _number_problem(element, str(value))
    return None


def _number_problem(element: Json, text: str) -> str | None:
    decimal = element["is_decimal_allowed"]
    if not re.fullmatch(r"-?\d+(\.\d+)?" if decimal else r"-?\d+", text):
        return "Enter a number." if decimal else "Enter a whole number."
    if float(text) < float(element.get("min_value", "-inf")):
        return f"Enter {element['min_value']} or more."
    if float(text) > float(element.get("max_value", "inf")):
        return f"Enter {element['max_value']} or less."
    return None
