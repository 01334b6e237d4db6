// Days, numbers and values in the reader's language.
class Wording {
  constructor(words, content) {
    this.words = words;
    this.content = content;
    this.numberFormats = new Map();
    this.listedDays = new Intl.DateTimeFormat(words.locale, { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });
  }

  // Days and times are the region's already, so they are read and written as UTC, which shifts nothing.
  date(text, options) {
    const moment = new Date(text.includes("T") ? `${text}Z` : `${text}T00:00Z`);
    return isNaN(moment) ? text : moment.toLocaleString(this.words.locale, { ...options, timeZone: "UTC" });
  }

  longDay(day) {
    return this.date(day, { weekday: "long", day: "numeric", month: "long", year: "numeric" });
  }

  shortDay(day) {
    return this.date(day, { weekday: "short", day: "numeric", month: "short" });
  }

  listedDay(day) {
    return this.listedDays.format(new Date(day));
  }

  time(moment) {
    return this.date(moment, { weekday: "long", day: "numeric", month: "long", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
  }

  number(value, options = { maximumFractionDigits: 1 }) {
    // Making a format takes far longer than using it.
    const key = JSON.stringify(options);
    if (!this.numberFormats.has(key)) this.numberFormats.set(key, new Intl.NumberFormat(this.words.locale, options));
    return this.numberFormats.get(key).format(value);
  }

  whole(value) {
    return this.number(value, { maximumFractionDigits: 0 });
  }

  share(value) {
    return this.number(value, { style: "percent" });
  }

  chance(value) {
    const count = this.number(1 / Math.max(value, 1e-12), { maximumSignificantDigits: 2 });
    return Fotia.fill(this.words.one_in, { count });
  }

  change(classes) {
    const { up, down, same } = this.words.layers;
    return classes ? Fotia.fill(classes > 0 ? up : down, { count: Math.abs(classes) }) : same;
  }

  danger(level) {
    const { element } = Fotia;
    if (!level) return element("span", { class: "muted" }, this.words.districts.not_mapped);
    const style = `background: ${this.content.classColours[level - 1]}; color: ${level > 3 ? "white" : "black"}`;
    return element("span", { class: "danger", style }, this.words.classes[level - 1]);
  }

  // A name that the file of words lacks stands as it is.
  lookUp(section, name, otherwise = name) {
    return Object.hasOwn(this.words[section], name) ? this.words[section][name] : otherwise;
  }

  reasons(groups) {
    // An input that is in no group is a group of its own.
    return groups.map((group) => this.lookUp("reasons", group, this.lookUp("inputs", group))).join(", ");
  }

  fireSize(size) {
    return `${this.number(size)} ${this.content.cell.fireUnit}`.trim();
  }

  note({ kind, text, input, day, cells, percent, group }) {
    if (!kind) return text;
    return Fotia.fill(this.words.notes[kind], {
      input: input && this.lookUp("inputs", input),
      day: day && this.date(day, { day: "numeric", month: "long" }),
      share: percent && this.share(percent / 100),
      group: group && this.reasons([group]),
      cells: cells && this.whole(Number(cells.replaceAll(",", ""))),
    });
  }

  // The labels of the steps that these limits part.
  steps(limits, write) {
    const { below, between, above } = this.words.layers;
    const texts = limits.map(write);
    const inner = texts.slice(1).map((high, place) => Fotia.fill(between, { low: texts[place], high }));
    return [Fotia.fill(below, { limit: texts[0] }), ...inner, Fotia.fill(above, { limit: texts.at(-1) })];
  }

  // Each with its key among a day's rasters, and among a district's values.
  weather() {
    const words = this.words.weather;
    const inUnit = (unit) => (value) => this.number(value, { style: "unit", unit, maximumFractionDigits: 0 });
    const usual = (value) => Fotia.fill(words.higher_than, { share: this.share(value / 100) });
    return [
      { ofCell: "fwi_percentile", ofDistrict: "mean_fwi_percentile", heading: words.for_the_season, text: usual },
      { ofCell: "wind", ofDistrict: "max_wind_kmh", heading: words.wind, text: inUnit("kilometer-per-hour") },
      { ofCell: "humidity", ofDistrict: "min_humidity_percent", heading: words.humidity, text: inUnit("percent") },
      { ofCell: "temperature", ofDistrict: "max_temperature_c", heading: words.temperature, text: inUnit("celsius") },
      { ofCell: "rain", ofDistrict: "mean_rain_mm", heading: words.rain, text: inUnit("millimeter") },
    ];
  }

  // What is told of a district, in the table, beside the map and in the briefing. `value` is what it sorts by.
  districtColumns(rows) {
    const { districts, layers } = this.words;
    const columns = [
      { key: "danger_class", heading: layers.danger, text: (level) => this.danger(level), essential: true },
      { key: "mean_probability", heading: districts.mean_chance, text: (value) => this.chance(value), essential: true },
      { key: "change", heading: layers.change, text: (value) => this.change(value) },
      { key: "share_high_or_worse", heading: districts.high_land, text: (value) => this.share(value) },
      { key: "mean_fwi", heading: districts.mean_fwi, text: (value) => this.whole(value), essential: !rows.some((row) => row.mean_probability) },
      ...this.weather().map(({ ofDistrict, heading, text }) => ({ key: ofDistrict, heading, text, onlyInDetails: ofDistrict !== "max_wind_kmh" })),
      { key: "raised_by", heading: layers.raised_by, text: (groups) => this.reasons(groups.split("; ")), isText: true },
      { key: "lowered_by", heading: layers.lowered_by, text: (groups) => this.reasons(groups.split("; ")), isText: true, onlyInDetails: true },
    ];
    const has = (row, key) => (row[key] != null && row[key] !== "") || key === "danger_class";
    return columns
      .filter(({ key }) => rows.some((row) => has(row, key)))
      .map((column) => ({ ...column, value: (row) => row[column.key], of: (row) => (has(row, column.key) ? column.text(row[column.key]) : null) }));
  }
}

function mostDangerousFirst(districts) {
  const within = (row) => row.mean_probability ?? row.mean_fwi ?? 0;
  return districts.toSorted((a, b) => (b.danger_class ?? 0) - (a.danger_class ?? 0) || within(b) - within(a));
}
