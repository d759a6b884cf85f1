// The map. Places are in metres from the lower left corner of `run.box`.

const [WIDE, HIGH] = [run.box[2] - run.box[0], run.box[3] - run.box[1]];
const MAX_PATHS = 300, MAX_ARROWS = 1500, MAX_IDS = 500, MAX_ZOOM = 1000, BATCH = 200;
const LINK = `${COLORS.muted}b0`, ARRIVAL = { edge: COLORS.good, dashed: true };
const REACH = { fill: `${COLORS.picked}14`, edge: `${COLORS.picked}90` };
const PUFF = { fill: `${COLORS.field}50`, edge: `${COLORS.field}a0`, width: 0.6 };
// The ring round a robot in each kind of state. One that is on its way has none.
const RINGS = {
  resting: { label: "settled", style: { edge: COLORS.good } },
  waiting: { label: "waiting", style: { edge: COLORS.muted, dashed: true } },
  fault: { label: "stopped", style: { edge: COLORS.bad } },
};

// An even sample that does not follow the rows of a grid.
const sampled = (robot, most) => (robot * 0.6180339887) % 1 < most / count;

// In batches: both one stroke an item and one path of them all are slow in a large swarm.
function inBatches(items, draw) {
  for (let first = 0; first < items.length; first += BATCH) draw(items.slice(first, first + BATCH));
}

function raster([width, height], paint) {
  const image = new ImageData(width, height), canvas = Object.assign(document.createElement("canvas"), { width, height });
  paint((at, color, alpha) => image.data.set([...color, alpha], 4 * at));
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

const channels = (color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));

function fieldRaster(moment, tone) {
  const color = channels(tone(COLORS.field)), { side, shades } = run.field;
  return raster([side, side], (set) => unpack(shades[moment], Uint8Array).forEach((shade, at) => set(at, color, shade / 2)));
}

function wallRaster(tone) {
  const lengths = unpack(run.walls.lengths, Uint32Array), colors = [null, COLORS.obstacle, COLORS.wall];
  return raster(run.walls.size, (set) => {
    let at = 0;
    unpack(run.walls.kinds, Uint8Array).forEach((kind, place) => {
      const color = kind && channels(tone(colors[kind])), end = at + lengths[place];
      for (; kind && at < end; at++) set(at, color, kind === 1 ? 115 : 255);
      at = end;
    });
  });
}

function arrow([x, y], [east, north], reach) {
  const size = Math.hypot(east, north), length = reach * Math.min(size / run.usualLength, 1.5);
  const dx = east / size, dy = -north / size, head = Math.min(6, length / 3);
  const tip = [x + dx * length, y + dy * length];
  const barb = (side) => [tip[0] - head * (dx + 0.45 * side * dy), tip[1] - head * (dy - 0.45 * side * dx)];
  return [[x, y], tip, barb(1), tip, barb(-1)];
}

function star(pen, [x, y], size = 12) {
  const corner = (_, at) => {
    const reach = at % 2 ? 0.42 * size : size, angle = (at * Math.PI) / 5;
    return [x + reach * Math.sin(angle), y - reach * Math.cos(angle)];
  };
  pen.lines([Array.from({ length: 10 }, corner)], { fill: COLORS.source });
}

// A robot with no estimate is a ring in ink, which shows however small the robots are drawn.
function bodies(pen, places, size, isSensor, informed) {
  const color = isSensor ? COLORS.sensor : COLORS.robot;
  const ring = { fill: COLORS.paper, edge: isSensor ? color : COLORS.ink, width: Math.max(1, size / 4) };
  inBatches(places, (some) => pen.circles(some, informed ? size : Math.max(size - 0.5, 1.8), informed ? { fill: color } : ring));
}

class SwarmMap {
  title = "Map";
  rasters = new Map();

  constructor(canvas) {
    this.canvas = canvas;
    canvas.style.aspectRatio = Math.min(1.9, Math.max(1, WIDE / HIGH));
    // The true vector goes in the corner that the robots and the source stay furthest from.
    const taken = (step) => [...robots.map((robot) => positionOf(step, robot)), run.sources[step].map((part) => part ?? NaN)];
    const ends = steps ? [0, steps - 1].flatMap(taken).filter(known) : [];
    const room = ([east, north]) => ends.reduce((least, [x, y]) => Math.min(least, Math.hypot(x - east * WIDE, y - north * HIGH)), 1e30);
    [this.dialCorner] = [[1, 1], [0, 1], [1, 0]].sort((a, b) => room(b) - room(a));
    this.reset();
  }

