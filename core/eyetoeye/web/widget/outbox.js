// Answers that the server has not acknowledged. Each has its own entry in localStorage, so they
// outlive the tab, and two tabs cannot overwrite each other's.

export class Outbox {
  #prefix;
  #onlyInMemory = new Map();

  constructor(scope) {
    this.#prefix = `eyetoeye:${scope}:answer:`;
  }

  /** True when the browser's storage is full, so that closing the tab would lose something. */
  get atRisk() {
    return this.#onlyInMemory.size > 0;
  }

  add(fields) {
    // randomUUID needs https, which a team on a local network may not have.
    const id = [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("-");
    const order = Math.max(Date.now(), (this.#entries().at(-1)?.order ?? 0) + 1);
    this.#put({ order, answer: { id, ...fields } });
    return id;
  }

  waiting() {
    return this.#entries().flatMap((entry) => (entry.refusal ? [] : [entry.answer]));
  }

  refused() {
    return this.#entries().filter((entry) => entry.refusal);
  }

  refuse(id, refusal) {
    const entry = this.#entries().find(({ answer }) => answer.id === id);
    if (entry) this.#put({ ...entry, refusal });
  }

  remove(id) {
    this.#onlyInMemory.delete(id);
    localStorage.removeItem(this.#prefix + id);
  }

  #put(entry) {
    this.remove(entry.answer.id);
    if (!remember(this.#prefix + entry.answer.id, entry)) this.#onlyInMemory.set(entry.answer.id, entry);
  }

  #entries() {
    const stored = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
    const entries = [...stored.map(recall), ...this.#onlyInMemory.values()];
    return entries.filter(Boolean).sort((a, b) => a.order - b.order);
  }
}

export function remember(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function recall(key) {
  return JSON.parse(localStorage.getItem(key));
}
