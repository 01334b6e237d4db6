// The page's tables and lists. Each function fills its section, and returns its table if the map marks rows in it.
const { element } = Fotia;

function fillSection(id, heading, ...children) {
  const section = document.getElementById(id);
  section.hidden = !heading;
  Fotia.setChildren(section, heading && [element("h2", {}, heading), children]);
}

// A column has a heading and `of(row)`; one of numbers has `value(row)`. Only the `essential` ones fit on a phone.
function tableOf(label, columns, rows, keyOf = () => null) {
  const classOf = (column) => [column.value && !column.isText && "number", !column.essential && "optional", column.unsorted && "unsorted"].filter(Boolean).join(" ");
  const heading = (column) => element("th", { scope: "col", class: classOf(column), "aria-sort": column.sorted }, column.heading);
  const cell = (column, row) => element("td", { class: classOf(column), "data-value": column.value?.(row) }, column.of(row) ?? "–");
  const body = rows.map((row) => element("tr", { "data-key": keyOf(row) }, columns.map((column) => cell(column, row))));
  const table = element("table", { "aria-label": label }, element("thead", {}, element("tr", {}, columns.map(heading))), element("tbody", {}, body));
  return element("div", { class: "table" }, table);
}

function madeSortable(box, wording) {
  return new Fotia.Table(box.firstChild, wording.words.viewer);
}

function leadingToMap(text, choose) {
  const onclick = () => choose().then(() => document.getElementById("day").scrollIntoView());
  return element("button", { type: "button", onclick }, text);
}

function showDistricts(day, wording, viewer) {
  const { districts } = wording.words;
  if (!day?.districts.length) return fillSection("districts");
  const name = { heading: districts.name, essential: true, of: (row) => leadingToMap(row.district, () => viewer.goToDistrict(row.district)) };
  const [danger, ...others] = wording.districtColumns(day.districts).filter((column) => !column.onlyInDetails);
  const rows = mostDangerousFirst(day.districts);
  // Sorting by danger brings the first order back, whatever was sorted by in between.
  const byDanger = { ...danger, sorted: "descending", value: (row) => (row.danger_class ? -rows.indexOf(row) : null) };
  const box = tableOf(districts.heading, [name, byDanger, ...others], rows, (row) => row.district);
  const order = day.rasters.chance || !day.rasters.danger ? districts.order : districts.order_by_fwi;
  fillSection("districts", districts.heading, element("p", { class: "muted" }, order), box);
  return madeSortable(box, wording);
}

function showFires(day, isPast, wording, viewer) {
  const { fires } = wording.words;
  if (!day || !isPast) return fillSection("fires");
  if (!day.fires?.length) return fillSection("fires", fires.heading, element("p", {}, day.fires ? fires.none : fires.not_known));
  const where = ({ x, y }) => [viewer.districtAt(x, y)?.name, viewer.nearestPlace(x, y)].filter(Boolean).join(", ") || viewer.degrees(x, y);
  const hasSizes = wording.content.cell.leastFire > 0;
  const size = (fire) => (hasSizes ? wording.fireSize(fire.size) : wording.whole(fire.cells));
  const columns = [
    { heading: fires.where, of: (fire) => leadingToMap(where(fire), () => viewer.goToFire(fire.id)) },
    { heading: hasSizes ? fires.size : fires.cells, value: (fire) => fire.size, of: size, sorted: "descending" },
    { heading: fires.forecast, value: (fire) => fire.danger, of: (fire) => wording.danger(fire.danger) },
  ];
  const box = tableOf(fires.heading, columns.map((column) => ({ ...column, essential: true })), viewer.scene.fires, (fire) => fire.id);
  fillSection("fires", fires.heading, box);
  return madeSortable(box, wording);
}

function showDownloads(day, entry, wording) {
  const { downloads, files } = wording.words;
  if (!day) return fillSection("downloads");
  const names = new Set([...Object.keys(files), ...Object.keys(day.files)].filter((name) => name in day.files));
  const links = [...names].map((name) => element("a", { href: day.files[name], download: true }, wording.lookUp("files", name)));
  const earlier = entry.earlier.map(([issued, href]) => element("a", { href }, Fotia.fill(downloads.earlier, { time: wording.time(issued) })));
  fillSection("downloads", downloads.heading, element("ul", {}, [...links, ...earlier].map((link) => element("li", {}, link))));
}

