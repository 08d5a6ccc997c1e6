// Joins the widget to the page that Streamlit has put it on.

import { listenToKeys } from "./keys.js";
import { Session } from "./session.js";
import { leaveClosedLists, leaveSidebar } from "./sidebar.js";
import { View } from "./view.js";

const views = new Map();
let detachPrevious = () => {};

export function mount(config, parent) {
  const { scope } = config.call;
  if (!views.has(scope)) views.set(scope, new View(new Session(config), config));
  const view = views.get(scope);
  const { session } = view;
  view.config = config;

  detachPrevious();
  const listening = new AbortController();
  const { signal } = listening;
  if (view.root.parentNode !== parent) {
    parent.querySelector(".labelling")?.remove();
    parent.append(view.root);
    leaveSidebar(config.selectors);
  }
  leaveClosedLists(config.selectors, signal);
  listenToKeys(view, signal);
  for (const type of ["keydown", "pointermove", "pointerdown", "wheel"]) {
    addEventListener(type, () => session.link.noticeActivity(), { signal, passive: true, capture: true });
  }
  document.addEventListener(
    "visibilitychange",
    () => (document.hidden ? session.pause() : session.resume()),
    { signal },
  );
  addEventListener("pagehide", () => session.leave(), { signal });
  addEventListener("pageshow", () => session.resume(), { signal });
  addEventListener("beforeunload", (event) => session.outbox.atRisk && event.preventDefault(), { signal });
  dismissStreamlitsDialogs(config.selectors, signal);
  session.resume();

  const detach = () => {
    if (signal.aborted) return;
    listening.abort();
    session.leave();
  };
  detachPrevious = detach;
  return detach;
}

/** Streamlit's "connection lost" dialog takes the mouse and the focus, even while it is hidden. */
function dismissStreamlitsDialogs({ app, closeDialog }, signal) {
  const page = document.querySelector(app);
  const observer = new MutationObserver(() => {
    if (page.inert) page.inert = false;
    document.querySelector(closeDialog)?.click();
  });
  observer.observe(page, { attributeFilter: ["inert"] });
  observer.observe(document.body, { childList: true });
  signal.addEventListener("abort", () => observer.disconnect());
}
