// The page for a sweep.
const rows = data.rows.map((row) => ({
  ...row,
  ...Object.fromEntries(row.figures.map((figure, index) => [data.figures[index], figure])),
}));
const valid = rows.filter((row) => row.figures.length > 0);
const axes = data.axes.map((axis, index) => {
  const values = axis.values.filter((value) => valid.some((row) => row.values[index] === value));
  return { ...axis, index, values, numeric: values.every((value) => Number.isFinite(Number(value))) };
});
const varying = axes.filter((axis) => axis.values.length > 1);
const mainAxis = axes[data.main_axis];
const seriesPaint = (index) => colour(["compute", "layout", "memory", "host", "overhead", "waiting", "better", "other"][index % 8]);
const settingsOf = (row, among = axes) => among.map((axis) => `${axis.key}=${row.values[axis.index]}`).join(", ");
const rowTip = (row) => tip(() => [settingsOf(row), `${time(row.total_s)}, ${scaled(row.energy_j, "J")}`,
  `${time(row.host_only_s)} on the host alone`, `matrix arrays ${percent(row.utilisation)} busy`]);

// What can go on a chart's axis has a title, a value for each row, and a format for its ticks.
const figure = (title, key, unit) => ({ title, of: (row) => row[key], format: (value) => scaled(value, unit, 3, true) });
const latency = figure("latency", "total_s", "s");
const energy = figure("energy (assumed costs)", "energy_j", "J");
const hasFigure = (key) => valid.length > 0 && valid.every((row) => Number.isFinite(row[key]));
const isLoaded = valid.some((row) => row.p99_s !== null && row.p99_s !== row.total_s);
// What a sweep of generate, of capacity or of a load is for comes before the latency.
const ownFigures = [["tokens a second", "tokens_per_s", "/s"], ["time to first token", "first_token_s", "s"],
  ["highest rate that meets the goal", "max_rate", "/s"], ...(isLoaded ? [["p99 latency", "p99_s", "s"]] : [])]
  .filter(([, key]) => hasFigure(key));
const throughput = hasFigure("throughput") ? [["samples a second", "throughput", "/s"]] : [];
const measures = [...ownFigures.map((own) => figure(...own)), latency, energy, ...throughput.map((own) => figure(...own)), ...[["matrix arrays busy", "utilisation"], ["activation array busy", "activation_utilisation"],
  ["mover busy", "mover_utilisation"], ["multiply-adds offloaded", "offloaded"]]
  .map(([title, key]) => ({ title, of: (row) => row[key], format: (value) => `${Number((100 * value).toFixed(2))}%`, linear: true }))];
const speedUp = { title: "speed-up over the host alone",
  of: (row) => ("max_rate" in row ? ratio(row.max_rate, row.host_max_rate) : ratio(row.host_only_s, row.total_s)),
  format: (value) => `${Number(value.toPrecision(3))}×`, includes: [1] };

function setting(axis) {
  const place = (value) => (axis.numeric ? Number(value) : axis.values.indexOf(value));
  return {
    title: axis.key,
    axis,
    of: (row) => place(row.values[axis.index]),
    format: (value) => (axis.numeric ? String(Number(value.toPrecision(10))) : shorten(axis.values[value], 24)),
    ticks: axis.values.length <= 16 || !axis.numeric ? axis.values.map(place).sort((a, b) => a - b) : undefined,
    linear: !axis.numeric,
  };
}

/** Logarithmic where the values span a factor of eight or more. */
function scaleFor(quantity) {
  const values = [...valid.map(quantity.of), ...(quantity.includes ?? [])];
  const [low, high] = [least(values, Number), most(values, Number)];
  const margin = (high - low) * 0.08 || Math.abs(high) * 0.1 || 1;
  const scale = !quantity.linear && low > 0 && high >= 8 * low
    ? logAxis(quantity.title, low / 1.25, high * 1.25, quantity.format)
    : linearAxis(quantity.title, quantity.axis ? low - margin : 0, high + margin, quantity.format);
  return { ...scale, ticks: quantity.ticks ?? scale.ticks };
}

