// Streamlit's sidebar, which would keep the keys after a choice in it, and on a phone cover the item.

const PHONE = "(width < 768px)";

/** For when the widget has just come onto the page. */
export function leaveSidebar({ sidebar, closeSidebar }) {
  const focused = document.activeElement;
  if (focused.closest(sidebar) && focused.ariaExpanded !== "true") focused.blur();
  if (matchMedia(PHONE).matches) document.querySelector(closeSidebar)?.click();
}

/** The Study box keeps the focus when its list closes, also if the study stays the same. */
export function leaveClosedLists({ sidebar }, signal) {
  const observer = new MutationObserver((changes) => {
    for (const { target } of changes) {
      if (target.matches(`${sidebar} [role=combobox][aria-expanded=false]`)) target.blur();
    }
  });
  observer.observe(document.body, { subtree: true, attributeFilter: ["aria-expanded"] });
  signal.addEventListener("abort", () => observer.disconnect());
}
