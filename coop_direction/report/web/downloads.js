// Pictures for a paper, always on white, and the numbers.

const PRINT_WIDTH = 560, PRINT_SCALE = 5; // 2,800 pixels: 400 an inch across a whole page.

function save(name, content) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(new Blob([content])) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const csv = (rows) => `\ufeff${rows.map((row) => `${row.join(",")}\r\n`).join("")}`;

// A plot or the map, under its title and over its legend. `makePen` gets the sheet's size.
function printed(picture, title, keys, height, makePen) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `12px ${FONT}` });
  let x = 12, y = height + 44;
  const placed = keys.map((key) => {
    const width = 1.08 * ruler.measureText(key.label).width + 36; // Another program's font may be wider.
    if (x > 12 && x + width > PRINT_WIDTH) [x, y] = [12, y + 19];
    return { ...key, at: [(x += width) - width, y] };
  });
  const pen = makePen(PRINT_WIDTH, y + 16);
  pen.lines([rectangle(0, 0, pen.width, pen.height)], { fill: COLORS.paper });
  pen.text(title, [12, 19], { color: COLORS.ink, align: "left", size: 14, bold: true });
  picture.print(pen, [8, 28, PRINT_WIDTH - 8, 28 + height]);
  for (const { label, mark, at: [x, y] } of placed) {
    mark(pen, [x + 9, y]);
    pen.text(label, [x + 23, y + 4], { color: COLORS.ink, align: "left", size: 12 });
  }
  return pen;
}

// `sheet` gives the picture's title, keys and height as they are at the time.
function offerPicture(parent, picture, sheet) {
  const name = picture.title.toLowerCase().match(/[a-z]+/g).join("-");
  const offer = (kind, make) => button(parent, kind, make).setAttribute("aria-label", `Save ${picture.title} as ${kind}`);
  offer("SVG", () => {
    const pen = printed(picture, ...sheet(), (width, height) => new VectorPen(width, height, onPaper));
    save(`${name}.svg`, new XMLSerializer().serializeToString(pen.root));
  });
  offer("PNG", () => {
    const canvas = document.createElement("canvas");
    printed(picture, ...sheet(), (width, height) => new CanvasPen(canvas, width, height, onPaper, PRINT_SCALE));
    canvas.toBlob((blob) => save(`${name}.png`, blob));
  });
  if (picture.table) offer("CSV", () => save(`${name}.csv`, csv(picture.table())));
}

function robotTable() {
  const cell = (step, robot) => (column, at) => {
    const value = valueOf(step, robot, column);
    return Number.isFinite(value) ? Number((Number(value.toPrecision(7)) + (at < 2 ? run.box[at] : 0)).toPrecision(at < 2 ? 12 : 7)) : "";
  };
  const row = (step, robot) => [
    run.idCells[robot], timeAt(step), +has(step, robot, PRESENT), +sensing.has(robot),
    ...run.columns.map(cell(step, robot)), +has(step, robot, FAULTY), stateOf(step, robot)?.word,
  ];
  const head = ["id", "time", "present", "sensing", ...run.columns, "sensor_faulty", "state"];
  return [head, ...run.kept.flatMap((_, step) => robots.map((robot) => row(step, robot)))];
}

function offerDownloads(map, plots) {
  for (const plot of plots.filter((plot) => plot.chart.lines.length)) {
    offerPicture(plot.saves, plot, () => [plot.title, [...plot.keys(), ...(layer("events") ? eventKeys() : [])], 260]);
  }
  const offer = (label, name, make) => button(byId("downloads"), label, () => save(name, make()));
  if (steps) {
    const height = () => Math.round((PRINT_WIDTH * map.canvas.clientHeight) / map.canvas.clientWidth);
    offerPicture(byId("save-map"), map, () => [`The swarm at ${timeAt(shown.step).toFixed(1)} s`, map.keys(), height()]);
    const frames = steps < run.time.length ? `${steps} of the ${run.time.length} frames` : "every frame";
    offer(`Every robot in ${frames} (CSV)`, "robots.csv", () => csv(robotTable()));
  }
  if (run.summary) offer("The summary (JSON)", "summary.json", () => run.summary);
  if (byId("command").textContent) offer("scenario.yaml", "scenario.yaml", () => `${byId("settings").textContent}\n`);
  else byId("repeat").hidden = true;
}
