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

/**
 * The place at a moment of the past. It shows what has changed, unless the user is watching something.
 * @param {number | "step"} frame
 * @param {Status} status
 */
function placeAt(frame, status) {
  const place = here();
  const view = viewOf(place, status);
  const isWatching = (view === "entities" && place.entity) || (view === "resources" && place.resource);
  return { frame, changesPage: 0, view: isWatching || place.frame !== null ? view : "changes" };
}

/** @param {Status} status */
function step(status) {
  closeEditor();
  return travel(async () => {
    await call("step");
    return placeAt("step", status);
  });
}

/** @param {unknown} request what to ask of the game, if anything */
function returnToPresent(request) {
  return travel(async () => {
    if (request) await call(request);
    return { frame: null };
  });
}

/** The first past frame copies the whole world, so that starts as soon as the user reaches for the slider. */
function prepareRecall() {
  // Whatever fails here fails again when a frame is asked for, and is shown then.
  call("prepare_recall").catch(() => {});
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
      return placeAt(await call({ recall }), status);
    });
  }
  wantedFrame = null;
  app.redraw();
}

/**
 * @param {Place} place
 * @param {Status} status
 * @param {boolean} isOff
 */
function timeline(place, status, isOff) {
  const { can_pause, is_paused, frames } = status;
  // The slider goes by positions in the ring, whose numbers can have gaps.
  const frame = wantedFrame ?? place.frame;
  const position = typeof frame === "number" ? frames.findIndex(([held]) => held >= frame) : -1;
  const moment = place.frame === "step" ? "the last step" : `frame ${place.frame}`;
  const hasPast = frames.length > 0 || place.frame !== null;
  return h(
    "fieldset",
    { class: "timeline", key: "timeline", disabled: isOff },
    can_pause && button(is_paused ? "Resume" : "Pause", () => returnToPresent({ pause: !is_paused }), { class: "wide" }),
    can_pause && button("Step", () => step(status)),
    frames.length > 0 &&
      h("input", {
        type: "range",
        "aria-label": "Frame",
        "aria-valuetext": `frame ${frames.at(position)?.[0]}`,
        min: 0,
        max: frames.length - 1,
        value: position < 0 ? frames.length - 1 : position,
        onpointerenter: prepareRecall,
        onfocus: prepareRecall,
        oninput: (event) => scrub(frames[Number(event.target.value)][0], status),
      }),
    hasPast && h("span", { class: "frame" }, place.frame === null ? "the present" : moment),
    hasPast &&
      button("Present", () => returnToPresent(null), { key: "present", "aria-disabled": place.frame === null }),
    failure && h("span", { class: "error", role: "alert", key: "failure" }, failure),
  );
}

/**
 * @param {Place} place
 * @param {Status} status
 * @param {string | null} silence a word for why the program does not answer, if it does not
 */
export function header(place, status, silence) {
  const current = viewOf(place, status);
  const what = status.files.join(" and ") || silence || (status.is_paused ? "paused" : "running");
  const facts = status.files.length === 2 ? [] : [`tick ${status.tick}`, counted(status.entities, "entity", "entities")];
  const version = status.game_version > 1 ? [`game version ${status.game_version}`] : [];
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
      h("nav", { "aria-label": "Views", inert: silence !== null }, tabs),
      h("p", { id: "status" }, [what, ...facts, ...version].join(" · ")),
    ),
    timeline(place, status, silence !== null),
  );
}
