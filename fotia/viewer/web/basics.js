// What the viewer and both pages share.
const Fotia = {};

// An element. Children that are strings stay text, so no name from a user is ever read as HTML.
Fotia.element = (tag, attributes = {}, ...children) => {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  Fotia.setChildren(element, children);
  return element;
};

// Lists are flattened, and a child that is false or missing is left out.
Fotia.setChildren = (element, ...children) => {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
};

Fotia.swatch = (colour, shape = "") => Fotia.element("i", { class: `swatch ${shape}`, style: `background: ${colour}` });

// Puts values in the place of each {name}.
Fotia.fill = (sentence, values) => sentence.replace(/\{(\w+)\}/g, (_, name) => values[name] ?? "");

// For searching: without case, accents, hyphens or Greek's final sigma.
Fotia.fold = (text) => text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "").replace(/ς/g, "σ").replace(/-/g, " ");

// The bytes behind Python's `packed`.
Fotia.unpack = async (text) => {
  const binary = atob(text);
  const deflated = new Uint8Array(binary.length);
  for (let place = 0; place < binary.length; place++) deflated[place] = binary.charCodeAt(place);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
};

Fotia.unpackRaster = async (raster) => ({ ...raster, codes: await Fotia.unpack(raster.codes) });

// Zero, as for no value, off the grid.
Fotia.codeAt = (raster, x, y) => {
  const column = Math.floor(x / raster.stride);
  const row = Math.floor(y / raster.stride);
  const isOnGrid = column >= 0 && column < raster.columns && row >= 0 && row < raster.rows;
  return isOnGrid ? raster.codes[row * raster.columns + column] : 0;
};

// RGBA pixels. `palette` has a colour for each code, or null to leave it clear.
Fotia.paint = (raster, palette) => {
  const table = new Uint8Array(4 * 256);
  palette.forEach((colour, code) => {
    if (colour) table.set([1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16)).concat(255), 4 * code);
  });
  const colours = new Uint32Array(table.buffer);
  const { codes } = raster;
  const pixels = new Uint32Array(codes.length);
  for (let cell = 0; cell < codes.length; cell++) pixels[cell] = colours[codes[cell]];
  return pixels;
};

// The first places of a list that have room for their names. `toScreen` gives a place's pixel.
Fotia.placesWithRoom = (places, toScreen, width, height, letterWidth, lineHeight) => {
  const most = (width * height) / (95 * lineHeight ** 2);
  const chosen = [];
  const boxes = [];
  for (const [name, x, y] of places) {
    const [left, top] = toScreen(x, y);
    const right = left + lineHeight + name.length * letterWidth;
    if (left < 0 || right > width || top < lineHeight || top > height) continue;
    const collides = (box) => left < box.right + lineHeight && right + lineHeight > box.left && Math.abs(top - box.top) < 2 * lineHeight;
    if (boxes.some(collides)) continue;
    boxes.push({ left, right, top });
    chosen.push({ name, x, y });
    if (chosen.length >= most) break;
  }
  return chosen;
};

// The longest distance of 1, 2 or 5 times a power of ten that fits.
Fotia.roundLength = (longest) => {
  const power = 10 ** Math.floor(Math.log10(longest));
  return [5, 2, 1].map((step) => step * power).find((length) => length <= longest);
};

// By the even-odd rule, so holes are outside. Each ring is x, y, x, y and so on.
Fotia.encloses = (rings, x, y) => {
  let inside = false;
  for (const ring of rings) {
    for (let place = 2; place < ring.length; place += 2) {
      const startY = ring[place - 1];
      const endY = ring[place + 1];
      if (startY > y === endY > y) continue;
      const crossing = ring[place - 2] + ((y - startY) / (endY - startY)) * (ring[place] - ring[place - 2]);
      if (x < crossing) inside = !inside;
    }
  }
  return inside;
};

Fotia.boxAround = (rings) => {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (const ring of rings) {
    ring.forEach((value, place) => {
      const axis = place % 2;
      box[axis] = Math.min(box[axis], value);
      box[axis + 2] = Math.max(box[axis + 2], value);
    });
  }
  return box;
};
