// What a key means on any keyboard layout.

const NOT_LATIN = /^(?!\p{Script=Latin})[\p{L}\p{M}]$/u;

/**
 * The key in lower case. The top row gives its digits without Shift, though AZERTY has & é " there,
 * and a letter of another script gives the Latin one in its place. With `signed`, AZERTY's 6 stays a minus.
 */
export function keyOf({ key, code, shiftKey }, signed) {
  if (key.length !== 1 || /\d/.test(key) || (signed && key === "-")) return key;
  const byPlace = code.startsWith("Digit") ? !shiftKey : code.startsWith("Key") && NOT_LATIN.test(key);
  return (byPlace ? code.at(-1) : key).toLowerCase();
}

/** Whether the key is an input method's. Safari ends the composition first, and only the 229 tells. */
export function composing(event) {
  return event.isComposing || event.keyCode === 229;
}

/** Whether the key is part of a shortcut of the browser's or the system's. */
export function modified(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}
