// One box ticks, or clears, every box of the list's form.

const all = document.getElementById("tick-all");
all?.addEventListener("change", () => {
  const boxes = document.querySelectorAll("[form=bulk]:not([data-alone])");
  for (const box of boxes) box.checked = all.checked;
  // The form's draft follows what she does, and a script's ticks raise no event.
  boxes[0]?.dispatchEvent(new Event("input", { bubbles: true }));
});
