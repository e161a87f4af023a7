// Nothing typed in a form is lost until it is saved or discarded. See also clinic/drafts.py.
//
// A draft belongs to one user and one form. It gets a new id with every change, so that the
// server's word that an id was saved never removes anything typed since, here or in another tab.

import { actionOf, canHaveDraft, clear, fill, fillState, nameOf, read, same, unsent } from "./fields.js";
import { reveal, showError, showFailure } from "./refusals.js";
import { hasExpired, idOf, Vault } from "./vault.js";

const stateOf = (page) => JSON.parse(page.getElementById("page-state")?.dataset.state ?? "null");
let page = stateOf(document);
const vault = new Vault(page.key);
const tabs = new BroadcastChannel("gravida");

// By the name of their form. Those that are `typedHere` were changed since this tab was loaded.
const drafts = new Map();
const typedHere = new WeakSet();
// Those that came from storage: she may not have seen what has happened since they were typed.
const restored = new Set();
const forms = () => [...document.forms].filter(canHaveDraft);
const known = new WeakMap();
let isFilling = false;

function keep(form, isRenewed = false) {
  if (isFilling || !page.user || !known.has(form)) return;
  const name = known.get(form);
  const earlier = drafts.get(name);
  const typed = read(form, earlier?.typed.changed);
  if (!typed) return forget(name);
  if (!isRenewed && same(typed, earlier?.typed)) return;
  const draft = {
    id: crypto.randomUUID(),
    at: Date.now(),
    name,
    typed,
    woman: page.woman,
    address: location.pathname + location.search,
    title: form.dataset.draft ? null : (document.querySelector("h1")?.firstChild?.textContent.trim() ?? null),
  };
  drafts.set(name, draft);
  typedHere.add(draft);
  vault.put(draft, earlier);
}

function forget(name) {
  if (!drafts.has(name)) return;
  vault.remove(drafts.get(name).id);
  drafts.delete(name);
  restored.delete(name);
  formNamed(name)?.querySelector(".draft")?.remove();
}

// Saving a list's ticks leaves those that its filters hid.
function keepWhatWasNotSent(saved) {
  const typed = saved.title ? null : unsent(saved.typed);
  if (!typed) return vault.remove(saved.id);
  const rest = { ...saved, id: crypto.randomUUID(), typed };
  drafts.set(rest.name, rest);
  vault.put(rest, saved);
}

const formNamed = (name) => forms().find((form) => known.get(form) === name);

function discard(name) {
  const form = formNamed(name);
  forget(name);
  if (form) clear(form);
}

function restore(form, draft) {
  const isRefused = page.outcomes[draft.id] === "refused";
  // A form that comes back with errors has her values already, and the state that she was just told of.
  const hasHerValues = isRefused && form.querySelector(".error");
  isFilling = true;
  const filled = hasHerValues ? [] : fill(form, draft.typed);
  if (!isRefused) fillState(form, draft.typed, !restored.has(draft.name));
  isFilling = false;
  if (isRefused) keep(form, true);
  if (filled.length && draft.title) {
    filled.forEach(reveal);
    announce(form, draft);
  }
}

function notice(words, ...more) {
  const line = Object.assign(document.createElement("p"), { className: "notice draft" });
  line.setAttribute("role", "status");
  line.append(words, " ", ...more);
  return line;
}

const linkButton = (textContent) =>
  Object.assign(document.createElement("button"), { type: "button", className: "link", textContent });

function announce(form, draft) {
  const time = new Date(draft.at).toLocaleTimeString("en-GB", { timeStyle: "short" });
  const button = linkButton("Discard");
  button.toggleAttribute("data-discards");
  form.querySelector(".draft")?.remove();
  form.prepend(notice(`Not saved yet: your draft from ${time} is restored.`, button));
}

// On Today, since a note that is only a draft is on nobody's record.
function listUnsaved() {
  const byPage = new Map([...drafts.values()].filter(({ title }) => title).map((own) => [own.title + own.woman, own]));
  const links = [...byPage.values()].map(({ address, title }) =>
    Object.assign(document.createElement("a"), { href: address, textContent: title }),
  );
  const separated = links.flatMap((link) => [", ", link]).slice(1);
  const place = document.getElementById("unsaved");
  if (!place || !links.length) return;
  // A draft's form may be gone, and its own button with it.
  const button = linkButton("Discard these drafts");
  button.addEventListener("click", () => {
    if (!confirm("Discard everything that you have typed and not saved?")) return;
    for (const { name, title } of drafts.values()) if (title) forget(name);
    place.replaceChildren();
  });
  place.replaceChildren(notice("Typed but not saved:", ...separated, ". ", button));
}

