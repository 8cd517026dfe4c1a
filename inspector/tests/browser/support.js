// Starting a program of the inspector, and opening its page in Chromium.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** Tests wait for conditions, so this only decides how soon one that has failed says so. */
const PATIENCE_MS = 60_000;

const built = path.join(process.env.CARGO_TARGET_DIR ?? fileURLToPath(new URL("../../../target", import.meta.url)), "debug");
export const HARBOUR = path.join(built, "examples", "harbour");
export const SLOTWORLD = path.join(built, "slotworld");

const onPath = (process.env.PATH ?? "").split(path.delimiter).map((folder) => path.join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
assert.ok(executablePath, "install Chromium, or set CHROMIUM to its path");
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

/**
 * Runs a program for the length of a test, and opens the address that it prints. The test fails if the page throws,
 * breaks its Content-Security-Policy, or asks any other address for something.
 * @param {import("node:test").TestContext} test
 * @param {string[]} command
 */
export async function open(test, [program, ...rest], fragment = "") {
  const child = spawn(program, rest);
  test.after(() => child.kill("SIGKILL"));
  /** @type {string} */
  const url = await new Promise((resolve, reject) => {
    child.on("error", reject).on("exit", (status) => reject(new Error(`${program} ended with ${status}`)));
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => line.match(/http:\S+/g)?.forEach(resolve));
    }
  });

  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url + fragment);
  return { page, child };
}

/**
 * Waits until the page has a table row whose cells hold exactly these texts.
 * @param {import("playwright-core").Page} page
 * @param {string[]} cells
 */
export async function rowShown(page, ...cells) {
  await page.waitForFunction((wanted) => {
    const rows = [...document.querySelectorAll("tr")];
    return rows.some((row) => [...row.cells].map((cell) => cell.textContent).join("|") === wanted);
  }, cells.join("|"));
}

/**
 * Waits until the list has exactly this many entities, and gives their handles.
 * @param {import("playwright-core").Page} page
 * @param {number} count
 */
export async function listed(page, count) {
  await page.waitForFunction((count) => document.querySelectorAll(".list .id").length === count, count);
  return page.locator(".list .id").allTextContents();
}

/**
 * Pauses the game, and gives the tick at which it stands.
 * @param {import("playwright-core").Page} page
 */
export async function pause(page) {
  await page.getByRole("button", { name: "Pause" }).click();
  const status = await page.getByText(/^paused · tick \d+/).textContent();
  return Number(status?.match(/\d+/)?.[0]);
}
