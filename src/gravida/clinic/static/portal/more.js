// Her choices, and her sensor's file. These need a signal, and say so if there is none.
import { adviseOnUpload } from "./advice.js";
import { diary, sync } from "./diary.js";
import { one, piece, put, words } from "./dom.js";
import { renewPage } from "./installing.js";

const consent = one("#consent"), sensor = one("#sensor");
let isAnswering = false;

/** Posts a form's body, and says under the form how that went. Returns the answer if it was taken. */
async function post(form, address, body) {
  const say = (error, status) => [put(one(".error", form), error), put(one("[role=status]", form), status)];
  say("", words("sending"));
  const answer = await fetch(address, { method: "POST", body }).catch(() => null);
  if (answer && answer.ok) say("", form === sensor ? "" : words("saved"));
  else say(words(form === sensor && answer && [400, 413, 422].includes(answer.status) ? "bad-file" : "needs-signal"), "");
  return answer && answer.ok && answer;
}

export function drawMore(state) {
  put(one("#whose"), state.name);
  if (isAnswering) return;
  for (const name of ["texts", "email"]) consent.elements[name].checked = state.consent[name] === true;
}

consent.addEventListener("change", async () => {
  isAnswering = true;
  const body = new FormData(consent);
  for (const box of consent.elements) box.disabled = true;
  await post(consent, "/me/consent", body);
  isAnswering = false;
  await sync();
  for (const box of consent.elements) box.disabled = false;
});

sensor.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!sensor.elements.file.files.length) return sensor.elements.file.click();
  const answer = await post(sensor, "/me/upload", new FormData(sensor));
  if (answer) {
    const { readings, last } = await answer.json();
    sensor.reset();
    put(one("[role=status]", sensor), piece("uploaded", { count: readings }));
    if (last && diary.state) adviseOnUpload(last);
  }
  sync();
});

one("#language")?.addEventListener("click", async (event) => {
  event.preventDefault();
  const button = event.target.closest("button");
  if (button && await post(button.form, "/me/language", new URLSearchParams({ language: button.value }))) renewPage(() => true);
});
