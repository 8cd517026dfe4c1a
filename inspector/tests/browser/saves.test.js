// The page of `slotworld view`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { HARBOUR, SLOTWORLD, open, rowShown } from "./support.js";

const folder = mkdtempSync(path.join(tmpdir(), "slotworld-"));
after(() => rmSync(folder, { recursive: true }));
execFileSync(HARBOUR, ["saves", folder]);
const [host, guest] = ["host.sav", "guest.sav"].map((name) => path.join(folder, name));

test("one save can be looked at, and not edited", async (t) => {
  const { page } = await open(t, [SLOTWORLD, "view", host]);
  await page.getByRole("link", { name: "Aurora" }).click();
  await rowShown(page, "y", "0.1");
  assert.equal(await page.locator("article button").count(), 0);
  await page.getByRole("link", { name: "Memory" }).click();
  await page.getByRole("progressbar", { name: "buoys: 0 of 16" }).waitFor();
});

test("two saves are side by side, with only the differing fields marked", async (t) => {
  const { page } = await open(t, [SLOTWORLD, "view", host, guest]);
  await page.getByRole("heading", { name: "7 differences" }).waitFor();
  await rowShown(page, "3v1", "exact.seed", "18446744073709551615", "18446744073709551614");
  await rowShown(page, "5v1", `only in ${host}`);

  await page.getByRole("link", { name: "1v1" }).first().click();
  await rowShown(page, "hp", "100", "100");
  await rowShown(page, "Field", host, guest);
  assert.deepEqual(await page.locator("mark").allTextContents(), ["0.1", "0.25", "30", "31"]);
  assert.deepEqual(await page.locator(".item:has(.differs) .id").allTextContents(), ["1v1", "2v1"]);

  await page.getByRole("link", { name: "Differences" }).click();
  await page.getByRole("link", { name: "Open weather" }).click();
  await rowShown(page, 'warnings["cold"]', "absent", "2");
});

test("the page follows a save that is written again, and says when it cannot", async (t) => {
  const file = path.join(folder, "auto.sav");
  copyFileSync(host, file);
  const { page } = await open(t, [SLOTWORLD, "view", file], "#entity=1v1");
  await rowShown(page, "y", "0.1");
  writeFileSync(file, "half of a save");
  await page.getByRole("alert").getByText("not a slotworld save").waitFor();
  copyFileSync(guest, file);
  await rowShown(page, "y", "0.25");
  assert.equal(await page.getByRole("alert").count(), 0);
});
