// What a person can do to the card on screen. Every answer names its card, and goes to the outbox first.

import { checklistOf } from "./checklist.js";
import { Deck } from "./deck.js";
import { Link } from "./link.js";
import { Outbox } from "./outbox.js";
import { rubricFor } from "./ranking.js";
import { recall, remember } from "./storage.js";

// Nobody reads an item this fast: an earlier key was meant for the one before.
const UNSEEN_MS = 250;

export class Session {
  deck = new Deck();
  rubric = null;
  progress = null;
  /** The index of the criterion that the digits answer. */
  active = 0;
  /** The last labelled card with the judges' labels, where the study shows them. */
  reveal = null;
  /** The tokens of skipped cards that other people have labelled in full. */
  filled = [];
  /** The card on screen was taken away. The next waits for a click, so that no key lands on it unseen. */
  interrupted = false;
  /** How many labelled items are to come again, for a criterion that was added since. */
  revisits = 0;
  onChange = () => {};
  onShow = () => {};
  #draftKey;
  #nextRubric;
  #readyAt = Infinity;
  #showing = 0;
  #timedFrom = null;
  /** The note as it was before the edits that have not been sent, or null if there are none. */
  #noteBefore = null;
  #newLabels = new Set();

  constructor(config) {
    this.outbox = new Outbox(config.call.scope, config.title);
    this.link = new Link(config, this);
    this.#draftKey = `eyetoeye:${config.call.scope}:draft`;
  }

  get card() {
    return this.deck.card;
  }

  get labelled() {
    return (this.progress?.labelled ?? 0) + this.#newLabels.size;
  }

  changed() {
    this.onChange();
  }

