
const functions = JSON.parse(byId("data").textContent) ?? [];
const LINK = "[data-copy], [data-value], [data-register], [data-block]", COLUMNS = ["registers", "copies", "cost", "spills"];

// The files go by what is left of their paths after the folders that they share.
const files = [...new Set(functions.map(f => f.file))];
const folder = files.reduce((shared, file) => {
  while (!file.startsWith(shared)) shared = shared.replace(/[^/\\]*.$/, "");
  return shared;
}, files[0]?.replace(/[^/\\]*$/, "") ?? "");
const fileOf = f => f.file.slice(folder.length);

// The address holds the function and the selection by name, so it survives a new build of the page.
function addressOf(f, { copy, value, register, block } = {}) {
  const name = f.values[value]?.name ?? f.registers?.[register] ?? f.blocks[block]?.label;
  const parts = { file: files.length > 1 ? fileOf(f) : undefined, func: f.name, ...copy === undefined ? { select: name } : { copy } };
  return "#" + new URLSearchParams(Object.entries(parts).filter(([, part]) => part !== undefined));
}

// route shows what the address says.
function route() {
  const address = new URLSearchParams(location.hash.slice(1));
  let f = functions.find(f => f.name === address.get("func") && (files.length === 1 || fileOf(f) === address.get("file")));
  // A single file opens where there is most to gain.
  if (files.length === 1 && !address.has("sort")) f ??= functions.reduce((best, f) => f.figures.cost > best.figures.cost ? f : best);
  document.querySelector("main").hidden = byId("find").hidden = byId("functions").hidden = !f;
  byId("overview").hidden = Boolean(f);
  byId("home").hidden = !f || functions.length < 2;
  byId("find").value = byId("found").value = "";
  if (!f) return showOverview(address.get("sort") ?? "cost", address.has("reversed"));
  byId("functions").selectedIndex = functions.indexOf(f);
  if (f !== fn) show(f);
  const copy = address.get("copy") ?? (address.has("select") ? undefined : 0);
  follow(fn.copies[copy] ? { copy } : fn.named.get(address.get("select")) ?? {});
}

function follow(link, clicked) {
  select(link, clicked);
  history.replaceState(null, "", addressOf(fn, link));
  for (const pane of document.querySelectorAll("section > div:not(#copies)")) {
    if (!pane.contains(document.activeElement)) setStop(pane, pane.querySelector(".node.marked") ?? pane.querySelector(`.marked:is(${LINK})`) ?? linksOf(pane)[0]);
  }
}

function showOverview(sort, reversed) {
  fn = undefined;
  document.title = "coalesce";
  byId("summary").textContent = functions.length ? `${count(functions.length, "function")} in ${count(files.length, "file")}` + (folder && ` under ${folder}`) : "";
  if (!functions.length) return byId("overview").replaceChildren(element("p", {}, ["The input has no function with a body, so there is nothing to show."]));
  const byFigure = COLUMNS.includes(sort), text = sort === "function" ? f => f.name : fileOf;
  const order = byFigure ? (f, g) => (g.figures[sort] ?? -1) - (f.figures[sort] ?? -1) : (f, g) => text(f).localeCompare(text(g));
  const heading = key => element("th", { "aria-sort": key !== sort ? undefined : byFigure === reversed ? "ascending" : "descending" },
    [element("a", { href: `#sort=${key}` + (key === sort && !reversed ? "&reversed" : ""), id: "sort-" + key }, [key])]);
  const row = f => element("tr", {}, [fileOf(f), element("a", { href: addressOf(f) }, ["@" + f.name]), ...COLUMNS.map(key => String(f.figures[key] ?? "–"))].map(cell => element("td", {}, [cell])));
  const focused = document.activeElement.id;
  byId("overview").replaceChildren(element("table", {}, [
    element("thead", {}, [element("tr", {}, ["file", "function", ...COLUMNS].map(heading))]),
    element("tbody", {}, functions.toSorted((f, g) => reversed ? order(g, f) : order(f, g)).map(row)),
  ]));
  if (focused.startsWith("sort-")) byId(focused).focus();
}

// Each pane is one stop for Tab, and the arrow keys move that among its links. Each copy in the list is a stop of its own.
const linksOf = pane => [...pane.querySelectorAll(LINK)].filter(link => !link.matches(".rows .band, .line.copy *"));

function setStop(pane, link) {
  const before = pane.querySelector("[tabindex]");
  if (before === link) return;
  link?.setAttribute("tabindex", 0);
  link?.setAttribute("role", "button");
  if (before === document.activeElement) link?.focus({ preventScroll: true });
  before?.removeAttribute("tabindex");
}

