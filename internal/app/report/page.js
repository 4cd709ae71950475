
const byId = id => document.getElementById(id);
const functions = JSON.parse(byId("data").textContent) ?? [];
const CODE_PANES = ["ssa", "phiFree", "assembly"], LINE_HEIGHT = 17, CHUNK = 100;
// Quoted text, a value or register, or a word that may be a label.
const TOKEN = /([%$]?"(?:\\.|[^"\\])*"[.\d]*|[%$]?[\p{L}\p{M}\p{N}_.]+)/u;

let fn; // the function in view
const graphs = { cfg: { edges: [], shown: null }, dominators: { edges: [], shown: null } };

function show(index) {
  fn = functions[index];
  prepare();
  document.title = `@${fn.name} · coalesce`;
  byId("summary").textContent = `${fn.stats.values} values, ${fn.stats.registers} registers, ${fn.summary}`;
  for (const pane of CODE_PANES) drawCode(pane);
  if (fn.refusal) byId("assembly").append(element("p", { class: "refusal" }, [fn.refusal]));

  const copyOn = new Map(fn.copies.map((c, i) => [c.update ? "" : `${c.from} ${c.to}`, i]).reverse());
  graphs.cfg = { edges: fn.blocks.flatMap((block, b) => [...new Set(block.out)].map(to => [b, to, copyOn.get(`${b} ${to}`)])) };
  graphs.dominators = { edges: fn.blocks.flatMap((block, b) => block.idom < 0 ? [] : [[block.idom, b]]) };
  byId("cfgNote").textContent = fn.blocks.length > MAX_NODES ? `${MAX_NODES} of ${fn.blocks.length} blocks` : "";

  const { peak, heldPeak } = drawRanges(byId("ranges"), fn);
  byId("rangesNote").textContent = `at most ${peak} values are live, and ${heldPeak} registers`;
  byId("copies").replaceChildren(element("p", { class: "comment" }, [fn.copies.length ? "Click a copy, a value or a block." : "None remain. Click a value or a block."]));
  fn.copies.forEach((c, i) => byId("copies").append(element("p", { "data-copy": i }, [element("span", { class: "cost" }, [`cost ${c.cost}`]), " ", c.title])));
  select({ block: 0, blocks: [], notes: [] });
}

// prepare fills in what the data leaves out, and indexes it by name.
function prepare() {
  if (fn.named) return;
  for (const list of ["registers", "copies", "assembly"]) fn[list] ??= [];
  fn.members = fn.registers.map(() => []);
  fn.named = new Map([...fn.blocks.map((block, b) => [block.label, { block: b }]), ...fn.registers.map((name, r) => [name, { register: r }])]);
  fn.values.forEach((value, v) => {
    if (!value) return;
    fn.named.set(value.name, { value: v });
    fn.members[value.register]?.push(v);
  });
}

// markup turns the names in text into links. A register stands for the given value that it holds, if any.
function markup(text, values = [], labels = false) {
  let first = true;
  return text.split(TOKEN).map((token, i) => {
    let { value, register, block } = i % 2 && fn.named.get(token) || {};
    if (block !== undefined && labels) return element("span", { "data-block": block }, [token]);
    if (value === undefined && register === undefined) return token;
    const held = v => fn.values[v].register === register;
    value ??= first ? values.find(held) : values.findLast(held);
    first = false;
    return element("span", { "data-value": value, "data-register": register, ...tint(register ?? fn.values[value].register) }, [token]);
  });
}

function drawCode(pane) {
  const chunks = [];
  fn[pane].forEach((line, i) => {
    // The browser lays out only the chunks in sight.
    if (i % CHUNK === 0) chunks.push(element("div", { class: "chunk", style: `contain-intrinsic-height:${Math.min(CHUNK, fn[pane].length - i) * LINE_HEIGHT}px` }));
    const header = /^\S/.test(line.text), comment = pane === "assembly" ? line.text.indexOf("//") : -1;
    const parts = pane !== "assembly" ? markup(line.text, line.values, header || /^ +(jump|br|switch) /.test(line.text))
      : comment < 0 ? [line.text] : [line.text.slice(0, comment), element("span", { class: "comment" }, markup(line.text.slice(comment)))];
    line.node = element("div", {
      class: "line" + (header ? " header" : "") + (line.copies ? " copy" : ""),
      "data-copy": line.copies?.[0],
      "data-value": pane === "assembly" ? line.values?.[0] : undefined,
    }, parts);
    chunks.at(-1).append(line.node);
  });
  byId(pane).replaceChildren(...chunks);
}

const names = values => values.slice(0, 40).map(v => fn.values[v].name).join(", ") + (values.length > 40 ? ", …" : "");
const liveAt = (value, point) => value?.live?.some(([from, to]) => from <= point && point < to);

function valueSelection(v) {
  const value = fn.values[v], others = (fn.members[value.register] ?? []).filter(other => other !== v);
  const home = value.register < 0 ? `it has no register: ${value.homeless}`
    : `it is in ${fn.registers[value.register]}` + (others.length ? `, with ${names(others)}` : ", alone");
  const copies = fn.copies.flatMap((c, i) => c.src === v || c.dst === v ? [i] : []);
  return {
    values: [v], register: value.register, block: value.block, listed: copies,
    through: [...fn.blocks.keys()].filter(b => liveAt(value, fn.blocks[b].start)),
    notes: [`${value.name}: ${value.type}, defined in ${fn.blocks[value.block].label}`, home],
  };
}

