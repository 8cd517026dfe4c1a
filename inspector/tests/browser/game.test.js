// The page on a running game. tests/suite/harbour.rs describes its world.

import assert from "node:assert/strict";
import { test } from "node:test";
import { HARBOUR, listed, open, pause, rowShown } from "./support.js";

test("an entity is found by its components, on any page and in the tree", async (t) => {
  const { page } = await open(t, [HARBOUR]);
  await page.getByText("122 top-level entities").waitFor();
  await page.getByRole("button", { name: "Last page" }).click();
  assert.equal((await listed(page, 22)).at(-1), "124v1");

  const search = page.getByRole("combobox");
  await search.fill("hp");
  await search.press("Enter");
  assert.deepEqual(await listed(page, 2), ["1v1", "2v1"]);
  await search.fill("!leak");
  await search.press("Enter");
  assert.deepEqual(await listed(page, 1), ["1v1"]);
  await page.getByRole("button", { name: "Children of 1v1" }).click();
  await page.getByRole("link", { name: "3v1 exact" }).click();
  await rowShown(page, "wide", "340282366920938463463374607431768211455");

  await search.fill("mana");
  await search.press("Enter");
  await page.getByRole("alert").getByText("No component is called “mana”").waitFor();
});

test("an edit reaches the game exactly, and an error stays beside what was typed", async (t) => {
  const { page } = await open(t, [HARBOUR], "#entity=3v1");
  await page.getByTitle("Edit exact.seed").click();
  const editor = page.getByRole("textbox", { name: "exact.seed" });
  await editor.fill("18446744073709551616");
  await editor.press("Enter");
  await page.getByRole("row", { name: /^seed/ }).getByRole("alert").getByText("does not fit `u64`").waitFor();

  // The running game refreshes the page meanwhile.
  const status = await page.locator("#status").textContent();
  await page.waitForFunction((old) => document.getElementById("status")?.textContent !== old, status);
  assert.equal(await editor.inputValue(), "18446744073709551616");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("3\n");
  await rowShown(page, "seed", "18446744073709551613");
  await page.reload();
  await rowShown(page, "seed", "18446744073709551613");
  await rowShown(page, "ratio", "NaN");
  await rowShown(page, "range", "inf");
});

test("a whole value is edited as JSON, and a resource by field", async (t) => {
  const { page } = await open(t, [HARBOUR], "#entity=1v1");
  await page.getByTitle("Edit order as JSON").click();
  await page.getByRole("textbox").fill('{"Follow": {"leader": "2v1"}}');
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByRole("row", { name: /^Follow.leader/ }).getByRole("link", { name: "2v1" }).waitFor();

  await page.getByRole("link", { name: "Resources" }).click();
  await page.getByTitle("Edit weather.wind").click();
  await page.keyboard.type("9\n");
  await rowShown(page, "wind", "9");
});

test("handles and edges are links, dead ones are marked, and names stay text", async (t) => {
  const { page } = await open(t, [HARBOUR], "#entity=1v1");
  await page.getByRole("rowgroup", { name: "tows" }).getByRole("link", { name: "2v1" }).click();
  await page.getByRole("heading", { name: "Entity 2v1" }).waitFor();
  const name = await page.getByTitle("Edit name", { exact: true }).textContent();
  assert.equal(name, String.raw`"<img src=x onerror=alert(1)>\u001b[2J\u009b\u202e\n"`);
  assert.equal(await page.locator("img").count(), 0);

  const leader = page.getByRole("row", { name: /^Follow.leader/ });
  await leader.getByText("dead").waitFor();
  await leader.getByRole("link", { name: "4v1" }).click();
  await page.getByText("It has been despawned").waitFor();
});

test("the game pauses, steps and resumes", async (t) => {
  const { page } = await open(t, [HARBOUR], "#entity=1v1");
  const tick = await pause(page);
  await rowShown(page, "x", `${tick}.0`);
  await page.getByRole("button", { name: "Step" }).click();
  await page.getByText(`paused · tick ${tick + 1} `).waitFor();
  await rowShown(page, "x", `${tick}.0`, `${tick + 1}.0`);
  await page.getByRole("button", { name: "Resume" }).click();
  await page.getByText(/^running/).waitFor();
});

test("the slider goes back through the frames, and shows what changed in each", async (t) => {
  const { page } = await open(t, [HARBOUR]);
  const tick = await pause(page);
  const slider = page.getByRole("slider", { name: "Frame" });
  for (let back = 0; back < 5; back += 1) await slider.press("ArrowLeft");
  await page.getByRole("heading", { name: `2 changes in frame ${tick - 5}` }).waitFor();
  await rowShown(page, "1v1", "pos.x", `${tick - 6}.0`, `${tick - 5}.0`);

  await page.getByRole("link", { name: "1v1" }).click();
  await rowShown(page, "x", `${tick - 6}.0`, `${tick - 5}.0`);
  await slider.press("ArrowRight");
  await rowShown(page, "x", `${tick - 5}.0`, `${tick - 4}.0`);
  await page.reload();
  await rowShown(page, "x", `${tick - 5}.0`, `${tick - 4}.0`);
  assert.deepEqual(await page.locator("mark").allTextContents(), [`${tick - 5}.0`, `${tick - 4}.0`]);

  await page.getByRole("button", { name: "Present" }).click();
  await rowShown(page, "x", `${tick}.0`);
});

