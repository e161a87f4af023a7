"use strict";

// A secret is shown only in the answer to the first click, so a second must not replace that answer.
let isSent = false;
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.matches("main button")) event.preventDefault();
});
document.querySelector("main").addEventListener("submit", (event) => {
  if (isSent) event.preventDefault();
  isSent = true;
});
addEventListener("pageshow", () => (isSent = false));
