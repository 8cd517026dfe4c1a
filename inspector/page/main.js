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
/**
 * If `shown` is of a save or of the past: what it depends on. It need not be fetched again until that changes.
 * @type {string | null}
 */
let stillAs = null;
/** @type {unknown} */
let lost = null;
let requested = 0;
let queue = Promise.resolve();

/**
 * @param {Place} place
 * @param {Status} status
 * @param {string} view
 */
function stillnessOf({ frame }, { files, revision, frames }, view) {
  if (files.length > 0) return `revision ${revision}`;
  if (frame === null || view === "memory" || view === "systems") return null;
  // A rollback gives a frame another capture, or takes it out of the ring.
  return `${frame} ${frames.find(([held]) => held === frame)?.[1]}`;
}

function notice() {
  if (!lost && status?.problem) return `This is what the page last read. It cannot read again: ${status.problem}`;
  const who = status?.files.length ? "The viewer" : "The game";
  if (lost instanceof Stalled) return `${who} is not answering. It may be stopped in a debugger, or loading.`;
  if (!(lost instanceof Gone)) return lost ? messageOf(lost) : null;
  return `${who} has gone. This is the last that it showed. A new run prints a new address.`;
}

/** What was chosen in the tree at the last drawing. */
let chosen = "";

app.redraw = () => {
  const silence = lost instanceof Stalled ? "not answering" : lost instanceof Gone ? "gone" : null;
  const wasTyping = document.activeElement?.id === "editor";
  show(document.body, [
    status && header(here(), status, silence),
    notice() && h("div", { class: "notice", role: "alert" }, notice()),
    h("main", { key: shown.view }, h("fieldset", { disabled: silence !== null }, shown.draw())),
  ]);
  // An editor that has moved is a new element.
  if (wasTyping) document.getElementById("editor")?.focus();
  const current = document.querySelector(".list [aria-current]");
  const now = current?.querySelector(".id")?.textContent ?? "";
  if (now !== chosen) current?.scrollIntoView({ block: "nearest" });
  chosen = now;
};

app.stall = () => {
  lost = new Stalled();
  app.redraw();
};

/** @param {number} number the value of `requested` that it answers; a later request makes its result useless */
async function load(number) {
  try {
    const fresh = /** @type {Status} */ (await call("status"));
    if (number !== requested) return;
    const place = here();
    const view = viewOf(place, fresh);
    const stillness = stillnessOf(place, fresh, view);
    if (stillness === null || stillness !== stillAs) {
      const draw = await VIEWS[view](place, fresh).catch((error) =>
        isLost(error) ? Promise.reject(error) : () => problem(error),
      );
      if (number !== requested) return;
      shown = { view, draw };
      stillAs = stillness;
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
  stillAs = null;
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
setTimeout(keepFresh, REFRESH_MS);
