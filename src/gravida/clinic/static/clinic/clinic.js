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

document.addEventListener("keydown", (event) => {
  const search = document.querySelector(".bar [type=search]");
  if (event.key !== "/" || !search || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});

// Reasons that she has unfolded stay so when the list is refreshed.
let unfolded = [];
document.addEventListener("htmx:beforeSwap", () => {
  unfolded = [...document.querySelectorAll("#list details[open]")].map((fold) => fold.id);
});
document.addEventListener("htmx:afterSwap", () => {
  for (const id of unfolded) document.getElementById(id)?.toggleAttribute("open", true);
});

// On a phone, a table's rows stand as blocks, and each cell is named by its column.
function nameCells() {
  for (const table of document.querySelectorAll("table.named")) {
    const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    for (const cell of table.querySelectorAll("tbody td:not([colspan])")) cell.dataset.name = names[cell.cellIndex];
  }
}
nameCells();

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const isRefresh = detail.requestConfig.verb === "get";
  const warning = document.getElementById("offline");
  if (warning) warning.hidden = detail.xhr.status > 0 && detail.xhr.status < (isRefresh ? 400 : 500);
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
