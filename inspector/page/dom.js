// Building elements, and bringing the page up to date with them. A string only ever becomes text, never markup.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Props */

/** @type {WeakMap<Node, Props>} */
const propsOf = new WeakMap();

/**
 * Spells out the characters that cannot be seen or told from a space, or that could disguise the text around them.
 * @param {string} text
 */
function printable(text) {
  const spell = (/** @type {string} */ letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const unseen = /(?! )[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
  return text.replace(unseen, (found) => found.split("").map(spell).join(""));
}

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (typeof child === "string") return [document.createTextNode(printable(child))];
  return child ? [child] : [];
}

/**
 * Applies only the props that have changed, so a redraw leaves alone what the user is typing.
 * @param {Element} element
 * @param {Props} props
 */
function setProps(element, props) {
  const old = propsOf.get(element) ?? {};
  for (const name of Object.keys({ ...old, ...props })) {
    const value = props[name];
    if (name === "key" || value === old[name]) continue;
    if (name === "value" || name.startsWith("on")) Reflect.set(element, name, value ?? null);
    else if (value === false || value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  propsOf.set(element, props);
}

/**
 * Makes an element. A prop is an attribute, a `value`, a handler such as `onclick`, or a `key` that tells the element
 * from its siblings. Props apply in order, so `value` must come after `min` and `max`.
 * @param {string} tag
 * @param {Props} props
 * @param {Child[]} children
 */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  setProps(element, props);
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

/**
 * Names each node by its tag and key, and by how many such came before it.
 * @param {Iterable<Node>} nodes
 */
function byIdentity(nodes) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return new Map(
    Array.from(nodes, (node) => {
      const sort = `${node.nodeName} ${propsOf.get(node)?.key ?? ""}`;
      seen.set(sort, (seen.get(sort) ?? 0) + 1);
      return [`${seen.get(sort)} ${sort}`, node];
    }),
  );
}

/**
 * Makes an element's content equal to `content`. It keeps the nodes that are there already, so that focus, scrolling
 * and a click that has begun all survive the refreshes of a running game.
 * @param {Element} parent
 * @param {Child} content
 */
export function show(parent, content) {
  const [old, wanted] = [byIdentity(parent.childNodes), byIdentity(nodesOf(content))];
  for (const [identity, node] of old) {
    if (!wanted.has(identity)) parent.removeChild(node);
  }
  /** @type {Node | null} */
  let next = parent.firstChild;
  for (const [identity, fresh] of wanted) {
    const node = old.get(identity) ?? fresh;
    if (node !== fresh && node instanceof Element) {
      setProps(node, propsOf.get(fresh) ?? {});
      show(node, [...fresh.childNodes]);
    } else if (node.nodeValue !== fresh.nodeValue) {
      node.nodeValue = fresh.nodeValue;
    }
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}
