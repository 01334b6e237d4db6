// One day's file, as the viewer shows it.
const FIRE_COLOUR = "#00c2ff";
// From two classes down to two up.
const CHANGE_COLOURS = ["#2166ac", "#92c5de", "#fbfbf7", "#f4a582", "#b2182b"];

function dangerLayer(wording) {
  const { classColours } = wording.content;
  const legend = classColours.map((colour, step) => [colour, wording.words.classes[step]]);
  return { palette: [null, ...classColours], legend: legend.toReversed(), text: (code) => wording.danger(code) };
}

function gradedLayer(raster, wording, write, writeLimit = write) {
  const labels = wording.steps(raster.limits, writeLimit);
  return {
    palette: raster.steps.map((step) => raster.colours[step]),
    legend: raster.colours.map((colour, step) => [colour, labels[step]]).toReversed(),
    text: (code) => write(raster.values[code]),
  };
}

function changeLayer(raster, wording) {
  const { up_or_more, down_or_more } = wording.words.layers;
  const labels = [Fotia.fill(down_or_more, { count: 2 }), ...[-1, 0, 1].map((count) => wording.change(count)), Fotia.fill(up_or_more, { count: 2 })];
  const colourOf = (code) => CHANGE_COLOURS[Math.min(Math.max(code - raster.zero, -2), 2) + 2];
  return {
    palette: Array.from({ length: 2 * raster.zero }, (_, code) => (code ? colourOf(code) : null)),
    legend: CHANGE_COLOURS.map((colour, step) => [colour, labels[step]]).toReversed(),
    text: (code) => wording.change(code - raster.zero),
  };
}

function layersOf(rasters, wording) {
  const points = (spread) => wording.whole(100 * spread);
  const makers = {
    danger: () => dangerLayer(wording),
    chance: (raster) => gradedLayer(raster, wording, (value) => wording.chance(value)),
    fwi: (raster) => gradedLayer(raster, wording, (value) => wording.whole(value), (limit) => wording.number(limit)),
    change: (raster) => changeLayer(raster, wording),
    spread: (raster) => gradedLayer(raster, wording, (value) => Fotia.fill(wording.words.layers.points, { points: points(value) }), points),
  };
  const { layers } = wording.words;
  const area = wording.number(wording.content.cell.km2, { maximumSignificantDigits: 2 });
  return Object.entries(makers)
    .filter(([key]) => rasters[key])
    .map(([key, make]) => ({ key, title: layers[key], about: Fotia.fill(layers[`${key}_about`], { area }), ...make(rasters[key]) }));
}

function fireFacts(fire, wording) {
  const { fires } = wording.words;
  // A cube without a least size of fire only marks the cells that burned.
  const size = wording.content.cell.leastFire ? [[fires.size, wording.fireSize(fire.size)]] : [];
  return [...size, [fires.cells, wording.whole(fire.cells)], [fires.forecast, wording.danger(fire.danger)]];
}

function sceneOf(day, wording) {
  const { words } = wording;
  const { rasters } = day;
  const layers = layersOf(rasters, wording);
  const columns = wording.districtColumns(day.districts);
  return {
    rasters,
    layers,
    fires: (day.fires ?? []).map((fire, place) => ({
      ...fire,
      id: String(place + 1),
      title: Fotia.fill(words.fires.fire, { number: place + 1 }),
      facts: fireFacts(fire, wording),
      colour: () => FIRE_COLOUR,
    })),
    fireLegend: [[FIRE_COLOUR, words.fires.legend]],
    cellFacts(codeOf) {
      const values = layers.filter(({ key }) => codeOf(key)).map(({ key, title, text }) => [title, text(codeOf(key))]);
      const groups = (...keys) => wording.reasons(keys.filter(codeOf).map((key) => rasters[key].groups[codeOf(key)]));
      const reasons = [[words.layers.raised_by, groups("raised_most", "raised_next")], [words.layers.lowered_by, groups("lowered_most")]];
      const told = wording.weather().filter(({ ofCell }) => codeOf(ofCell));
      const weather = told.map(({ ofCell, heading, text }) => [heading, text(rasters[ofCell].values[codeOf(ofCell)])]);
      return [...values, ...reasons.filter(([, text]) => text), ...weather];
    },
    districtFacts(name) {
      const row = day.districts.find(({ district }) => district === name);
      return row ? columns.map((column) => [column.heading, column.of(row)]).filter(([, text]) => text) : [];
    },
  };
}
