// The zoomable timeline. Its times are picoseconds from the start of the trace.

function decodeLane({ track, kind, grain, slices }) {
  const count = slices.length / 4;
  const [starts, ends, labels, levels] = [0, 1, 2, 3].map(() => new Float64Array(count));
  for (let i = 0, now = 0; i < count; ++i) {
    starts[i] = now + slices[4 * i];
    ends[i] = now = starts[i] + slices[4 * i + 1];
    labels[i] = slices[4 * i + 2];
    levels[i] = slices[4 * i + 3];
  }
  return { track, kind, grain, count, starts, ends, labels, levels };
}

/** The first slice that ends after `moment`. */
function sliceAfter(lane, moment) {
  let [low, high] = [0, lane.count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lane.ends[middle] > moment) high = middle;
    else low = middle + 1;
  }
  return low;
}

function lanePaint({ kind, track }) {
  if (kind === "busy") {
    return colour(/(mover|write_back)$/.test(track) ? "memory" : track.endsWith("command") ? "overhead" : "compute");
  }
  return colour({ device: "compute", fill: "other" }[kind] ?? kind);
}

/** Returns the timeline's card, whose showNode(index) zooms to a node; null if there is nothing to draw. */
function timelineCard(analysis, encodedLanes, names) {
  const [ROW, GAP, AXIS, WIDE] = [22, 5, 20, 3];
  const lanes = encodedLanes.map(decodeLane).filter((lane) => lane.count > 0);
  if (!lanes.length) return null;
  const tracks = [...new Set(lanes.map((lane) => lane.track))].map((name) => ({
    name,
    lanes: lanes.filter((lane) => lane.track === name),
  }));
  const left = 14 + 6.5 * most(tracks, (track) => track.name.length);
  const span = analysis.span_s * 1e12;
  const capacity = Math.max(Number(analysis.device["scratchpad.bytes"]) || 0, analysis.peak_scratchpad_bytes);
  const view = { from: 0, to: span, width: 1 };
  const moment = (event) =>
    view.from + ((event.clientX - picture.getBoundingClientRect().left - left) / view.width) * (view.to - view.from);

  function sliceName(lane, index) {
    const id = lane.labels[index];
    if (lane.kind === "fill") return scaled(lane.levels[index], "B");
    if (id < 0) return "several";
    return lane.kind === "node" ? analysis.nodes[id].name : names[id];
  }

  // A wide slice is a box. Narrow ones add up in each column of pixels, so that height shows how full it is.
  function drawLane(lane, top, stacked) {
    const perPicosecond = view.width / (view.to - view.from);
    const cover = new Float64Array(stacked.length);
    const elements = [];
    const paint = lanePaint(lane);
    for (let i = sliceAfter(lane, view.from); i < lane.count && lane.starts[i] < view.to; ++i) {
      const x0 = Math.max(0, (lane.starts[i] - view.from) * perPicosecond);
      const x1 = Math.min(view.width, (lane.ends[i] - view.from) * perPicosecond);
      const level = lane.kind === "fill" ? lane.levels[i] / capacity : lane.levels[i];
      if (x1 - x0 < WIDE || level < 1 || lane.kind === "fill") {
        for (let x = Math.floor(x0); x < x1; ++x) cover[x] += level * (Math.min(x1, x + 1) - Math.max(x0, x));
        continue;
      }
      const shade = lane.kind === "node" && i % 2 ? colour("node-odd") : paint;
      elements.push(svg("rect", { x: left + x0, y: top, width: x1 - x0 - 0.5, height: ROW, fill: shade }));
      const letters = Math.floor((x1 - x0 - 8) / 6.4);
      const ink = ["node", "stall", "layout"].includes(lane.kind) ? "ink" : "on-fill";
      if (letters >= 5) {
        const name = sliceName(lane, i);
        const text = (name.includes("/") ? keepEnd : shorten)(name, letters);
        elements.push(label(left + x0 + 4, top + ROW / 2, text, "start", { class: ink }));
      }
    }
    let outline = "";
    cover.forEach((height, x) => {
      if (height < 0.004) return;
      outline += `M${left + x} ${(top + ROW * (1 - stacked[x])).toFixed(1)}v${(-ROW * height).toFixed(1)}h1v${(ROW * height).toFixed(1)}z`;
      stacked[x] += height;
    });
    return [svg("path", { d: outline, fill: paint, "shape-rendering": "crispEdges" }), elements];
  }

  function draw(width) {
    view.width = Math.max(1, Math.floor(width - left));
    const origin = analysis.start_s * 1e12;
    const length = view.to - view.from;
    const digits = Math.min(15, 3 + Math.ceil(Math.log10((origin + view.to) / length)));
    const ticks = roundTicks(origin + view.from, origin + view.to, view.width / 120).map((tick) => {
      const x = left + ((tick - origin - view.from) / length) * view.width;
      const text = x < width - 60 && label(x + 4, 8, scaled(tick / 1e12, "s", digits, true));
      return [line(x, 2, x, AXIS + tracks.length * (ROW + GAP)), text];
    });
    shown.textContent = `${time(length / 1e12)} shown`;
    return [ticks, tracks.map((track, row) => {
      const top = AXIS + row * (ROW + GAP);
      const stacked = new Float64Array(view.width);
      const name = label(left - 8, top + ROW / 2, track.name, "end", { class: "ink" });
      return [name, track.lanes.map((lane) => drawLane(lane, top, stacked))];
    })];
  }

  function setView(from, length) {
    const kept = Math.min(span, Math.max(length, 1000));
    view.from = Math.max(0, Math.min(from, span - kept));
    view.to = view.from + kept;
    picture.redraw();
  }

  function zoom(factor, centre = (view.from + view.to) / 2) {
    const length = Math.max((view.to - view.from) * factor, 1000);
    setView(centre - ((centre - view.from) * length) / (view.to - view.from), length);
  }
  const pan = (share) => setView(view.from + share * (view.to - view.from), view.to - view.from);

  function showSlice({ lane, index }) {
    const length = lane.ends[index] - lane.starts[index];
    setView(lane.starts[index] - 0.04 * length, 1.08 * length);
  }

  function sliceAt(event) {
    const track = tracks[Math.floor((event.clientY - picture.getBoundingClientRect().top - AXIS) / (ROW + GAP))];
    const now = moment(event);
    if (!track || now < view.from) return undefined;
    const candidates = track.lanes.map((lane) => ({ lane, index: sliceAfter(lane, now) }));
    return candidates.find(({ lane, index }) => lane.starts[index] <= now);
  }

  function describe(event) {
    const found = sliceAt(event);
    if (!found || event.buttons) return null;
    const { lane, index } = found;
    const node = lane.kind === "node" && analysis.nodes[lane.labels[index]];
    const start = analysis.start_s + lane.starts[index] / 1e12;
    return [
      (lane.kind === "stall" ? "stalled on " : "") + sliceName(lane, index),
      node ? `${node.op}, bound by ${node.bound}` : `${lane.track}: ${lane.kind}`,
      `${time((lane.ends[index] - lane.starts[index]) / 1e12)}, from ${scaled(start, "s", 6, true)}`,
      lane.kind !== "fill" && lane.levels[index] < 1 && `merged slices, ${percent(lane.levels[index])} of this time`,
    ];
  }

  const keys = { "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), 0: () => setView(0, span),
    ArrowLeft: () => pan(-0.2), ArrowRight: () => pan(0.2) };
  const shown = html("span", { id: "shown", class: "quiet" });
  const picture = chart("Timeline", AXIS + tracks.length * (ROW + GAP), draw, { class: "timeline", tabindex: 0, ...tip(describe) });
  let dragged = null;
  fill(picture, {
    onwheel: (event) => {
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      // With everything in view, scrolling down scrolls the page.
      if (!sideways && event.deltaY > 0 && view.to - view.from >= span) return;
      event.preventDefault();
      const pixels = event.deltaMode ? 30 : 1;
      if (sideways) pan((event.deltaX * pixels) / view.width);
      else zoom(Math.exp((event.deltaY * pixels) / 300), moment(event));
    },
    onpointerdown: (event) => {
      dragged = event.clientX;
      picture.setPointerCapture(event.pointerId);
    },
    onpointermove: (event) => {
      if (dragged === null) return;
      pan((dragged - event.clientX) / view.width);
      dragged = event.clientX;
    },
    onlostpointercapture: () => (dragged = null),
    ondblclick: (event) => sliceAt(event) && showSlice(sliceAt(event)),
    onkeydown: (event) => event.ctrlKey || event.metaKey || keys[event.key]?.(),
  }, []);

  const button = (id, text, key) => html("button", { id, onclick: keys[key], "aria-label": id.replace("-", " ") }, text);
  const grain = most(lanes, (lane) => lane.grain);
  const hint = `Scroll to zoom, drag to pan, double-click a slice to fit it.${
    grain > 0 ? ` Slices under ${time(grain / 1e12)} may be merged.` : ""}`;
  const key = legend([["compute", "on the device, or computing"], ["memory", "moving data"], ["overhead", "command"],
    ["stall", "stalled"], ["layout", "layout conversion"], ["host", "host operator"]].map(([name, text]) => [colour(name), text]));
  const section = card("timeline", "Timeline", hint, [picture, key],
    [shown, button("zoom-in", "+", "+"), button("zoom-out", "−", "-"), button("zoom-all", "All", "0")]);
  section.showNode = (id) => {
    const found = lanes.filter((lane) => lane.kind === "node").map((lane) => ({ lane, index: lane.labels.indexOf(id) }))
      .find(({ index }) => index >= 0);
    if (!found) return;
    showSlice(found);
    section.scrollIntoView({ behavior: "smooth", block: "nearest" });
  };
  return section;
}
