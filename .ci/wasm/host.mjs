// Runs the simulation under Node: prints its two checksums, and writes its save.
// Usage: node host.mjs MODULE SAVE_TO_WRITE
import { readFileSync, writeFileSync } from "node:fs";

const [modulePath, savePath] = process.argv.slice(2);
const { instance } = await WebAssembly.instantiate(readFileSync(modulePath));
const game = instance.exports;

const hex = (checksum) => BigInt.asUintN(64, checksum).toString(16).padStart(16, "0");
console.log(hex(game.checksum_at_save()), hex(game.checksum_at_end()));
writeFileSync(savePath, new Uint8Array(game.memory.buffer, game.save_start(), game.save_len()));
