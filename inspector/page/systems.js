// The Systems view: the schedule stage by stage, with the times of its last run.

import { call } from "./api.js";
import { h } from "./dom.js";
import { badge, bar, hint, table } from "./widgets.js";

/** @param {number} seconds */
function timeOf(seconds) {
  return `${(seconds * 1000).toFixed(3)} ms`;
}

/** @returns {Promise<Draw>} */
export async function loadSystems() {
  /** @type {SystemTime[]} */
  const systems = await call("systems");
  const times = systems.flatMap(({ seconds }) => seconds ?? []);
  const total = times.reduce((sum, seconds) => sum + seconds, 0);

  /** @param {SystemTime} system */
  const lineOf = ({ name, seconds }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      h("td", {}, seconds !== null && bar(seconds, total, `${name}: ${timeOf(seconds)} of ${timeOf(total)}`)),
      h("td", {}, seconds !== null ? timeOf(seconds) : times.length > 0 && "did not run"),
    );
  /** @param {number} stage */
  const stageOf = (stage) => {
    const members = systems.filter((system) => system.stage === stage);
    const title = [h("span", { class: "title" }, `Stage ${stage}`), members[0].phase && badge(members[0].phase)];
    return h("tbody", {}, h("tr", {}, h("th", { scope: "rowgroup", colspan: 3 }, title)), members.map(lineOf));
  };
  return () =>
    h(
      "article",
      {},
      h("h2", {}, times.length > 0 ? `${timeOf(total)} in the systems' last run` : "Systems"),
      hint(
        times.length > 0
          ? "The systems of one stage can run side by side."
          : "There are no times until the game calls Schedule::set_timing(true) and runs the schedule.",
      ),
      table("bars systems", [], [...new Set(systems.map(({ stage }) => stage))].map(stageOf)),
    );
}