function showScore(wording) {
  const { score, rehearsal } = wording.content;
  const words = wording.words.score;
  const random = score.areas.map((area) => area / 100);
  const rows = [[words.map, score.map], [words.fwi, score.fwi]].filter(([, shares]) => shares);
  if (!rows.length) return fillSection("score", words.heading, element("p", { class: "muted" }, words.none));
  const areas = random.map((share, place) => ({
    heading: Fotia.fill(words.top, { share: wording.share(share) }),
    essential: true,
    value: ([, shares]) => shares[place],
    of: ([, shares]) => wording.share(shares[place]),
  }));
  const about = Fotia.fill(words.about, { days: wording.whole(score.days), cells: wording.whole(score.cells) });
  fillSection(
    "score",
    words.heading,
    rehearsal && element("p", { class: "note" }, words.rehearsal),
    element("p", { class: "muted" }, about),
    tableOf(words.heading, [{ heading: words.rated_by, essential: true, of: ([name]) => name }, ...areas], [...rows, [words.random, random]]),
    wording.content.leadScores.length > 1 && [element("h3", {}, words.by_lead), leadTable(wording)],
  );
}

function leadTable(wording) {
  const { score, past } = wording.words;
  const column = (heading, key, write) => ({ heading, essential: true, value: (row) => row[key], of: (row) => (row[key] == null ? null : write(row[key])) });
  const whole = (value) => wording.whole(value);
  const share = (value) => wording.share(value);
  const columns = [
    column(score.days_ahead, "lead_days", whole),
    column(past.cells, "fire_pixels", whole),
    column(past.top, "recall_top_10", share),
    column(past.fwi_top, "fwi_recall_top_10", share),
  ];
  return tableOf(score.by_lead, columns, wording.content.leadScores);
}

function showFeeds(status, wording) {
  const { feeds } = wording.words;
  // A forecast's newest day is that on which it was made.
  const sentenceOf = (name) => (name === "forecast" ? feeds.made_on : feeds.up_to);
  const lines = Object.entries(status?.feeds ?? {}).map(([name, { newest }]) =>
    element("li", {}, Fotia.fill(newest ? sentenceOf(name) : feeds.none, { input: wording.lookUp("inputs", name), day: newest && wording.longDay(newest) })),
  );
  fillSection("feeds", lines.length > 0 && feeds.heading, element("ul", {}, lines));
}

function classBar(shares, wording) {
  const label = shares.map((share, step) => `${wording.words.classes[step]} ${wording.share(share)}`).join(", ");
  const parts = shares.map((share, step) => element("span", { style: `width: ${100 * share}%; background: ${wording.content.classColours[step]}` }));
  return element("div", { class: "bar", role: "img", "aria-label": label, title: label }, parts);
}

function showPast(today, wording, viewer) {
  const { past } = wording.words;
  const entries = wording.content.days.filter(({ day }) => day < today).toReversed();
  if (!entries.length) return fillSection("past");
  const dayOf = ({ day, late }) => [leadingToMap(wording.listedDay(day), () => viewer.go({ day })), late && [" ", element("strong", {}, past.late)]];
  const caught = (heading, key, essential) => ({
    heading,
    essential,
    value: ({ score }) => score?.[key],
    of: ({ score }) => (score?.[key] == null ? null : wording.share(score[key])),
  });
  const columns = [
    { heading: past.day, essential: true, value: ({ day }) => Date.parse(day), of: dayOf, sorted: "descending" },
    { heading: past.land, essential: true, value: ({ shares }) => shares.reduce((sum, share, step) => sum + share * step, 0), of: ({ shares }) => classBar(shares, wording) },
    { heading: past.cells, essential: true, value: ({ score }) => score?.fire_pixels, of: ({ score }) => (score ? wording.whole(score.fire_pixels) : past.not_known) },
    caught(past.top, "recall_top_10", true),
    entries.some(({ score }) => score?.fwi_recall_top_10 != null) && caught(past.fwi_top, "fwi_recall_top_10", false),
  ];
  const box = tableOf(past.heading, columns.filter(Boolean), entries, ({ day }) => day);
  fillSection("past", past.heading, box);
  return madeSortable(box, wording);
}

function showHelp(wording, hasDistricts) {
  const { help } = wording.words;
  const { leastFire } = wording.content.cell;
  const least = leastFire > 0 ? Fotia.fill(help.least_fire, { size: wording.fireSize(leastFire) }) : "";
  const sentences = [hasDistricts && help.district_class, `${help.chance} ${least}`, help.reasons, help.link].filter(Boolean);
  fillSection("help", help.heading, element("ul", {}, sentences.map((sentence) => element("li", {}, sentence))));
}
