// The conversation with the server: one request at a time, repeated until it is acknowledged.

const TIMEOUT_MS = 15_000;
const RETRY_MS = 1000;
const HEARTBEAT_MS = 10_000;
const WAITING_HEARTBEAT_MS = 3000;
// After this, a forgotten tab stops renewing its lease, and its items can go to other people.
const IDLE_MS = 5 * 60_000;
const MOST_ANSWERS = 200;
// Signed out, not invited, or a study, person or database that is no longer this tab's.
const LASTING = [401, 403, 409];

export class Link {
  /** The last request's error, or null. One that is `lasting` will not pass by waiting. */
  problem = null;
  #config;
  #session;
  #present = false;
  #opening = true;
  #busy = false;
  #again = false;
  #timer;
  #lastActivity = 0;

  constructor(config, session) {
    this.#config = config;
    this.#session = session;
  }

  async call(route, fields) {
    const response = await fetch(`${this.#config.base}/api/${route}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...this.#config.call, ...fields }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
      keepalive: Boolean(fields.leaving),
    }).catch(() => null);
    const body = await response?.json().catch(() => null);
    if (response?.ok && body) return body;
    const error = new Error(body?.error ?? "The server cannot be reached.");
    throw Object.assign(error, { lasting: LASTING.includes(response?.status) });
  }

  arrive() {
    this.#opening ||= !this.#present;
    this.#present = true;
    this.#lastActivity = Date.now();
    this.sync();
  }

  /** Unsent answers are still sent afterwards, for as long as the tab lives. */
  leave() {
    this.#present = false;
    // Streamlit often mounts the widget again at once, and that is no leaving.
    queueMicrotask(() => this.#present || this.call("sync", { leaving: true }).catch(() => {}));
  }

  noticeActivity() {
    const wasIdle = this.#idle;
    this.#lastActivity = Date.now();
    if (wasIdle) this.sync();
  }

  get #idle() {
    return Date.now() - this.#lastActivity > IDLE_MS;
  }

  async sync() {
    this.#again = true;
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#timer);
    while (this.#again) {
      this.#again = false;
      await this.#exchange();
    }
    this.#busy = false;
    const waiting = !this.#session.card && !this.#session.deck.next;
    const pause = waiting && !this.#idle ? WAITING_HEARTBEAT_MS : HEARTBEAT_MS;
    const unsent = this.#session.outbox.waiting().length > 0;
    // A page without a card holds nothing, and has promised to show what comes free.
    if (unsent || (this.#present && (waiting || !this.#idle))) {
      const soon = (this.problem || unsent) && !this.problem?.lasting;
      this.#timer = setTimeout(() => this.sync(), soon ? RETRY_MS : pause);
    }
  }

  async #exchange() {
    const session = this.#session;
    const answers = session.outbox.waiting().slice(0, MOST_ANSWERS);
    const opening = this.#opening;
    try {
      const reply = await this.call("sync", {
        answers,
        have: session.deck.held(),
        opening,
        leaving: !this.#present,
      });
      if (opening) this.#opening = false;
      this.problem = null;
      session.receive(reply, answers, opening);
    } catch (error) {
      this.problem = error;
      session.changed();
    }
  }
}
