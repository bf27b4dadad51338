// Elements, number formats, tooltips and tables. Data reaches the document only as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const colour = (name) => `var(--${name})`;
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const most = (items, of) => items.reduce((best, item) => Math.max(best, of(item)), -Infinity);
const least = (items, of) => -most(items, (item) => -of(item));
const ratio = (part, whole) => (whole > 0 ? part / whole : 0);
const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;
const shorten = (text, length) => (text.length > length ? `${text.slice(0, Math.max(0, length - 1))}…` : text);

/** Exporters' node names differ at the end. */
const keepEnd = (text, length) => (text.length > length ? `…${text.slice(1 - length)}` : text);

/** With an SI prefix: scaled(0.00125, "s") is "1.25 ms". Ticks drop the trailing zeros. */
function scaled(value, unit = "", digits = 3, trim = false) {
  if (!value) return "0";
  const rounded = Number(value.toPrecision(digits));
  const power = Math.max(-4, Math.min(5, Math.floor(Math.log10(Math.abs(rounded)) / 3 + 1e-9)));
  const number = (rounded / 1000 ** power).toPrecision(Math.max(digits, 3));
  return `${trim ? Number(number) : number} ${"pnµm kMGTP"[power + 4].trim()}${unit}`.trim();
}
const time = (seconds) => scaled(seconds, "s");

const tooltip = document.body.appendChild(html("div", { id: "tooltip", hidden: "" }));

function showTooltip(event, lines) {
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.filter(Boolean).map((line) => html("div", {}, shorten(line, 400))));
  tooltip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
  tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 8)}px`;
}

/** Attributes that give an element a tooltip; `lines` is called on hovering. */
const tip = (lines) => ({
  onpointermove: (event) => showTooltip(event, lines(event)),
  onpointerleave: (event) => showTooltip(event, null),
});

function card(id, title, hint, body, controls) {
  const head = html("div", { class: "head" }, html("h2", {}, title), html("span", { class: "hint" }, hint), controls);
  return html("section", { id }, head, body);
}

const pair = (...cards) => cards.some(Boolean) && html("div", { class: "pair" }, cards);
const stat = (value, label) => html("div", { class: "stat" }, html("b", {}, value), html("span", {}, label));
const swatch = (paint) => html("span", { class: "swatch", style: `background:${paint}` });
const legend = (entries) =>
  html("div", { class: "legend" }, entries.map(([paint, label]) => html("span", {}, swatch(paint), label)));

function pageHeader(title, subtitle, stats) {
  document.title = `${title} · nnpa-sim`;
  return html("header", {}, html("div", {}, html("h1", {}, title), html("p", { class: "quiet" }, subtitle)), stats);
}

/**
 * A table that sorts on a click on a heading. A column is {title, value(row), show(value, row), text}.
 * It draws a page of rows at a time, so that tens of thousands stay quick. Its filter(test) narrows it.
 * `detail(row)` may give the content of a second line, for text that is too long for a column.
 */
function sortableTable(columns, rows, { sortBy = -1, onclick, detail } = {}) {
  const PAGE = 500;
  const body = html("tbody", {});
  const more = html("button", { onclick: () => draw(shown + PAGE) });
  const headings = columns.map((column, index) =>
    html("th", { class: column.text ? "text" : undefined }, html("button", { onclick: () => sort(index) }, column.title)));
  let sorted = rows;
  let keep = () => true;
  let shown = 0;

  function cell(column, row) {
    const value = column.value(row);
    const content = column.show ? column.show(value, row) : String(value);
    return html("td", column.text ? { class: "text", title: value } : {}, content);
  }

  function draw(count) {
    const kept = sorted.filter(keep);
    const lines = (row) => {
      const link = onclick ? { class: "link", onclick: () => onclick(row) } : {};
      const first = html("tr", link, columns.map((c) => cell(c, row)));
      const second = detail?.(row);
      return second ? [first, html("tr", link, html("td", { class: "detail", colspan: columns.length }, second))] : [first];
    };
    body.replaceChildren(...kept.slice(0, count).flatMap(lines));
    shown = count;
    more.hidden = kept.length <= count;
    more.textContent = `Show more (${kept.length - count} left)`;
  }

  function sort(index) {
    const { value, text } = columns[index];
    const current = headings[index].getAttribute("aria-sort");
    const ascending = current ? current === "descending" : Boolean(text);
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[index].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const order = text ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    sorted = [...rows].sort((a, b) => (ascending ? 1 : -1) * order(value(a), value(b)));
    draw(PAGE);
  }

  if (sortBy >= 0) sort(sortBy);
  else draw(PAGE);
  const table = html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body), more);
  table.filter = (test) => {
    keep = test;
    draw(PAGE);
  };
  return table;
}

function show(...sections) {
  fill(document.querySelector("main"), {}, sections);
  drawCharts();
}
