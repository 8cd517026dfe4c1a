// The Resources view: their names, with the chosen one beside them.

import { read, tryRead } from "./api.js";
import { detail } from "./detail.js";
import { h } from "./dom.js";
import { linkToResource } from "./place.js";
import { badge, hint, list } from "./widgets.js";

/**
 * @param {Place} place
 * @returns {Promise<Draw>}
 */
export async function loadResources(place) {
  /** @type {{ name: string, differs: boolean }[]} */
  const resources = await read(place, "resources");
  const chosen = (resources.find(({ name }) => name === place.resource) ?? resources[0])?.name;
  if (chosen === undefined) return () => h("article", {}, hint("This world has no resource that its schema names."));

  const values = await tryRead(place, { resource: { name: chosen, rows: place.rows } });
  /** @param {{ name: string, differs: boolean }} resource */
  const item = ({ name, differs }) => {
    const href = linkToResource(name);
    const props = { href, tabindex: name === chosen ? 0 : -1, "aria-current": name === chosen };
    const link = h("a", props, h("span", { class: "id" }, name), differs && badge("differs", "differs"));
    return h("li", { key: name, class: "item" }, link);
  };
  return () => [
    h("div", { class: "side" }, list("Resources", resources.map(item))),
    h("article", { key: chosen }, detail(`Resource ${chosen}`, null, values)),
  ];
}