test("an open editor does not follow the slider into the past", async (t) => {
  const { page } = await open(t, [HARBOUR], "#entity=1v1");
  const tick = await pause(page);
  await page.getByTitle("Edit pos as JSON").click();
  await page.getByRole("textbox").fill('{"x": -1, "y": -1}');
  await page.getByRole("slider").press("ArrowLeft");
  await rowShown(page, "x", `${tick - 2}.0`, `${tick - 1}.0`);
  assert.equal(await page.locator("article button, #editor").count(), 0);

  await page.getByRole("button", { name: "Present" }).click();
  await rowShown(page, "x", `${tick}.0`);
  assert.equal(await page.locator("#editor").count(), 0);
});

test("reaching for the slider has the world copied, and leaves the game running", async (t) => {
  const { page } = await open(t, [HARBOUR]);
  const prepared = page.waitForResponse((response) => response.request().postData() === '"prepare_recall"');
  await page.getByRole("slider").hover();
  assert.ok((await prepared).ok());
  await page.getByRole("button", { name: "Pause" }).waitFor();
});

test("moving the slider pauses a running game", async (t) => {
  const { page } = await open(t, [HARBOUR]);
  await page.getByRole("slider").press("Home");
  await page.getByText(/^paused/).waitFor();
  await page.getByText(/^frame \d+$/).first().waitFor();
});

test("memory and systems have their bars", async (t) => {
  const { page } = await open(t, [HARBOUR], "#view=memory");
  const crates = page.getByRole("progressbar", { name: /^\(u32\): 120 of/ });
  assert.ok(Number(await crates.getAttribute("max")) >= 200);
  assert.equal(await crates.getAttribute("value"), "120");
  await page.getByRole("progressbar", { name: "buoys: 0 of 16" }).waitFor();

  await page.getByRole("link", { name: "Systems" }).click();
  await page.getByRole("progressbar", { name: /^watch: \d+\.\d+ ms/ }).waitFor();
  assert.deepEqual(await page.locator("tbody th").allTextContents(), ["Stage 1move", "sail", "Stage 2", "watch"]);
  const [last, peak] = (await page.getByRole("row", { name: /^sail/ }).locator("td").allTextContents()).slice(1);
  assert.ok(parseFloat(peak) >= parseFloat(last), `${peak} is no peak of ${last}`);
});

test("the keyboard alone finds and edits a value, and a reload keeps the place", async (t) => {
  const { page } = await open(t, [HARBOUR]);
  /** @param {string} selector */
  const tabTo = async (selector) => {
    await page.locator(selector).waitFor();
    for (let presses = 0; (await page.locator(`${selector}:focus`).count()) === 0; presses += 1) {
      assert.ok(presses < 20, `${selector} cannot be reached`);
      await page.keyboard.press("Tab");
    }
  };
  await listed(page, 50);
  await page.keyboard.type("/hp\n");
  await listed(page, 2);
  await tabTo(".list li:first-child a");
  await page.keyboard.press("ArrowRight");
  await listed(page, 3);
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await tabTo("[title='Edit exact.debt']");
  await page.keyboard.type("\n-5\n");
  await page.locator("[title='Edit exact.debt']:focus", { hasText: /^-5$/ }).waitFor();

  await page.reload();
  assert.deepEqual(await listed(page, 3), ["1v1", "3v1", "2v1"]);
  await rowShown(page, "debt", "-5");
});

test("a game that allows nothing offers nothing, and the page says when it has gone", async (t) => {
  const { page, child } = await open(t, [HARBOUR, "plain"], "#entity=1v1");
  await rowShown(page, "hp", "100");
  assert.equal(await page.locator("header button, header input, article button").count(), 0);
  assert.deepEqual(await page.locator("nav a").allTextContents(), ["Entities", "Resources", "Memory"]);

  child.kill("SIGKILL");
  await page.getByRole("alert").getByText("The game has gone").waitFor();
  await rowShown(page, "hp", "100");
});

test("a suspended game does not pass for running, and its controls are off until it is back", async (t) => {
  const { page, child } = await open(t, [HARBOUR], "#entity=1v1");
  const alive = () => page.locator("button:enabled, input:enabled, nav:not([inert])").count();
  await page.getByText(/^running/).waitFor();
  child.kill("SIGSTOP");
  await page.getByText(/^not answering · /).waitFor();
  assert.equal(await alive(), 0);
  child.kill("SIGCONT");
  await page.getByText(/^running/).waitFor();
  assert.ok((await alive()) > 5);
  child.kill("SIGKILL");
  await page.getByText(/^gone · /).waitFor();
  assert.equal(await alive(), 0);
});

