// The page for one trace.
const { analysis } = data;
const { total } = analysis;
const parts = data.parts.map((part) => ({ ...part, paint: colour(part.key.slice(0, -2)) }));
const deviceMacs = (row) => row.fp16_macs + row.s8_macs;
const layoutBound = (row) => row.bound === "host" && row.layout_s > row.host_s;
const boundText = (row) => (row.dram_bound ? `${row.bound} (DRAM)` : layoutBound(row) ? "host (layout)" : row.bound);
const boundPaint = (row) =>
  colour(row.dram_bound ? "dram" : layoutBound(row) ? "layout" : row.bound === "none" ? "other" : row.bound);
const deviceDram = (row) => row.dram_bytes - row.host_dram_bytes;
const bytesText = (bytes) => scaled(bytes, "B");
/** What bounds a node's instructions, whatever it costs on the host. */
const deviceBound = (row) => (row.dram_bound && row.bound === "memory" ? "DRAM"
  : ["compute", "memory", "overhead"].sort((a, b) => row[`${b}_s`] - row[`${a}_s`])[0]);
const ofTotal = (seconds) => percent(ratio(seconds, total.total_s));
const timeline = timelineCard(analysis, data.lanes, data.labels);
const showNode = (node) => timeline?.showNode(analysis.nodes.indexOf(node));

function summary() {
  const facts = [
    analysis.device.name,
    analysis.cores > 1 && `${analysis.cores} cores`,
    analysis.accelerators > 1 && `${analysis.accelerators} accelerators`,
    analysis.start_s > 0 && `from ${time(analysis.start_s)}`,
    `${analysis.nodes.length} nodes, ${total.instructions} instructions`,
    `nnpa-sim ${analysis.tool_version}`,
  ];
  const macs = deviceMacs(total);
  return pageHeader(analysis.subject || "Trace", facts.filter(Boolean).join(" · "), [
    stat(time(analysis.span_s), `simulated, with ${data.software}`),
    analysis.detail !== "nodes" && stat(ofTotal(total.device_s), "on the device"),
    macs > 0 && [
      stat(scaled(ratio(macs, analysis.span_s), "MAC/s"), "useful, on average"),
      stat(percent(ratio(total.padding_macs, total.issued_macs)), "of MACs are padding"),
    ],
    total.dram_bytes > 0 ? stat(bytesText(total.dram_bytes), "of DRAM traffic")
      : total.instructions > 0 && stat(bytesText(total.bytes_read + total.bytes_written), "moved by the device"),
  ]);
}

const causeBar = (name, row) => ({
  name,
  note: `${time(row.total_s)} · ${ofTotal(row.total_s)}`,
  parts: parts.map(({ key, label, paint }) => ({ value: row[key], paint, tip: `${label}: ${time(row[key])}` })),
});
const partsLegend = (...rows) => legend(parts.filter((part) => rows.some((row) => row[part.key] > 0))
  .map((part) => [part.paint, rows.length > 1 ? part.label : `${part.label} ${ofTotal(total[part.key])}`]));

function breakdownCard() {
  const SHOWN = 6;
  const operators = analysis.operators.filter((row) => row.total_s > 0);
  const rest = operators.slice(SHOWN);
  const keys = ["total_s", ...parts.map((part) => part.key)];
  const others = Object.fromEntries(keys.map((key) => [key, sum(rest, (row) => row[key])]));
  const rows = [causeBar("All", total), ...operators.slice(0, SHOWN).map((row) => causeBar(row.op, row))];
  if (rest.length) rows.push(causeBar(rest.length === 1 ? rest[0].op : `${rest.length} others`, others));
  const hint = analysis.cores > 1 ? "Core time, by operator and cause" : "By operator and cause";
  const nodes = [...analysis.nodes].sort((a, b) => b.total_s - a.total_s).slice(0, 4);
  return card("breakdown", "Where the time went", hint, [
    stackedBars("Latency breakdown", rows, total.total_s),
    nodes.length > 1 && [
      html("p", { class: "hint", style: "margin:8px 0 2px" }, "The costliest nodes"),
      stackedBars("Costliest nodes", nodes.map((node) => causeBar(node.name, node)), nodes[0].total_s),
    ],
    partsLegend(total),
  ]);
}