  reset() {
    this.view = { zoom: 1, x: WIDE / 2, y: HIGH / 2 };
  }

  projection([left, top, right, bottom] = [0, 0, this.canvas.clientWidth, this.canvas.clientHeight]) {
    const { view } = this, scale = view.zoom * Math.min((right - left) / WIDE, (bottom - top) / HIGH);
    const place = ([x, y]) => [(left + right) / 2 + (x - view.x) * scale, (top + bottom) / 2 - (y - view.y) * scale];
    return { scale, place };
  }

  // By pixels. The middle of the view stays within the run's bounds.
  pan(across, down) {
    const { view } = this, { scale } = this.projection();
    view.x = Math.min(WIDE, Math.max(0, view.x - across / scale));
    view.y = Math.min(HIGH, Math.max(0, view.y + down / scale));
  }

  zoom(factor, [x, y] = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    const before = this.view.zoom;
    this.view.zoom = Math.min(MAX_ZOOM, Math.max(1, before * factor));
    const growth = this.view.zoom / before - 1;
    this.pan((this.canvas.clientWidth / 2 - x) * growth, (this.canvas.clientHeight / 2 - y) * growth);
  }

  bringIntoView(robot) {
    const position = positionOf(shown.step, robot), [x, y] = this.projection().place(position);
    const inside = x > 0 && y > 0 && x < this.canvas.clientWidth && y < this.canvas.clientHeight;
    if (known(position) && !inside) [this.view.x, this.view.y] = position;
  }

  robotNear([x, y]) {
    const { place } = this.projection();
    let nearest = 30, found = null;
    for (const robot of steps ? robots : []) {
      const [ownX, ownY] = place(positionOf(shown.step, robot)), distance = Math.hypot(ownX - x, ownY - y);
      if (distance < nearest) [nearest, found] = [distance, robot];
    }
    return found;
  }

  // Of all that the run shows at any time, so that the legend stands still.
  keys() {
    const key = (wanted, label, mark) => (wanted ? [{ label, mark }] : []);
    const anyFlags = (test) => flags.some(test), anyKnown = (points) => points.some(([x]) => x !== null);
    const kinds = new Set([...new Set(states)].map((code) => run.stateKinds[code]).filter((state) => state?.word !== "absent").map((state) => state?.kind));
    const pointer = (color) => (pen, [x, y]) => pen.lines([arrow([x - 8, y], [run.usualLength, 0], 16)], { edge: color, width: 1.4 });
    const shading = (pen, [x, y]) => ["20", "50", "80"].forEach((alpha, at) => pen.lines([rectangle(x - 9 + 6 * at, y - 6, x - 3 + 6 * at, y + 6)], { fill: COLORS.field + alpha }));
    return [
      ...key(sensing.size < count, "robot", (pen, at) => bodies(pen, [at], 5, false, true)),
      ...key(sensing.size, "sensing robot", (pen, at) => bodies(pen, [at], 5, true, true)),
      ...key(anyFlags((flag) => (flag & (PRESENT | INFORMED)) === PRESENT), "no estimate", (pen, at) => bodies(pen, [at], 5, false, false)),
      ...Object.entries(RINGS).flatMap(([kind, { label, style }]) => key(run.drives && kinds.has(kind), label, (pen, at) => pen.circles([at], 7, { ...style, width: 1.6 }))),
      ...key(layer("estimates"), "estimate", pointer(COLORS.ink)),
      ...key(anyKnown(run.truths), "true vector", pointer(COLORS.source)),
      ...key(layer("links"), "link", lineMark({ edge: LINK })),
      ...key(layer("paths"), "path", lineMark({ edge: `${sensing.size < count ? COLORS.robot : COLORS.sensor}70` })),
      ...key(anyKnown(run.sources), "source", (pen, at) => star(pen, at, 9)),
      ...key(run.arrivalDistance, `counts as arrived, ${brief(run.arrivalDistance)} m`, (pen, at) => pen.circles([at], 8, ARRIVAL)),
      ...key(run.field, `${run.puffs ? "mean gas" : "field"}, from ${run.field?.range.map(brief).join(" to ")}`, shading),
      ...key(run.puffs, "puff of gas", (pen, at) => pen.circles([at], 6, PUFF)),
      ...key(run.obstacles.length, "obstacle", (pen, at) => pen.circles([at], 6, { fill: COLORS.obstacle, edge: COLORS.muted })),
      ...key(run.arena.length, "arena", areaMark({ edge: COLORS.ink })),
      ...key(run.walls, "wall", areaMark({ fill: COLORS.wall })),
      ...key(run.walls && unpack(run.walls.kinds, Uint8Array).includes(1), "unmapped", areaMark({ fill: `${COLORS.obstacle}73` })),
      ...key(shown.robot !== null, "picked robot's links", lineMark({ edge: COLORS.picked, width: 2 })),
      ...key(shown.robot !== null && run.radius, "its radius", (pen, at) => pen.circles([at], 8, REACH)),
      ...eventKeys(),
    ];
  }

