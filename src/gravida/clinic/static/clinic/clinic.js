"use strict";

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-prints]")) window.print();
  if (target.matches("[data-copies]")) {
    await navigator.clipboard.writeText(document.getElementById(target.dataset.copies).value);
    target.textContent = "Copied";
  }
});

// In a diary, Enter goes on to her next planned test, and does not send half of it.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches(".diary input")) return;
  event.preventDefault();
  const stops = [...event.target.form.querySelectorAll("td:not(.rare) input[type=text], button")];
  stops.find((stop) => event.target.compareDocumentPosition(stop) & Node.DOCUMENT_POSITION_FOLLOWING).focus();
});

// A tick outlasts a refresh of the list, unless there is news of her, which changes its id.
let ticked = [];
document.addEventListener("htmx:beforeSwap", () => {
  ticked = [...document.querySelectorAll("[name=tick]:checked")].map((box) => box.id);
});
document.addEventListener("htmx:afterSwap", () => {
  for (const box of ticked.map((id) => document.getElementById(id))) if (box) box.checked = true;
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  document.getElementById("offline").hidden = detail.xhr.status > 0 && detail.xhr.status < 400;
});

// A preview that was made before an answer was changed must not be added.
document.addEventListener("change", ({ target }) => {
  const section = target.closest("details[id]");
  for (const button of section ? document.querySelectorAll(`[data-stale-after="${section.id}"]`) : []) {
    Object.assign(button, { disabled: true, textContent: "Read it again first" });
  }
});

// Typing a long note is not being idle.
let active = false;
for (const kind of ["keydown", "pointerdown"]) document.addEventListener(kind, () => (active = true));
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (active) detail.headers["X-Active"] = "yes";
  active = false;
});

// What she has typed in one section outlasts saving another.
const typedIn = new Set();
document.addEventListener("input", ({ target }) => typedIn.add(target.closest("details[id]")));
document.addEventListener("htmx:afterSwap", ({ detail }) => {
  for (const section of typedIn) {
    if (!section || section.contains(detail.requestConfig.elt)) typedIn.delete(section);
    else if (!section.isConnected) document.getElementById(section.id)?.replaceWith(section);
  }
});

// She is asked before leaving anything unsaved, but no question may hold up signing her out when idle.
let [sending, signedOut] = [null, false];
document.addEventListener("submit", (event) => (sending = event.defaultPrevented ? null : event.target));
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  signedOut ||= detail.xhr.getResponseHeader("HX-Redirect") !== null;
});
addEventListener("beforeunload", (event) => {
  const fields = document.querySelectorAll("form[method=post] :is(textarea, [type=text], [type=number], [type=date])");
  const isUnsaved = (field) => field.form !== sending && field.value !== field.defaultValue;
  if (!signedOut && [...fields].some(isUnsaved)) event.preventDefault();
  sending = null;
});

// However often she tests, her sheet shrinks to fit inside the margins of A4.
const [WIDTH_MM, HEIGHT_PX] = [188, (270 * 96) / 25.4];
addEventListener("beforeprint", () => {
  document.documentElement.classList.add("printing");
  for (const sheet of document.querySelectorAll(".sheet")) {
    for (let zoom = 0.95; zoom > 0.3 && sheet.getBoundingClientRect().height > HEIGHT_PX; zoom *= 0.95) {
      Object.assign(sheet.style, { zoom, width: `${WIDTH_MM / zoom}mm` });
    }
  }
});
addEventListener("afterprint", () => {
  document.documentElement.classList.remove("printing");
  for (const sheet of document.querySelectorAll(".sheet")) sheet.style.zoom = sheet.style.width = "";
});
