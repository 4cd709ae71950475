"use strict";

const CHAR_WIDTH = 6.7;
const byId = id => document.getElementById(id);

let fn; // the function in view

// element makes an HTML or, with the prefix svg:, an SVG element. Strings among its children stay text.
function element(tag, attributes = {}, children = []) {
  const node = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children) node.append(child);
  return node;
}

// tint colours by register. The golden angle keeps neighbours apart.
function tint(register, classes = "") {
  return register < 0 ? { class: classes } : { class: classes + " tinted", style: `--hue:${(255 + register * 137.5) % 360}` };
}

const shorten = (text, length) => text.length > length ? text.slice(0, Math.max(0, length - 1)) + "…" : text;
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

// reveal scrolls a pane to a place in its contents, unless that is well in sight. Margins are covered by what sticks to the edges.
function reveal(pane, { x = 0, y }, margin = { left: 0, top: 0 }) {
  const scrolled = (at, from, size, covered) => {
    const room = size - covered, offset = at - from - covered;
    return offset < room * 0.05 || offset > room * 0.85 ? at - covered - room * 0.4 : from;
  };
  pane.scrollLeft = scrolled(x, pane.scrollLeft, pane.clientWidth, margin.left);
  if (y !== undefined) pane.scrollTop = scrolled(y, pane.scrollTop, pane.clientHeight, margin.top);
}

// placeOf returns where the middle of a node is in the contents of a pane.
function placeOf(node, pane) {
  const box = node.getBoundingClientRect(), frame = pane.getBoundingClientRect();
  return { x: box.left + box.width / 2 - frame.left + pane.scrollLeft, y: box.top + box.height / 2 - frame.top + pane.scrollTop };
}
