// The Memory view: tables, pools and the rest, each against the room that it has.

import { call, isLost, read } from "./api.js";
import { app } from "./app.js";
import { h } from "./dom.js";
import { badge, bar, button, counted, digits, hint, problem, table } from "./widgets.js";

/** @param {number} bytes */
function sizeOf(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${"KMG"[power - 1]}iB`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
  return whole > 0 ? `${Math.round((100 * part) / whole)}%` : "";
}

/** @param {MemoryLine} line */
function lineOf({ kind, name, len, peak, capacity, bytes, growths }) {
  return h(
    "tr",
    {},
    h(
      "th",
      { scope: "row" },
      name,
      kind !== "table" && kind !== "pool" && badge(kind),
      growths > 0 && badge(`grew ${counted(growths, "time")}`, "differs"),
    ),
    h("td", {}, capacity > 0 && bar(len, capacity, `${name}: ${len} of ${capacity}`, peak)),
    [percent(len, capacity), digits(len), digits(peak), digits(capacity), sizeOf(bytes)].map((text) => h("td", {}, text)),
  );
}

/** @param {Memory["groups"][number]} group */
function groupOf({ title, lines, left_out }) {
  return [
    lines.length > 0 &&
      table("bars", [title, "", "Full", "Used", "Peak", "Room", "Memory"], h("tbody", {}, lines.map(lineOf))),
    left_out > 0 && hint(`Left out: ${counted(left_out, "smaller line")}.`),
  ];
}

/** @param {SavedSizes} sizes */
function savedSizesOf({ bytes: total, lines, left_out }) {
  /** @param {SavedSizes["lines"][number]} line */
  const lineOf = ({ name, count, bytes }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      h("td", {}, bar(bytes, total, `${name}: ${sizeOf(bytes)} saved`, 0)),
      [percent(bytes, total), digits(count), sizeOf(bytes)].map((text) => h("td", {}, text)),
    );
  return [
    table("bars", ["Types in a save", "", "Share", "Values", "Saved"], h("tbody", {}, lines.map(lineOf))),
    left_out > 0 && hint(`Left out: ${counted(left_out, "smaller type")}.`),
  ];
}

/**
 * For a game they take a copy of its world, so they are measured when the view is first opened, and then on request.
 * @type {SavedSizes[] | Error | null}
 */
let saved = null;

function measureAgain() {
  saved = null;
  return app.refresh();
}

/**
 * @param {Place} place
 * @param {Status} status
 * @returns {Promise<Draw>}
 */
export async function loadMemory(place, status) {
  /** @type {Memory[]} */
  const sides = await read(place, "memory");
  const isSave = status.files.length > 0;
  if (isSave || !saved) {
    saved = await call("saved_sizes").catch((error) => (isLost(error) ? Promise.reject(error) : error));
  }
  const sizes = saved;
  /** @type {(side: Memory, at: number) => Child} */
  const sideOf = ({ title, bytes, groups }, at) => {
    const own = sizes instanceof Error ? null : sizes?.[at];
    const inSave = own ? `, and ${sizeOf(own.bytes)} as a save` : "";
    return [
      h("h2", {}, `${sizeOf(bytes)} ${isSave ? `for ${title}` : "at present"}${inSave}`),
      hint([
        "The first figure leaves out what values hold on the heap, such as a list's items. A saved size counts that. ",
        isSave
          ? "A save does not record reserved room, so the room below is what loading it took."
          : button("Measure the save again", measureAgain),
      ]),
      own ? savedSizesOf(own) : problem(sizes),
      groups.map(groupOf),
    ];
  };
  return () => h("article", {}, sides.map(sideOf));
}