/** Rows that agree on the axes `among`, by their settings. */
function groupBy(among) {
  const groups = new Map();
  for (const row of valid) {
    const name = settingsOf(row, among);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(row);
  }
  return [...groups];
}

const dot = (row, cx, cy, paint, attributes) => svg("circle", { class: "dot", cx, cy, r: 4, fill: paint, ...rowTip(row), ...attributes });
const groupLegend = (groups) => groups.length > 1 && (groups.length <= 8
  ? legend(groups.map(([name], index) => [seriesPaint(index), name]))
  : html("p", { class: "hint" }, `${groups.length} series; point at a dot for its settings.`));

function linesChart(across, up, extra = () => null) {
  const groups = groupBy(varying.filter((axis) => axis !== across.axis));
  const picture = plot(`${up.title} by ${across.title}`, 320, scaleFor(across), scaleFor(up), (x, y) => [
    extra(x, y),
    groups.map(([, members], index) => {
      const points = members.map((row) => [x(across.of(row)), y(up.of(row)), row]).sort((a, b) => a[0] - b[0]);
      return [
        polyline(points.map(([cx, cy]) => [cx, cy]), { stroke: seriesPaint(index), "stroke-width": 1.75 }),
        points.map(([cx, cy, row]) => dot(row, cx, cy, seriesPaint(index))),
      ];
    }),
  ]);
  return [picture, groupLegend(groups)];
}

/** A card with a menu for each list of choices; `draw` gets the chosen ones. */
function cardWithMenus(id, title, hint, menus, draw) {
  const body = html("div", {});
  const selects = menus.map(([name, choices]) => html("select",
    { "aria-label": name, hidden: choices.length < 2 ? "" : undefined, onchange: () => (refill(), drawCharts()) },
    choices.map((choice) => html("option", {}, choice.title))));
  const refill = () => {
    body.replaceChildren();
    fill(body, {}, [draw(...menus.map(([, choices], index) => choices[selects[index].selectedIndex]))]);
  };
  refill();
  return card(id, title, hint, body, selects);
}

const acrossMenu = () => ["Horizontal axis", [mainAxis, ...varying.filter((axis) => axis !== mainAxis)].map(setting)];

function crossoverCard() {
  const breakEven = (across) => (x, y) => {
    const [from, to] = [x(least(valid, across.of)), x(most(valid, across.of))];
    return [line(from, y(1), to, y(1), { class: "roof", "stroke-dasharray": "5 4" }), label(to, y(1) + 10, "host alone", "end")];
  };
  const verdicts = data.crossovers.slice(0, 8).map((text) => html("p", { class: "verdict" }, text));
  const across = setting(mainAxis);
  return card("crossover", "Host-to-device crossover", "The accelerator pays above the dashed line",
    [linesChart(across, speedUp, breakEven(across)), html("div", { style: "margin-top:8px" }, verdicts)]);
}

/** The rows that no other beats in both latency and cost, cheapest first. */
function paretoFront(members, cost) {
  let best = Infinity;
  return [...members].sort((a, b) => cost.of(a) - cost.of(b) || a.total_s - b.total_s)
    .filter((row) => row.total_s < best && (best = row.total_s) >= 0);
}

function paretoChart(cost) {
  const groups = groupBy(varying.filter((axis) => axis.is_workload));
  const picture = plot("Pareto front", 320, scaleFor(cost), scaleFor(latency), (x, y) =>
    groups.map(([, members], index) => {
      const front = paretoFront(members, cost);
      const place = (row) => [x(cost.of(row)), y(row.total_s)];
      const paint = seriesPaint(index);
      return [
        members.filter((row) => !front.includes(row)).map((row) => dot(row, ...place(row), paint, { r: 3, opacity: 0.4 })),
        polyline(front.map(place), { stroke: paint, "stroke-width": 1.75 }),
        front.map((row) => dot(row, ...place(row), paint, { class: "dot front", r: 5.5 })),
      ];
    }));
  return [picture, groupLegend(groups)];
}

