// The server writes every screen. This sends it the buttons' actions, and shows what it sends back.
"use strict";

const [view, problem, spoken] = ["screen", "problem", "spoken"].map((id) => document.getElementById(id));
const NO_SERVER = "The page cannot reach corrpipe. If you stopped it, start it again and open its new address.";
let shown = ""; // the HTML on the screen
let acting = false; // whether an action awaits its reply
let latest = 0; // the number of the last request, whose reply alone is shown
let typed = ""; // the first digit of an answer that takes two

// Fetch a screen, after `action` if there is one. If that fails, the old screen stays, with the reason.
async function load(action, focused) {
  if (acting) return; // A key that is pressed meanwhile would answer a row that nobody has seen.
  acting = Boolean(action);
  const number = ++latest;
  let reason = "";
  try {
    const reply = await fetch(action ? `do/${action}` : "screen", { method: action ? "POST" : "GET" });
    const text = await reply.text();
    if (number !== latest) return;
    if (reply.ok) await show(text, focused, number);
    else reason = text;
  } catch {
    reason = NO_SERVER;
  }
  if (number !== latest) return;
  acting = false;
  if (reason) problem.textContent = (/^(answer|undo)/.test(action) ? "Not saved. " : "") + reason;
  else if (action || !problem.textContent.startsWith("Not saved")) problem.textContent = "";
  if (!reason) poll();
}

async function show(html, focused, number) {
  if (html === shown) return;
  const next = document.createElement("div");
  next.innerHTML = html;
  await Promise.allSettled([...next.querySelectorAll("img")].map((image) => image.decode()));
  if (number !== latest) return;
  shown = html;
  view.replaceChildren(...next.childNodes);
  scrollTo(0, 0);
  awaitSecond(typed);
  const control = focused && view.querySelector(`#${focused}:enabled`);
  (control || view.querySelector("main")).focus({ preventScroll: true });
  spoken.textContent = view.querySelector("[data-spoken]")?.textContent ?? "";
}

function poll() {
  if (view.querySelector("[data-waiting]")) setTimeout(load, 300);
}

// Dim the answers that do not start with this digit. If none does, it is forgotten.
function awaitSecond(digit) {
  const starts = (button) => button.getAttribute("aria-keyshortcuts").startsWith(digit);
  const answers = [...view.querySelectorAll(".answers button")];
  typed = answers.some(starts) ? digit : "";
  for (const button of answers) button.classList.toggle("ruled-out", typed !== "" && !starts(button));
  if (typed) answers.findLast(starts).scrollIntoView({ block: "nearest" });
}

function press(button, keepFocus) {
  awaitSecond("");
  const field = view.querySelector(`[data-for="${button.id}"]`);
  const values = field ? `?${new URLSearchParams({ [field.name]: field.value })}` : "";
  load(button.dataset.action + values, keepFocus && button.id);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  // The second click of a double click would answer the next row. Enter and Space click with no count.
  if (button && event.detail < 2) press(button, event.detail === 0);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const field = event.target.closest("[data-for]");
  if (field) {
    if (event.key === "Enter") press(document.getElementById(field.dataset.for));
    return;
  }
  const isDigit = /^\d$/.test(event.key);
  const keys = isDigit ? typed + event.key : event.key.toLowerCase();
  const control = view.querySelector(`[aria-keyshortcuts~="${CSS.escape(keys)}"]`);
  if (!event.repeat && event.key !== "Shift") awaitSecond(isDigit && !typed && !control ? keys : "");
  if (control || (event.repeat && event.target.matches("button") && event.key === "Enter")) event.preventDefault();
  if (!control || control.disabled || event.repeat) return; // A key that is held down answers once.
  if (control.dataset.action) press(control);
  else control.click();
});

// Another tab, or a spreadsheet, may have changed the sheet meanwhile.
addEventListener("focus", () => load());
load();
