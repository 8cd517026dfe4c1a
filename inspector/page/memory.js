// The Memory view: tables, pools and the rest, each against the room that it has.

import { read } from "./api.js";
import { h } from "./dom.js";
import { badge, bar, counted, digits, hint, table } from "./widgets.js";

/** @param {number} bytes */
function sizeOf(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${"KMG"[power - 1]}iB`;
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
    h("td", {}, capacity > 0 && bar(len, capacity, `${name}: ${len} of ${capacity}`)),
    [digits(len), digits(peak), digits(capacity), sizeOf(bytes)].map((text) => h("td", {}, text)),
  );
}

/** @param {Memory["groups"][number]} group */
function groupOf({ title, lines, left_out }) {
  return [
    lines.length > 0 && table("bars", [title, "", "Used", "Peak", "Room", "Memory"], h("tbody", {}, lines.map(lineOf))),
    left_out > 0 && hint(`Left out: ${counted(left_out, "smaller line")}.`),
  ];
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
  return () =>
    h(
      "article",
      {},
      sides.map(({ title, bytes, groups }) => [
        h("h2", {}, `${sizeOf(bytes)} ${isSave ? `for ${title}` : "at present"}`),
        isSave && hint("A save does not record reserved room. This is what loading it took."),
        groups.map(groupOf),
      ]),
    );
}