function registerSelection(register) {
  const values = fn.members[register];
  return { values, register, block: fn.values[values[0]]?.block, notes: [fn.registers[register], values.length ? `holds ${names(values)}` : "breaks cycles of moves"] };
}

function blockSelection(b) {
  const block = fn.blocks[b], live = [...fn.values.keys()].filter(v => liveAt(fn.values[v], block.start));
  const notes = block.start < 0 ? ["never reached"] : [`loop depth ${block.depth}`, `live at its start: ${names(live) || "nothing"}`];
  return { block: b, line: line => line.block === b, notes: [`block ${block.label}`, ...notes] };
}

function copySelection(copy) {
  const c = fn.copies[copy];
  return { values: [c.src, c.dst], copy, listed: [copy], block: c.from, blocks: [c.from, c.to], notes: [c.title, ...c.reasons] };
}

// select marks a selection in every pane, and scrolls to it in all but the one that was clicked.
function select({ values = [], register, block, blocks = [block], through = [], copy, listed = [], line: wanted, notes }, clicked) {
  for (const node of document.querySelectorAll(".marked, .related")) node.classList.remove("marked", "related");
  for (const [id, graph] of Object.entries(graphs)) {
    const recentre = block !== undefined && (!graph.shown?.has(block) || byId(id).querySelector(`.cut[data-block="${block}"]`));
    if (recentre) graph.shown = drawGraph(byId(id), fn, graph.edges, block);
  }
  const mark = (key, ids, selector, name = "marked") => {
    const chosen = new Set(ids.map(String));
    for (const node of chosen.size ? document.querySelectorAll(`${selector}[data-${key}]`) : []) {
      if (chosen.has(node.dataset[key])) node.classList.add(name);
    }
  };
  mark("value", values, ":is(span, rect)");
  mark("register", [register], "span", "related");
  mark("block", blocks, ":is(g, rect)");
  mark("block", through, "g", "related");
  mark("copy", listed, ":is(p, path)");

  const chosen = new Set(values), holder = values.length ? fn.registers[register] : undefined;
  wanted ??= line => line.values?.some(v => chosen.has(v)) || line.node.querySelector(".marked");
  for (const pane of CODE_PANES) {
    const lines = fn[pane].filter(line => wanted(line) || holder && !line.values && line.text.startsWith(`  ${holder} = `) && isPhiInto(line, values));
    for (const line of lines) line.node.classList.add("marked");
    const focus = lines.find(line => line.copies?.includes(copy)) ?? lines.find(line => line.block === block) ?? lines[0];
    if (focus && byId(pane) !== clicked) reveal(byId(pane), { y: fn[pane].indexOf(focus) * LINE_HEIGHT });
  }
  for (const [id, selector] of [["cfg", `[data-block="${block}"]`], ["dominators", `[data-block="${block}"]`], ["ranges", values.length ? ".bar.marked" : `.top [data-block="${block}"]`]]) {
    const pane = byId(id), box = pane.querySelector(selector)?.getBoundingClientRect(), frame = pane.getBoundingClientRect();
    if (box && pane !== clicked) reveal(pane, { x: box.left - frame.left + pane.scrollLeft, y: box.top - frame.top + pane.scrollTop });
  }
  // Text in backquotes is an instruction.
  const paragraph = note => element("p", {}, note.split("`").flatMap((part, i) => i % 2 ? element("code", {}, markup(part)) : markup(part)));
  byId("details").replaceChildren(...notes.map(paragraph));
  byId("details").parentNode.scrollTop = 0;
}

// isPhiInto reports whether a move is on an edge into the block of one of the values.
const isPhiInto = (line, values) => values.some(v => fn.blocks[line.block]?.out?.includes(fn.values[v].block));

function reveal(pane, { x = 0, y }) {
  const hidden = (at, scrolled, size) => at < scrolled + size * 0.25 || at > scrolled + size * 0.85;
  if (hidden(x, pane.scrollLeft, pane.clientWidth)) pane.scrollLeft = x - pane.clientWidth * 0.4;
  if (hidden(y, pane.scrollTop, pane.clientHeight)) pane.scrollTop = y - pane.clientHeight * 0.4;
}

function selectionOf({ copy, value, register, block }) {
  if (copy !== undefined) return copySelection(Number(copy));
  if (value !== undefined) return valueSelection(Number(value));
  return register !== undefined ? registerSelection(Number(register)) : blockSelection(Number(block));
}

document.addEventListener("click", ({ target }) => {
  const link = target.closest("[data-copy]") ?? target.closest("[data-value], [data-register], [data-block]");
  if (link) select(selectionOf(link.dataset), target.closest(".code, #ranges"));
});
byId("find").addEventListener("input", ({ target }) => {
  const name = target.value.trim(), found = fn.named.get(name) ?? fn.named.get("%" + name);
  if (found) select(selectionOf(found));
});
byId("functions").addEventListener("change", ({ target }) => show(target.selectedIndex));

const manyFiles = functions.some(f => f.file !== functions[0].file);
for (const f of functions) byId("functions").append(element("option", {}, [`${manyFiles ? f.file + " " : ""}@${f.name}` + (functions.length > 1 ? ` (cost ${f.stats.cost})` : "")]));
if (functions.length) {
  // Start where there is most to gain.
  const costliest = functions.reduce((best, f, i) => f.stats.cost > functions[best].stats.cost ? i : best, 0);
  show(byId("functions").selectedIndex = costliest);
  if (fn.copies.length) select(copySelection(0));
}
