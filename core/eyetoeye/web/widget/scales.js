// The controls for one criterion: a button for each choice, or a number field with a slider.

import { button, el, valueName } from "./dom.js";
import { composing, keyOf, modified } from "./layouts.js";

const MOST_POINTS = 11;

/** `choose(value, event)` is called for a click or a finished number, and gives false if it came too soon. */
export function scaleControl(criterion, choose) {
  const numeric = criterion.min !== null;
  const keys = criterion.classes.map((value, index) => keyFor(criterion, numeric ? value : `${index + 1}`));
  const byButton = !numeric || (keys.length > 0 && keys.every(Boolean) && keys.length <= MOST_POINTS);
  return byButton ? buttons(criterion, keys, choose) : numberField(criterion, choose);
}

function keyFor(criterion, number) {
  if (number === "10" && criterion.min !== 0) return "0";
  return /^\d$/.test(number) ? number : null;
}

function buttons(criterion, keys, choose) {
  const { classes, anchors, scale } = criterion;
  const nodes = classes.map((value, index) => {
    const named = scale === "preference" && value !== "tie" ? [" is better"] : [];
    const label = keys[index] === value ? [] : [...valueName(criterion, value), ...named];
    const anchor = Object.hasOwn(anchors, value) && el("small", {}, anchors[value]);
    const node = button([...label, anchor], keys[index], (event) => choose(value, event));
    if (!label.length) {
      node.classList.add("point");
      node.querySelector("kbd").removeAttribute("aria-hidden");
    }
    if (keys[index]) node.setAttribute("aria-keyshortcuts", keys[index]);
    return node;
  });
  // Each side's button lies under its response, with the tie between them.
  const laidOut = scale === "preference" ? [nodes[0], nodes[2], nodes[1]] : nodes;
  return {
    root: el(`div.choices.${scale}`, {}, laidOut),
    show: (chosen) => nodes.forEach((node, i) => node.setAttribute("aria-pressed", classes[i] === chosen)),
    press: (event) => keys.includes(event.key) && choose(classes[keys.indexOf(event.key)], event),
  };
}

function numberField(criterion, choose) {
  const { min, max, anchors, name } = criterion;
  const whole = criterion.scale === "likert";
  const step = whole ? 1 : (max - min) / 100;
  const field = el("input.number", { inputmode: "decimal", "aria-label": `${name}, from ${min} to ${max}` });
  const slider = el("input", { type: "range", min, max, step, tabindex: -1, "aria-label": name });
  const finish = (event) => {
    const number = Number(field.value.normalize("NFKC").replace(",", ".").trim() || NaN);
    const fits = number >= min && number <= max && (!whole || Number.isInteger(number));
    field.setCustomValidity(fits ? "" : `Type a ${whole ? "whole " : ""}number from ${min} to ${max}.`);
    if (field.reportValidity() && choose(`${number}`, event) !== false) field.blur();
  };
  field.oninput = () => field.setCustomValidity("");
  field.onkeydown = (event) => {
    if (composing(event) || modified(event)) return;
    const key = keyOf(event, min < 0 && field.selectionStart === 0);
    if (key === "Enter" && !event.repeat) finish(event);
    if (key === "Escape") field.blur();
    if (key !== event.key && /^\d$/.test(key)) {
      event.preventDefault();
      field.setRangeText(key, field.selectionStart, field.selectionEnd, "end");
      field.oninput();
    }
  };
  slider.oninput = () => (field.value = slider.value);
  // A drag that only ends on the slider, as when text is selected, is no answer.
  let grabbed = false;
  slider.onpointerdown = (event) => (grabbed = event.button === 0);
  slider.onpointercancel = () => (grabbed = false);
  slider.onpointerup = (event) => {
    slider.blur();
    if (grabbed) choose(slider.value, event);
    grabbed = false;
  };
  const marked = [...new Set([min, ...Object.keys(anchors).map(Number), max])].sort((a, b) => a - b);
  const [lowest, ...higher] = marked.map((value) =>
    button([`${value}`, anchors[value] && el("small", {}, anchors[value])], null, (e) => choose(`${value}`, e)),
  );
  let shown;
  return {
    root: el("div.choices.range", {}, lowest, slider, higher, field, button("Set", "↵", finish)),
    typed: true,
    show(chosen, token) {
      // Only on a change, or each reply from the server would wipe a number half typed.
      if (shown === (shown = `${token}:${chosen}`)) return;
      grabbed = false;
      field.value = chosen ?? "";
      slider.value = chosen ?? (min + max) / 2;
      slider.classList.toggle("unset", chosen === undefined);
    },
    press(event) {
      field.value = event.key;
      field.focus();
    },
  };
}
