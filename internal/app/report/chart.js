
const ROW = 15, TOP = 62, LABELS = 18, LEAST_STEP = 4;

// valueRows gives each register a row, and packs the other values into rows below.
function valueRows() {
  const barsOf = v => (fn.values[v].live ?? []).map(([from, to]) => ({ from, to, values: [v] }));
  const rows = fn.members.map((values, register) => ({ label: fn.registers[register], register, bars: values.flatMap(barsOf) })).filter(row => row.bars.length);
  const others = [...fn.values.keys()].filter(v => fn.values[v]?.live && fn.values[v].register < 0), packed = [];
  for (const v of others.sort((x, y) => fn.values[x].live[0][0] - fn.values[y].live[0][0])) {
    const bars = barsOf(v);
    let row = packed.find(row => row.bars.at(-1).to <= bars[0].from);
    if (!row) packed.push(row = { label: "no register", slot: true, bars: [] });
    for (const bar of bars) row.bars.push(bar);
  }
  return rows.concat(packed);
}

// pressure counts the bars at each point.
function pressure(rows) {
  const live = new Int32Array(fn.points + 1);
  for (const { from, to } of rows.flatMap(row => row.bars)) {
    live[from]++;
    live[to]--;
  }
  for (let p = 1; p < live.length; p++) live[p] += live[p - 1];
  return live;
}

// Chart draws pressure and live ranges: along the dominator tree's pre-order, or along a machine function's listing.
class Chart {
  constructor(pane) {
    this.pane = pane;
  }

  // reset returns the peaks: of all rows, and of those that are registers.
  reset() {
    this.rows = fn.machine?.rows.map(row => ({ bars: [], ...row })) ?? valueRows();
    this.live = [pressure(this.rows), pressure(this.rows.filter(row => !row.slot))];
    this.peaks = this.live.map(live => live.reduce((x, y) => Math.max(x, y)));
    this.gutter = 14 + CHAR_WIDTH * Math.min(16, this.rows.reduce((most, row) => Math.max(most, row.label.length), 8));
    this.zoom = this.step = undefined;
    this.resize();
    return this.peaks;
  }

  get room() {
    return Math.max(40, this.pane.offsetWidth - this.gutter - 16);
  }

  // resize redraws the chart if a point's width has changed.
  resize() {
    const fitted = this.room / fn.points, step = this.zoom === "fit" ? fitted : this.zoom ?? Math.max(fn.machine ? 2 * LEAST_STEP : LEAST_STEP, fitted);
    if (step !== this.step) this.draw(this.step = step);
  }

  zoomBy(factor) {
    this.zoom = factor ? Math.min(200, this.step * factor) : "fit";
    this.resize();
  }

  draw(step) {
    const width = step * fn.points, height = this.rows.length * ROW + 12, [peak] = this.peaks;
    const reached = [...fn.blocks.keys()].filter(b => fn.blocks[b].start >= 0).sort((x, y) => fn.blocks[x].start - fn.blocks[y].start);
    const spans = reached.map((b, i) => ({ b, x: fn.blocks[b].start * step, width: ((fn.blocks[reached[i + 1]]?.start ?? fn.points) - fn.blocks[b].start) * step }));
    const bands = height => spans.map(({ b, x, width }, i) => element("svg:rect", { x, width, height, class: i % 2 ? "band odd" : "band", "data-block": b }));
    const area = (live, classes) => element("svg:path", {
      class: classes,
      d: `M0 ${TOP}` + Array.from(live, (n, p) => `H${(p * step).toFixed(1)}V${(TOP - n / Math.max(peak, 1) * (TOP - LABELS)).toFixed(1)}`).join("") + "z",
    });
    this.pinned = [element("svg:svg", { class: "pinned left", width: this.gutter, height: 0 }), element("svg:svg", { class: "pinned", width, height: 0 })];
    this.pane.replaceChildren(
      element("svg:svg", { class: "top left", width: this.gutter, height: TOP }, [this.label(`${peak} live`, LABELS + 4, { class: "faint" }), this.label("0", TOP - 8, { class: "faint" })]),
      element("svg:svg", { class: "top", width, height: TOP },
        [...bands(TOP), ...spans.flatMap(s => caption(fn.blocks[s.b].label, s.x, 9, s.width)), area(this.live[0], "pressure"), area(this.live[1], "pressure held")]),
      ...this.pinned,
      element("svg:svg", { class: "left", width: this.gutter, height }, this.rows.flatMap((row, i) => row.label === this.rows[i - 1]?.label ? [] : this.rowLabel(row, i))),
      element("svg:svg", { class: "rows", width, height }, bands(height).concat(this.rows.flatMap((row, i) => this.bars(row, i)), fn.machine ? this.machineMarks(width) : [])));
  }