  /** Whether an event came after the card could be seen. */
  accepts(event) {
    if (!this.card) return false;
    if (event.timeStamp >= this.#readyAt) return true;
    // With several criteria or a ranking, dropping only the first digit of a run would shift the rest by one.
    const inRuns = this.rubric.criteria.length > 1 || this.card.ranking;
    if (inRuns) this.#readyAt = Math.max(this.#readyAt, event.timeStamp + UNSEEN_MS);
    return false;
  }

  /** The card's last image has come, so its first quarter second and its time start again. */
  seenFromNow() {
    if (this.#timedFrom !== null) this.#awaitPaint();
  }

  /** A choice that was begun before the others finished may still be completed. */
  isFilled(card) {
    return card.skipped && this.filled.includes(card.token) && !Object.keys(card.choices).length;
  }

  goOn() {
    this.#move(() => this.deck.advance());
  }

  choose(index, value) {
    const { card } = this;
    const { criteria } = this.rubric;
    if (this.isFilled(card)) return this.forward();
    if (card.settled.includes(criteria[index].key)) return this.activate(index + 1);
    const wasLabelled = card.done && !card.skipped;
    const before = card.choices[criteria[index].key];
    card.choices[criteria[index].key] = value;
    const open = criteria.map((_, i) => i).filter((i) => !(criteria[i].key in card.choices));
    if (open.length) {
      // A labelled card has open criteria if they were added later. Its changes must not wait for those.
      this.#keepChoices(before !== value && criteria[index].key);
      return this.activate(open.find((i) => i > index) ?? open[0]);
    }
    Object.assign(card, { done: true, skipped: false });
    const id = this.#send({ choices: card.choices, revising: Boolean(wasLabelled) });
    if (!wasLabelled && !card.revisit) this.#newLabels.add(id);
    const next = criteria.findIndex(({ key }, i) => i > index && !card.settled.includes(key));
    if (wasLabelled && next >= 0) return this.activate(next);
    this.#move(() => this.deck.advance());
  }

  /** Tick or untick a box of the checklist. The card stays until `finishChecklist`. */
  tick(index) {
    const { card } = this;
    const { key } = this.rubric.criteria[index];
    if (this.isFilled(card) || card.settled.includes(key)) return;
    card.choices[key] = card.choices[key] === "yes" ? "no" : "yes";
    this.#keepChoices(key);
    this.changed();
  }

  /** Only this makes an unticked box a no. */
  finishChecklist() {
    const { card } = this;
    const { criteria } = this.rubric;
    const whole = card.done && !card.skipped && criteria.every(({ key }) => key in card.choices);
    if (whole || this.isFilled(card)) return this.forward();
    const boxes = checklistOf(this.rubric).filter((index) => !card.settled.includes(criteria[index].key));
    for (const index of boxes) card.choices[criteria[index].key] ??= "no";
    if (boxes.length) this.choose(boxes.at(-1), card.choices[criteria[boxes.at(-1)].key]);
  }

  /** The ranks given so far, by criterion, on a ranking that is not saved yet. They outlast a reload. */
  get placed() {
    const draft = recall(`${this.#draftKey}:ranks`);
    return (this.card.placed ??= !this.card.done && draft?.token === this.card.token ? draft.placed : {});
  }

  keepPlaced() {
    if (!this.card.done) remember(`${this.#draftKey}:ranks`, { token: this.card.token, placed: this.placed });
    this.changed();
  }

  /** A change to a saved label is sent at once. New choices wait, as a draft, until the card is whole. */
  #keepChoices(changedKey) {
    const { done, skipped, token, choices, saved = [] } = this.card;
    if (done && !skipped) return this.#send({ choices, revising: true });
    remember(this.#draftKey, { token, choices });
    if (!saved.includes(changedKey)) return;
    const standing = Object.entries(choices).filter(([key]) => saved.includes(key));
    this.#send({ choices: Object.fromEntries(standing), revising: true });
  }

  activate(index) {
    this.active = Math.max(0, Math.min(index, this.rubric.criteria.length - 1));
    this.changed();
  }

  /** A card that has a label keeps it. */
  skip() {
    if (!this.card.done) {
      Object.assign(this.card, { done: true, skipped: !this.card.revisit });
      this.#send({ skipped: true });
    }
    this.#move(() => this.deck.advance());
  }

  toggleFlag() {
    this.sendNote();
    this.card.flagged = !this.card.flagged;
    this.#send({ flagged: this.card.flagged });
    this.changed();
  }

  editNote(text) {
    this.#noteBefore ??= this.card.note;
    // Half a surrogate pair is not text that the database can hold.
    this.card.note = text.toWellFormed();
    this.changed();
  }

  get noteUnsent() {
    return this.#noteBefore !== null;
  }

  sendNote() {
    if (!this.noteUnsent) return;
    // Without the choices, which another tab or adjudicator may have changed since.
    this.#send();
    this.changed();
  }

  async back() {
    const { deck } = this;
    if (!this.rubric) return;
    if (deck.at === 0 && deck.hasOlder) {
      // Until the earlier card is here, a digit must not land on the one still showing.
      this.#hold();
      await this.fetching(() => deck.loadOlder(this.link));
    }
    this.goTo(Math.max(0, deck.at - 1));
  }

  forward() {
    const { deck } = this;
    if (deck.at < deck.trail.length - 1) this.goTo(deck.at + 1);
    else if (this.card?.done) this.#move(() => deck.advance());
  }

  goTo(index) {
    this.#move(() => (this.deck.at = index));
  }

  async revisitSkipped() {
    await this.fetching(() => this.deck.loadSkipped(this.link, this.filled));
    if (!this.card) this.#move(() => this.deck.advance());
  }

  async fetching(load) {
    try {
      await load();
    } catch (error) {
      this.link.problem = error;
    }
    this.changed();
  }

  resume() {
    this.link.arrive();
    if (this.#timedFrom === null) this.#awaitPaint();
    this.changed();
  }

  pause() {
    this.sendNote();
    this.#stopClock();
  }

  leave() {
    this.pause();
    this.link.leave();
  }

  receive(reply, sent, opening) {
    for (const { id, token } of sent) {
      this.#newLabels.delete(id);
      if (reply.saved.includes(id)) this.outbox.remove(id);
      if (id in reply.refused) {
        this.outbox.refuse(id, reply.refused[id]);
        // Forgetting the card lets the server hand it out again.
        if (token !== this.card?.token) this.deck.drop(token);
      }
    }
    const answered = this.outbox.waiting().filter((answer) => answer.choices || answer.skipped);
    this.deck.restock(reply.queue, reply.cards, answered.map((answer) => answer.token));
    for (const [token, labels] of Object.entries(reply.verdicts)) {
      this.reveal = { card: this.deck.trail.find((card) => card.token === token), labels };
    }
    this.progress = reply.progress;
    this.filled = reply.filled;
    this.revisits = reply.revisits;
    this.#withdraw(reply.withdrawn);
    if (JSON.stringify(reply.rubric) !== JSON.stringify(this.#nextRubric)) this.#nextRubric = reply.rubric;
    if (!this.rubric || (!this.card && this.deck.next && !this.interrupted)) this.#move(() => this.deck.advance());
    else if (opening && (this.rubric.whole ?? this.rubric) !== this.#nextRubric) this.goTo(this.deck.at);
    else this.changed();
  }

  /** Take away cards that the plan has no place for, unless the person has begun to answer them. */
  #withdraw(tokens) {
    for (const card of this.deck.trail.filter(({ token }) => tokens.includes(token))) {
      const showing = card === this.card;
      const begun = Object.keys({ ...card.choices, ...card.placed }).length;
      if (card.done || begun || card.note || (showing && this.noteUnsent)) continue;
      if (showing) this.goTo(this.deck.trail.length);
      this.interrupted ||= showing;
      this.deck.drop(card.token);
    }
  }

  /** A flag or note goes only when it changes, so that it does not undo another tab's. */
  #send(said = {}) {
    this.#stopClock();
    this.#timedFrom = performance.now();
    const { token, skipped, note, seconds } = this.card;
    const edit = this.noteUnsent && { note, note_before: this.#noteBefore };
    this.#noteBefore = null;
    const id = this.outbox.add({ token, seconds, skipped, choices: null, ...edit, ...structuredClone(said) });
    this.link.sync();
    return id;
  }

  #move(change) {
    this.pause();
    change();
    this.interrupted = false;
    // A new rubric waits for a new card, so that no key changes its meaning under a finger.
    const { card } = this;
    this.rubric = rubricFor(card, this.#nextRubric);
    if (card) {
      const draft = recall(this.#draftKey);
      const drafted = !card.done && draft?.token === card.token ? draft.choices : card.choices;
      if (card.revisit) card.saved ??= Object.keys(card.choices);
      // The draft may be from the first visit, and older than what was saved.
      const choices = card.revisit ? { ...drafted, ...card.choices } : drafted;
      const keys = this.rubric.criteria.map((criterion) => criterion.key);
      card.choices = Object.fromEntries(Object.entries(choices).filter(([key]) => keys.includes(key)));
      this.active = Math.max(0, keys.findIndex((key) => !(key in card.choices)));
    }
    this.onShow();
    this.#awaitPaint();
  }

  #hold() {
    this.#readyAt = Infinity;
    return ++this.#showing;
  }

  #awaitPaint() {
    const showing = this.#hold();
    requestAnimationFrame(() => {
      if (showing !== this.#showing) return;
      this.#timedFrom = performance.now();
      this.#readyAt = this.#timedFrom + UNSEEN_MS;
    });
  }

  #stopClock() {
    if (this.card && this.#timedFrom !== null) {
      this.card.seconds = Math.round(this.card.seconds * 1000 + performance.now() - this.#timedFrom) / 1000;
    }
    this.#timedFrom = null;
  }
}