function causesCard() {
  const SHOWN = 14;
  const causes = [["compute", "compute-bound"], ["memory", "memory-bound"], ["overhead", "call overhead"],
    ["layout", "layout conversion"], ["host", "host operators"]];
  const chosen = valid.length <= SHOWN ? valid
    : Array.from({ length: SHOWN }, (_, i) => valid[Math.round((i * (valid.length - 1)) / (SHOWN - 1))]);
  const bars = chosen.map((row) => ({
    name: (varying.length ? varying : axes).map((axis) => row.values[axis.index]).join(", "),
    note: time(row.total_s),
    parts: causes.map(([name, text]) => ({
      value: ratio(row[`${name}_s`], row.total_s), paint: colour(name), tip: `${text}: ${time(row[`${name}_s`])}`,
    })),
  }));
  const hint = `Shares, by ${varying.map((axis) => axis.key).join(", ") || "point"}${chosen === valid ? "" : `; ${SHOWN} of the points`}`;
  return card("causes", "Where the time went", hint,
    [stackedBars("Share of latency by cause", bars, 1), legend(causes.map(([name, text]) => [colour(name), text]))]);
}

function pointsCard() {
  const column = (title, of, format) => ({
    title, value: (row) => (row.figures.length ? of(row) : Number.MAX_VALUE), show: (value, row) => row.figures.length > 0 && format(value),
  });
  return card("points", "Points", "Click a heading to sort", sortableTable([
    ...axes.map((axis) => ({ title: axis.key, text: true, value: (row) => row.values[axis.index] })),
    ...[["Latency", "total_s"], ["Device", "device_s"], ["Layout", "layout_s"], ["Host", "host_s"], ["Host alone", "host_only_s"]]
      .map(([title, key]) => column(title, (row) => row[key], time)),
    column("Arrays busy", (row) => row.utilisation, percent),
    column("Energy", energy.of, (joules) => scaled(joules, "J")),
    ...[...ownFigures, ...throughput].map(([title, key, unit]) =>
      column(title[0].toUpperCase() + title.slice(1), (row) => row[key], (value) => scaled(value, unit))),
    ...(valid.some((row) => row.warning) ? [{ title: "Warning", text: true, value: (row) => row.warning }] : []),
    ...(valid.length < rows.length ? [{ title: "Invalid because", text: true, value: (row) => row.reason }] : []),
  ], rows));
}

const costs = [...varying.filter((axis) => axis.numeric && !axis.is_workload).map(setting), energy];
const stacks = axes.find((axis) => axis.key === "stack")?.values ?? [data.stack];
const software = `with the ${new Intl.ListFormat("en").format(stacks.map(String))} stack${stacks.length > 1 ? "s" : ""}`;
show(
  pageHeader(data.subject, `Sweep over ${axes.map((axis) => axis.key).join(", ")} · ${software} · nnpa-sim ${data.tool_version}`, [
    stat(String(rows.length), "points"),
    valid.length < rows.length && stat(String(rows.length - valid.length), "invalid"),
    valid.length > 0 && [stat(time(least(valid, latency.of)), "fastest"), stat(time(most(valid, latency.of)), "slowest")],
  ]),
  data.warning !== "" && card("warning", "Warning", "", html("p", {}, data.warning)),
  valid.length > 0 && mainAxis && [
    pair(cardWithMenus("curves", "Results", "", [["Vertical axis", measures], acrossMenu()], (up, across) => linesChart(across, up)),
      crossoverCard()),
    pair(cardWithMenus("pareto", "Pareto front", "Large dots: nothing is both faster and cheaper for the same input",
      [["Cost", costs]], paretoChart), causesCard()),
  ],
  pointsCard(),
);
