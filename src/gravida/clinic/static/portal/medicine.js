// Her doses, as they stand and on a card that changes them, and the test that she is owed later.
import { longDay, moment, today } from "./clock.js";
import { unmistakable } from "./digits.js";
import { fill, make, one, piece, redraw, words } from "./dom.js";

const TIMES = ["waking", "breakfast", "lunch", "dinner", "bedtime"];
const amountOf = (amount, unit) => piece(`amount-${unit}`, { amount: unmistakable(amount) });

function doseLine({ drug, time, amount, unit, was, isStopped }) {
  const before = isStopped ? amount : was;
  const note = before === null ? piece("amount-new") : before !== undefined && (isStopped || before !== amount) && piece("amount-was", { amount: amountOf(before, unit) });
  return piece(`dose-${time}`, { drug, amount: isStopped ? piece("amount-stop") : amountOf(amount, unit), was: note });
}

/** Returns a prescription's first day and its doses, in the order of her day. */
export function regimen({ treatment, since, doses, stopped = [] }) {
  const lines = [...doses, ...stopped.map((dose) => ({ ...dose, isStopped: true }))];
  lines.sort((a, b) => TIMES.indexOf(a.time) - TIMES.indexOf(b.time));
  const unlisted = treatment && make("p", "", words(treatment === "diet" ? "no-medicine" : `treatment-${treatment}`));
  return make("div", "", since && piece("since", { day: longDay(since) }), lines.length ? make("ul", "doses", lines.map(doseLine)) : unlisted);
}

/** Returns today's prescription and any that starts later, unless neither has a medicine. */
function prescriptions(state) {
  const { regimen: present } = state, next = present && present.next;
  const shown = (next && next.since <= today(state) ? [next] : [present, next]).filter(Boolean);
  return shown.some(({ treatment }) => treatment !== "diet") ? shown : [];
}

const hasDoseTakenBack = (state) => state.messages.some((message) => message.is_dose_taken_back);
const wordsAfter = ({ medicine_after: after }) => after && words(`medicine-${after}`);

export const hasMedicinePage = (state) => Boolean(prescriptions(state).length || state.medicine_after || hasDoseTakenBack(state));

/** Says at the top of her pages that what she should take has changed without a card. */
export function drawMedicineNotices(state, page) {
  const after = state && wordsAfter(state);
  one("#dose-taken-back").hidden = !(state && hasDoseTakenBack(state));
  fill(one("#medicine-news"), { words: after }).hidden = !after || !["today", "messages"].includes(page);
}

export function drawMedicine({ state, isUnreachable }) {
  const shown = prescriptions(state), after = wordsAfter(state);
  fill(one("#as-of"), { time: moment(state.now) }).className = isUnreachable ? "error" : "soft";
  redraw(one("#regimen"), [shown, after], () => {
    const cards = shown.length ? shown.map(regimen) : [after ? piece("medicine-after", { words: after }) : words("no-medicine")];
    return cards.map((card) => make("div", "card", card));
  });
}

export function drawTestDue(state) {
  const { test_due: test, stage } = state, card = one("#test-due");
  card.hidden = stage === "pregnant";
  redraw(card, [test, today(state)], () => {
    if (!test) return words("no-tests");
    const isLate = !test.until || test.until < today(state);
    const when = isLate ? piece("test-now") : piece("test-between", { first: longDay(test.from), last: longDay(test.until) });
    return piece("test", { which: piece(`test-${test.blood_test}`), when });
  });
}
