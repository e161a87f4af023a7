// Reads numbers and dates that were typed in another script, as languages/digits.py does.

const BENGALI_ZERO = 0x9e6;
// Arabic, Urdu, Devanagari, Bengali and full-width.
const ZEROS = [0x660, 0x6f0, 0x966, BENGALI_ZERO, 0xff10];
const MARKS = { "\u066b": ".", "\u06d4": ".", "\u060c": ",", "\u060d": "/" };
const INVISIBLE = /[\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g;

/** Returns a text with Latin digits and marks, and without invisible marks of direction. */
export function latin(typed) {
  return typed.replace(INVISIBLE, "").replace(/[^ -~]/g, (each) => {
    const code = each.charCodeAt(0);
    const zero = ZEROS.find((first) => code >= first && code <= first + 9);
    return zero ? String(code - zero) : MARKS[each] || each;
  });
}

/** Returns the number that she typed, or NaN. A comma is a decimal mark. */
export function typedNumber(typed) {
  const text = latin(typed).trim().replace(",", ".");
  return /^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : NaN;
}

/** Returns a dose as her pen shows it. In Bengali it also has her own digits, whose 4 looks like an 8. */
export function unmistakable(amount) {
  if (document.documentElement.lang !== "bn") return amount;
  return `${amount} (${String(amount).replace(/\d/g, (digit) => String.fromCharCode(BENGALI_ZERO + Number(digit)))})`;
}