test("a frame that a rollback has replaced or undone leaves the page", async (t) => {
  const { page, child } = await open(t, [HARBOUR], "#entity=1v1");
  const tick = await pause(page);
  for (let back = 0; back < 3; back += 1) await page.getByRole("slider").press("ArrowLeft");
  await rowShown(page, "x", `${tick - 4}.0`, `${tick - 3}.0`);
  child.stdin.write("roll back\n");
  await rowShown(page, "x", `${tick - 4}.0`, "-1.0");
  child.stdin.write("roll back\n");
  await page.getByRole("alert").getByText("a rollback may have undone it").first().waitFor();
  assert.equal(await page.locator("mark").count(), 0);
});

test("a step shows what it has changed, with no ring too, and the changes can be filtered", async (t) => {
  const { page } = await open(t, [HARBOUR, "no-ring"]);
  const tick = await pause(page);
  for (const before of [tick, tick + 1]) {
    await page.getByRole("button", { name: "Step" }).click();
    await rowShown(page, "1v1", "pos.x", `${before}.0`, `${before + 1}.0`);
  }
  for (const [filter, title] of [["pos", "1 of 2"], ["2v1", "0 of 2"], ["!ticks 1v1", "1 of 2"], ["", "2"]]) {
    await page.getByRole("textbox").fill(filter);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: `${title} changes in the last step`, exact: true }).waitFor();
  }
});

test("the slider steps through a ring with gaps", async (t) => {
  const { page } = await open(t, [HARBOUR, "gaps"], "#entity=1v1");
  const newest = Math.floor((await pause(page)) / 10) * 10;
  for (const [key, frame] of /** @type {const} */ ([["Left", -10], ["Left", -20], ["Right", -10]])) {
    await page.getByRole("slider").press(`Arrow${key}`);
    await rowShown(page, "x", `${newest + frame - 10}.0`, `${newest + frame}.0`);
  }
});

test("an editor keeps what was typed while the game changes the variant", async (t) => {
  const { page, child } = await open(t, [HARBOUR], "#entity=2v1");
  await page.getByTitle("Edit order.Follow.leader").click();
  await page.keyboard.type("3v");
  child.stdin.write("anchor\n");
  await page.getByText("has no order.Follow.leader now").waitFor();
  await page.keyboard.press("End");
  await page.keyboard.type("1");
  child.stdin.write("follow\n");
  await page.getByRole("row", { name: /^Follow.leader/ }).getByRole("textbox").press("Enter");
  await page.getByRole("row", { name: /^Follow.leader/ }).getByRole("link", { name: "3v1" }).waitFor();
});

test("the tree goes to an entity that is sought or linked, and stays open past 32 entities", async (t) => {
  const { page, child } = await open(t, [HARBOUR], "#entity=1v1&with=name");
  const chosen = (/** @type {string} */ id) => page.locator(".list [aria-current] .id", { hasText: id }).waitFor();
  await page.getByRole("rowgroup", { name: "children" }).getByRole("link", { name: "3v1" }).click();
  await chosen("3v1");
  await page.getByRole("combobox").fill("120v1");
  await page.keyboard.press("Enter");
  await chosen("120v1");

  child.stdin.write("stack\n");
  await page.getByText("68 top-level entities").waitFor();
  await page.getByRole("combobox").fill("37v1");
  await page.keyboard.press("Enter");
  await chosen("37v1");
  for (const id of [37, 38, 39]) await page.getByRole("button", { name: `Children of ${id}v1` }).click();
  await page.getByRole("button", { name: "Children of 40v1" }).waitFor();
});

test("memory says what its total leaves out, and no number breaks on a narrow page", async (t) => {
  const { page } = await open(t, [HARBOUR], "#view=memory");
  await page.setViewportSize({ width: 640, height: 800 });
  await page.getByText("leaves out what values hold on the heap").waitFor();
  assert.match((await page.getByRole("row", { name: /^crate/ }).textContent()) ?? "", /^crate\d+%120480 B$/);
  await rowShown(page, "buoys", "", "0%", "0", "0", "16", await page.getByRole("row", { name: /^buoys/ }).locator("td").last().innerText());
  const broken = await page.locator("td:nth-child(n + 3)").evaluateAll((cells) =>
    cells.filter((cell) => {
      const range = document.createRange();
      range.selectNodeContents(cell);
      return range.getClientRects().length > 1 || cell.getBoundingClientRect().right > innerWidth;
    }).length,
  );
  assert.equal(broken, 0);
});

test("an impossible address gets a plain message, and invisible characters are shown", async (t) => {
  const { page } = await open(t, [HARBOUR], "#entity=0v0&with=mana");
  await page.getByText("“0v0” cannot be the handle of an entity").waitFor();
  await page.getByText("no component is called “mana”; remove that filter").waitFor();
  await page.getByRole("combobox").fill("h\u200bp\u{e0001}\u00a0x");
  await page.keyboard.press("Enter");
  await page.getByText(String.raw`“h\u200bp\udb40\udc01\u00a0x”`).waitFor();
});