function activate(target) {
  const link = target.closest("[data-copy]") ?? target.closest(LINK), pane = target.closest("section > div");
  if (!link || !pane) return;
  const data = { ...link.dataset }, hadFocus = pane.contains(document.activeElement);
  // An edge goes through its copies.
  const copies = data.copies?.split(" ");
  if (copies) data.copy = copies[(copies.indexOf(String(selected.copy)) + 1) % copies.length];
  follow(data, pane);
  if (hadFocus && !link.isConnected) pane.querySelector("[tabindex]")?.focus();
}

function step(link, pane, key) {
  const links = linksOf(pane), rowOf = node => node.closest(".line, p") ?? node.getAttribute("y") ?? node;
  const ahead = key === "ArrowLeft" || key === "ArrowUp" ? links.slice(0, links.indexOf(link)).reverse() : links.slice(links.indexOf(link) + 1);
  const next = key === "ArrowUp" || key === "ArrowDown" ? ahead.find(other => rowOf(other) !== rowOf(link)) : ahead[0];
  if (!next) return;
  if (pane.id !== "copies") setStop(pane, next);
  next.focus();
  next.scrollIntoView({ block: "nearest", inline: "nearest" });
}

document.addEventListener("click", ({ target }) => activate(target));
document.addEventListener("keydown", event => {
  const { target, key } = event, pane = target.closest("section > div");
  if (key === "Escape") enlarge();
  if (!pane || !target.matches(LINK) || event.altKey || event.ctrlKey || event.metaKey) return;
  if (key === "Enter" || key === " ") activate(target);
  else if (key.startsWith("Arrow")) step(target, pane, key);
  else return;
  event.preventDefault();
});

// find selects the nth name that has the text in it. The same name comes first, and then those that start with it.
let nth = 0;
function find() {
  const text = byId("find").value.trim(), rank = name => [name, name.slice(1)].includes(text) ? 0 : name.replace(/^[%$]/, "").startsWith(text.replace(/^[%$]/, "")) ? 1 : 2;
  const matches = text ? [...fn.named.keys()].filter(name => name.toLowerCase().includes(text.toLowerCase())).sort((a, b) => rank(a) - rank(b)) : [];
  nth = (nth + matches.length) % matches.length || 0;
  byId("found").value = matches.length ? `${shorten(matches[nth], 24)}, ${nth + 1} of ${matches.length}` : text && "not found";
  follow(fn.named.get(matches[nth]) ?? {});
}
byId("find").addEventListener("input", () => {
  nth = 0;
  find();
});
byId("find").addEventListener("keydown", ({ key, shiftKey }) => {
  if (key !== "Enter") return;
  nth += shiftKey ? -1 : 1;
  find();
});

// enlarge lets a section fill the page, or with none restores them all.
function enlarge(chosen) {
  for (const section of document.querySelectorAll("section")) {
    section.classList.toggle("enlarged", section === chosen);
    section.inert = Boolean(chosen) && section !== chosen;
    section.querySelector(".enlarge").ariaPressed = section === chosen;
  }
}

// refit follows a change in the size of a picture.
function refit(picture) {
  if (picture !== chart) return picture.reveal(selectionOf(selected).block ?? 0);
  const selection = selectionOf(selected), points = chart.pin(selection.copy, false);
  mark(selection);
  for (const pane of CODE_PANES) markLines(pane, selection, byId(pane));
  chart.reveal(points);
}

for (const section of document.querySelectorAll("section")) {
  const picture = pictures[section.querySelector(".zooms")?.id];
  const tool = (text, title, classes, action) => {
    const button = element("button", { title, "aria-label": title, class: classes }, [text]);
    button.addEventListener("click", action);
    section.querySelector("h2").append(button);
  };
  const zoom = factor => () => {
    picture.zoomBy(factor);
    refit(picture);
  };
  if (picture) {
    tool("−", "Zoom out", "out", zoom(1 / 1.4));
    tool("+", "Zoom in", "in", zoom(1.4));
    tool("fit", "Fit", "fit", zoom());
    new ResizeObserver(() => {
      if (!fn) return;
      picture.resize();
      refit(picture);
    }).observe(section);
  }
  tool("⤢", "Enlarge or restore", "enlarge", () => enlarge(section.matches(".enlarged") ? undefined : section));
}

for (const f of functions) byId("functions").append(element("option", {}, [`@${f.name}` + (files.length > 1 ? ` in ${fileOf(f)}` : "") + (functions.length > 1 ? ` (cost ${f.figures.cost})` : "")]));
byId("functions").addEventListener("change", ({ target }) => location.hash = addressOf(functions[target.selectedIndex]));
byId("home").addEventListener("click", () => location.hash = "sort=cost");
addEventListener("hashchange", route);
route();
