
const names = values => values.slice(0, 40).map(v => fn.values[v].name).join(", ") + (values.length > 40 ? ", …" : "");
const liveAt = (value, point) => value?.live?.some(([from, to]) => from <= point && point < to);

function valueSelection(v) {
  const value = fn.values[v], others = (fn.members[value.register] ?? []).filter(other => other !== v);
  const home = fn.machine ? value.homeless : value.register < 0 ? `it has no register: ${value.homeless}`
    : `it is in ${fn.registers[value.register]}` + (others.length ? `, with ${names(others)}` : ", alone");
  const copies = fn.copies.flatMap((c, i) => c.src === v || c.dst === v ? [i] : []);
  return {
    values: [v], register: value.register, block: value.block, listed: copies,
    through: [...fn.blocks.keys()].filter(b => liveAt(value, fn.blocks[b].start)),
    notes: [`${value.name}: ${value.type}, defined in ${fn.blocks[value.block].label}`, home, ...value.codeless ? [`it is not in the assembly: ${value.codeless}`] : []],
  };
}

function registerSelection(register) {
  const values = fn.members[register];
  return { values, register, block: fn.values[values[0]]?.block, notes: [fn.registers[register], values.length ? `holds ${names(values)}` : "breaks cycles of moves"] };
}

function blockSelection(b) {
  const block = fn.blocks[b], live = [...fn.values.keys()].filter(v => liveAt(fn.values[v], block.start));
  const notes = block.start < 0 ? ["never reached"]
    : fn.machine ? [`taken to run ${count(Number((block.weight ?? 0).toPrecision(3)), "time")}`]
    : [`loop depth ${block.depth}`, `live at its start: ${names(live) || "nothing"}`];
  return { block: b, line: line => line.block === b, notes: [`block ${block.label}`, ...notes] };
}

function copySelection(copy) {
  const c = fn.copies[copy];
  return { values: [c.src, c.dst].filter(v => fn.values[v]), copy, listed: [copy], block: c.from, blocks: [c.from, c.to], notes: [c.title, ...c.reasons] };
}

// selectionOf takes the data of a link, or nothing.
function selectionOf({ copy, value, register, block }) {
  if (copy !== undefined) return copySelection(Number(copy));
  if (value !== undefined) return valueSelection(Number(value));
  if (register !== undefined) return registerSelection(Number(register));
  if (block !== undefined) return blockSelection(Number(block));
  return { notes: [], blocks: [] };
}

let selected = {}; // the data of the link that is selected

// select marks what a link stands for in every pane, and scrolls to it in all but the one that it was clicked in.
function select(link, clicked) {
  selected = link;
  const selection = selectionOf(link), { block, notes } = selection;
  for (const graph of Object.values(graphs)) {
    if (block !== undefined || !graph.shown.size) graph.show(block ?? 0, graph.pane === clicked);
  }
  byId("cfgNote").textContent = graphs.cfg.shown.size < fn.blocks.length ? `${graphs.cfg.shown.size} of ${fn.blocks.length}` : "";
  // Pinning moves the rows, which must not happen under the pointer.
  const points = chart.pane === clicked ? undefined : chart.pin(selection.copy);
  explain(notes);
  mark(selection);
  for (const pane of CODE_PANES) markLines(pane, selection, clicked);
  for (const graph of Object.values(graphs)) graph.reveal(block ?? 0);
  if (chart.pane !== clicked) chart.reveal(points);
  if (byId("copies") !== clicked) byId("copies").querySelector(".marked")?.scrollIntoView({ block: "nearest" });
}

function explain(notes) {
  // Text in backquotes is an instruction.
  const paragraph = note => element("p", {}, note.split("`").flatMap((part, i) => i % 2 ? element("code", {}, markup(part)) : markup(part)));
  const hint = element("p", { class: "comment" }, ["Click a copy, a value or a block. Or Tab to it, move with the arrow keys, and press Enter."]);
  byId("details").replaceChildren(...notes.length ? notes.map(paragraph) : [hint]);
  byId("details").scrollTop = 0;
}

function mark({ values = [], register, block, blocks = [block], through = [], listed = [] }) {
  for (const node of document.querySelectorAll("main :is(.marked, .related)")) node.classList.remove("marked", "related");
  // A node that stands for several things has them all under the key's plural.
  const markAll = ([key, plural], ids, selector, name = "marked") => {
    const chosen = new Set(ids.map(String));
    for (const node of chosen.size ? document.querySelectorAll(`${selector}[data-${key}]`) : []) {
      if (chosen.has(node.dataset[key]) || node.dataset[plural]?.split(" ").some(id => chosen.has(id))) node.classList.add(name);
    }
  };
  markAll(["value", "values"], values, ":is(span, rect)");
  markAll(["register"], [register], "span", "related");
  markAll(["block"], blocks, ":is(g, rect)");
  markAll(["block"], through, "g", "related");
  markAll(["copy", "copies"], listed, ":is(button, path)");
}

function markLines(pane, { values = [], register, block, copy, line: wanted }, clicked) {
  const chosen = new Set(values), holder = values.length ? fn.registers[register] : undefined;
  wanted ??= line => line.copies?.includes(copy) || line.values?.some(v => chosen.has(v)) || line.node.querySelector(".marked");
  const lines = fn[pane].filter(line => wanted(line) || holder && !line.values && line.text.startsWith(`  ${holder} = `) && isPhiInto(line, values));
  for (const line of lines) line.node.classList.add("marked");
  const focus = lines.find(line => line.copies?.includes(copy)) ?? lines.find(line => line.block === block) ?? lines[0];
  if (focus && byId(pane) !== clicked) reveal(byId(pane), { y: fn[pane].indexOf(focus) * LINE_HEIGHT });
}

// isPhiInto reports whether a move is on an edge into the block of one of the values.
const isPhiInto = (line, values) => values.some(v => fn.blocks[line.block]?.out?.includes(fn.values[v].block));
