// The printed page: the whole region's danger, whatever the screen shows, and every district by name.
const BRIEFING_MAP_PIXELS = 1700;
const BRIEFING_ROWS = 8;
const BRIEFING_POINTS = [9, 8.5, 8, 7.5, 7, 6.5, 6];

function drawRaster(context, raster, palette) {
  const picture = element("canvas", { width: raster.columns, height: raster.rows });
  const pixels = new Uint8ClampedArray(Fotia.paint(raster, palette).buffer);
  picture.getContext("2d").putImageData(new ImageData(pixels, raster.columns), 0, 0);
  context.drawImage(picture, 0, 0);
}

function drawLabel(context, text, left, top) {
  context.strokeText(text, left, top);
  context.fillText(text, left, top);
}

function briefingMap(viewer, wording) {
  const { geography, ground, scene } = viewer;
  const [west, north, east, south] = geography.extent;
  const across = BRIEFING_MAP_PIXELS / Math.max(east - west, (south - north) * geography.aspect);
  const down = across * geography.aspect;
  const toScreen = (x, y) => [(x - west) * across, (y - north) * down];
  const [width, height] = toScreen(east, south).map(Math.round);
  const canvas = element("canvas", { width, height, role: "img", "aria-label": wording.words.layers.danger });
  const context = canvas.getContext("2d");
  // A browser may print the strokes themselves, those beyond the canvas too.
  context.rect(0, 0, width, height);
  context.clip();
  context.beginPath();
  context.imageSmoothingEnabled = false;
  context.setTransform(across, 0, 0, down, -west * across, -north * down);
  drawRaster(context, ground, ground.colours);
  drawRaster(context, scene.rasters.danger, dangerLayer(wording).palette);
  for (const ring of [...geography.shore, ...geography.districts.flatMap((district) => district.rings)]) {
    context.moveTo(ring[0], ring[1]);
    for (let place = 2; place < ring.length; place += 2) context.lineTo(ring[place], ring[place + 1]);
  }
  context.resetTransform();
  Object.assign(context, { strokeStyle: "#3c4652", lineWidth: 1.5, lineJoin: "round" });
  context.stroke();
  Object.assign(context, { fillStyle: FIRE_COLOUR, strokeStyle: "black", lineWidth: 3 });
  for (const { x, y } of scene.fires) {
    context.beginPath();
    context.arc(...toScreen(x, y), 11, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
  Object.assign(context, { font: "30px system-ui, sans-serif", fillStyle: "black", strokeStyle: "white", lineWidth: 6 });
  for (const { name, x, y } of Fotia.placesWithRoom(geography.places, toScreen, width, height, 17, 32)) {
    const [left, top] = toScreen(x, y);
    context.fillRect(left - 5, top - 5, 10, 10);
    drawLabel(context, name, left + 10, top - 6);
  }
  const kmPerPixel = geography.cellWidths[Math.floor((north + south) / 2)] / 1000 / across;
  const km = Fotia.roundLength((kmPerPixel * width) / 5);
  context.fillRect(30, height - 36, km / kmPerPixel, 6);
  drawLabel(context, Fotia.fill(wording.words.viewer.kilometres, { km: wording.number(km) }), 30, height - 48);
  return canvas;
}

function briefingDistricts(districts, wording) {
  const { briefing, districts: words } = wording.words;
  const rows = mostDangerousFirst(districts);
  const name = { heading: words.name, of: (row) => row.district };
  const columns = [name, ...wording.districtColumns(rows).filter((column) => !column.onlyInDetails)];
  const highest = rows.filter((row) => row.danger_class).slice(0, BRIEFING_ROWS);
  const classes = [5, 4, 3, 2, 1, null].map((level) => {
    const names = rows.filter((row) => row.danger_class === level).map((row) => row.district);
    return names.length > 0 && element("p", {}, wording.danger(level), ` (${names.length}) `, names.join(" · "));
  });
  return [
    element("h3", {}, briefing.highest),
    tableOf(briefing.highest, columns.map((column) => ({ ...column, essential: true })), highest),
    element("h3", {}, Fotia.fill(briefing.all, { total: rows.length })),
    element("div", { class: "by-class" }, classes),
  ];
}

function fillBriefing(day, wording, viewer) {
  const copyOf = (id) => [...document.getElementById(id).children].map((child) => child.cloneNode(true));
  const hasMap = Boolean(viewer.scene?.rasters.danger);
  const fires = viewer.scene?.fires.length ? viewer.scene.fireLegend : [];
  const legend = [...dangerLayer(wording).legend, ...fires, [viewer.ground.colours.at(-1), wording.words.viewer.ground.at(-1)]];
  const briefing = document.getElementById("briefing");
  Fotia.setChildren(
    briefing,
    element("h1", {}, document.title),
    element("div", { class: "warnings" }, copyOf("stale")),
    copyOf("about-day"),
    hasMap && [
      element("div", { class: "picture" }, briefingMap(viewer, wording)),
      element("p", { class: "legend" }, legend.map(([colour, label]) => element("span", {}, Fotia.swatch(colour), label))),
    ],
    day?.districts.length > 0 && briefingDistricts(day.districts, wording),
  );
  fitOnOnePage(briefing);
}

function fitOnOnePage(briefing) {
  briefing.classList.add("measured");
  const page = parseFloat(getComputedStyle(briefing).minHeight);
  for (const points of BRIEFING_POINTS) {
    briefing.style.fontSize = `${points}pt`;
    if (briefing.offsetHeight <= Math.ceil(page)) break;
  }
  briefing.classList.remove("measured");
}
