// How the parts of the page ask main.js to bring it up to date, without importing it.

export const app = {
  /** Draws the page again from what has been fetched. */
  redraw() {},
  /** Fetches everything anew, and then draws it. */
  async refresh() {},
  /** Says that a request is still waiting, and that the program answers nothing else either. */
  stall() {},
};
