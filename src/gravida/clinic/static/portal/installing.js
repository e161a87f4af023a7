// Keeps her pages on the phone, and renews them when the clinic's words or Gravida's files change.
import { one } from "./dom.js";

const { edition, version } = one("#app").dataset;
const workers = navigator.serviceWorker;
let isOutOfDate = false;

export function install() {
  if (!workers) return;
  const hadWorker = Boolean(workers.controller);
  workers.addEventListener("controllerchange", () => { isOutOfDate = isOutOfDate || hadWorker; });
  workers.register("/me/worker.js").catch(() => {});
  // Asks the browser not to clear her queue when the phone is short of space.
  navigator.storage?.persist?.().catch(() => {});
}

/** Shows the newer page that is already on the phone, if there is one and she `isIdle`. */
export function reloadIfRenewed(isIdle) {
  if (isOutOfDate && isIdle()) location.reload();
}

export async function renewPage(isIdle) {
  const answer = await fetch("/me/", { headers: { "If-None-Match": `"${edition}"` } }).catch(() => null);
  if (answer && answer.status === 200 && !answer.redirected) {
    if (workers?.controller && answer.headers.get("X-Version") !== version) {
      // A page is no use offline without its own files, so a new worker must fetch them all.
      await (await workers.ready).update().catch(() => {});
    } else {
      if (workers) await (await caches.open(version)).put("/me/", answer);
      isOutOfDate = true;
    }
  }
  reloadIfRenewed(isIdle);
}

addEventListener("beforeinstallprompt", (offer) => {
  const card = one("#install");
  card.hidden = false;
  one("button", card).onclick = () => {
    card.hidden = true;
    offer.prompt();
  };
});
