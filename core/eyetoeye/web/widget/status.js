// What the widget says about saving, and when there is no card.

import { button, choicesInWords, counted, el } from "./dom.js";

export function saveState({ outbox, link, noteUnsent, progress }) {
  const waiting = outbox.waiting().length;
  if (link.problem && waiting) return ["unsaved", `${waiting} unsaved`];
  if (outbox.refused().length) return ["unsaved", `${outbox.refused().length} unsaved`];
  if (waiting) return ["saving", "Saving…"];
  if (noteUnsent) return ["saving", "Note unsaved"];
  if (link.problem) return ["offline", "Offline, all saved"];
  return progress ? ["saved", "Saved"] : ["saving", "Loading…"];
}

export function warnings(session) {
  const { outbox, link } = session;
  const refused = outbox.refused();
  const kept = outbox.atRisk
    ? "This browser's storage is full, so keep this tab open."
    : "Your labels are kept in this browser, and will be sent by themselves.";
  const dismiss = () => {
    for (const { answer } of refused) outbox.remove(answer.id);
    session.changed();
  };
  return [
    link.problem && el("p", {}, `${link.problem} ${outbox.waiting().length ? kept : "Trying again…"}`),
    refused.length &&
      el(
        "p",
        {},
        `${counted(refused.length, "answer")} could not be saved. ${refused.at(-1).refusal} `,
        el("a", { download: "unsaved.json", href: dataUrl(refused) }, "Download"),
        button("Dismiss", null, dismiss),
      ),
  ].filter(Boolean);
}

function dataUrl(entries) {
  return `data:application/json,${encodeURIComponent(JSON.stringify(entries))}`;
}

/** A line on the card that is showing, or else on the one before it. */
export function remark({ card, rubric, reveal }) {
  if (card?.skipped) return ["You skipped this item."];
  if (card?.done) return ["You chose ", ...choicesInWords(rubric.criteria, card.choices), ". Choose again to change it."];
  if (!reveal?.card) return [];
  const judges = reveal.verdicts.flatMap((verdict) => [" A judge chose ", ...choicesInWords(rubric.criteria, verdict), "."]);
  return ["Last item: you chose ", ...choicesInWords(rubric.criteria, reveal.card.choices), ".", ...judges];
}

export function ending(session, { call, results }) {
  const { progress, labelled, outbox } = session;
  if (!progress || progress.left || outbox.waiting().length) {
    const waiting = session.link.problem ? "Waiting for the server…" : "Loading…";
    return el("div.ending", {}, el("p.quiet", {}, waiting));
  }
  const done = `You ${call.adjudicating ? "settled" : "labelled"} ${counted(labelled, "item")}, and everything is saved.`;
  const [title, more] = progress.with_others
    ? ["Nothing for you just now", "Other people hold the remaining items. Any that come free will show here."]
    : call.adjudicating
      ? ["Nothing to settle", "Items come here when people disagree on them, or flag them."]
      : [labelled ? "All done. Thank you!" : "Nothing to label", progress.quota_reached && "That was your share."];
  return el(
    "div.ending",
    {},
    el("h2", {}, title),
    labelled && el("p", {}, done),
    el("p.quiet", {}, more),
    el(
      "div.choices",
      {},
      progress.skipped && button(`Return to ${progress.skipped} skipped`, null, () => session.revisitSkipped()),
      results && labelled && el("a.action", { href: results }, "See the agreement"),
    ),
  );
}
