// The map with its tools, legend and details, kept in step with the address:
//   #day-2025-07-16?layer=fwi&district=Attica&cell=512,498&fire=2&view=512.5,498.5,6
//
// The page is its `host`, with `firstDay`, `scene(day)` and `changed(state)`. A scene, or null for a day without one:
//   rasters        by key, as Python packed them
//   layers         each with the key of its raster, a title, `about`, a `palette` by code and a `legend`
//   fires          each with id, x, y, rings, title, `facts` and `colour(layer)`; and `fireLegend`
//   cellFacts(codeOf), districtFacts(name)
// Facts are pairs of a term and its value, and a legend is pairs of a colour and its label.
Fotia.MapViewer = class {
  static REACH_OF_A_FIRE = 12;
  static CELLS_AROUND_A_POINT = 25;

  constructor(root, geography, words, host) {
    this.root = root;
    this.geography = geography;
    this.host = host;
    this.state = {};
    this.scene = null;
    this.stage = Fotia.element("div", { class: "viewer-stage" });
    this.canvas = new Fotia.MapCanvas(this.stage, geography, this);
    this.setWords(words);
  }

  async start() {
    this.ground = await Fotia.unpackRaster(this.geography.ground);
    // The day first, so that the map is drawn only once.
    await this.followAddress(true);
    await this.canvas.start(this.ground);
    addEventListener("hashchange", () => this.followAddress(false));
    await this.canvas.drawn();
    performance.mark("map-drawn");
    this.root.dataset.drawn = "";
  }

  setWords(words) {
    const { element } = Fotia;
    this.words = words;
    const button = (sign, label, onclick) => element("button", { type: "button", "aria-label": label, title: label, onclick }, sign);
    const zooming = [
      button("+", words.zoom_in, () => this.canvas.zoomBy(2)),
      button("−", words.zoom_out, () => this.canvas.zoomBy(0.5)),
      button("⌂", words.whole_map, () => this.canvas.setView(this.canvas.wholeView())),
    ];
    this.layerChoice = element("div", { class: "viewer-layers", role: "radiogroup", "aria-label": words.layer });
    this.scaleBar = element("div", { class: "viewer-scale" });
    this.message = element("p", { class: "viewer-message", hidden: true });
    this.legend = element("div", { class: "viewer-legend" });
    this.details = element("div", { class: "viewer-details", role: "region", "aria-label": words.details, tabindex: 0 });
    const keys = { tabindex: 0, role: "application", "aria-label": words.map_label, onkeydown: (event) => this.onKey(event) };
    this.map = element("div", { class: "viewer-map", ...keys }, this.stage, this.scaleBar, this.message);
    const entries = this.searchEntries();
    Fotia.setChildren(
      this.root,
      element("div", { class: "viewer-tools" }, this.layerChoice, entries.length > 0 && new Fotia.Search(entries, words).root),
      element("div", { class: "viewer-frame" }, this.map, element("div", { class: "viewer-zoom" }, zooming)),
      this.legend,
      this.details,
    );
    this.root.classList.add("viewer");
  }

  searchEntries() {
    const choosing = (choose) => () => choose().then(() => this.map.focus({ preventScroll: true }));
    const districts = this.geography.districts.map(({ name }) => ({
      name,
      detail: () => this.words.district,
      choose: choosing(() => this.goToDistrict(name)),
    }));
    const places = this.geography.places.map(([name, x, y]) => ({
      name,
      detail: () => this.districtAt(x, y)?.name ?? this.degrees(x, y),
      choose: choosing(() => this.go({ ...this.selectionAt(x, y), view: this.viewAround(x, y) })),
    }));
    return [...districts, ...places];
  }

  // The address

  async followAddress(isFirst) {
    const [, day, query] = location.hash.match(/^#day-(\d{4}-\d\d-\d\d)(?:\?(.*))?$/) ?? [];
    // Any other address belongs to the page, as that of one of its sections.
    if (!day && !isFirst && location.hash) return;
    const given = new URLSearchParams(query);
    const numbers = (name, count) => {
      const values = given.get(name)?.split(",").map(Number);
      return values?.length === count && values.every(Number.isFinite) ? values : null;
    };
    const [x, y, zoom] = numbers("view", 3) ?? [];
    const cell = numbers("cell", 2);
    const state = {
      day: day ?? this.host.firstDay,
      layer: given.get("layer") ?? this.state.layer,
      district: given.get("district"),
      fire: given.get("fire"),
      cell: cell && this.isOnGrid(...cell) ? cell.map(Math.floor) : null,
    };
    this.addressIsOwn = false;
    if (!(await this.show(state))) return;
    this.canvas.setView(zoom ? { x, y, zoom } : this.viewOfSelection());
    this.addressIsOwn = true;
    if (day) this.host.followed?.();
  }

  address() {
    const { day, layer, district, fire, cell } = this.state;
    const { x, y, zoom } = this.canvas.view;
    const view = [x, y, zoom].map((value) => Number(value.toFixed(2)));
    const parts = Object.entries({ layer, district, fire, cell, view }).filter(([, value]) => value != null);
    return `#day-${day}?${new URLSearchParams(parts).toString().replaceAll("%2C", ",")}`;
  }

  // Changes what is shown, and the address with it. Another day is a step that the browser can go back from.
  async go({ view, ...changes }) {
    const isAnotherDay = changes.day && changes.day !== this.state.day;
    if (!(await this.show({ ...this.state, ...(isAnotherDay && { fire: null }), ...changes }))) return;
    if (view) this.canvas.setView(view === "selection" ? this.viewOfSelection() : view);
    clearTimeout(this.addressTimer);
    history[isAnotherDay ? "pushState" : "replaceState"](null, "", this.address());
  }

  goToDistrict(district) {
    return this.go({ district, cell: null, fire: null, view: "selection" });
  }

  goToFire(fire) {
    return this.go({ district: null, cell: null, fire, view: "selection" });
  }

  // What is shown

  // False if something newer was asked for while the day was loading.
  async show(state, reload = false) {
    const request = Symbol();
    this.request = request;
    const isNewScene = reload || state.day !== this.state.day;
    if (isNewScene) {
      const scene = await this.loadScene(state.day);
      if (this.request !== request) return false;
      this.scene = scene;
      this.layer = undefined;
    }
    this.state = state;
    const layers = this.scene?.layers ?? [];
    const layer = layers.find(({ key }) => key === state.layer) ?? layers[0] ?? null;
    if (layer !== this.layer) {
      this.layer = layer;
      this.canvas.showLayer(this.scene?.rasters[layer?.key], layer?.palette);
      this.showLegend();
    }
    if (isNewScene) this.showLayerChoice(layers);
    for (const input of this.layerChoice.querySelectorAll("input")) input.checked = input.value === layer?.key;
    this.message.hidden = Boolean(this.scene?.rasters[layer?.key]);
    this.message.textContent = layer?.absent ?? this.words.no_map;
    this.showSelection();
    this.host.changed(state);
    return true;
  }

  reload() {
    return this.show(this.state, true).then(() => this.canvas.setView(this.canvas.view));
  }

  async loadScene(day) {
    const scene = await this.host.scene(day);
    if (!scene) return null;
    const unpacking = Object.entries(scene.rasters).map(async ([key, raster]) => [key, await Fotia.unpackRaster(raster)]);
    return { ...scene, rasters: Object.fromEntries(await Promise.all(unpacking)) };
  }

  showLayerChoice(layers) {
    const { element } = Fotia;
    const choices = layers.map(({ key, title }) =>
      element("label", {}, element("input", { type: "radio", name: "layer", value: key, onchange: () => this.go({ layer: key }) }), element("span", {}, title)),
    );
    Fotia.setChildren(this.layerChoice, choices);
  }

  showLegend() {
    const { element, swatch } = Fotia;
    const list = (pairs, shape, style) => element("ul", { style }, pairs.map(([colour, label]) => element("li", {}, swatch(colour, shape), label)));
    const inColumns = (pairs) => list(pairs, "", `--letters: ${Math.max(...pairs.map(([, label]) => label.length))}`);
    const ground = this.ground.present.toReversed().map((kind) => [this.ground.colours[kind], this.words.ground[kind]]);
    Fotia.setChildren(
      this.legend,
      this.layer && [element("p", {}, this.layer.about), inColumns(this.layer.legend)],
      element("div", { class: "viewer-key" }, this.scene?.fires.length > 0 && list(this.scene.fireLegend, "round"), list(ground)),
    );
  }

  showSelection() {
    const { cell, district } = this.state;
    const rings = [...(this.districtNamed(district)?.rings ?? [])];
    if (cell) {
      const [x, y] = cell;
      rings.push([x, y, x + 1, y, x + 1, y + 1, x, y + 1, x, y]);
    }
    this.canvas.showSelection(rings);
    this.canvas.showFires(this.scene?.fires ?? [], (fire) => fire.colour(this.layer.key), this.fireWithId(this.state.fire));
    // Screen readers hear what is chosen, but not all that a mouse passes over.
    this.details.setAttribute("aria-live", "polite");
    this.showDetails(this.state);
  }

  showDetails({ cell, district, fire }) {
    const { element } = Fotia;
    const { scene, words } = this;
    const part = (title, note, facts) => [
      element("h3", {}, title, note && element("small", {}, note)),
      facts.length > 0 && element("dl", {}, facts.map(([term, value]) => element("div", {}, element("dt", {}, term), element("dd", {}, value)))),
    ];
    const parts = [];
    const chosenFire = this.fireWithId(fire);
    if (chosenFire) parts.push(part(chosenFire.title, this.whereabouts(chosenFire.x, chosenFire.y), chosenFire.facts));
    if (cell && scene) {
      const [x, y] = cell.map((edge) => edge + 0.5);
      const facts = scene.cellFacts((key) => (scene.rasters[key] ? Fotia.codeAt(scene.rasters[key], x, y) : 0));
      const title = facts.length ? words.this_cell : words.not_mapped;
      parts.push(part(title, this.whereabouts(x, y), facts));
    }
    if (this.districtNamed(district) && scene) parts.push(part(district, words.district, scene.districtFacts(district)));
    Fotia.setChildren(this.details, parts.length ? parts : element("p", { class: "viewer-hint" }, words.hint));
  }

  // From the canvas and the keyboard

  moved() {
    const { cellWidths } = this.geography;
    const { view, scale } = this.canvas;
    const kmPerPixel = cellWidths[Math.min(Math.floor(view.y), cellWidths.length - 1)] / 1000 / scale;
    const km = Fotia.roundLength(110 * kmPerPixel);
    this.scaleBar.style.width = `${km / kmPerPixel}px`;
    this.scaleBar.textContent = Fotia.fill(this.words.kilometres, { km: km.toLocaleString(document.documentElement.lang) });
    const viewText = JSON.stringify(view);
    // An address that nobody has changed stays bare, so that a bookmark always opens the newest day.
    if (this.addressIsOwn && viewText !== this.lastView) {
      clearTimeout(this.addressTimer);
      this.addressTimer = setTimeout(() => history.replaceState(null, "", this.address()), 150);
    }
    this.lastView = viewText;
  }

  pointed(x, y) {
    this.details.setAttribute("aria-live", "off");
    this.showDetails(x === null ? this.state : this.selectionAt(x, y));
  }

  picked(x, y) {
    this.go(this.selectionAt(x, y));
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { canvas } = this;
    const step = event.shiftKey ? 8 : 60;
    const actions = {
      ArrowLeft: () => canvas.panBy(-step, 0),
      ArrowRight: () => canvas.panBy(step, 0),
      ArrowUp: () => canvas.panBy(0, -step),
      ArrowDown: () => canvas.panBy(0, step),
      "+": () => canvas.zoomBy(2),
      "=": () => canvas.zoomBy(2),
      "-": () => canvas.zoomBy(0.5),
      Home: () => canvas.setView(canvas.wholeView()),
      Enter: () => this.picked(canvas.view.x, canvas.view.y),
      Escape: () => this.go({ cell: null, district: null, fire: null }),
    };
    if (!(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }

  // Where things are

  isOnGrid(x, y) {
    return x >= 0 && x < this.geography.columns && y >= 0 && y < this.geography.rows;
  }

  selectionAt(x, y) {
    const { aspect } = this.geography;
    const { scale } = this.canvas;
    const pixelsTo = (fire) => Math.hypot(fire.x - x, (fire.y - y) * aspect) * scale;
    const nearestFirst = (this.scene?.fires ?? []).toSorted((a, b) => pixelsTo(a) - pixelsTo(b));
    const fire = nearestFirst.find((fire) => pixelsTo(fire) <= Fotia.MapViewer.REACH_OF_A_FIRE || Fotia.encloses(fire.rings, x, y));
    return {
      cell: this.isOnGrid(x, y) ? [Math.floor(x), Math.floor(y)] : null,
      district: this.districtAt(x, y)?.name ?? null,
      fire: fire?.id ?? null,
    };
  }

  viewOfSelection() {
    const { cell, district, fire } = this.state;
    const chosenFire = this.fireWithId(fire);
    const rings = this.districtNamed(district)?.rings;
    if (chosenFire) return this.viewAround(chosenFire.x, chosenFire.y);
    if (cell) return this.viewAround(...cell);
    return rings?.length ? this.canvas.viewOfBox(Fotia.boxAround(rings)) : this.canvas.wholeView();
  }

  viewAround(x, y) {
    const reach = Math.min(Fotia.MapViewer.CELLS_AROUND_A_POINT, this.geography.columns / 12);
    return this.canvas.viewOfBox([x - reach, y - reach, x + reach, y + reach]);
  }

  fireWithId(id) {
    return this.scene?.fires.find((fire) => fire.id === id);
  }

  districtNamed(name) {
    return this.geography.districts.find((district) => district.name === name);
  }

  // Where polygons overlap the last wins, as it does in the tables.
  districtAt(x, y) {
    return this.geography.districts.findLast((district) => Fotia.encloses(district.rings, x, y));
  }

  whereabouts(x, y) {
    return [this.nearestPlace(x, y), this.degrees(x, y)].filter(Boolean).join(" · ");
  }

  // In words, with its distance.
  nearestPlace(x, y) {
    const { places, aspect, cellWidths } = this.geography;
    if (!places.length) return null;
    const cellsTo = (place) => Math.hypot(place[1] - x, (place[2] - y) * aspect);
    const nearest = places.reduce((best, place) => (cellsTo(place) < cellsTo(best) ? place : best));
    const km = Math.round((cellsTo(nearest) * cellWidths[Math.floor(y)]) / 1000);
    return km >= 1 ? Fotia.fill(this.words.near, { place: nearest[0], km }) : nearest[0];
  }

  degrees(x, y) {
    const { mesh } = this.geography;
    const between = (knots, position) => {
      const after = knots.findIndex((knot, place) => place > 0 && (knot >= position || place === knots.length - 1));
      return [after, (position - knots[after - 1]) / (knots[after] - knots[after - 1])];
    };
    // The mesh is of cell centres.
    const [row, down] = between(mesh.rows, y - 0.5);
    const [column, across] = between(mesh.columns, x - 0.5);
    const mix = (first, second, share) => first + (second - first) * share;
    const along = (line) => mix(line[column - 1], line[column], across);
    const [lat, lon] = [mesh.lat, mesh.lon].map((values) => mix(along(values[row - 1]), along(values[row]), down));
    const east = ((lon + 540) % 360) - 180;
    const [northSign, southSign, eastSign, westSign] = this.words.compass;
    const figure = (value) => Math.abs(value).toLocaleString(document.documentElement.lang, { minimumFractionDigits: 3 });
    return `${figure(lat)}°${lat < 0 ? southSign : northSign} ${figure(east)}°${east < 0 ? westSign : eastSign}`;
  }
};
