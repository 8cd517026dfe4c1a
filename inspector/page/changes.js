// The list of what differs between two saves, or between a frame and the one before it.

import { read } from "./api.js";
import { h } from "./dom.js";
import { cellsOf, pathOf } from "./fields.js";
import { go, linkToEntity } from "./place.js";
import { counted, hint, pager, table } from "./widgets.js";

/**
 * @param {Change} change
 * @param {string[]} titles
 */
function changeOf({ entity, owner, only_in, text, left_out, fields }, titles) {
  const remark = (/** @type {string} */ words) => [h("td", { colspan: 3, class: "remark" }, words)];
  const lines = fields.map(({ name, row }) => [h("th", { scope: "row" }, pathOf(row.path, name)), cellsOf(row)]);
  if (only_in !== null) lines.unshift(remark(`only in ${titles[only_in]}`));
  if (lines.length === 0) lines.push(remark(text));
  if (left_out > 0) lines.push(remark(`and ${counted(left_out, "more field")}`));
  const who = entity ? h("a", { href: linkToEntity(entity) }, entity) : owner;
  const first = h("th", { scope: "rowgroup", rowspan: lines.length }, who);
  return h("tbody", {}, lines.map((cells, at) => h("tr", {}, at === 0 && first, cells)));
}

/**
 * @param {Place} place
 * @returns {Promise<Draw>}
 */
export async function loadChanges(place) {
  /** @type {Paged<Change> & { titles: string[] }} */
  const paged = await read(place, { changes: { page: place.changesPage } });
  const { titles, total, rows } = paged;
  if (titles.length < 2) {
    return () => h("article", {}, hint(`The ring holds no frame before ${titles[0]} to compare it with.`));
  }
  const title = place.frame === null ? counted(total, "difference") : `${counted(total, "change")} in ${titles[1]}`;
  return () =>
    h(
      "article",
      {},
      h("div", { class: "heading" }, h("h2", {}, title), pager(paged, (changesPage) => go({ changesPage }))),
      total === 0
        ? hint("The two have the same state.")
        : table("values changes", ["In", "Field", ...titles], rows.map((change) => changeOf(change, titles))),
    );
}
