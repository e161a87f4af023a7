// The call's form on her page: stock phrases, templates for messages, and the rows of her doses.
"use strict";

function append(id, text) {
  const box = document.getElementById(id);
  box.value = [box.value.trimEnd(), text].filter(Boolean).join(" ");
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-adds-to]")) append(target.dataset.addsTo, target.textContent);
});

// Arrow keys pass through a closed list's choices, so each replaces the last until she leaves it.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-template-for]")) return;
  const box = document.getElementById(target.dataset.templateFor);
  box.value = target.dataset.before ??= box.value;
  append(box.id, target.value);
});
document.addEventListener("focusout", ({ target }) => {
  if (!target.matches?.("[data-template-for]")) return;
  delete target.dataset.before;
  target.value = "";
});

// What she types replaces the amount, so that 12 after 10 is never 1012.
let isJustFocused = false;
const isAmount = (element) => element.matches?.(".dose [inputmode=decimal]");
document.addEventListener("mousedown", ({ target }) => (isJustFocused = target !== document.activeElement));
document.addEventListener("click", ({ target }) => isAmount(target) && isJustFocused && target.select());

function showRows(regimen) {
  const rows = [...regimen.querySelectorAll(".dose")];
  const isUsed = (row) => [...row.children].some((cell) => cell.value || cell.defaultValue);
  const spare = rows.findLastIndex(isUsed) + 1;
  rows.forEach((row, index) => (row.hidden = index > spare));
  // Once a row is changed, a draft keeps them all: an amount must never come back beside another drug.
  if (regimen.hasAttribute("data-changed")) {
    for (const cell of regimen.querySelectorAll(".dose > *")) cell.dataset.draft = "always";
  }
}

document.addEventListener("input", ({ target }) => {
  const regimen = target.closest(".dose")?.closest(".regimen");
  regimen?.toggleAttribute("data-changed", true);
  if (regimen) showRows(regimen);
});

let herAddress = location.pathname;
function prepareCall() {
  document.querySelectorAll(".regimen").forEach(showRows);
  // On to the next woman: the keyboard starts again from the top of her page.
  if (herAddress !== location.pathname) document.getElementById("main").focus({ preventScroll: true });
  herAddress = location.pathname;
}
document.addEventListener("htmx:afterSwap", prepareCall);
prepareCall();
