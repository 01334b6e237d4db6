// The drawing of the map, and its movement. This is the only file that knows BokehJS.
// Positions are in cells from the grid's north-west corner. Bokeh's y is minus the row.
Fotia.MapCanvas = class {
  static INK = "#1d2733";
  static LINE = "#3c4652";
  // At the closest, a cell is this many pixels wide.
  static LARGEST_CELL = 80;

  // `listener` has moved(), pointed(x, y) and picked(x, y).
  constructor(element, geography, listener) {
    this.element = element;
    this.geography = geography;
    this.listener = listener;
    this.view = this.wholeView();
    this.buildPlot();
  }

  buildPlot() {
    const { Models } = Bokeh;
    const { INK, LINE } = Fotia.MapCanvas;
    this.xRange = new Models.Range1d({ start: 0, end: 1 });
    this.yRange = new Models.Range1d({ start: -1, end: 0 });
    const pan = new Models.PanTool();
    this.plot = new Models.Plot({
      x_range: this.xRange,
      y_range: this.yRange,
      sizing_mode: "stretch_both",
      min_border: 0,
      outline_line_color: null,
      background_fill_color: null,
      border_fill_color: null,
      lod_threshold: null,
      toolbar_location: null,
      context_menu: null,
      toolbar: new Models.Toolbar({ tools: [pan], active_drag: pan }),
    });
    const fields = (...names) => Object.fromEntries(names.map((name) => [name, { field: name }]));
    const source = (...names) => new Models.ColumnDataSource({ data: Object.fromEntries(names.map((name) => [name, []])) });
    const add = (glyph, data) => {
      this.plot.add_glyph(glyph, data);
      return data;
    };
    const image = () => {
      const placing = { x: 0, y: 0, anchor: "top_left", origin: "top_left" };
      return add(new Models.ImageRGBA({ ...fields("image", "dw", "dh"), ...placing }), source("image", "dw", "dh"));
    };
    const lines = (line_color, line_width, line_alpha, data = source("xs", "ys")) =>
      add(new Models.MultiLine({ ...fields("xs", "ys"), line_color, line_width, line_alpha, line_join: "round" }), data);
    const casedLines = (colour, width, casing) => lines(colour, width, 1, lines(casing, width + 2, 1));
    this.ground = image();
    this.layer = image();
    this.edge = lines(LINE, 1, 0.35);
    this.outlines = lines(LINE, 0.7, 0.75);
    this.selection = casedLines(INK, 2, "white");
    this.places = source("x", "y", "text");
    const lettering = { ...fields("x", "y", "text"), x_offset: 5, y_offset: -1, text_font_size: "12px", text_font: "system-ui, sans-serif" };
    add(new Models.Text({ ...lettering, text_color: "white", text_outline_color: "white", text_outline_width: 2.3 }), this.places);
    add(new Models.Text({ ...lettering, text_color: INK }), this.places);
    add(new Models.Scatter({ ...fields("x", "y"), size: 5, marker: "square", fill_color: INK, line_color: "white" }), this.places);
    this.fireOutlines = casedLines("#00c2ff", 1.2, INK);
    const marks = new Models.Scatter({ ...fields("x", "y", "size", "fill_color"), line_color: "black", line_width: 1.6 });
    this.fires = add(marks, source("x", "y", "size", "fill_color"));
  }

  async start(ground) {
    const { districts, shore, columns, rows } = this.geography;
    this.setLines(this.edge, [[0, 0, columns, 0, columns, rows, 0, rows, 0, 0]]);
    this.setImage(this.ground, ground, ground.colours);
    this.setLines(this.outlines, [...shore, ...districts.flatMap((district) => district.rings)]);
    this.setView(this.view);
    const page = new (Bokeh.require("document").Document)();
    page.add_root(this.plot);
    this.views = await Bokeh.embed.add_document_standalone(page, this.element);
    this.listen();
  }

  // Resolves once all that was set is on the screen.
  drawn() {
    return this.views.get_one(this.plot).ready;
  }

  listen() {
    const { element, listener, plot } = this;
    new ResizeObserver(() => this.setView(this.view)).observe(element);
    const pixelOf = (event) => {
      const { left, top } = element.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    // Bokeh's pan tool moves the ranges. Its wheel tool has no limits, and its pinch does not follow the fingers.
    plot.on_event("pan", () => this.followRanges());
    plot.on_event("panend", () => this.setView(this.view));
    plot.on_event("tap", ({ x, y }) => listener.picked(x, -y));
    let held;
    plot.on_event("pinchstart", ({ sx, sy }) => (held = { point: this.toCells(sx, sy), zoom: this.view.zoom }));
    plot.on_event("pinch", ({ scale, sx, sy }) => this.pin(held.point, sx, sy, held.zoom * scale));
    const onWheel = (event) => {
      // With the whole map in view, the wheel scrolls on down the page.
      if (event.deltaY > 0 && this.view.zoom <= 1) return;
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
      this.zoomBy(2 ** (-pixels / 250), ...pixelOf(event));
    };
    element.addEventListener("wheel", onWheel, { passive: false });
    element.addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse" && !event.buttons) listener.pointed(...this.toCells(...pixelOf(event)));
    });
    element.addEventListener("pointerleave", () => listener.pointed(null, null));
  }

  // A view is a centre and a zoom. At zoom 1 the whole region fits, on any screen.
  wholeView() {
    const [left, top, right, bottom] = this.geography.extent;
    return { x: (left + right) / 2, y: (top + bottom) / 2, zoom: 1 };
  }

  viewOfBox(box) {
    const [left, top, right, bottom] = box;
    const zoom = (0.7 * this.scaleToFit(box)) / this.scaleToFit(this.geography.extent);
    return { x: (left + right) / 2, y: (top + bottom) / 2, zoom };
  }

  scaleToFit([left, top, right, bottom]) {
    const { clientWidth, clientHeight } = this.element;
    return 0.96 * Math.min(clientWidth / (right - left), clientHeight / ((bottom - top) * this.geography.aspect));
  }

  // Pixels to a column.
  get scale() {
    return this.scaleToFit(this.geography.extent) * this.view.zoom;
  }

  toCells(left, top) {
    const { clientWidth, clientHeight } = this.element;
    const { scale, view } = this;
    return [view.x + (left - clientWidth / 2) / scale, view.y + (top - clientHeight / 2) / (scale * this.geography.aspect)];
  }

  allowedZoom(zoom) {
    const closest = Math.max(4, Fotia.MapCanvas.LARGEST_CELL / this.scaleToFit(this.geography.extent));
    return Math.min(Math.max(zoom, 1), closest);
  }

  setView({ x, y, zoom }) {
    const { clientWidth, clientHeight } = this.element;
    // Hidden, as while the page is printed.
    if (!clientWidth || !clientHeight) return;
    const within = (value, most) => Math.min(Math.max(value, 0), most);
    this.view = { x: within(x, this.geography.columns), y: within(y, this.geography.rows), zoom: this.allowedZoom(zoom) };
    const [west, north] = this.toCells(0, 0);
    const [east, south] = this.toCells(clientWidth, clientHeight);
    this.xRange.setv({ start: west, end: east });
    this.yRange.setv({ start: -south, end: -north });
    const across = clientWidth / (east - west);
    const down = clientHeight / (south - north);
    const toScreen = (column, row) => [(column - west) * across, (row - north) * down];
    const named = Fotia.placesWithRoom(this.geography.places, toScreen, clientWidth, clientHeight, 6.8, 12);
    this.places.data = { x: named.map((place) => place.x), y: named.map((place) => -place.y), text: named.map((place) => place.name) };
    this.listener.moved();
  }

  followRanges() {
    const { xRange, yRange } = this;
    this.view = { x: (xRange.start + xRange.end) / 2, y: -(yRange.start + yRange.end) / 2, zoom: this.view.zoom };
  }

  // The point under that pixel stays where it is.
  zoomBy(factor, left = this.element.clientWidth / 2, top = this.element.clientHeight / 2) {
    this.pin(this.toCells(left, top), left, top, this.view.zoom * factor);
  }

  // Puts a point at that pixel.
  pin([x, y], left, top, wantedZoom) {
    const { clientWidth, clientHeight } = this.element;
    const zoom = this.allowedZoom(wantedZoom);
    const scale = this.scaleToFit(this.geography.extent) * zoom;
    this.setView({ x: x - (left - clientWidth / 2) / scale, y: y - (top - clientHeight / 2) / (scale * this.geography.aspect), zoom });
  }

  panBy(right, down) {
    const [x, y] = this.toCells(this.element.clientWidth / 2 + right, this.element.clientHeight / 2 + down);
    this.setView({ x, y, zoom: this.view.zoom });
  }

  setImage(source, raster, palette) {
    if (!raster) {
      source.data = { image: [], dw: [], dh: [] };
      return;
    }
    const { ndarray } = Bokeh.require("core/util/ndarray");
    const image = ndarray(Fotia.paint(raster, palette), { shape: [raster.rows, raster.columns], dtype: "uint32" });
    source.data = { image: [image], dw: [raster.columns * raster.stride], dh: [raster.rows * raster.stride] };
  }

  // Each line is x, y, x, y and so on.
  setLines(source, lines) {
    const xs = lines.map((line) => line.filter((_, place) => place % 2 === 0));
    const ys = lines.map((line) => line.filter((_, place) => place % 2 === 1).map((row) => -row));
    source.data = { xs, ys };
  }

  showLayer(raster, palette) {
    this.setImage(this.layer, raster, palette);
  }

  showSelection(rings) {
    this.setLines(this.selection, rings);
  }

  showFires(fires, colourOf, chosen) {
    this.setLines(this.fireOutlines, fires.flatMap((fire) => fire.rings));
    this.fires.data = {
      x: fires.map((fire) => fire.x),
      y: fires.map((fire) => -fire.y),
      size: fires.map((fire) => (fire === chosen ? 18 : 11)),
      fill_color: fires.map(colourOf),
    };
  }
};
