// The modal that the app has opened for the current user.

import { drawBlock } from "./blocks.js";
import { byId, el, redraw } from "./dom.js";
import { drawInput, initialValue } from "./inputs.js";
import { post } from "./session.js";

const dialog = byId("modal");
// As in Slack, what was typed survives an update to the view if its ids stay the same.
const entered = new Map();
const keyOf = (view, block) => JSON.stringify([view.id, block.block_id, block.element.action_id]);
let dismissed = null;
let shown = null;

dialog.addEventListener("cancel", dismiss);

export function showModal(view) {
  shown = view?.id === dismissed ? null : view;
  redraw(dialog, shown, () => shown && form(shown));
  if (!shown) dialog.close();
  else if (!dialog.open) dialog.showModal();
}

function dismiss() {
  dismissed = shown.id;
  showModal(null);
  post("close");
}

function form(view) {
  const failure = el("p.error", { role: "alert" });
  const attempt = (work) => work.catch((error) => (failure.textContent = error.message));
  const press = (block_id, button) =>
    attempt(post("click", { on: view.id, block_id, button, values: values(view) }));
  const submit = async (event) => {
    event.preventDefault();
    failure.textContent = "";
    event.submitter.disabled = true;
    await attempt(post("submit", { values: values(view) }).then(showErrors));
    event.submitter.disabled = false;
  };
  return el("form", { submit, novalidate: true },
    el("header", {},
      el("img", { src: "/page/icon.svg", alt: "", width: 32, height: 32 }),
      el("h2", { id: "modal-title" }, view.title.text)),
    el("div.blocks", {},
      view.blocks.map((block) => (block.type === "input" ? input(view, block, press) : drawBlock(block, press)))),
    el("footer", {},
      failure,
      el("button.button", { type: "button", click: dismiss }, view.close?.text ?? "Cancel"),
      view.submit && el("button.button.primary", {}, view.submit.text)));
}

function input(view, block, press) {
  const key = keyOf(view, block);
  const value = entered.has(key) ? entered.get(key) : initialValue(block.element);
  return drawInput(block, value, (changed) => {
    entered.set(key, changed);
    const { type, action_id } = block.element;
    if (block.dispatch_action && changed) press(block.block_id, { type, action_id, selected_option: changed });
  });
}

function values(view) {
  const changed = view.blocks.filter((block) => block.element && entered.has(keyOf(view, block)));
  return Object.fromEntries(changed.map((block) => [block.block_id, entered.get(keyOf(view, block))]));
}

function showErrors({ errors }) {
  for (const field of dialog.querySelectorAll(".input")) {
    field.querySelector(".error").textContent = errors[field.dataset.block] ?? "";
  }
  dialog.querySelector(".input:has(.error:not(:empty))")?.scrollIntoView({ block: "nearest" });
}
