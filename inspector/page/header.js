// The top of the page: what is open, the tabs, pausing, and the slider over past frames.

import { call, isLost, messageOf } from "./api.js";
import { app } from "./app.js";
import { h } from "./dom.js";
import { closeEditor } from "./editor.js";
import { here, linkTo } from "./place.js";
import { button, counted } from "./widgets.js";

/**
 * Where the user has put the slider, until that frame has been fetched.
 * @type {number | null}
 */
let wantedFrame = null;
/** @type {string | null} */
let failure = null;

/**
 * The views that there are, each with its title.
 * @param {Place} place
 * @param {Status} status
 */
function tabsOf(place, status) {
  return [
    ["entities", "Entities"],
    ["resources", "Resources"],
    ...(status.files.length === 2 ? [["changes", "Differences"]] : []),
    ...(place.frame !== null ? [["changes", "Changes"]] : []),
    ["memory", "Memory"],
    ...(status.has_schedule ? [["systems", "Systems"]] : []),
  ];
}

/**
 * @param {Place} place
 * @param {Status} status
 */
export function viewOf(place, status) {
  if (tabsOf(place, status).some(([view]) => view === place.view)) return place.view;
  return status.files.length === 2 ? "changes" : "entities";
}

/**
 * Moves in time. It adds nothing to the browser's history, which one drag of the slider would fill.
 * @param {() => Promise<Partial<Place>>} move
 */
async function travel(move) {
  try {
    history.replaceState(null, "", linkTo(await move()));
    failure = null;
  } catch (error) {
    failure = isLost(error) ? null : messageOf(error);
  }
  await app.refresh();
}

/** @param {unknown} request what to ask of the game, if anything */
function returnToPresent(request) {
  return travel(async () => {
    if (request) await call(request);
    return { frame: null };
  });
}

/**
 * Fetches one frame at a time, and skips those that the slider has passed meanwhile.
 * @param {number} frame
 * @param {Status} status
 */
async function scrub(frame, status) {
  // An editor belongs to the present. The slider causes no `hashchange`, which closes it on any other move.
  closeEditor();
  const isUnderWay = wantedFrame !== null;
  wantedFrame = frame;
  if (isUnderWay) return;
  for (let fetched = null; fetched !== wantedFrame; ) {
    const recall = (fetched = wantedFrame);
    await travel(async () => {
      // A running game would push the frames out from under the slider.
      if (status.can_pause) await call({ pause: true });
      const found = await call({ recall });
      const place = here();
      const view = viewOf(place, status);
      const isWatching = (view === "entities" && place.entity) || (view === "resources" && place.resource);
      return { frame: found, changesPage: 0, view: isWatching || place.frame !== null ? view : "changes" };
    });
  }
  wantedFrame = null;
  app.redraw();
}

/**
 * @param {Place} place
 * @param {Status} status
 */
function timeline(place, status) {
  const { can_pause, is_paused, frames } = status;
  const frame = wantedFrame ?? place.frame;
  return h(
    "div",
    { class: "timeline", key: "timeline" },
    can_pause && button(is_paused ? "Resume" : "Pause", () => returnToPresent({ pause: !is_paused }), { class: "wide" }),
    can_pause && button("Step", () => returnToPresent("step")),
    frames &&
      h("input", {
        type: "range",
        "aria-label": "Frame",
        min: frames[0],
        max: frames[1],
        value: frame ?? frames[1],
        oninput: (event) => scrub(Number(event.target.value), status),
      }),
    frames && h("span", { class: "frame" }, place.frame === null ? "the present" : `frame ${place.frame}`),
    (frames || place.frame !== null) &&
      button("Present", () => returnToPresent(null), { key: "present", "aria-disabled": place.frame === null }),
    failure && h("span", { class: "error", role: "alert", key: "failure" }, failure),
  );
}

/**
 * @param {Place} place
 * @param {Status} status
 */
export function header(place, status) {
  const current = viewOf(place, status);
  const what = status.files.join(" and ") || (status.is_paused ? "paused" : "running");
  const facts = status.files.length === 2 ? [] : [`tick ${status.tick}`, counted(status.entities, "entity", "entities")];
  const tabs = tabsOf(place, status).map(([view, title]) =>
    h("a", { key: view, href: linkTo({ view }), "aria-current": view === current && "page" }, title),
  );
  return h(
    "header",
    {},
    h(
      "div",
      { class: "top" },
      h("h1", {}, "slotworld"),
      h("nav", { "aria-label": "Views" }, tabs),
      h("p", { id: "status" }, [what, ...facts].join(" · ")),
    ),
    timeline(place, status),
  );
}
