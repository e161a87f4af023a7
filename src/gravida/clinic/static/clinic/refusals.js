// A refused form shows its error in view, and takes the focus.

export function reveal(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

export function showError(error = document.querySelector("main .error[role=alert], #disk-warning [role=alert]")) {
  if (!error) return;
  const field = error.id ? document.querySelector(`[aria-describedby~="${CSS.escape(error.id)}"]`) : null;
  const target = (field?.matches("fieldset") ? field.querySelector("input") : field) || error;
  if (target === error) error.tabIndex = -1;
  [error, target].forEach(reveal);
  target.focus({ preventScroll: true });
  error.scrollIntoView({ block: "center" });
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
  error.scrollIntoView({ block: "nearest" });
}

// Say in a form why it was not saved, where the answer had no form to show.
export function showFailure(form, answer) {
  const said = [...(answer.getElementById("refusal")?.children ?? [])].map((part) => part.textContent);
  const error = form.querySelector(".failure") ?? form.insertBefore(document.createElement("p"), form.firstChild);
  error.className = "error failure";
  error.setAttribute("role", "alert");
  error.textContent = said.join(". ") || "Gravida did not answer, so this may not have been saved. What you typed is kept.";
  showError(error);
}
