// The page for a capacity study.
const study = data.capacity;
const rate = (value) => scaled(value, "/s", 3, true);
const choiceOf = (point) => `batch ${point.batch}, ${point.cores} core${point.cores > 1 ? "s" : ""}`;
const HOST_LINE = { stroke: colour("ink"), "stroke-dasharray": "6 4" };

/** The first of those with the highest rate, or if none meets the goal, the one that saturates last. */
const bestOf = (points) => [...points].sort((a, b) => b.max_rate - a.max_rate || b.saturation_rate - a.saturation_rate)[0];

function curvesCard() {
  const batches = [...new Set(study.points.map((point) => point.batch))];
  const series = batches.map((batch, index) => {
    const point = bestOf(study.points.filter((other) => other.batch === batch));
    return { point, name: choiceOf(point), line: { stroke: `hsl(${215 + (300 * index) / batches.length} 62% 50%)` } };
  });
  if (study.host) {
    const point = bestOf(study.host.points);
    series.push({ point, name: `host alone (dashed), ${choiceOf(point)}`, line: HOST_LINE });
  }
  const trials = series.flatMap(({ point }) => point.trials);
  const rates = [...trials.map((trial) => trial.rate), ...(study.at_rate ? [study.at_rate.rate] : [])];
  const [left, right] = [least(rates, Number) / 1.25, most(rates, Number) * 1.25];
  const bottom = Math.min(least(trials, (trial) => trial.p99_s), study.goal_s) / 1.25;
  // Near saturation the latency has no bound, so the plot ends a little above the goal and the curves' starts.
  const top = 4 * Math.max(study.goal_s, most(series, ({ point }) => least(point.trials, (trial) => trial.p99_s)));
  const picture = plot("p99 latency by arrival rate", 420, logAxis("requests a second", left, right, (value) => scaled(value, "", 3, true)),
    logAxis("p99 latency", bottom, top, (value) => scaled(value, "s", 3, true)), (x, y) => [
      line(x(left), y(study.goal_s), x(right), y(study.goal_s), { class: "roof" }),
      label(x(left) + 6, y(study.goal_s) - 10, `goal: ${time(study.goal_s)}`),
      study.at_rate && line(x(study.at_rate.rate), y(top), x(study.at_rate.rate), y(bottom), { class: "roof" }),
      series.map(({ point, name, line: stroke }) => {
        const shown = point.trials.filter((trial) => trial.p99_s <= top);
        const beyond = point.trials.find((trial) => trial.rate > shown.at(-1).rate);
        const place = (trial) => [x(trial.rate), y(Math.min(trial.p99_s, top))];
        return [
          polyline([...shown, ...(beyond ? [beyond] : [])].map(place), { class: "curve", "stroke-width": 1.75, ...stroke }),
          shown.map((trial) => svg("circle", {
            class: "dot", cx: place(trial)[0], cy: place(trial)[1], r: trial.rate === point.max_rate ? 5.5 : 2.5, fill: stroke.stroke,
            ...tip(() => [name, `${rate(trial.rate)}: p99 ${time(trial.p99_s)}, p50 ${time(trial.p50_s)}`, `${trial.requests} requests`]),
          })),
        ];
      }),
    ]);
  return card("curves", "p99 against rate", "Each batch size with its best number of cores; large dots are the highest rates that meet the goal",
    [picture, legend(series.map(({ name, line: stroke }) => [stroke.stroke, name]))]);
}

function pointsCard() {
  const rows = [...study.points.map((point) => ({ ...point, on: "accelerator" })),
    ...(study.host?.points ?? []).map((point) => ({ ...point, on: "host alone" }))];
  const column = (title, key, format) => ({ title, value: (row) => row[key] ?? Infinity, show: (value) => (value < Infinity ? format(value) : "–") });
  return card("points", "Points", "Click a heading to sort", sortableTable([
    ...(study.host ? [{ title: "With", text: true, value: (row) => row.on }] : []),
    column("Batch", "batch", String), column("Cores", "cores", String), column("One batch", "batch_s", time),
    column("Saturation", "saturation_rate", rate), column("Max rate", "max_rate", rate), column("Its p99", "p99_s", time),
  ], rows));
}

show(
  pageHeader(data.subject, `${data.title.trim()} · nnpa-sim ${data.tool_version}`, [
    stat(time(study.goal_s), "p99 goal"), stat(rate(study.max_rate), "capacity"), study.host && stat(rate(study.host.max_rate), "host alone"),
  ]),
  card("answer", "Answer", `A request waits at most ${time(study.timeout_s)} for its batch to fill`,
    data.verdicts.map((text) => html("p", { class: "verdict" }, text))),
  curvesCard(),
  pointsCard(),
);