function findingsCard() {
  const paints = { read_bandwidth: "memory", write_bandwidth: "memory", activation: "compute", padding: "compute", matrix: "compute",
    host_dram: "dram" };
  const withCode = (text) => text.split("`").map((piece, i) => (i % 2 ? html("code", {}, piece) : piece));
  const items = analysis.findings.map((finding) =>
    html("li", { style: `border-color:${colour(paints[finding.cause] ?? finding.cause)}` },
      html("div", {}, html("b", {}, time(finding.seconds)), html("span", { class: "hint" }, ofTotal(finding.seconds))),
      html("div", {}, html("p", {}, finding.text.replace(/(\d) us /, "$1 µs ")), html("p", { class: "hint" }, withCode(finding.advice)))));
  const none = html("p", { class: "quiet" }, "The trace shows no instructions or host work to explain its time.");
  return card("findings", "Findings", "With the time at stake", items.length ? html("ol", { class: "findings" }, items) : none);
}

function rooflineCard() {
  const { peaks } = analysis;
  const working = (node) => node.device_s - node.waiting_s;
  const points = analysis.nodes.filter((node) => deviceMacs(node) > 0 && node.bytes_read > 0 && working(node) > 0)
    .map((node) => ({ node, intensity: deviceMacs(node) / node.bytes_read, rate: deviceMacs(node) / working(node) }))
    .sort((a, b) => b.node.device_s - a.node.device_s).slice(0, 2000);
  // One core may split a node across all the accelerators.
  const width = analysis.cores === 1 ? analysis.accelerators : 1;
  const bandwidth = width * peaks.read_bytes_per_s;
  const dram = width > 1 ? peaks.shared_dram_bytes_per_s : peaks.dram_bytes_per_s;
  const roofs = [["fp16", peaks.fp16_macs_per_s, total.fp16_macs], ["s8", peaks.s8_macs_per_s, total.s8_macs]]
    .filter(([, peak, macs]) => peak > 0 && macs > 0).map(([name, peak]) => ({ name, peak: width * peak }));
  if (!points.length || !roofs.length || !(bandwidth > 0)) return null;

  const top = most(roofs, (roof) => roof.peak);
  const [slowest, fastest] = dram > 0 ? [Math.min(dram, bandwidth), Math.max(dram, bandwidth)] : [bandwidth, bandwidth];
  const high = 3 * Math.max(most(points, (p) => p.intensity), top / slowest);
  // A node stands a second time at its multiply-adds per byte of DRAM traffic, which is what DRAM's roof limits.
  const rings = points.map((point) => ({ ...point, intensity: deviceMacs(point.node) / deviceDram(point.node) }))
    .filter((ring) => ring.intensity < high);
  const low = Math.min(least([...points, ...rings], (p) => p.intensity) / 2, least(roofs, (roof) => roof.peak) / fastest / 6);
  const tick = (value) => (value < 1 ? String(Number(value.toPrecision(1))) : scaled(value, "", 3, true));
  const across = logAxis(rings.length ? "multiply-adds per byte" : "multiply-adds per byte read", low, high, tick);
  const up = logAxis("multiply-adds per second", Math.min(least(points, (p) => p.rate) / 1.5, low * slowest), 1.8 * top, tick);
  const picture = plot("Roofline", 300, across, up, (x, y) => [
    roofs.map(({ name, peak }) => [
      polyline([[x(low), y(low * bandwidth)], [x(peak / bandwidth), y(peak)], [x(high), y(peak)]], { class: "roof" }),
      label(x(high), y(peak) - 10, `${name} peak, ${scaled(peak, "MAC/s")}`, "end"),
    ]),
    label(x(low) + 4, y(top) - 10, `reads at up to ${scaled(bandwidth, "B/s")}`),
    dram > 0 && [
      polyline([[x(low), y(low * dram)], [x(top / dram), y(top)]], { class: "roof dram" }),
      label(x(low) + 4, y(top) + 5, `DRAM, dashed, at up to ${scaled(dram, "B/s")}`),
    ],
    rings.map(({ node, intensity, rate }) => svg("rect", {
      class: "ring", x: x(intensity) - 6, y: y(rate) - 6, width: 12, height: 12, onclick: () => showNode(node),
      ...tip(() => [node.name, `${bytesText(deviceDram(node))} of DRAM traffic, at ${scaled(deviceDram(node) / working(node), "B/s")}`,
        `${scaled(rate, "MAC/s")} at ${intensity.toPrecision(3)} per byte of it`]),
    })),
    points.map(({ node, intensity, rate }) => svg("circle", {
      class: "dot", cx: x(intensity), cy: y(rate), r: 3 + 6 * Math.sqrt(node.device_s / points[0].node.device_s),
      fill: colour(deviceBound(node).toLowerCase()), onclick: () => showNode(node),
      ...tip(() => [node.name, `${node.op}, ${time(working(node))} on the device, bound by ${deviceBound(node)}`,
        `${scaled(rate, "MAC/s")} at ${intensity.toPrecision(3)} per byte read`]),
    })),
  ]);
  const bounds = [...new Set(points.map((point) => deviceBound(point.node)))].sort();
  return card("roofline", "Roofline", "Nodes that multiply, over their time on the device", [
    picture,
    legend(bounds.map((bound) => [colour(bound.toLowerCase()), `bound by ${bound}`])),
    rings.length > 0 && html("p", { class: "hint" }, "A dot counts the bytes that a node read, and a square its DRAM traffic."),
  ]);
}

