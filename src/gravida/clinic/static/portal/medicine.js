// Her doses, as they stand and on a card that changes them, and the test that she is owed later.
import { longDay, today } from "./clock.js";
import { unmistakable } from "./digits.js";
import { make, one, piece, redraw, words } from "./dom.js";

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
export function prescriptions(state) {
  const { regimen: present } = state, next = present && present.next;
  const shown = (next && next.since <= today(state) ? [next] : [present, next]).filter(Boolean);
  return shown.some(({ treatment }) => treatment !== "diet") ? shown : [];
}

export function drawMedicine(state) {
  const shown = prescriptions(state);
  redraw(one("#regimen"), shown, () => shown.map((each) => make("div", "card", regimen(each))));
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