  label(text, y, attributes) {
    return element("svg:text", { x: this.gutter - 6, y, ...attributes }, [shorten(text, 16)]);
  }

  rowLabel({ label, register, slot }, i) {
    return this.label(label, 3 + (i + 0.5) * ROW, slot ? { class: "faint" } : { "data-register": register, ...tint(register ?? -1) });
  }

  // bars are coloured by their register, or in a machine function, where that is the row, by their value.
  bars(row, i) {
    return row.bars.flatMap(({ from, to, values }) => {
      const x = from * this.step, y = 4 + i * ROW, room = Math.max(1, (to - from) * this.step - 1), value = fn.values[values[0]];
      const colour = tint(fn.machine && value ? values[0] : row.register ?? -1, row.slot && fn.machine ? "bar slot" : "bar");
      const names = { "data-value": value ? values[0] : undefined, "data-values": values.length > 1 ? values.join(" ") : undefined };
      const bar = element("svg:rect", { x, y, width: room, height: ROW - 2, rx: 2, ...names, ...colour }, [element("svg:title", {}, [value?.name ?? ""])]);
      return [bar, ...caption(value?.name ?? "", x, y + ROW / 2 - 1, room)];
    });
  }

  machineMarks(width) {
    const { limits = [], tuples = [], edits = [] } = fn.machine, top = row => 4 + row * ROW, middle = row => top(row) + ROW / 2 - 1;
    return [
      ...tuples.map(({ point, from, to }) => element("svg:path", { class: "tuple", d: `M${point * this.step + 3} ${top(from)}h-3V${top(to + 1) - 2}h3` })),
      ...edits.map(({ point, from, to }, copy) =>
        element("svg:path", { class: "edit", "data-copy": copy, d: `M${point * this.step} ${middle(from)}V${middle(to)}m-2 -2h4v4h-4z` }, [element("svg:title", {}, [fn.copies[copy].title])])),
      ...limits.flatMap(({ row, label }) => [
        element("svg:path", { class: "limit", d: `M0 ${top(row) - 1}H${width}` }, [element("svg:title", {}, [label])]),
        element("svg:text", { class: "caption limit", x: 3, y: top(row) - 7 }, [label]),
      ]),
    ];
  }

  // pin repeats the two rows of a copy under the pressure, where they stay in view, and returns the points where their ranges come nearest.
  // It may zoom out until both are in sight.
  pin(copy, mayZoom = true) {
    const c = fn.copies[copy], edit = fn.machine?.edits[copy];
    const rowOf = v => this.rows.findIndex(row => row.bars.some(bar => bar.values[0] === v));
    const rows = c ? [...new Set(edit ? [edit.from, edit.to] : [rowOf(c.src), rowOf(c.dst)])].filter(i => i >= 0).map(i => this.rows[i]) : [];
    const points = edit ? [edit.point, edit.point] : c && nearest(fn.values[c.src]?.live ?? [], fn.values[c.dst]?.live ?? []);
    if (mayZoom && points && (points[1] - points[0]) * this.step > 0.7 * this.room) {
      this.zoom = 0.7 * this.room / (points[1] - points[0]);
      this.resize();
    }
    for (const half of this.pinned) half.setAttribute("height", rows.length && rows.length * ROW + 6);
    this.pinned[0].replaceChildren(...rows.map((row, i) => this.rowLabel(row, i)));
    this.pinned[1].replaceChildren(element("svg:g", {}, rows.flatMap((row, i) => this.bars(row, i))));
    return points;
  }

  // reveal scrolls to the points, or else to the first marked bar or block.
  reveal(points) {
    const bar = this.pane.querySelector(".rows .edit.marked") ?? this.pane.querySelector(".rows .bar.marked"), node = bar ?? this.pane.querySelector(".top .marked");
    const covered = { left: this.gutter, top: TOP + Number(this.pinned[0].getAttribute("height")) };
    if (node) reveal(this.pane, { x: this.gutter + node.getBBox().x, y: bar ? placeOf(bar, this.pane).y : undefined }, covered);
    if (points) this.pane.scrollLeft = (points[0] + points[1]) / 2 * this.step - this.room / 2;
  }
}

const caption = (text, x, y, room) => room < 26 ? [] : [element("svg:text", { x: x + 3, y, class: "caption" }, [shorten(text, Math.floor((room - 4) / 6.1))])];

// nearest returns a point in each of two lists of ranges, in order, that are as near as can be: one point twice if the lists overlap.
function nearest(a, b) {
  let best;
  for (let i = 0, j = 0; i < a.length && j < b.length; a[i][1] < b[j][1] ? i++ : j++) {
    const end = Math.min(a[i][1], b[j][1]) - 1, start = Math.max(a[i][0], b[j][0]);
    if (start <= end) return [start, start];
    if (!best || start - end < best[1] - best[0]) best = [end, start];
  }
  return best;
}
