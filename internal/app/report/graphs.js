
// Layout time grows faster than the graph, so a large one is drawn around the block in view,
// and a block with many neighbours shows them a page at a time.
const MAX_NODES = 120, MAX_EDGES = 300, PAGE = 40;

class Graph {
  constructor(pane) {
    this.pane = pane;
  }

  // reset takes the edges [from, to, copies] of a function.
  reset(edges) {
    this.edges = edges;
    this.neighbours = fn.blocks.map(() => []);
    for (const [from, to] of edges) {
      this.neighbours[from].push(to);
      this.neighbours[to].push(from);
    }
    this.pages = new Map(); // by block: the first of its neighbours to show
    this.shown = this.cut = new Set();
    this.zoom = undefined;
  }

  // show makes sure that a block is in the picture. With more, it brings in what is cut off from it.
  show(block, more) {
    if (this.shown.has(block) && !this.cut.has(block)) return;
    if (more && this.cut.has(block)) {
      for (const hub of this.hubs) this.pages.set(hub, (this.pages.get(hub) ?? 0) + PAGE);
    }
    this.shown = this.around(block);
    this.draw(block);
  }

  // around returns the blocks nearest to centre, whichever way the edges point.
  around(centre) {
    this.hubs = [];
    if (fn.blocks.length <= MAX_NODES) return new Set(fn.blocks.keys());
    const near = new Set([centre]);
    for (const b of near) {
      const all = this.neighbours[b], first = this.pages.get(b) ?? 0;
      if (all.length > PAGE) this.hubs.push(b);
      for (let i = 0; i < Math.min(all.length, PAGE) && near.size < MAX_NODES; i++) near.add(all[(first + i) % all.length]);
    }
    return near;
  }

  draw(centre) {
    const graph = new dagre.graphlib.Graph().setGraph({ nodesep: 14, ranksep: 20, edgesep: 8 }), loops = [];
    for (const b of [...this.shown].sort((x, y) => x - y)) {
      const label = shorten(fn.blocks[b].label, 18);
      graph.setNode(b, { label, width: label.length * CHAR_WIDTH + 14, height: 20 });
    }
    this.cut = new Set();
    for (const [from, to, copies] of this.edges) {
      const hasRoom = graph.edgeCount() < MAX_EDGES || from === centre || to === centre;
      if (!this.shown.has(from) || !this.shown.has(to) || !hasRoom) this.cut.add(from).add(to);
      else if (from === to) loops.push([from, copies]);
      else graph.setEdge(from, to, { copies });
    }
    dagre.layout(graph);
    const path = (d, copies) => element("svg:path", { d, class: copies ? "edge copy" : "edge", "data-copy": copies?.[0], "data-copies": copies?.join(" ") });
    const arrow = element("svg:marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse", orient: "auto" },
      [element("svg:path", { d: "M0 0L8 4L0 8z" })]);
    const picture = element("svg:svg", {}, [
      arrow,
      ...graph.edges().map(e => path(curve(graph.edge(e).points), graph.edge(e).copies)),
      ...loops.map(([b, copies]) => path(`M${graph.node(b).x + graph.node(b).width / 2} ${graph.node(b).y + 5}c26 12 26 -22 0 -10`, copies)),
      ...graph.nodes().map(b => this.node(Number(b), graph.node(b))),
    ]);
    this.pane.replaceChildren(picture);
    // The size that dagre reports leaves out edges, and it lays some of those at negative places.
    const box = picture.getBBox(), margin = 8;
    this.size = { width: box.width + 2 * margin, height: box.height + 2 * margin };
    picture.setAttribute("viewBox", `${box.x - margin} ${box.y - margin} ${this.size.width} ${this.size.height}`);
    this.resize();
  }

  node(b, { x, y, width, height, label }) {
    const block = fn.blocks[b], classes = "node" + (block.start < 0 ? " unreached" : "") + (this.cut.has(b) ? " cut" : "");
    return element("svg:g", { class: classes, style: `--depth:${Math.min(block.depth, 4)}`, "data-block": b }, [
      element("svg:rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 4 }),
      element("svg:text", { x, y }, [label]),
    ]);
  }

  // scale is the chosen one, or else fits the pane's width as long as the labels stay legible.
  get scale() {
    const { offsetWidth, offsetHeight } = this.pane, { width, height } = this.size, scrollbar = 12;
    if (this.zoom === "fit") return Math.min(2, offsetWidth / width, offsetHeight / height) * 0.99;
    return this.zoom ?? Math.max(0.75, Math.min(1, (offsetWidth - scrollbar) / width));
  }

  resize() {
    const picture = this.pane.firstChild, scale = this.scale;
    picture.setAttribute("width", this.size.width * scale);
    picture.setAttribute("height", this.size.height * scale);
  }

  // zoomBy multiplies the scale. Without a factor it fits the whole picture.
  zoomBy(factor) {
    this.zoom = factor ? Math.min(4, this.scale * factor) : "fit";
    this.resize();
  }

  reveal(block) {
    const node = this.pane.querySelector(`[data-block="${block}"]`);
    if (node) reveal(this.pane, placeOf(node, this.pane));
  }
}

function curve(points) {
  return points.map((p, i) => {
    if (i === 0 || i === points.length - 1) return `${i ? "L" : "M"}${p.x} ${p.y}`;
    return `Q${p.x} ${p.y} ${(p.x + points[i + 1].x) / 2} ${(p.y + points[i + 1].y) / 2}`;
  }).join("");
}
