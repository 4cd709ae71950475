"use strict";

const CHAR_WIDTH = 6.7;
// Layout time grows faster than the graph, so a large one is drawn around the block in view.
const MAX_NODES = 120, MAX_EDGES = 300;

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

// neighbourhood returns the blocks nearest to centre, whichever way the edges point.
function neighbourhood(fn, edges, centre) {
  if (fn.blocks.length <= MAX_NODES) return new Set(fn.blocks.keys());
  const next = fn.blocks.map(() => []), near = new Set([centre]);
  for (const [from, to] of edges) {
    next[from].push(to);
    next[to].push(from);
  }
  for (const b of near) {
    for (const other of next[b]) if (near.size < MAX_NODES) near.add(other);
  }
  return near;
}

// drawGraph draws edges [from, to, copy] between blocks, and returns the blocks that it shows.
function drawGraph(pane, fn, edges, centre) {
  const shown = neighbourhood(fn, edges, centre), cut = new Set();
  const graph = new dagre.graphlib.Graph().setGraph({ nodesep: 14, ranksep: 20, edgesep: 8, marginx: 8, marginy: 8 });
  for (const b of [...shown].sort((x, y) => x - y)) {
    const label = shorten(fn.blocks[b].label, 18);
    graph.setNode(b, { label, width: label.length * CHAR_WIDTH + 14, height: 20 });
  }
  const loops = [];
  for (const [from, to, copy] of edges) {
    if (!shown.has(from) || !shown.has(to) || graph.edgeCount() >= MAX_EDGES) cut.add(from).add(to);
    else if (from === to) loops.push([from, copy]);
    else graph.setEdge(from, to, { copy });
  }
  dagre.layout(graph);
  const path = (d, copy) => element("svg:path", { d, class: copy === undefined ? "edge" : "edge copy", "data-copy": copy });
  const arrow = element("svg:marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse", orient: "auto" },
    [element("svg:path", { d: "M0 0L8 4L0 8z" })]);
  pane.replaceChildren(element("svg:svg", { width: graph.graph().width + 24, height: graph.graph().height }, [
    arrow,
    ...graph.edges().map(e => path(curve(graph.edge(e).points), graph.edge(e).copy)),
    ...loops.map(([b, copy]) => path(`M${graph.node(b).x + graph.node(b).width / 2} ${graph.node(b).y + 5}c26 12 26 -22 0 -10`, copy)),
    ...[...shown].map(b => {
      const { x, y, width, height, label } = graph.node(b), block = fn.blocks[b];
      const classes = "node" + (block.start < 0 ? " unreached" : "") + (cut.has(b) ? " cut" : "");
      return element("svg:g", { class: classes, style: `--depth:${Math.min(block.depth, 4)}`, "data-block": b }, [
        element("svg:rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 4 }),
        element("svg:text", { x, y }, [label]),
      ]);
    }),
  ]));
  return shown;
}

function curve(points) {
  return points.map((p, i) => {
    if (i === 0 || i === points.length - 1) return `${i ? "L" : "M"}${p.x} ${p.y}`;
    return `Q${p.x} ${p.y} ${(p.x + points[i + 1].x) / 2} ${(p.y + points[i + 1].y) / 2}`;
  }).join("");
}

// pressure counts, at each point, the live values that pass the test.
function pressure(fn, counts) {
  const live = new Int32Array(fn.points + 1);
  for (const value of fn.values) {
    for (const [from, to] of value?.live && counts(value) ? value.live : []) {
      live[from]++;
      live[to]--;
    }
  }
  for (let p = 1; p < live.length; p++) live[p] += live[p - 1];
  return live;
}

// rangeRows gives each register a row, and packs the other values into rows below.
function rangeRows(fn) {
  const rows = fn.members.map((values, register) => ({ register, values })).filter(row => row.values.length);
  const others = [...fn.values.keys()].filter(v => fn.values[v]?.live && fn.values[v].register < 0), packed = [];
  for (const v of others.sort((x, y) => fn.values[x].live[0][0] - fn.values[y].live[0][0])) {
    const live = fn.values[v].live;
    let row = packed.find(row => row.end <= live[0][0]);
    if (!row) packed.push(row = { register: -1, values: [] });
    row.values.push(v);
    row.end = live.at(-1)[1];
  }
  return rows.concat(packed);
}

// drawRanges draws pressure and live ranges along the dominator tree's pre-order, and returns the peaks.
function drawRanges(pane, fn) {
  const ROW = 15, TOP = 62, LABELS = 18, rows = rangeRows(fn);
  const gutter = 14 + CHAR_WIDTH * Math.min(16, fn.registers.reduce((most, name) => Math.max(most, name.length), 11));
  const step = Math.max(4, (pane.clientWidth - gutter - 16) / fn.points), width = step * fn.points, height = rows.length * ROW + 6;
  const reached = [...fn.blocks.keys()].filter(b => fn.blocks[b].start >= 0).sort((x, y) => fn.blocks[x].start - fn.blocks[y].start);
  const spans = reached.map((b, i) => ({ b, x: fn.blocks[b].start * step, width: ((fn.blocks[reached[i + 1]]?.start ?? fn.points) - fn.blocks[b].start) * step }));
  const bands = height => spans.map(({ b, x, width }, i) => element("svg:rect", { x, width, height, class: i % 2 ? "band odd" : "band", "data-block": b }));
  const caption = (text, x, y, room) => room < 26 ? [] : [element("svg:text", { x: x + 3, y, class: "caption" }, [shorten(text, Math.floor((room - 4) / 6.1))])];

  const all = pressure(fn, () => true), held = pressure(fn, value => value.register >= 0);
  const [peak, heldPeak] = [all, held].map(live => live.reduce((x, y) => Math.max(x, y)));
  const area = (live, classes) => element("svg:path", {
    class: classes,
    d: `M0 ${TOP}` + Array.from(live, (n, p) => `H${(p * step).toFixed(1)}V${(TOP - n / Math.max(peak, 1) * (TOP - LABELS)).toFixed(1)}`).join("") + "z",
  });
  const bars = rows.flatMap((row, i) => row.values.flatMap(v => (fn.values[v].live ?? []).flatMap(([from, to]) => {
    const x = from * step, y = 4 + i * ROW, room = (to - from) * step - 1;
    const bar = element("svg:rect", { x, y, width: room, height: ROW - 2, rx: 2, "data-value": v, ...tint(row.register, "bar") },
      [element("svg:title", {}, [fn.values[v].name])]);
    return [bar, ...caption(fn.values[v].name, x, y + ROW / 2 - 1, room)];
  })));
  const label = (text, y, attributes) => element("svg:text", { x: gutter - 6, y, ...attributes }, [shorten(text, 16)]);
  pane.replaceChildren(
    element("svg:svg", { class: "top left", width: gutter, height: TOP }, [label(`${peak} live`, LABELS + 4, { class: "faint" }), label("0", TOP - 8, { class: "faint" })]),
    element("svg:svg", { class: "top", width, height: TOP },
      [...bands(TOP), ...spans.flatMap(s => caption(fn.blocks[s.b].label, s.x, 9, s.width)), area(all, "pressure"), area(held, "pressure held")]),
    element("svg:svg", { class: "left", width: gutter, height }, rows.flatMap(({ register }, i) => {
      const y = 3 + (i + 0.5) * ROW;
      if (register >= 0) return label(fn.registers[register], y, { "data-register": register, ...tint(register) });
      return rows[i - 1]?.register < 0 ? [] : label("no register", y, { class: "faint" });
    })),
    element("svg:svg", { width, height }, bands(height).concat(bars)));
  return { peak, heldPeak };
}
