// The loop that fetches what the page is looking at, and draws it.

import { Gone, Stalled, call, isLost, messageOf } from "./api.js";
import { app } from "./app.js";
import { loadChanges } from "./changes.js";
import { h, show } from "./dom.js";
import { closeEditor } from "./editor.js";
import { loadEntities } from "./entities.js";
import { header, viewOf } from "./header.js";
import { loadMemory } from "./memory.js";
import { here } from "./place.js";
import { loadResources } from "./resources.js";
import { loadSystems } from "./systems.js";
import { problem } from "./widgets.js";

const REFRESH_MS = 500;

/** @type {Record<string, (place: Place, status: Status) => Promise<Draw>>} */
const VIEWS = {
  entities: loadEntities,
  resources: loadResources,
  changes: loadChanges,
  memory: loadMemory,
  systems: loadSystems,
};

/** @type {Status | null} */
let status = null;
/** @type {{ view: string, draw: Draw }} */
let shown = { view: "", draw: () => null };
/** Whether `shown` is of a save or a past frame, which need not be fetched again. */
let isStill = false;
/** @type {unknown} */
let lost = null;
let requested = 0;
let queue = Promise.resolve();

function notice() {
  if (lost instanceof Stalled) return "The game is not answering. It may be stopped in a debugger, or loading.";
  if (!(lost instanceof Gone)) return lost ? messageOf(lost) : null;
  const who = status?.files.length ? "The viewer" : "The game";
  return `${who} has gone. This is the last that it showed. A new run prints a new address.`;
}

app.redraw = () => {
  show(document.body, [
    status && header(here(), status),
    notice() && h("div", { class: "notice", role: "alert" }, notice()),
    h("main", { key: shown.view, class: lost ? "stale" : null }, shown.draw()),
  ]);
};

/** @param {number} number the value of `requested` that it answers; a later request makes its result useless */
async function load(number) {
  try {
    const fresh = /** @type {Status} */ (await call("status"));
    if (number !== requested) return;
    if (!isStill) {
      const place = here();
      const view = viewOf(place, fresh);
      const draw = await VIEWS[view](place, fresh).catch((error) =>
        isLost(error) ? Promise.reject(error) : () => problem(error),
      );
      if (number !== requested) return;
      shown = { view, draw };
      isStill = fresh.files.length > 0 || (place.frame !== null && view !== "memory" && view !== "systems");
    }
    [status, lost] = [fresh, null];
  } catch (error) {
    lost = error;
  }
  app.redraw();
}

/** Loads run one after another, and one that has been overtaken is skipped. */
function enqueue() {
  const number = requested;
  queue = queue.then(() => (number === requested ? load(number) : undefined));
  return queue;
}

app.refresh = () => {
  requested += 1;
  isStill = false;
  return enqueue();
};

async function keepFresh() {
  // A tab that nobody sees costs the game nothing.
  if (!document.hidden) await enqueue();
  // It goes on after a failure, since a browser also drops requests when the network changes.
  setTimeout(keepFresh, lost ? 4 * REFRESH_MS : REFRESH_MS);
}

addEventListener("hashchange", () => {
  closeEditor();
  app.refresh();
});

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("textarea, input:not([type=range])");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
});

await app.refresh();
document.querySelector(".list [aria-current]")?.scrollIntoView({ block: "nearest" });
setTimeout(keepFresh, REFRESH_MS);
