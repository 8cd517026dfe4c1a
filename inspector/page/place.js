// What the page is looking at. It lives in the address's fragment, so a reload and the Back button keep it.

export const FIRST_ROWS = 200;

/** @param {string | null | undefined} text */
function wholeNumber(text) {
  return text && /^\d+$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : null;
}

/** @returns {Place} */
export function here() {
  const params = new URLSearchParams(location.hash.slice(1));
  const open = params.getAll("open").map((text) => text.split("."));
  return {
    view: params.get("view") ?? "",
    with: params.getAll("with"),
    without: params.getAll("without"),
    page: wholeNumber(params.get("page")) ?? 0,
    open: Object.fromEntries(open.map(([id, page]) => [id, wholeNumber(page) ?? 0])),
    entity: params.get("entity"),
    resource: params.get("resource"),
    changesPage: wholeNumber(params.get("changesPage")) ?? 0,
    changesFilter: params.get("changesFilter") ?? "",
    reveal: wholeNumber(params.get("reveal")),
    rows: wholeNumber(params.get("rows")) ?? FIRST_ROWS,
    frame: params.get("frame") === "step" ? "step" : wholeNumber(params.get("frame")),
  };
}

/**
 * The address of the present place with some changes.
 * @param {Partial<Place>} changes
 */
export function linkTo(changes) {
  const { open, page, changesPage, rows, ...rest } = { ...here(), ...changes };
  const values = {
    ...rest,
    page: page || null,
    changesPage: changesPage || null,
    rows: rows === FIRST_ROWS ? null : rows,
    open: Object.entries(open).map((pair) => pair.join(".")),
  };
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    for (const item of [value].flat()) {
      if (item !== null && item !== "") params.append(name, String(item));
    }
  }
  return `#${params}`;
}

/**
 * @param {string} entity
 * @param {boolean} isListed whether the link is in the tree, which otherwise has to be moved to show the entity
 */
export function linkToEntity(entity, isListed = false) {
  return linkTo({ view: "entities", entity, rows: FIRST_ROWS, reveal: isListed ? null : 1 });
}

/** @param {string} resource */
export function linkToResource(resource) {
  return linkTo({ view: "resources", resource, rows: FIRST_ROWS });
}

/** @param {Partial<Place>} changes */
export function go(changes) {
  location.assign(linkTo(changes));
}
