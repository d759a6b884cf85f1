// The controls, and the words beside the map.

const MAX_CHIPS = 40, MAX_SUGGESTIONS = 2000;
const scrub = byId("scrub"), play = byId("play"), speed = byId("speed"), finder = byId("find");
const swarmMap = new SwarmMap(byId("map")), plots = run.charts.map((chart) => new Plot(chart));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let animation = null;

// Buttons that pick robots.
function showChips(parent, some) {
  for (const robot of some.slice(0, MAX_CHIPS)) button(parent, run.ids[robot], () => pick(robot)).dataset.robot = robot;
  if (some.length > MAX_CHIPS) parent.append(`and ${some.length - MAX_CHIPS} more`);
}

// Only when `content` has changed, and so that the keyboard keeps its place.
function refill(parent, content, fill) {
  if (parent.content === content) return;
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.robot;
  parent.content = content;
  parent.replaceChildren();
  fill(parent);
  if (focused) (parent.querySelector(`[data-robot="${focused}"]`) ?? swarmMap.canvas).focus({ preventScroll: true });
}

function describeSwarm() {
  const { step } = shown, counted = (flag) => robots.filter((robot) => has(step, robot, flag)).length;
  const links = graphs[run.graphOf[step]].length / 2, now = states.subarray(step * count, (step + 1) * count);
  byId("status").textContent = `${counted(PRESENT)} of ${count} robots present · ${counted(INFORMED)} with an estimate · ${links} links`;
  byId("clock").value = `${timeAt(step).toFixed(1)} s`;
  scrub.value = step;
  scrub.setAttribute("aria-valuetext", byId("clock").value);
  refill(byId("state-rows"), `${document.documentElement.dataset.theme} ${now}`, (rows) => {
    run.stateKinds.forEach(({ word, meaning, color }, code) => {
      const own = robots.filter((robot) => now[robot] === code);
      if (!own.length) return;
      const row = element(rows, "p", "chips"), key = showKey(row, { label: "", mark: areaMark({ fill: color }) });
      element(key, "b", "", `${word.replaceAll("_", " ")} `);
      element(key, "span", "hint", `(${meaning}) `);
      showChips(row, own);
    });
  });
  [...byId("events").children].forEach((item, at) => (item.className = run.events[at].frame > run.kept[step] ? "later" : ""));
}

function describeRobot() {
  const { step, robot } = shown;
  byId("picked").hidden = robot === null;
  if (robot === null) return;
  const value = (column) => valueOf(step, robot, column), [x, y] = positionOf(step, robot);
  const figure = (label, column, unit = "") => Number.isFinite(value(column)) && `${label} ${brief(value(column))}${unit}`;
  refill(byId("picked-name"), robot, (name) => name.append(`Robot ${run.ids[robot]}${sensing.has(robot) ? ", sensing" : ""}`));
  byId("chosen").textContent = [
    has(step, robot, DEAD) ? "dead" : stateOf(step, robot)?.meaning,
    has(step, robot, FAULTY) && "its sensor is named as faulty",
    known([x, y]) ? `at ${(x + run.box[0]).toFixed(2)}, ${(y + run.box[1]).toFixed(2)} m` : "no position",
    has(step, robot, INFORMED) ? `estimate ${brief(value("estimate_0"))}, ${brief(value("estimate_1"))}` : "no estimate",
    run.columns.includes("error") ? figure("error", "error") : figure("from the mean", "distance_from_mean"),
    figure("from the source", "distance_to_source", " m"),
    figure("stepsize", "stepsize"),
    figure("λ₂", "connectivity"),
  ].filter(Boolean).join(" · ");
  const neighbors = neighborsOf(step, robot);
  refill(byId("neighbors"), String(neighbors), (row) => {
    row.append(neighbors.length ? "Neighbours: " : "No neighbours");
    showChips(row, neighbors);
  });
}

function draw() {
  for (const plot of plots) plot.show();
  swarmMap.show();
  if (!steps) return;
  describeSwarm();
  describeRobot();
}

// After a change of the theme, the layers or the picked robot.
function drawWithKeys() {
  byId("legend").replaceChildren();
  for (const key of steps ? swarmMap.keys() : []) showKey(byId("legend"), key);
  for (const plot of plots) plot.showKeys();
  draw();
}

