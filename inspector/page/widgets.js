// Small parts that several views share.

import { messageOf } from "./api.js";
import { h } from "./dom.js";

/** @param {number} number */
export function digits(number) {
  return number.toLocaleString("en");
}

/**
 * @param {number} number
 * @param {string} one
 * @param {string} many
 */
export function counted(number, one, many = `${one}s`) {
  return `${digits(number)} ${number === 1 ? one : many}`;
}

/**
 * One that is `aria-disabled` does nothing, but keeps the keyboard's focus, which a `disabled` one would lose.
 * @param {Child} label
 * @param {() => unknown} press
 * @param {import("./dom.js").Props} props
 */
export function button(label, press, props = {}) {
  return h("button", { type: "button", onclick: props["aria-disabled"] ? null : () => press(), ...props }, label);
}

/** @param {Child} text */
export function hint(text) {
  return h("p", { class: "hint" }, text);
}

/** @param {unknown} error */
export function problem(error) {
  return h("p", { class: "error", role: "alert", key: "problem" }, messageOf(error));
}

/** @param {string} text */
export function badge(text, style = "") {
  return h("span", { class: `badge ${style}` }, text);
}

/**
 * @param {number} value
 * @param {number} max
 * @param {string} label
 * @param {number} peak it is drawn paler, behind the value
 */
export function bar(value, max, label, peak) {
  const behind = h("progress", { class: "peak", "aria-hidden": true, max: max || 1, value: peak });
  return h("span", { class: "bar" }, behind, h("progress", { "aria-label": label, max: max || 1, value }));
}

/**
 * @param {string} style
 * @param {string[]} headings
 * @param {Child} bodies
 */
export function table(style, headings, bodies) {
  const cells = headings.map((text) => h("th", { scope: "col" }, text));
  return h("table", { class: style }, cells.length > 0 && h("thead", {}, h("tr", {}, cells)), bodies);
}

/**
 * @param {Paged<unknown>} paged
 * @param {(page: number) => void} turnTo
 */
export function pager({ page, size, total }, turnTo) {
  const last = Math.ceil(total / size) - 1;
  /** @type {(sign: string, label: string, to: number) => Child} */
  const turner = (sign, label, to) =>
    button(sign, () => turnTo(to), { "aria-label": label, "aria-disabled": to === page || to < 0 || to > last });
  /** @param {{ target: HTMLInputElement }} event */
  const onchange = ({ target }) => turnTo(Math.min(last, Math.max(0, Math.trunc(Number(target.value)) - 1)));
  if (last < 1) return null;
  return h(
    "div",
    { class: "pager", key: "pager" },
    turner("«", "First page", 0),
    turner("‹", "Previous page", page - 1),
    h("input", { type: "number", "aria-label": "Page", min: 1, max: last + 1, value: page + 1, onchange }),
    h("span", {}, `of ${digits(last + 1)}`),
    turner("›", "Next page", page + 1),
    turner("»", "Last page", last),
  );
}

/**
 * A list whose links are one stop for the Tab key. Up, Down, Home and End move among them, and Right and Left press
 * the button that opens or closes an item.
 * @param {string} label
 * @param {Child} items
 */
export function list(label, items) {
  /** @param {KeyboardEvent & { target: HTMLElement, currentTarget: HTMLElement }} event */
  function onkeydown(event) {
    const links = [...event.currentTarget.querySelectorAll("a")];
    const at = links.findIndex((link) => link === event.target);
    if (at < 0 || event.altKey || event.metaKey) return;
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: links.length - 1 }[event.key];
    const wasOpen = { ArrowRight: "false", ArrowLeft: "true" }[event.key];
    const toggle = event.target.previousElementSibling;
    if (to !== undefined) links[to]?.focus();
    else if (!wasOpen) return;
    else if (toggle instanceof HTMLElement && toggle.ariaExpanded === wasOpen) toggle.click();
    event.preventDefault();
  }
  return h("ul", { class: "list", "aria-label": label, onkeydown }, items);
}
