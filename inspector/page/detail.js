// The values of an entity or a resource: in one column, or in two that are compared.

import { h } from "./dom.js";
import { editButton, editorFor, withEditor } from "./editor.js";
import { cellsOf, pathOf, valueOf } from "./fields.js";
import { go, here } from "./place.js";
import { badge, button, counted, hint, problem, table } from "./widgets.js";

/**
 * @param {Row} row
 * @param {string | null} entity
 * @param {string} name
 */
function editableCell({ path, sides: [tokens] }, entity, name) {
  const [only] = tokens ?? [];
  if (!only || only.kind === "plain") return h("td", {}, valueOf(tokens));
  const target = { entity, name, path: path.map(({ text }) => text) };
  // A link cannot be inside a button, so a handle has its button beside it.
  const isLink = only.kind === "entity" || only.kind === "dead";
  const closed = isLink
    ? [valueOf(tokens), editButton(target, only.text, "change", "quiet")]
    : editButton(target, only.text, valueOf(tokens), "value");
  return h("td", {}, editorFor(target) ?? closed);
}

/**
 * @param {Section} section
 * @param {string | null} entity
 * @param {number} columns
 */
function sectionOf({ role, name, rows, error, left_out, can_show_more, is_editable, json }, entity, columns) {
  const whole = { entity, name, path: null };
  const wide = (/** @type {string} */ key, /** @type {Child} */ content) =>
    content ? h("tr", { key }, h("td", { colspan: columns }, content)) : null;
  const title = [
    h("span", { class: "title" }, name),
    ["sparse", "relation", "state"].includes(role) && badge(role),
    json && editButton(whole, json, "JSON", "quiet"),
  ];
  /** @type {(row: Row, heading: Child) => Child} */
  const line = (row, heading) =>
    h(
      "tr",
      { key: JSON.stringify(row.path), class: row.differs && "differs" },
      h("th", { scope: "row" }, heading),
      is_editable ? editableCell(row, entity, name) : cellsOf(row),
    );
  // A value with no fields shares its title's line.
  const lines =
    rows[0]?.path.length === 0
      ? line(rows[0], title)
      : [
          h("tr", {}, h("th", { scope: "rowgroup", colspan: columns }, title)),
          rows.map((row) => line(row, pathOf(row.path))),
        ];
  const more = can_show_more && button("Show more", () => go({ rows: here().rows * 4 }));
  return h(
    "tbody",
    { key: `${role} ${name}`, "aria-label": name },
    lines,
    wide("more", left_out ? hint([`${counted(left_out, "more field or item", "more fields or items")} `, more]) : null),
    wide("editor", is_editable && editorFor(whole)),
    wide("error", error && problem(error)),
  );
}

/**
 * @param {string} title
 * @param {string | null} entity `null` for a resource
 * @param {Detail | Error} values
 * @returns {Child}
 */
export function detail(title, entity, values) {
  return withEditor(() => valuesOf(title, entity, values));
}

/** @type {typeof detail} */
function valuesOf(title, entity, values) {
  if (values instanceof Error) return [h("h2", {}, title), problem(values)];
  const { titles, exists, sections } = values;
  if (!exists.includes(true)) {
    return [h("h2", {}, title, badge("dead", "warning")), hint("It has been despawned, or has never existed.")];
  }
  const onlyIn = exists.includes(false) && badge(`only in ${titles[exists.indexOf(true)]}`, "differs");
  const bodies = sections.map((section) => sectionOf(section, entity, titles.length + 1));
  return [
    h("h2", {}, title, onlyIn),
    sections.length > 0
      ? table("values", titles.length > 1 ? ["Field", ...titles] : [], bodies)
      : hint("It has nothing that the schema names."),
  ];
}