function showEvents() {
  for (const id of ["marks", "events"]) byId(id).replaceChildren();
  for (const event of run.events) {
    const step = stepShowing(event), when = `${event.time.toFixed(1)} s`;
    const visit = () => {
      stop();
      shown.step = step;
      event.robots.length === 1 ? pick(event.robots[0]) : draw();
    };
    const mark = Object.assign(icon(byId("marks"), eventMark(event.kind)), { title: `${when}: ${event.text}`, onclick: visit });
    mark.style.left = `${(100 * step) / Math.max(1, steps - 1)}%`;
    const line = button(element(byId("events"), "li"), "", visit);
    icon(line, eventMark(event.kind));
    element(line, "b", "", when);
    line.append(event.text);
  }
  const more = run.unlistedEvents ? `${run.unlistedEvents} later events of the same kinds are not shown.` : "";
  byId("events-note").textContent = run.events.length ? more : "No arrival, turn, split, death or fault was recorded.";
}

function applyTheme() {
  document.documentElement.dataset.theme = byId("theme").value || (prefersDark.matches ? "dark" : "light");
  showEvents();
  drawWithKeys();
}

function pick(robot) {
  if (!steps) return;
  shown.robot = robot;
  if (robot !== null) swarmMap.bringIntoView(robot);
  if (robot === null || document.activeElement !== finder) finder.value = "";
  finder.removeAttribute("aria-invalid");
  drawWithKeys();
}

// While typing, only a whole id counts. On Enter, so does a part that only one id has.
function findRobot(entered) {
  const text = finder.value.trim(), plain = (id) => id.toLowerCase().replace(/^\//, "");
  const tests = [(id) => id === text, (id) => plain(id) === plain(text), (id) => entered && plain(id).includes(plain(text))];
  const found = tests.map((test) => robots.filter((robot) => test(run.ids[robot]))).find((some) => some.length) ?? [];
  const failed = entered && text && found.length !== 1;
  finder.setCustomValidity(failed ? `${found.length || "No"} robots have such an id.` : "");
  finder.setAttribute("aria-invalid", Boolean(failed));
  if (failed) finder.reportValidity();
  else if (text && found.length === 1) pick(found[0]);
}

function seek(time) {
  const found = Math.max(0, run.kept.findLastIndex((frame) => run.time[frame] <= time));
  if (steps && found !== shown.step) {
    shown.step = found;
    draw();
  }
}

function stop() {
  cancelAnimationFrame(animation);
  animation = null;
  play.textContent = "Play";
}

play.onclick = () => {
  if (animation !== null) return stop();
  let time = timeAt(shown.step === steps - 1 ? 0 : shown.step), before = null;
  const advance = (now) => {
    time += ((now - (before ?? now)) / 1000) * speed.value;
    before = now;
    seek(time);
    shown.step < steps - 1 ? (animation = requestAnimationFrame(advance)) : stop();
  };
  play.textContent = "Pause";
  animation = requestAnimationFrame(advance);
};

scrub.oninput = () => {
  stop();
  shown.step = Number(scrub.value);
  draw();
};

const usualSpeed = Math.max(1, roundStep(duration / 25));
for (const factor of new Set([0.5, 1, usualSpeed / 2, usualSpeed, usualSpeed * 5].sort((a, b) => a - b))) {
  speed.add(new Option(`${factor}×`, factor, false, factor === usualSpeed));
}
scrub.max = Math.max(0, steps - 1);
play.disabled = scrub.disabled = steps < 2;
byId("states").hidden = !run.drives || states.every((code) => code < 0);
byId("known-ids").append(...run.ids.slice(0, MAX_SUGGESTIONS).map((id) => new Option("", id)));
finder.oninput = () => findRobot(false);
finder.addEventListener("keydown", (event) => event.key === "Enter" && findRobot(true));
byId("release").onclick = () => {
  pick(null);
  swarmMap.canvas.focus({ preventScroll: true });
};
addEventListener("keydown", (event) => event.key === "Escape" && pick(null));
for (const box of document.querySelectorAll("[type=checkbox]")) box.onchange = drawWithKeys;
for (const plot of plots) operatePlot(plot, (time) => { stop(); seek(time); });
operateMap(swarmMap, { redraw: () => swarmMap.show(), pick, togglePlay: () => play.click() });
offerDownloads(swarmMap, plots);
byId("theme").onchange = prefersDark.onchange = applyTheme;
Object.assign(window, { run, swarmMap }); // For the tests.
applyTheme();
new ResizeObserver(draw).observe(swarmMap.canvas);
