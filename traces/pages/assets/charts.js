// SVG charts that redraw to the width they are given.
const charts = [];

/** `draw(width)` returns the chart's elements. The result's redraw() calls it again. */
function chart(label, height, draw, attributes = {}) {
  const element = svg("svg", { width: "100%", height, role: "img", "aria-label": label, ...attributes });
  element.redraw = () => {
    element.replaceChildren();
    fill(element, {}, [draw(element.getBoundingClientRect().width)]);
  };
  charts.push(element);
  return element;
}

const drawCharts = () => charts.forEach((element) => element.isConnected && element.redraw());
addEventListener("resize", drawCharts);

const line = (x1, y1, x2, y2, attributes = { class: "rule" }) => svg("line", { x1, y1, x2, y2, ...attributes });
const label = (x, y, text, anchor = "start", attributes = {}) =>
  svg("text", { x, y, "text-anchor": anchor, "dominant-baseline": "central", ...attributes }, text);
const polyline = (points, attributes) => svg("polyline", { points: points.join(" "), fill: "none", ...attributes });

/** About `count` multiples of 1, 2 or 5 times a power of ten, from low to high. */
function roundTicks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high && ticks.length < 50; ++i) ticks.push(i * step);
  return ticks;
}

/** An axis maps values to 0..1 and has ticks. */
function linearAxis(title, low, high, format) {
  const top = high > low ? high : low + 1;
  return { title, format, at: (value) => (value - low) / (top - low), ticks: roundTicks(low, top, 6) };
}

function logAxis(title, low, high, format) {
  const decades = Math.log10(high / low);
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; ++power) {
    for (const factor of decades < 2.5 ? [1, 2, 5] : [1]) ticks.push(factor * 10 ** power);
  }
  const at = (value) => Math.log10(value / low) / decades;
  return { title, format, at, ticks: ticks.filter((tick) => tick >= low && tick <= high) };
}

/** `draw(x, y)` gets the functions that place values in the plot. */
function plot(name, height, xAxis, yAxis, draw) {
  return chart(name, height, (width) => {
    const [left, right, top, bottom] = [78, width - 18, 10, height - 40];
    const x = (value) => left + xAxis.at(value) * (right - left);
    const y = (value) => bottom - yAxis.at(value) * (bottom - top);
    let labelled = -Infinity;
    const xLabel = (tick) => {
      if (x(tick) - labelled < 7 * xAxis.format(tick).length + 8) return null;
      labelled = x(tick);
      return label(x(tick), bottom + 12, xAxis.format(tick), "middle");
    };
    return [
      xAxis.ticks.map((tick) => [line(x(tick), top, x(tick), bottom), xLabel(tick)]),
      yAxis.ticks.map((tick) => [line(left, y(tick), right, y(tick)), label(left - 6, y(tick), yAxis.format(tick), "end")]),
      label((left + right) / 2, height - 8, xAxis.title, "middle"),
      label(0, 0, yAxis.title, "middle", { transform: `translate(8 ${(top + bottom) / 2}) rotate(-90)` }),
      draw(x, y),
    ];
  });
}

/** A row is {name, note, parts}, and a part {value, paint, tip}. `scale` is the value of a full bar. */
function stackedBars(name, rows, scale) {
  const STEP = 24;
  return chart(name, rows.length * STEP, (width) => {
    const left = Math.min(170, 16 + 7 * most(rows, (row) => row.name.length));
    const room = Math.max(0, width - left - 104);
    return rows.map((row, index) => {
      const y = index * STEP + STEP / 2;
      let x = left;
      const bars = row.parts.filter((part) => part.value > 0).map((part) => {
        const length = room * ratio(part.value, scale);
        x += length;
        const box = { x: x - length, y: y - 8, width: length, height: 16, fill: part.paint };
        return svg("rect", { ...box, ...tip(() => [row.name, part.tip]) });
      });
      const title = label(left - 8, y, keepEnd(row.name, 24), "end", { class: "ink" });
      return [title, bars, label(width, y, row.note, "end")];
    });
  });
}
