// Gives scripts their strings in her language. The page carries them, so they work offline:
// <script type="application/json" id="words">{{ script_words()|tojson }}</script>

const { locale, strings, plurals } = JSON.parse(document.getElementById("words").textContent);

/** What to give Intl for dates and times. */
export { locale };

function fill(text, values) {
  return text.replace(/%\((\w+)\)[sd]|%%/g, (_, name) => (name ? values[name] : "%"));
}

/** Translates a string and fills its placeholders, such as %(number)s. */
export function gettext(english, values = {}) {
  return fill(strings[english] || english, values);
}

/** Translates a string that counts. The count fills %(num)s. */
export function ngettext(one, many, count, values = {}) {
  const forms = strings[one];
  const form = plurals[count < 100 ? count : 100 + (count % 100)];
  return fill((forms && forms[form]) || (count === 1 ? one : many), { num: count, ...values });
}

/** Keeps a number, a time or a telephone number left to right among right-to-left words. */
export function ltr(text) {
  return document.dir === "rtl" ? `\u2066${text}\u2069` : String(text);
}
