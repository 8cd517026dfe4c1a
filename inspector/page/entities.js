// The Entities view: the search box and the tree, with the chosen entity beside them.

import { tryRead } from "./api.js";
import { app } from "./app.js";
import { detail } from "./detail.js";
import { h } from "./dom.js";
import { FIRST_ROWS, go, here, linkTo, linkToEntity } from "./place.js";
import { badge, button, counted, hint, list, pager, problem } from "./widgets.js";

/** The server's limit. */
const MAX_OPEN = 200;

/** @type {string | null} */
let searchError = null;

/**
 * Adds a filter, or opens the entity whose handle was typed.
 * @param {HTMLInputElement} input
 * @param {string[]} filters
 */
function search(input, filters) {
  const text = filters.includes(input.value) ? input.value : input.value.trim();
  const name = filters.includes(text) ? text : text.replace(/^!\s*/, "");
  searchError = null;
  if (filters.includes(name)) {
    const place = withoutFilter(name);
    place[name === text ? "with" : "without"].push(name);
    go(place);
  } else if (/^\d+v\d+$/.test(text)) {
    go({ entity: text, rows: FIRST_ROWS, reveal: 1 });
  } else if (text) {
    searchError = `No component is called “${name}”, and it is not a handle such as 7v2.`;
  }
  if (!searchError) input.value = "";
  app.redraw();
}

/** @param {string} name */
function withoutFilter(name) {
  const others = (/** @type {string[]} */ names) => names.filter((it) => it !== name);
  return { with: others(here().with), without: others(here().without), page: 0 };
}

/**
 * @param {Place} place
 * @param {Status} status
 */
function searchBox(place, { filters }) {
  /** @type {(word: string) => (name: string) => Child} */
  const chip = (word) => (name) => {
    const remove = () => {
      document.getElementById("search")?.focus();
      go(withoutFilter(name));
    };
    return button(`${word} ${name} ×`, remove, { class: "chip", "aria-label": `Remove the filter ${word} ${name}` });
  };
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const onsubmit = (event) => {
    event.preventDefault();
    search(/** @type {HTMLInputElement} */ (event.target.elements[0]), filters);
  };
  return h(
    "form",
    { class: "search", role: "search", onsubmit },
    h("input", {
      id: "search",
      list: "filters",
      autocomplete: "off",
      "aria-label": "Filter by component, or go to an entity",
      placeholder: "component, !component, or a handle such as 7v2",
    }),
    h("datalist", { id: "filters" }, filters.map((name) => h("option", { value: name }))),
    place.with.map(chip("with")),
    place.without.map(chip("without")),
    searchError && problem(searchError),
  );
}

/**
 * @param {string} id
 * @param {number | null} page the page of its children to list, or `null` for none
 */
function setOpen(id, page) {
  const open = Object.entries({ ...here().open, [id]: page ?? 0 }).filter(([it]) => it !== id || page !== null);
  searchError = open.length > MAX_OPEN ? `${MAX_OPEN} entities are open. Close some before you open another.` : null;
  if (searchError) app.redraw();
  else go({ open: Object.fromEntries(open) });
}

/**
 * @param {EntityRow} row
 * @param {string | null} chosen
 * @param {string | null} tabStop
 * @returns {Child}
 */
function item({ id, name, types, is_enabled, differs, has_children, children, is_cut_off }, chosen, tabStop) {
  const isOpen = children !== null || is_cut_off;
  const toggle = button(isOpen ? "▾" : "▸", () => setOpen(id, isOpen ? null : 0), {
    class: "toggle",
    tabindex: -1,
    "aria-label": `Children of ${id}`,
    "aria-expanded": String(isOpen),
  });
  const link = h(
    "a",
    { href: linkToEntity(id, true), tabindex: id === tabStop ? 0 : -1, "aria-current": id === chosen },
    h("span", { class: "id" }, id),
    name && h("span", { class: "text" }, name),
    h("span", { class: "types" }, types.join(", ")),
    !is_enabled && badge("disabled"),
    differs && badge("differs", "differs"),
  );
  const below = has_children &&
    children && [
      h("ul", {}, children.rows.map((row) => item(row, chosen, tabStop))),
      pager(children, (page) => setOpen(id, page)),
    ];
  const full = is_cut_off && hint("The list is full. Close some entities above to see these children.");
  return h("li", { key: id }, h("div", { class: "item" }, has_children && toggle, link), below, full);
}

/**
 * @param {Paged<EntityRow> | null} paged
 * @param {string | null} id
 * @returns {boolean}
 */
function isListed(paged, id) {
  return paged?.rows.some((row) => row.id === id || isListed(row.children, id)) ?? false;
}

/**
 * @param {Place} place
 * @param {Paged<EntityRow>} paged
 */
function tree(place, paged) {
  const tabStop = isListed(paged, place.entity) ? place.entity : paged.rows[0]?.id;
  const isFiltered = place.with.length + place.without.length > 0;
  const total = isFiltered
    ? counted(paged.total, "match", "matches")
    : counted(paged.total, "top-level entity", "top-level entities");
  return [
    list("Entities", paged.rows.map((row) => item(row, place.entity, tabStop))),
    h("footer", {}, h("span", { id: "total" }, total), pager(paged, (page) => go({ page }))),
  ];
}

/**
 * The place at which the tree shows the entity that a link has led to. It takes the link's own place in the history.
 * @param {Place} place
 * @returns {Promise<Place>}
 */
async function revealed(place) {
  const { entity, page, open } = place;
  const listing = { with: place.with, without: place.without, page, open };
  const address = location.hash;
  const found = await tryRead(place, { locate: { id: entity ?? "", listing } });
  const changes = { ...(found instanceof Error ? {} : found), reveal: null };
  if (location.hash === address) history.replaceState(null, "", linkTo(changes));
  return { ...place, ...changes };
}

/**
 * @param {Place} wanted
 * @param {Status} status
 * @returns {Promise<Draw>}
 */
export async function loadEntities(wanted, status) {
  const place = wanted.reveal ? await revealed(wanted) : wanted;
  const { entity, page, open, rows } = place;
  /** @type {[Paged<EntityRow> | Error, Detail | Error | null]} */
  const [paged, values] = await Promise.all([
    tryRead(place, { entities: { with: place.with, without: place.without, page, open } }),
    entity ? tryRead(place, { entity: { id: entity, rows } }) : null,
  ]);
  return () => [
    h("div", { class: "side" }, searchBox(place, status), paged instanceof Error ? problem(paged) : tree(place, paged)),
    h(
      "article",
      { key: entity },
      values
        ? detail(`Entity ${entity}`, entity, values)
        : hint("Choose an entity. Press / to filter, and the arrow keys to move in the list."),
    ),
  ];
}