  show() {
    const pen = screenPen(this.canvas);
    this.canvas.classList.toggle("zoomed", this.view.zoom > 1);
    this.print(pen, [0, 0, pen.width, pen.height]);
  }

  print(pen, area) {
    const [left, top, right, bottom] = area, { scale, place } = this.projection(area);
    const note = { color: COLORS.ink, halo: COLORS.paper }, middle = [(left + right) / 2, (top + bottom) / 2];
    if (!steps) return pen.text("Nothing was recorded", middle, note);
    const places = robots.map((robot) => place(positionOf(shown.step, robot)));
    pen.within([left, top, right - left, bottom - top], () => {
      this.drawScene(pen, scale, place);
      this.drawLines(pen, scale, place, places);
      this.drawRobots(pen, right - left, places);
      if (layer("events")) this.drawEvents(pen, place);
    });
    if (run.truths[shown.step][0] !== null) {
      const [east, north] = this.dialCorner, dial = [east ? right - 34 : left + 34, north ? top + 32 : bottom - 46];
      pen.circles([dial], 27, { fill: `${COLORS.paper}e8`, edge: COLORS.faint });
      pen.lines([arrow(dial, run.truths[shown.step], 18)], { edge: COLORS.source, width: 1.8 });
      pen.circles([dial], 2, { fill: COLORS.source });
      pen.text("true vector", [dial[0], dial[1] + 39], note);
    }
    if (!places.some(known)) return pen.text("No positions at this time", middle, note);
    const metres = roundStep(50 / scale), [start, end] = [left + 12, left + 12 + metres * scale];
    pen.lines([[[start, bottom - 14], [start, bottom - 9], [end, bottom - 9], [end, bottom - 14]]], { edge: COLORS.muted });
    pen.text(`${brief(metres)} m`, [(start + end) / 2, bottom - 14], note);
  }

  remembered(name, pen, make) {
    const key = `${name} ${pen.tone(COLORS.paper)}`;
    if (!this.rasters.has(key)) this.rasters.set(key, make(pen.tone));
    return this.rasters.get(key);
  }

  drawScene(pen, scale, place) {
    const world = (x, y) => place([x - run.box[0], y - run.box[1]]);
    const onMap = ([a, b, c, d, x, y]) => [a * scale, -b * scale, c * scale, -d * scale, ...world(x, y)];
    if (run.field) {
      const { box: [left, bottom, right, top], side, shades } = run.field;
      const moment = Math.round((timeAt(shown.step) / duration) * (shades.length - 1));
      const [across, up] = [(right - left) / (side - 1), (top - bottom) / (side - 1)];
      const image = this.remembered(moment, pen, (tone) => fieldRaster(moment, tone));
      pen.image(image, onMap([across, 0, 0, up, left - across / 2, bottom - up / 2]), true);
    }
    const puffs = run.puffs ? unpack(run.puffs.steps[shown.step], Uint16Array) : [];
    for (let at = 0; at < puffs.length; at += 3) {
      const [x, y, size] = [...puffs.subarray(at, at + 3)].map((counts) => counts * run.puffs.unit);
      pen.circles([place([x, y])], Math.max(size * scale, 1), PUFF);
    }
    if (run.walls) {
      const matrix = onMap(run.walls.matrix);
      pen.image(this.remembered("walls", pen, wallRaster), matrix, Math.hypot(matrix[0], matrix[1]) < 2);
    }
    if (run.arena.length) pen.lines([rectangle(...world(...run.arena), ...world(...run.arena.slice(2)))], { edge: COLORS.ink });
    for (const [x, y, radius] of run.obstacles) {
      pen.circles([world(x, y)], Math.abs(radius) * scale, { fill: COLORS.obstacle, edge: COLORS.muted });
    }
    if (run.sources[shown.step][0] === null) return;
    const source = place(run.sources[shown.step]);
    if (run.arrivalDistance > 0) pen.circles([source], run.arrivalDistance * scale, ARRIVAL);
    star(pen, source);
  }

