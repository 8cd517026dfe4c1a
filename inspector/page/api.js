// Calling the server.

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
  const response = await fetch("api", { method: "POST", body: JSON.stringify(request) }).catch(gone);
  const text = await response.text().catch(gone);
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
