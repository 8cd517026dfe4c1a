// The Systems view: the schedule stage by stage, with the times of its last run and the longest ones.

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
  const scale = Math.max(total, ...systems.map(({ peak }) => peak ?? 0));

  /** @param {SystemTime} system */
  const lineOf = ({ name, seconds, peak }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      h("td", {}, seconds !== null && bar(seconds, scale, `${name}: ${timeOf(seconds)} of ${timeOf(total)}`, peak ?? 0)),
      h("td", {}, seconds !== null ? timeOf(seconds) : times.length > 0 && "did not run"),
      h("td", {}, peak !== null && timeOf(peak)),
    );
  /** @param {number} stage */
  const stageOf = (stage) => {
    const members = systems.filter((system) => system.stage === stage);
    const title = [h("span", { class: "title" }, `Stage ${stage}`), members[0].phase && badge(members[0].phase)];
    return h("tbody", {}, h("tr", {}, h("th", { scope: "rowgroup", colspan: 4 }, title)), members.map(lineOf));
  };
  return () =>
    h(
      "article",
      {},
      h("h2", {}, times.length > 0 ? `${timeOf(total)} in the systems' last run` : "Systems"),
      hint(
        times.length > 0
          ? "The systems of one stage can run side by side. A peak is the longest run since timing was turned on."
          : "There are no times until the game calls Schedule::set_timing(true) and runs the schedule.",
      ),
      table("bars systems", ["", "", "Last run", "Peak"], [...new Set(systems.map(({ stage }) => stage))].map(stageOf)),
    );
}
