// Showing a field's path and its value.

import { h } from "./dom.js";
import { linkToEntity } from "./place.js";
import { badge } from "./widgets.js";

/**
 * @param {Token} token
 * @returns {Child}
 */
function token({ kind, text }) {
  if (kind !== "entity" && kind !== "dead") return h("span", { class: kind }, text);
  return [h("a", { class: kind, href: linkToEntity(text) }, text), kind === "dead" && badge("dead", "warning")];
}

/**
 * A path as code would have it, as in `squad[2].hp`.
 * @param {Token[]} path
 * @param {string} start the name of the whole value, if it is to be shown
 */
export function pathOf(path, start = "") {
  const steps = path.map((step, at) =>
    step.kind === "name" ? `${at > 0 || start ? "." : ""}${step.text}` : ["[", token(step), "]"],
  );
  return [start, steps];
}

/** @param {Token[] | null} tokens */
export function valueOf(tokens) {
  return tokens?.map(token) ?? h("span", { class: "absent" }, "absent");
}

/**
 * A cell for each side. Those that differ are marked, for the eye and for a screen reader.
 * @param {Row} row
 */
export function cellsOf({ sides, differs }) {
  return sides.map((side) => h("td", {}, differs ? h("mark", {}, valueOf(side)) : valueOf(side)));
}
