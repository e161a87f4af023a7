// Builds her pages from the page's own templates. Whatever fills a gap goes in as text.

export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Replaces an element's content with nodes and texts, and skips the empty ones. */
export function put(element, ...content) {
  element.textContent = "";
  element.append(...content.flat().filter((each) => each || each === 0));
  return element;
}

export const make = (tag, className, ...content) => put(Object.assign(document.createElement(tag), { className }), ...content);

export function fill(within, gaps) {
  for (const gap of all("[data-gap]", within)) {
    if (gap.dataset.gap in gaps) put(gap, gaps[gap.dataset.gap]);
  }
  return within;
}

export const piece = (id, gaps = {}) => fill(document.getElementById(id).content.cloneNode(true), gaps);
export const words = (name) => piece(`${name}-words`).textContent;

const drawn = new WeakMap();

/** Draws only if what it shows has changed, so that a refresh keeps her focus and her place. */
export function redraw(element, shown, content) {
  const key = JSON.stringify(shown);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  put(element, content());
}

const DOUBLE_TAP_MS = 800;

/** Opens a dialog, and gives the value of the button that closed it. */
export function ask(dialog) {
  // The second half of a double tap would land on whichever button opens under her finger.
  dialog.classList.add("opening");
  setTimeout(() => dialog.classList.remove("opening"), DOUBLE_TAP_MS);
  dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
  one("h2", dialog).focus();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}