function unitsCard() {
  if (!analysis.units.length) return null;
  const states = [["busy_s", "busy", "compute"], ["stall_operands_s", "stalled on operands", "starved"],
    ["stall_buffer_s", "on a buffer", "blocked"], ["stall_memory_s", "on memory", "memory"],
    ["idle_s", "idle", "hover"]]
    .filter(([key]) => analysis.units.some((unit) => unit[key] > 0));
  const rows = analysis.units.map((unit) => ({
    name: unit.name,
    note: `${percent(unit.utilisation)} busy`,
    parts: states.map(([key, name, paint]) => ({
      value: unit[key], paint: colour(paint), tip: `${name}: ${time(unit[key])}, ${percent(ratio(unit[key], analysis.span_s))}`,
    })),
  }));
  const rate = (bytes) => `${scaled(bytes, "B")}, ${scaled(ratio(bytes, analysis.span_s), "B/s")} on average`;
  const facts = [["Read", rate(total.bytes_read)], ["Written", rate(total.bytes_written)],
    ...(total.dram_bytes > 0 ? [["DRAM, for the device", rate(deviceDram(total))], ["DRAM, for the host", rate(total.host_dram_bytes)]] : []),
    ["Scratchpad, at its fullest", scaled(analysis.peak_scratchpad_bytes, "B")],
    ["Lost to padding", `${scaled(total.padding_macs, "MAC")}, costing ${time(total.padding_s)}`]];
  return card("units", "Units", "Utilisation, and stalls by cause", [
    stackedBars("Unit utilisation", rows, analysis.span_s),
    legend(states.map(([, name, paint]) => [colour(paint), name])),
    html("table", { style: "margin-top:14px" },
      facts.map(([name, value]) => html("tr", {}, html("td", { class: "text quiet" }, name), html("td", {}, value)))),
  ]);
}

const textColumn = (title, key) => ({ title, text: true, value: (row) => String(row[key]) });
const timeColumn = (title, key) => ({ title, value: (row) => row[key], show: time });
const bytesColumn = (title, key) => ({ title, value: (row) => row[key], show: bytesText });

function hostWorkCard() {
  if (!analysis.host_work.length) return null;
  return card("host-work", "Host work", "What the cores did themselves, whichever node it was for", sortableTable([
    textColumn("Work", "name"),
    { ...textColumn("Activity", "op"), show: (text, row) => [swatch(boundPaint(row)), row.dram_bound ? `${text}, bound by DRAM` : text] },
    timeColumn("Time", "total_s"),
    { title: "Share", value: (row) => row.total_s, show: ofTotal },
    bytesColumn("Bytes", "host_bytes"),
    total.dram_bytes > 0 && bytesColumn("DRAM", "dram_bytes"),
    { title: "Runs", value: (row) => row.runs },
  ].filter(Boolean), analysis.host_work, { sortBy: 2 }));
}

