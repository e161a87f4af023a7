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

// Typing a long note is not being idle.
let active = false;
for (const kind of ["keydown", "pointerdown"]) document.addEventListener(kind, () => (active = true));
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (active) detail.headers["X-Active"] = "yes";
  active = false;
});
