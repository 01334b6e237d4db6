const { element } = Fotia;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("day-maps").textContent);
const pictures = JSON.parse(byId("pictures").textContent);
const WORDS = {
  layer: "Forecast",
  search: "Find a region or a place",
  nothing_found: "Nothing has that name.",
  zoom_in: "Zoom in",
  zoom_out: "Zoom out",
  whole_map: "Show the whole map",
  map_label: "Map. Arrow keys move it, plus and minus zoom, and Enter describes the middle.",
  details: "Details",
  hint: "Point at a cell or a fire to see each forecast there.",
  no_map: "This day was not scored.",
  this_cell: pictures.stride > 1 ? "At or beside this cell" : "This cell",
  not_mapped: "Not scored",
  district: "Region",
  near: "{km} km from {place}",
  kilometres: "{km} km",
  compass: ["N", "S", "E", "W"],
  ground: ["no data", "water", "land outside the region", "land not scored"],
  filter: "Filter",
  rows_shown: "{shown} of {total} rows",
  show_all: "Show all {total} rows",
  show_fewer: "Show fewer",
};
const OUTCOME_COLOURS = { caught: "#00c2ff", missed: "#ffffff" };
const NOT_SCORED = "#6b6b6b";

const dayOn = (date) => data.days.find((day) => day.date === date);
const percent = (share) => `${Math.round(100 * share)}%`;

// Tables

async function save(name) {
  const content = await Fotia.unpack(JSON.parse(byId("files").textContent)[name]);
  const address = URL.createObjectURL(new Blob([content], { type: "text/csv" }));
  element("a", { href: address, download: `${name}.csv` }).click();
}

const tables = [...document.querySelectorAll("table")].map((table) => {
  const enhanced = new Fotia.Table(table, WORDS);
  enhanced.foot.append(element("button", { type: "button", "data-save": table.dataset.file }, "Save as CSV"));
  return enhanced;
});
for (const button of document.querySelectorAll("[data-save]")) button.onclick = () => save(button.dataset.save);

// The day's maps

function resultText([outcome, rank]) {
  if (outcome === "off the mask") return "off the scored land";
  return rank === null ? outcome : `${outcome}, best rank ${rank}%`;
}

function fireOf(fire) {
  const results = data.forecasts.map((forecast, place) => [forecast.title, resultText(fire.results[place])]);
  const about = [["Fire pixels", fire.pixels.toLocaleString("en")], [data.sizeHeading, fire.size.toLocaleString("en")], ["Region", fire.region], ["Land cover", fire.cover]];
  const colour = (layer) => {
    const [outcome] = fire.results[data.forecasts.findIndex(({ name }) => name === layer)];
    return OUTCOME_COLOURS[outcome] ?? NOT_SCORED;
  };
  return { ...fire, title: `Fire ${fire.id}`, facts: [...about.filter(([, value]) => value), ...results], colour };
}

function regionFacts(day, name) {
  const { pixels = 0, caught = [] } = Object.hasOwn(data.regions, name) ? data.regions[name] : {};
  const shares = caught.map((share, place) => share !== null && [`In the top ${data.area}% of ${data.forecasts[place].title}`, percent(share)]);
  const fires = day.fires.filter((fire) => fire.region === name).length;
  return [["Fires on this day", String(fires)], ["Fire pixels on all days", pixels.toLocaleString("en")], ...shares.filter(Boolean)];
}

// A report too large for the cells' values has their colour steps.
function valueText({ values, labels }, code) {
  return (pictures.hasValues ? values : labels)[code - 1];
}

