// Drafts in the browser's storage, encrypted with a key that only their author's pages are given.

const PREFIX = "gravida.draft.";
const KEPT_MS = 12 * 3600 * 1000;
const toHex = (bytes) => [...new Uint8Array(bytes)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
const fromHex = (text) => Uint8Array.from(text.match(/../g), (pair) => parseInt(pair, 16));

export const idOf = (storageName) => storageName?.replace(PREFIX, "");
export const hasExpired = ({ at }) => !(Math.abs(Date.now() - at) < KEPT_MS);

export class Vault {
  #key;
  #queue = Promise.resolve();

  constructor(key) {
    this.#key = key && crypto.subtle?.importKey("raw", fromHex(key), "AES-GCM", false, ["encrypt", "decrypt"]);
  }

  // Return her own drafts, oldest first, and remove anyone's that have expired.
  async open() {
    const drafts = [];
    await this.#inTurn(async () => {
      for (const name of Object.keys(localStorage).filter((name) => name.startsWith(PREFIX))) {
        const [at, iv, sealed] = (localStorage.getItem(name) ?? "").split(" ");
        if (hasExpired({ at })) localStorage.removeItem(name);
        else if (this.#key) drafts.push(await this.#unseal(iv, sealed).catch(() => null));
      }
    });
    return drafts.filter(Boolean).sort((first, second) => first.at - second.at);
  }

  // Store a draft, and only then remove the one that it replaces.
  put(draft, replaced) {
    const text = new TextEncoder().encode(JSON.stringify(draft));
    this.#inTurn(async () => {
      const iv = crypto.getRandomValues(new Uint8Array(12));
      const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await this.#key, text);
      localStorage.setItem(PREFIX + draft.id, `${draft.at} ${toHex(iv)} ${toHex(sealed)}`);
      if (replaced) localStorage.removeItem(PREFIX + replaced.id);
    });
  }

  remove(id) {
    this.#inTurn(() => localStorage.removeItem(PREFIX + id));
  }

  async #unseal(iv, sealed) {
    const text = await crypto.subtle.decrypt({ name: "AES-GCM", iv: fromHex(iv) }, await this.#key, fromHex(sealed));
    return JSON.parse(new TextDecoder().decode(text));
  }

  // Where storage is off or full, a draft still lasts as long as its page.
  #inTurn(step) {
    return (this.#queue = this.#queue.then(step).catch((error) => console.warn("Drafts are not stored.", error)));
  }
}
