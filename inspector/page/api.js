// Calling the server.

import { app } from "./app.js";

/** A request can take long. But the server gives a file at once, unless its whole process has been stopped. */
const PATIENCE_MS = 2000;

async function isServerStopped() {
  const answer = await fetch("icon.svg", { signal: AbortSignal.timeout(PATIENCE_MS) }).catch((error) => error);
  return answer instanceof DOMException && answer.name === "TimeoutError";
}

/** The program has ended, or another has taken its port. */
export class Gone extends Error {}

/** The game is there, but is not polling its inspector. */
export class Stalled extends Error {}

/**
 * @param {unknown} request a `Request` of src/views/protocol.rs
 * @returns {Promise<any>}
 */
export async function call(request) {
  const gone = () => Promise.reject(new Gone("the program has gone"));
  // The request is not given up, since a stopped program may still carry it out when it goes on.
  let isWaiting = true;
  const watch = setInterval(async () => (await isServerStopped()) && isWaiting && app.stall(), PATIENCE_MS);
  const [response, text] = await fetch("api", { method: "POST", body: JSON.stringify(request) })
    .then(async (response) => /** @type {const} */ ([response, await response.text()]))
    .catch(gone)
    .finally(() => {
      isWaiting = false;
      clearInterval(watch);
    });
  if (response.ok) return JSON.parse(text);
  if (response.status === 403) return gone();
  throw response.status === 503 ? new Stalled(text) : new Error(text);
}

/**
 * Reads the frame that the page is at.
 * @param {Place} place
 * @param {unknown} query a `Query` of src/views/protocol.rs
 */
export function read(place, query) {
  return call({ read: { frame: place.frame, query } });
}

/**
 * As `read`, but a refusal is the result, to be shown in place of the answer.
 * @param {Place} place
 * @param {unknown} query
 */
export function tryRead(place, query) {
  return read(place, query).catch((error) => (isLost(error) ? Promise.reject(error) : error));
}

/** @param {unknown} error */
export function isLost(error) {
  return error instanceof Gone || error instanceof Stalled;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
