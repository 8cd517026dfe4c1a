// Editing one field, or a whole value as JSON. What is typed goes to the game as text, and is parsed there.

import { call, messageOf } from "./api.js";
import { app } from "./app.js";
import { h } from "./dom.js";
import { here } from "./place.js";
import { button, hint, problem } from "./widgets.js";

/**
 * The one editor that is open.
 * @type {{ id: string, target: EditTarget, text: string, error: string | null, isPlaced: boolean } | null}
 */
let open = null;

/** @param {EditTarget} target */
function idOf(target) {
  return encodeURIComponent(JSON.stringify(target));
}

/** @param {EditTarget} target */
function labelOf({ name, path }) {
  return path ? [name, ...path].join(".") : `${name} as JSON`;
}

export function closeEditor() {
  open = null;
}

/**
 * A button that opens an editor with `text` in it.
 * @param {EditTarget} target
 * @param {string} text
 * @param {Child} content
 * @param {string} style
 */
export function editButton(target, text, content, style) {
  function press() {
    open = { id: idOf(target), target, text, error: null, isPlaced: false };
    app.redraw();
    const input = /** @type {HTMLInputElement} */ (document.getElementById("editor"));
    input.focus();
    if (target.path) input.select();
  }
  return button(content, press, { id: idOf(target), class: style, title: `Edit ${labelOf(target)}` });
}

/**
 * The editor, if it is open on this target. It stays open after an error, with the error below what was typed.
 * @param {EditTarget} target
 */
export function editorFor(target) {
  const editor = open;
  if (editor?.id !== idOf(target)) return null;
  editor.isPlaced = true;

  const close = () => {
    if (open !== editor) return;
    closeEditor();
    app.redraw();
    document.getElementById(editor.id)?.focus();
  };
  const save = async () => {
    try {
      await call({ edit: { ...target, frame: here().frame, text: editor.text } });
      await app.refresh();
      close();
    } catch (error) {
      editor.error = messageOf(error);
      app.redraw();
    }
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const saves = event.key === "Enter" && !event.isComposing && (target.path || event.ctrlKey || event.metaKey);
    if (saves) save();
    if (event.key === "Escape") close();
  };
  const input = h(target.path ? "input" : "textarea", {
    id: "editor",
    "aria-label": labelOf(target),
    "aria-invalid": editor.error !== null,
    autocomplete: "off",
    spellcheck: "false",
    value: editor.text,
    oninput: (event) => (editor.text = event.target.value),
    onkeydown,
  });
  const buttons = [button("Save", save), button("Cancel", close)];
  return h("div", { class: "editor" }, input, buttons, editor.error && problem(editor.error));
}

/**
 * Draws some values. If the open editor's field is no longer among them, as when the game has changed a variant, the
 * editor stays above them with what was typed.
 * @param {() => Child} drawValues
 */
export function withEditor(drawValues) {
  if (open) open.isPlaced = false;
  const values = drawValues();
  if (!open || open.isPlaced) return values;
  const words = `The value has changed, and has no ${labelOf(open.target)} now. You can save when it has one again.`;
  return [h("div", { class: "stray", key: "stray" }, hint(words), editorFor(open.target)), values];
}