// Give each form that is new to the page its draft.
function adoptForms() {
  for (const form of forms().filter((form) => !known.has(form))) {
    // Or the browser would itself refill the form, for whoever presses Back.
    form.setAttribute("autocomplete", "off");
    known.set(form, nameOf(form));
    const draft = drafts.get(known.get(form));
    // After a restore from a backup, an address can come to be another woman's.
    if (draft && draft.woman !== page.woman && !typedHere.has(draft)) drafts.delete(draft.name);
    else if (draft) restore(form, draft);
    keep(form);
  }
}

// Follow a newer page, of this tab or another. Return whether it is still the same user's.
function follow(newer) {
  if (page.user && newer.user !== page.user) {
    document.body.replaceChildren();
    location.replace(location.pathname + location.search);
    return false;
  }
  if (newer.sign_in !== page.sign_in) {
    for (const field of document.getElementsByName("csrfmiddlewaretoken")) field.value = newer.token;
    page.sign_in = newer.sign_in;
  }
  for (const draft of drafts.values()) if (newer.outcomes[draft.id] === "saved") discard(draft.name);
  return true;
}

function tellOtherTabs() {
  const { user, sign_in, token, outcomes } = page;
  tabs.postMessage({ user, sign_in, token, outcomes });
}

tabs.addEventListener("message", ({ data }) => follow(data));
addEventListener("pageshow", ({ persisted }) => persisted && location.replace(location.pathname + location.search));

// Another tab has changed or discarded its copy of what is still typed in this one.
addEventListener("storage", ({ key, newValue }) => {
  const draft = [...drafts.values()].find(({ id }) => id === idOf(key));
  if (newValue === null && draft && typedHere.has(draft) && formNamed(draft.name) && !hasExpired(draft)) vault.put(draft);
});

// A click too, since a button may fill in a field.
for (const kind of ["input", "change", "click"]) addEventListener(kind, ({ target }) => keep(target.form));

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-discards]")) return;
  const { form } = target;
  discard(known.get(form));
  // Her values are the defaults of a form that came back refused.
  if (form.querySelector(".error")) location.replace(location.pathname + location.search);
  else form.querySelector("input:not([type=hidden]), select, textarea").focus({ preventScroll: true });
});

const hidden = (name, value) => Object.assign(document.createElement("input"), { type: "hidden", name, value });

// Before htmx reads the form. A button with an address of its own does not save it.
function sendId({ target: form, submitter }) {
  if (!known.has(form)) return;
  keep(form);
  for (const sent of form.querySelectorAll("[name=draft], [name=unsaved]")) sent.remove();
  // "Save and next" must not leave behind a diary that may hold a low.
  if (submitter?.name === "next" && forms().some((other) => other !== form && drafts.has(known.get(other)))) {
    form.append(hidden("unsaved", "yes"));
  }
  const draft = drafts.get(known.get(form));
  const sentTo = submitter?.hasAttribute("formaction") ? new URL(submitter.formAction) : actionOf(form);
  if (draft && sentTo.pathname === actionOf(form).pathname) {
    form.append(hidden("draft", draft.id));
  }
}
document.addEventListener("submit", sendId, { capture: true });

const isSave = ({ requestConfig }) => requestConfig?.verb === "post";

document.addEventListener("htmx:afterSwap", () => {
  const newer = stateOf(document) ?? page;
  if (!follow(newer)) return;
  page = { ...newer, sign_in: page.sign_in };
  adoptForms();
  if (Object.keys(page.outcomes).length) tellOtherTabs();
});

// After htmx has scrolled to the top.
document.addEventListener("htmx:afterSettle", ({ detail }) => isSave(detail) && queueMicrotask(showError));

for (const kind of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(kind, ({ detail }) => {
    if (!isSave(detail)) return;
    const answer = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
    const form = detail.requestConfig.elt.closest("form");
    if (follow(stateOf(answer) ?? page) && form) showFailure(form, answer);
  });
}

tellOtherTabs();
for (const draft of await vault.open()) {
  if (page.outcomes[draft.id] === "saved") keepWhatWasNotSent(draft);
  else drafts.set(draft.name, draft);
}
for (const draft of drafts.values()) restored.add(draft.name);
adoptForms();
listUnsaved();
showError(document.querySelector("main .error[role=alert]"));
