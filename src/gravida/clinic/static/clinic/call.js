// The call's form on her page: stock phrases, and the rows of her doses.
"use strict";

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-adds-to]")) return;
  const note = document.getElementById(target.dataset.addsTo);
  note.value = [note.value.trimEnd(), target.textContent].filter(Boolean).join(" ");
  note.dispatchEvent(new Event("input", { bubbles: true }));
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
