
const CODE_PANES = ["ssa", "phiFree", "assembly"], LINE_HEIGHT = 17, CHUNK = 100;
// Quoted text, a value or register, or a word that may be a label.
const TOKEN = /([%$]?"(?:\\.|[^"\\])*"[.\d]*|[%$]?[\p{L}\p{M}\p{N}_.]+)/u;

const graphs = { cfg: new Graph(byId("cfg")), dominators: new Graph(byId("dominators")) };
const chart = new Chart(byId("ranges"));
const pictures = { ...graphs, ranges: chart };

// show fills the panes with a function.
function show(f) {
  fn = f;
  prepare();
  document.title = `@${fn.name} · coalesce`;
  byId("summary").textContent = byId("summary").title = `${count(fn.figures.values, "value")}, ${count(fn.figures.registers, "register")}, ${fn.summary}`;
  byId("phiFreeTitle").textContent = fn.machine ? "Allocated" : "Phi-free";
  byId("copiesTitle").textContent = fn.machine ? "Moves, spills and reloads" : "Copies";
  byId("rangesTitle").textContent = fn.machine ? "Registers over time" : "Live ranges";
  byId("assembly").parentNode.hidden = Boolean(fn.machine);
  for (const pane of CODE_PANES) drawCode(pane);
  if (fn.refusal) byId("assembly").append(element("p", { class: "refusal" }, [fn.refusal]));

  const copiesOn = Map.groupBy(fn.copies.keys(), i => fn.copies[i].update ? "" : `${fn.copies[i].from} ${fn.copies[i].to}`);
  graphs.cfg.reset(fn.blocks.flatMap((block, b) => [...new Set(block.out)].map(to => [b, to, copiesOn.get(`${b} ${to}`)])));
  graphs.dominators.reset(fn.blocks.flatMap((block, b) => block.idom < 0 ? [] : [[block.idom, b]]));

  const [peak, heldPeak] = chart.reset();
  byId("rangesNote").textContent = byId("rangesNote").title = fn.machine?.note ?? `at most ${count(peak, "value")} and ${count(heldPeak, "register")} live`;
  const entries = fn.copies.map((c, i) => element("button", { "data-copy": i }, [element("span", { class: "cost" }, [`cost ${c.cost}`]), " ", c.title]));
  byId("copies").replaceChildren(element("div", {}, entries.length ? entries : [element("p", { class: "comment" }, ["None remain."])]));
  for (const pane of document.querySelectorAll("section > div")) pane.scrollTo(0, 0);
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
    const header = /^\S/.test(line.text), mayBranch = header || /^\S/.test(fn[pane][i + 1]?.text ?? "}");
    const comment = pane === "assembly" ? line.text.indexOf("//") : pane === "phiFree" && fn.machine ? line.text.indexOf(" ; ") : -1;
    const code = comment < 0 ? line.text : line.text.slice(0, comment);
    const parts = pane === "assembly" ? [code] : markup(code, line.values, mayBranch);
    if (comment >= 0) parts.push(element("span", { class: "comment" }, markup(line.text.slice(comment))));
    line.node = element("div", {
      class: "line" + (header ? " header" : "") + (line.copies ? " copy" : ""),
      "data-copy": line.copies?.[0],
      "data-value": pane === "assembly" ? line.values?.[0] : undefined,
    }, parts);
    chunks.at(-1).append(line.node);
  });
  byId(pane).replaceChildren(...chunks);
}
