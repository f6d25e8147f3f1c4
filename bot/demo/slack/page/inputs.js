// A modal's input blocks. Each control is given its value, and calls `set` with a new one.

import { el } from "./dom.js";
import { text } from "./mrkdwn.js";
import { post } from "./session.js";

const CONTROLS = {
  plain_text_input: (field) => box(field, field.element.multiline ? "textarea" : "input", {}),
  datepicker: (field) => box(field, "input", { type: "date" }),
  number_input: (field) =>
    box(field, "input", { type: "number", min: field.element.min_value, max: field.element.max_value }),
  static_select: menu,
  external_select: search,
  radio_buttons: (field) => choices(field, "radio", [field.value], (picked) => picked[0]),
  checkboxes: several,
  multi_static_select: several,
};

export function initialValue({ initial_value, initial_date, initial_option, initial_options }) {
  return initial_value ?? initial_date ?? initial_option ?? initial_options;
}

export function drawInput(block, value, set) {
  const { element, block_id } = block;
  const id = `input-${encodeURIComponent(block_id)}`;
  return el("div.input", { "data-block": block_id },
    el("label", { for: id, id: `${id}-label` },
      block.label.text,
      block.optional && el("span", {}, " (optional)")),
    CONTROLS[element.type]({ id, block_id, element, value, set }),
    el("p.error", { role: "alert" }),
    block.hint && el("p.hint", {}, block.hint.text));
}

function box({ id, element, value, set }, tag, attributes) {
  const control = el(tag, {
    id,
    placeholder: element.placeholder?.text,
    autocomplete: "off",
    input: () => set(control.value),
    ...attributes,
  });
  control.value = value ?? "";
  return control;
}

function menu({ id, element, value, set }) {
  const change = (event) => set(element.options[event.target.selectedIndex - 1] ?? null);
  return el("select", { id, change },
    el("option", { value: "" }, element.placeholder?.text ?? "Choose…"),
    element.options.map((option) =>
      el("option", { value: option.value, selected: option.value === value?.value }, option.text.text)));
}

function several(field) {
  return choices(field, "checkbox", field.value ?? [], (picked) => picked);
}

function choices({ id, element, set }, type, chosen, toValue) {
  const boxes = element.options.map((option) =>
    el("input", { type, name: id, checked: chosen.some((each) => each?.value === option.value) }));
  const change = () => set(toValue(element.options.filter((_, index) => boxes[index].checked)));
  return el("div.choices", { role: "group", "aria-labelledby": `${id}-label`, change },
    element.options.map((option, index) =>
      el("label", {},
        boxes[index],
        el("span", {},
          text(option.text),
          option.description && el("small", {}, text(option.description))))));
}

/** A box whose options come from the app as one types. */
function search({ id, block_id, element, value, set }) {
  const list = el("div.options", { role: "listbox", hidden: true, id: `${id}-options` });
  const control = box({ id, element, value: value?.text.text }, "input", {
    role: "combobox",
    "aria-controls": list.id,
    input: () => {
      set(null);
      suggest();
    },
    click: suggest,
    blur: () => (list.hidden = true),
    keydown: steer,
  });

  async function suggest() {
    const query = control.value;
    const found = await post("options", { block_id, text: query }).catch((error) => ({ error }));
    if (query !== control.value || document.activeElement !== control) return;
    const rows = found.options?.map(row) ?? [];
    const fewest = element.min_query_length ?? 3;
    const none = query.length < fewest ? `Type at least ${fewest} characters` : "Nothing matches";
    list.replaceChildren(...(rows.length ? rows : [el("p", {}, found.error?.message ?? none)]));
    list.hidden = false;
    highlight(rows[0]);
  }

  function row(option) {
    const click = () => {
      control.value = option.text.text;
      list.hidden = true;
      set(option);
    };
    // Keeping the focus in the box keeps the list open until the click lands.
    const mousedown = (event) => event.preventDefault();
    return el("div", { role: "option", click, mousedown },
      option.text.text,
      option.description && el("small", {}, option.description.text));
  }

  function highlight(option) {
    if (!option) return;
    for (const each of list.children) each.ariaSelected = each === option;
    option.scrollIntoView({ block: "nearest" });
  }

  function steer(event) {
    const current = list.querySelector("[aria-selected=true]");
    const keys = {
      ArrowDown: () => (list.hidden ? suggest() : highlight(current?.nextElementSibling)),
      ArrowUp: () => highlight(current?.previousElementSibling),
      ...(!list.hidden && { Enter: () => current?.click(), Escape: () => (list.hidden = true) }),
    };
    if (!(event.key in keys)) return;
    event.preventDefault();
    keys[event.key]();
  }

  return el("div.search", {}, control, list);
}