  drawLines(pen, scale, place, places) {
    const { step, robot: picked } = shown;
    const path = (robot) => Array.from({ length: step + 1 }, (_, at) => place(positionOf(at, robot)));
    for (const robot of layer("paths") ? robots.filter((robot) => sampled(robot, MAX_PATHS)) : []) {
      pen.lines([path(robot)], { edge: `${sensing.has(robot) ? COLORS.sensor : COLORS.robot}58` });
    }
    if (layer("links")) {
      const ends = graphs[run.graphOf[step]], width = Math.min(1, Math.max(0.25, 12 / Math.sqrt(ends.length / 2)));
      const links = Array.from({ length: ends.length / 2 }, (_, at) => [places[ends[2 * at]], places[ends[2 * at + 1]]]);
      inBatches(links, (some) => pen.lines(some, { edge: LINK, width }));
    }
    if (picked === null) return;
    if (run.radius) pen.circles([places[picked]], run.radius * scale, REACH);
    pen.lines([path(picked)], { edge: `${COLORS.picked}a0`, width: 1.4 });
    pen.lines(neighborsOf(step, picked).map((other) => [places[picked], places[other]]), { edge: COLORS.picked, width: 2 });
  }

  drawRobots(pen, width, places) {
    const { step, robot: picked } = shown, { zoom } = this.view, crowd = Math.sqrt(count) / zoom;
    const size = Math.min(6, Math.max(1.3, width / 16 / crowd), (width * zoom) / 90);
    const reach = width * Math.min(0.05, Math.max(0.02, 0.3 / crowd));
    const where = (test) => robots.filter(test).map((robot) => places[robot]);
    if (layer("estimates")) {
      const pointing = robots.filter((robot) => has(step, robot, INFORMED) && sampled(robot, MAX_ARROWS * zoom ** 2));
      const arrows = pointing.map((robot) => arrow(places[robot], [0, 1].map((axis) => valueOf(step, robot, `estimate_${axis}`)), reach));
      inBatches(arrows, (some) => pen.lines(some, { edge: COLORS.ink, width: size > 3 ? 1.4 : 0.7 }));
    }
    const here = (robot) => has(step, robot, PRESENT);
    for (const [kind, { style }] of Object.entries(RINGS)) {
      if (!run.drives || (size < 3 && kind !== "fault")) continue; // Rings would hide so small a robot.
      const ringed = where((robot) => here(robot) && stateOf(step, robot)?.kind === kind);
      inBatches(ringed, (some) => pen.circles(some, size * 1.3 + 1.5, { ...style, width: Math.max(1, size / 3.5) }));
    }
    for (const [isSensor, informed] of [[false, true], [true, true], [false, false], [true, false]]) {
      const alike = (robot) => here(robot) && sensing.has(robot) === isSensor && has(step, robot, INFORMED) === informed;
      bodies(pen, where(alike), size, isSensor, informed);
    }
    for (const at of where((robot) => has(step, robot, DEAD))) eventMark("death", Math.max(size, 3))(pen, at);
    for (const [x, y] of where((robot) => has(step, robot, FAULTY))) eventMark("faulty", 5)(pen, [x + size + 3, y - size - 3]);
    if (picked !== null) pen.circles([places[picked]], size * 1.3 + 5, { edge: COLORS.picked, width: 2 });
    const near = new Set(picked === null ? [] : neighborsOf(step, picked).slice(0, size < 3 ? 0 : 30));
    for (const robot of robots.filter((robot) => robot === picked || near.has(robot) || (layer("ids") && sampled(robot, MAX_IDS * zoom ** 2)))) {
      const [x, y] = places[robot], style = { color: COLORS.ink, halo: COLORS.paper, bold: robot === picked };
      if (known(places[robot])) pen.text(run.ids[robot].slice(0, 30), [x, y + size * 1.3 + (robot === picked ? 17 : 13)], style);
    }
  }

  // Pins where things have happened so far, fanned out where they would cover one another.
  drawEvents(pen, place) {
    const heads = [];
    for (const event of run.events) {
      if (event.frame > run.kept[shown.step] || event.place[0] === null) continue;
      if (event.kind === "death") continue; // The robot itself is that mark.
      const foot = place(event.place), head = [foot[0], foot[1] - 28];
      const covers = ([x, y]) => Math.hypot(x - head[0], y - head[1]) < 13;
      for (let tries = 0; tries < 3 && heads.some(covers); tries++) head[0] += 14;
      heads.push(head);
      pen.lines([[foot, head]], { edge: `${run.symbols[event.kind].color}c0` });
      eventMark(event.kind)(pen, head);
    }
  }
}
