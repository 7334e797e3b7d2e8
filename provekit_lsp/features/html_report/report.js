// Draws the report from its data. The user's text only ever becomes text nodes.

const SYMBOLS = { proven: "✓", requires: "○", unknown: "?", violated: "✗" };
const VERDICTS = Object.keys(SYMBOLS);
const WORST_FIRST = ["violated", "unknown", "requires", "proven"];
const SEVERITIES = ["error", "warning", "information"];
const FINDINGS_AT_FIRST = 8;
const ROWS_AT_FIRST = 100;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function start() {
  document.title = `ProveKit report: ${data.title}`;
  byId("title").textContent = data.title;
  byId("totals").textContent = data.totals;
  byId("version").textContent = `Written by ProveKit ${data.version}.`;
  const rules = new Set(data.files.flatMap((file) => file.checks.map((check) => check.rule)));
  byId("rule").append(...[...rules].sort().map((rule) => element("option", {}, rule)));
  for (const verdict of VERDICTS) {
    const box = element("input", { type: "checkbox", id: `show-${verdict}`, checked: true });
    byId("verdicts").append(element("label", { className: verdict }, box, ` ${verdict}`));
  }
  byId("filters").addEventListener("input", draw);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  addEventListener("hashchange", navigate);
  document.documentElement.addEventListener("click", followLink);
  navigate();
}

/** An editor's web view takes over links within the page, and only scrolls. */
function followLink(event) {
  const target = event.target.closest("a")?.getAttribute("href");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  location.hash = target;
}

function navigate() {
  draw();
  const line = document.querySelector(".line.current");
  if (line) line.scrollIntoView();
  else scrollTo(0, 0);
}

function draw() {
  const place = new URLSearchParams(location.hash.slice(1));
  const file = data.files.find((each) => each.path === place.get("file"));
  const sections = file ? source(file, Number(place.get("line")) - 1) : overview();
  byId("view").replaceChildren(...sections);
}

function readFilters() {
  return {
    search: byId("search").value.trim().toLowerCase(),
    rule: byId("rule").value,
    verdicts: VERDICTS.filter((verdict) => byId(`show-${verdict}`).checked),
    findingsOnly: byId("findings-only").checked,
  };
}

/** Coverage counts these. Hiding a verdict must not change how much is proven. */
function inScope(file, { search, rule }) {
  return file.checks.filter(
    (check) =>
      (!rule || check.rule === rule) &&
      `${file.path}\n${check.function}\n${check.text}`.toLowerCase().includes(search),
  );
}

function isShown(check, { verdicts, findingsOnly }) {
  return verdicts.includes(check.verdict) && (!findingsOnly || check.severity);
}

function overview() {
  const filters = readFilters();
  const shown = (check) => isShown(check, filters);
  const narrowed = filters.rule || filters.findingsOnly || filters.verdicts.length < VERDICTS.length;
  const named = (file) => !narrowed && file.path.toLowerCase().includes(filters.search);
  const files = data.files.map((file) => ({ file, checks: inScope(file, filters) }));
  const checks = files.flatMap((each) => each.checks);
  const fileRows = files
    .filter(({ file, checks }) => checks.some(shown) || (file.notices.length > 0 && named(file)))
    .map(({ file, checks }) => row(file.path, fileLabel(file), checks));
  const ruleRows = [...grouped(checks, (check) => check.rule)]
    .filter(([, own]) => own.some(shown))
    .map(([rule, own]) => row(rule, element("span", { title: data.rules[rule] ?? "" }, rule), own));
  return [
    overall(checks),
    section("findings", "Findings", findings(files, shown)),
    section("by-rule", "Coverage by rule", table("Rule", ruleRows)),
    section("by-file", "Coverage by file", table("File", fileRows)),
  ];
}

function overall(checks) {
  const counts = tally(checks);
  const tile = (className, figure, label) =>
    element("div", { className }, element("b", {}, figure), label);
  const tiles = element(
    "div",
    { className: "tiles" },
    tile("", percent(counts.proven, checks.length), `of ${number(checks.length)} checks proven`),
    ...VERDICTS.map((verdict) => tile(verdict, number(counts[verdict]), verdict)),
  );
  return element("section", { id: "overall" }, tiles, bar(counts, 1));
}

