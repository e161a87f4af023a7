// The advice for a low, a very high reading or raised ketones: at once, and again from Today.
import { clinicTime, hourAndMinute, minutesBetween, moment } from "./clock.js";
import { diary } from "./diary.js";
import { ask, one, piece, put, redraw } from "./dom.js";
import { figure } from "./entries.js";
import { adviceFor, areRaised, areUnreadable, isOffScale } from "./rules.js";

// After this, a reading no longer says what her sugar is now.
const RECENT_MINUTES = 60;
// Her state has no sensor readings, so the last of her upload is kept here.
let uploaded = [];

const isRecent = ({ time }) => minutesBetween(time, clinicTime(diary.state)) <= RECENT_MINUTES;

function result(kind, entries) {
  if (kind === "ketones") return entries.map(({ ketones }) => ketones).filter((each) => areRaised(diary.state, each)).join(" ");
  const [{ value, unit }] = entries;
  return isOffScale(value) ? value : `${figure(value, unit)} ${unit}`;
}

/** Shows any advice for entries that were made together, and gives the button that closed it. */
export async function advise(entries, { canChange = false } = {}) {
  const [first] = entries, kinds = adviceFor(diary.state, entries);
  if (!kinds.length) return "";
  // Ketones need a call however long ago they were raised.
  const steps = (kind) => (kind === "ketones" || isRecent(first) ? `advice-${kind}` : `earlier-${kind}`);
  const unread = entries.find(({ ketones }) => areUnreadable(ketones));
  put(
    one("#advice-steps"),
    kinds.map((kind) => piece(steps(kind), { value: result(kind, entries), time: moment(first.time) })),
    unread && piece("unread-ketones", { value: unread.ketones }),
  );
  one("#advice [value=change]").hidden = !canChange;
  return ask(one("#advice"));
}

export function adviseOnUpload(last) {
  uploaded = [{ ...last, slot: "other" }];
  advise(uploaded);
}

/** Draws a button for each kind of advice that she has lately needed, which shows it again. */
export function drawRecentAdvice(logged) {
  const recent = [...logged, ...uploaded].filter(isRecent).sort((a, b) => a.time.localeCompare(b.time));
  const latest = [...new Map(recent.flatMap((entry) => adviceFor(diary.state, [entry]).map((kind) => [kind, entry])))];
  redraw(one("#recent-advice"), latest, () => latest.map(([kind, entry]) => {
    const button = one("button", piece(`again-${kind}`, { value: result(kind, [entry]), time: hourAndMinute(entry.time) }));
    return Object.assign(button, { onclick: () => advise([entry]) });
  }));
}