function scene(date) {
  const day = dayOn(date);
  if (!day) return null;
  const rasters = {};
  const layers = data.forecasts.map(({ name, title, quantity, colours, labels, steps }, place) => {
    const { picture, text } = day.maps[place];
    if (picture !== undefined) rasters[name] = { ...pictures, codes: pictures.codes[picture] };
    const legend = colours.map((colour, step) => [colour, labels[step]]);
    const byCode = pictures.hasValues ? steps.map((step) => colours[step]) : colours;
    return { key: name, title, about: `${quantity}. ${text}`, absent: text, palette: [null, ...byCode], legend };
  });
  return {
    rasters,
    layers,
    fires: day.fires.map(fireOf),
    fireLegend: [[OUTCOME_COLOURS.caught, "fire caught"], [OUTCOME_COLOURS.missed, "fire missed"], [NOT_SCORED, "fire not scored"]],
    cellFacts: (codeOf) => data.forecasts.filter(({ name }) => codeOf(name)).map((forecast) => [forecast.title, valueText(forecast, codeOf(forecast.name))]),
    districtFacts: (name) => regionFacts(day, name),
  };
}

// The fires of the day, which a keyboard reaches more easily here than on the map.
function showFireTable(day) {
  const box = byId("day-fires");
  box.replaceChildren();
  if (!day?.fires.length) return null;
  const hasRegions = day.fires.some((fire) => fire.region);
  const heading = (text, isNumber) => element("th", { scope: "col", class: isNumber && "number" }, text);
  const number = (value) => element("td", { class: "number", "data-value": value }, value.toLocaleString("en"));
  const choose = (fire) => viewer.goToFire(fire.id).then(showViewer);
  const rows = day.fires.toSorted((a, b) => b.size - a.size).map((fire) =>
    element(
      "tr",
      { "data-key": `${day.date}/${fire.id}` },
      element("td", {}, element("button", { type: "button", onclick: () => choose(fire) }, `Fire ${fire.id}`)),
      hasRegions && element("td", {}, fire.region),
      number(fire.pixels),
      number(fire.size),
      fire.results.map((result) => element("td", {}, resultText(result))),
    ),
  );
  const headings = [heading("Fire"), hasRegions && heading("Region"), heading("Fire pixels", true), heading(data.sizeHeading, true)];
  const title = `The fires of ${day.date}`;
  const head = element("thead", {}, element("tr", {}, headings, data.forecasts.map((forecast) => heading(forecast.title))));
  const table = element("table", { "aria-label": title }, head, element("tbody", {}, rows));
  box.append(element("h3", {}, title), element("div", { class: "table", tabindex: 0, role: "region", "aria-label": title }, table));
  return new Fotia.Table(table, WORDS);
}

let shownDate;
let fireTable;

function changed({ day: date, fire }) {
  if (date !== shownDate) {
    shownDate = date;
    const place = data.days.indexOf(dayOn(date));
    byId("day").selectedIndex = place;
    byId("previous").disabled = place <= 0;
    byId("next").disabled = place === data.days.length - 1;
    [...byId("timeline").children].forEach((bar, other) => bar.classList.toggle("shown", other === place));
    fireTable = showFireTable(dayOn(date));
  }
  for (const table of [...tables, fireTable]) table?.select(`${date}/${fire}`);
}

function showViewer() {
  document.querySelector(".controls").scrollIntoView();
}

const viewer = new Fotia.MapViewer(byId("viewer"), data.geography, WORDS, { firstDay: data.firstDay, scene, changed, followed: showViewer });
const goTo = (place) => viewer.go({ day: data.days[place].date });
const mostPixels = Math.max(1, ...data.days.map((day) => day.pixels));
data.days.forEach((day, place) => {
  byId("day").add(new Option(`${day.date} · ${day.text}`, day.date));
  const style = `--height: ${(100 * day.pixels) / mostPixels}%`;
  byId("timeline").append(element("span", { title: `${day.date}: ${day.text}`, style, onclick: () => goTo(place) }));
});
byId("day").onchange = () => goTo(byId("day").selectedIndex);
byId("previous").onclick = () => goTo(byId("day").selectedIndex - 1);
byId("next").onclick = () => goTo(byId("day").selectedIndex + 1);
viewer.start();