function findings(files, shown) {
  const rank = ({ check }) => SEVERITIES.indexOf(check.severity);
  const found = files
    .flatMap(({ file, checks }) => checks.map((check) => ({ file, check })))
    .filter(({ check }) => check.severity && shown(check))
    .sort((a, b) => rank(a) - rank(b));
  if (found.length === 0) return faint("None.");
  const list = element("div");
  const item = ({ file, check }) =>
    element(
      "div",
      { className: `finding ${check.verdict}` },
      link(file, check.line, `${file.path}:${check.line + 1}`),
      " ",
      ...label(check),
      element("div", {}, check.text),
    );
  return element("div", {}, list, fillInParts(list, found, item, FINDINGS_AT_FIRST));
}

function row(name, cell, checks) {
  const counts = tally(checks);
  const total = checks.length;
  return { name, cell, total, ...counts, coverage: total ? counts.proven / total : -1 };
}

function table(heading, rows, order = { key: "total", descending: true }) {
  if (rows.length === 0) return faint("Nothing matches.");
  const sign = order.descending ? -1 : 1;
  const compare = (a, b) => (a < b ? -1 : Number(a > b));
  rows.sort((a, b) => sign * compare(a[order.key], b[order.key]) || compare(a.name, b.name));
  const most = rows.reduce((largest, each) => Math.max(largest, each.total), 1);

  const whole = element("div");
  const header = (key, text) => {
    const descending = key === order.key ? !order.descending : key !== "name";
    const onclick = () => whole.replaceWith(table(heading, rows, { key, descending }));
    const cell = element("th", { scope: "col" }, element("button", { onclick }, text));
    if (key === order.key) cell.ariaSort = order.descending ? "descending" : "ascending";
    return cell;
  };
  const line = (each) => {
    const figures = VERDICTS.map((verdict) => (each[verdict] ? number(each[verdict]) : faint("0")));
    const chart = bar(each, each.total / most);
    const cells = [each.cell, ...figures, percent(each.proven, each.total), chart];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  };
  const headers = [
    header("name", heading),
    ...VERDICTS.map((verdict) => header(verdict, verdict)),
    header("coverage", "coverage"),
    header("total", "checks"),
  ];
  const body = element("tbody");
  whole.append(
    element("table", {}, element("thead", {}, element("tr", {}, ...headers)), body),
    fillInParts(body, rows, line, ROWS_AT_FIRST),
  );
  return whole;
}

function source(file, currentLine) {
  const filters = readFilters();
  const counted = inScope(file, filters);
  const checks = counted.filter((check) => isShown(check, filters));
  const checksAt = grouped(checks, (check) => check.line);
  const functionsAt = grouped(file.functions, (each) => each.line);
  const listing = element("div");
  for (const [index, text] of file.text.replace(/\n$/, "").split("\n").entries()) {
    const here = checksAt.get(index) ?? [];
    for (const { verdict, lens } of functionsAt.get(index) ?? []) {
      listing.append(element("div", { className: `lens ${verdict ?? ""}` }, lens));
    }
    const className = `line ${worst(here) ?? ""} ${index === currentLine ? "current" : ""}`;
    const code = element("span", {}, ...marked(text, here));
    const line = element("div", { className }, link(file, index, `${index + 1}`), code);
    listing.append(line, ...here.filter((check) => check.severity).map(note));
    const quiet = here.filter((check) => !check.severity);
    if (quiet.length > 0) line.append(notesButton(quiet, line));
  }
  const title = element("span", {}, element("a", { href: "#" }, "All files"), ` / ${file.path}`);
  const notices = file.notices.map((text) => element("p", { className: "faint" }, text));
  return [overall(counted), section("source", title, ...notices, listing)];
}