function comparisonCard() {
  const { against } = analysis;
  if (!against) return null;
  const signed = (change, text) =>
    html("span", { class: change < 0 ? "better" : change > 0 ? "worse" : "quiet" }, (change > 0 ? "+" : "") + text);
  const dramChange = (row) => row.dram_bytes_after - row.dram_bytes_before;
  const changes = (title, rows) => sortableTable([
    textColumn(title, "name"), timeColumn("Before", "before_s"), timeColumn("After", "after_s"),
    { title: "Change", value: (row) => row.change_s, show: (change) => signed(change, time(change)) },
    total.dram_bytes + against.total.dram_bytes > 0 && {
      title: "DRAM", value: dramChange, show: (change) => signed(change, bytesText(change)),
    },
  ].filter(Boolean), rows.filter((row) => row.change_s !== 0 || dramChange(row) !== 0));
  const bars = [["Before", against.total], ["After", total]]
    .map(([name, row]) => ({ ...causeBar(name, row), note: time(row.total_s) }));
  const change = ratio(total.total_s, against.total.total_s) - 1;
  const settings = against.settings.map(({ key, before, after }) => `${key}: ${before} → ${after}`).join(" · ");
  return card("against", `Against ${against.subject || "the other trace"}, with ${data.software_before}`, settings || "The device settings are the same", [
    stackedBars("Before and after", bars, Math.max(total.total_s, against.total.total_s)),
    partsLegend(total, against.total),
    html("div", { class: "pair", style: "margin-top:12px" }, changes("Operator", against.operators), changes("Node", against.nodes),
      against.host_work.some((row) => row.change_s !== 0) && changes("Host work", against.host_work)),
  ], html("b", {}, signed(change, percent(change))));
}

function nodesCard() {
  const detail = (node) => (node.shapes || node.reason) &&
    [html("span", { class: "shapes" }, node.shapes), html("span", { class: "reason" }, node.reason)];
  const places = new Map(analysis.nodes.map((node, index) => [node, index + 1]));
  const table = sortableTable([
    { title: "#", value: (node) => places.get(node) },
    textColumn("Node", "name"),
    textColumn("Operator", "op"),
    { title: "Bound by", text: true, value: boundText, show: (text, node) => [swatch(boundPaint(node)), text] },
    timeColumn("Time", "total_s"),
    { title: "Share", value: (node) => node.total_s, show: ofTotal },
    timeColumn("Device", "device_s"),
    timeColumn("Layout", "layout_s"),
    timeColumn("Host", "host_s"),
    { title: "MACs", value: (node) => deviceMacs(node) + node.host_macs, show: (macs) => scaled(macs) },
    { title: "Padding", value: (node) => ratio(node.padding_macs, node.issued_macs), show: (share) => (share ? percent(share) : "0") },
    { title: "Moved", value: (node) => node.bytes_read + node.bytes_written, show: (bytes) => scaled(bytes, "B") },
    total.dram_bytes > 0 && bytesColumn("DRAM", "dram_bytes"),
    { title: "Runs", value: (node) => node.runs },
  ].filter(Boolean), analysis.nodes, { sortBy: 4, onclick: showNode, detail });
  const search = html("input", {
    type: "search", placeholder: "Filter", "aria-label": "Filter the nodes",
    oninput: () => table.filter((node) =>
      [node.name, node.op, boundText(node), node.shapes, node.reason].join(" ").toLowerCase().includes(search.value.toLowerCase())),
  });
  return card("nodes", "Nodes", "With shapes, and why each ran where it did. Click a heading to sort, or a row to see it in the timeline", table, search);
}

function settingsCard() {
  const rows = Object.entries(analysis.device).map(([key, value]) => ({ key, value }));
  return html("section", { id: "settings" }, html("details", {}, html("summary", {}, "Device settings"),
    sortableTable([textColumn("Setting", "key"), textColumn("Value", "value")], rows)));
}

show(summary(), pair(breakdownCard(), findingsCard()), comparisonCard(), timeline, pair(rooflineCard(), unitsCard()),
  nodesCard(), hostWorkCard(), settingsCard());
