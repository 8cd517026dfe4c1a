// The list of what differs between two saves, or between a frame and the one before it.

import { read } from "./api.js";
import { h } from "./dom.js";
import { cellsOf, pathOf } from "./fields.js";
import { go, linkToEntity, linkToResource } from "./place.js";
import { counted, digits, hint, pager, table } from "./widgets.js";

/**
 * @param {Change} change
 * @param {string[]} titles
 */
function changeOf({ entity, resource, owner, only_in, text, left_out, fields }, titles) {
  const remark = (/** @type {string} */ words) => [h("td", { colspan: 3, class: "remark" }, words)];
  const lines = fields.map(({ name, row }) => [h("th", { scope: "row" }, pathOf(row.path, name)), cellsOf(row)]);
  if (only_in !== null) lines.unshift(remark(`only in ${titles[only_in]}`));
  if (lines.length === 0) lines.push(remark(text));
  if (left_out > 0) lines.push(remark(`and ${counted(left_out, "more field")}`));
  const href = (entity && linkToEntity(entity)) || (resource && linkToResource(resource));
  const who = href ? h("a", { href, "aria-label": resource && `Open ${resource}` }, owner) : owner;
  const first = h("th", { scope: "rowgroup", rowspan: lines.length }, who);
  return h("tbody", {}, lines.map((cells, at) => h("tr", {}, at === 0 && first, cells)));
}

/** @param {Place} place */
function filterBox({ changesFilter }) {
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const onsubmit = (event) => {
    event.preventDefault();
    go({ changesFilter: /** @type {HTMLInputElement} */ (event.target.elements[0]).value.trim(), changesPage: 0 });
  };
  const input = h("input", {
    id: "search",
    autocomplete: "off",
    "aria-label": "Filter by name or by entity",
    placeholder: "a name, !name, or a handle such as 7v2",
    value: changesFilter,
  });
  return h("form", { class: "search", role: "search", onsubmit }, input);
}

/**
 * @param {Place} place
 * @returns {Promise<Draw>}
 */
export async function loadChanges(place) {
  /** @type {Paged<Change> & { titles: string[], unfiltered: number }} */
  const paged = await read(place, { changes: { page: place.changesPage, filter: place.changesFilter } });
  const { titles, total, unfiltered, rows } = paged;
  if (titles.length < 2) {
    return () => h("article", {}, hint(`The ring holds no frame before ${titles[0]} to compare it with.`));
  }
  const step = place.frame === "step" ? "the last step" : titles[1];
  const all = place.frame === null ? counted(unfiltered, "difference") : `${counted(unfiltered, "change")} in ${step}`;
  const title = total < unfiltered ? `${digits(total)} of ${all}` : all;
  return () =>
    h(
      "article",
      {},
      h("div", { class: "heading" }, h("h2", {}, title), pager(paged, (changesPage) => go({ changesPage }))),
      unfiltered > 0 && filterBox(place),
      total === 0
        ? hint(unfiltered === 0 ? "The two have the same state." : "None passes the filter.")
        : table("values changes", ["In", "Field", ...titles], rows.map((change) => changeOf(change, titles))),
    );
}