/** A line's text, cut wherever a check starts or ends, each piece with its worst verdict. */
function marked(text, checks) {
  const end = (check) => check.end ?? text.length;
  const edges = checks.flatMap((check) => [check.start, end(check)]);
  const cuts = [...new Set([0, text.length, ...edges])].sort((a, b) => a - b);
  return cuts.slice(1).map((stop, index) => {
    const from = cuts[index];
    const verdict = worst(checks.filter((check) => check.start <= from && stop <= end(check)));
    const piece = text.slice(from, stop);
    return verdict ? element("mark", { className: verdict }, piece) : piece;
  });
}

/** What is no finding would bury the code, so it waits behind a count at the end of its line. */
function notesButton(checks, line) {
  const counts = tally(checks);
  const parts = VERDICTS.filter((verdict) => counts[verdict]).map((verdict) =>
    element("span", { className: `badge ${verdict}` }, ` ${SYMBOLS[verdict]}${counts[verdict]}`),
  );
  let notes = null;
  const onclick = () => {
    notes ??= element("div", {}, ...checks.map(note));
    if (notes.isConnected) notes.remove();
    else line.after(notes);
    button.ariaExpanded = String(notes.isConnected);
  };
  const title = "Show or hide this line's checks";
  const button = element("button", { onclick, title, ariaExpanded: "false" }, ...parts);
  return button;
}

function note(check) {
  const facts = check.facts.flatMap(([name, code, text]) => [
    element("dt", {}, name),
    element("dd", {}, element("code", {}, code), code && text && " ", text),
  ]);
  return element(
    "details",
    { className: `note ${check.verdict}`, open: Boolean(check.severity) },
    element("summary", {}, ...label(check), " ", check.text),
    element("dl", {}, ...facts),
  );
}

function label(check) {
  const text = `${SYMBOLS[check.verdict]} ${check.severity ?? check.verdict}`;
  return [element("span", { className: "badge" }, text), " ", faint(check.rule)];
}

function fileLabel(file) {
  const count = file.notices.length;
  const notes = count ? faint(` (${count} ${count === 1 ? "note" : "notes"})`) : "";
  return element("span", {}, link(file, null, file.path), notes);
}

function link(file, line, text) {
  const place = new URLSearchParams({ file: file.path });
  if (line !== null) place.set("line", line + 1);
  return element("a", { href: `#${place}` }, text);
}

function bar(counts, share) {
  const present = VERDICTS.filter((verdict) => counts[verdict] > 0);
  const describe = (verdict) => `${number(counts[verdict])} ${verdict}`;
  const parts = present.map((verdict) => {
    const part = element("span", { className: verdict, title: describe(verdict) });
    part.style.flexGrow = counts[verdict];
    return part;
  });
  const ariaLabel = present.map(describe).join(", ");
  const whole = element("div", { className: "bar", role: "img", ariaLabel }, ...parts);
  whole.style.width = `max(${100 * share}%, ${3 * parts.length}px)`;
  return whole;
}

/** Append the first few items, and return a button for the rest if there are more. */
function fillInParts(parent, items, toElement, first) {
  const append = (some) => {
    for (const item of some) parent.append(toElement(item));
  };
  append(items.slice(0, first));
  if (items.length <= first) return "";
  const onclick = (event) => {
    append(items.slice(first));
    event.target.remove();
  };
  return element("button", { className: "more", onclick }, `Show all ${number(items.length)}`);
}

function tally(checks) {
  const counts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, 0]));
  for (const check of checks) counts[check.verdict] += 1;
  return counts;
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function worst(checks) {
  return WORST_FIRST.find((verdict) => checks.some((check) => check.verdict === verdict));
}

/** Rounded down, so that 100% means all. */
function percent(part, whole) {
  return whole ? `${Math.floor((100 * part) / whole)}%` : "n/a";
}

function number(value) {
  return value.toLocaleString("en");
}

function faint(text) {
  return element("span", { className: "faint" }, text);
}

function section(id, title, ...children) {
  return element("section", { id }, element("h2", {}, title), ...children);
}

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

start();
