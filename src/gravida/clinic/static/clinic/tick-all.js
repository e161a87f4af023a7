// One box ticks, or clears, every box of the list's form.

const all = document.getElementById("tick-all");
all?.addEventListener("change", () => {
  for (const box of document.querySelectorAll("[form=bulk]:not([data-alone])")) box.checked = all.checked;
});
