const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("picker").textContent);
const [width, height] = data.size;
const panels = [...byId("maps").children];
const mostFires = Math.max(1, ...data.days.map((day) => day.fires.length));

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function fireMark([x, y, radius], caught) {
  const circle = document.createElementNS(byId("coast").namespaceURI, "circle");
  const r = Math.max(radius, Math.max(width, height) / 75);
  return set(circle, { cx: x, cy: y * data.aspect, r, class: caught ? "caught" : "" });
}

function show(number) {
  const day = data.days[number];
  byId("day").selectedIndex = number;
  byId("previous").disabled = number === 0;
  byId("next").disabled = number === data.days.length - 1;
  [...byId("timeline").children].forEach((bar, place) => bar.classList.toggle("shown", place === number));
  day.maps.forEach((map, place) => {
    const panel = panels[place];
    set(panel.querySelector(".picture"), { href: data.pictures[map.picture] ?? data.land });
    panel.querySelector(".fires").replaceChildren(...day.fires.map((fire, n) => fireMark(fire, map.caught[n])));
    panel.querySelector("figcaption").textContent = map.text;
  });
}

set(byId("coast"), { d: data.coast });
if ([1, 2, 4].includes(panels.length)) byId("maps").style.setProperty("--map-width", "420px");
for (const panel of panels) {
  set(panel.querySelector("svg"), { viewBox: `0 0 ${width} ${height * data.aspect}` });
  set(panel.querySelector(".ground"), { transform: `scale(1 ${data.aspect})` });
  for (const image of panel.querySelectorAll("image")) set(image, { width, height, href: data.land });
}
data.days.forEach((day, number) => {
  byId("day").add(new Option(`${day.date} · ${day.text}`, day.date));
  const bar = set(document.createElement("span"), { title: `${day.date}: ${day.text}` });
  bar.style.setProperty("--height", `${(100 * day.fires.length) / mostFires}%`);
  bar.onclick = () => show(number);
  byId("timeline").append(bar);
});
byId("day").onchange = () => show(byId("day").selectedIndex);
byId("previous").onclick = () => show(byId("day").selectedIndex - 1);
byId("next").onclick = () => show(byId("day").selectedIndex + 1);
show(Math.max(0, data.days.findIndex((day) => day.fires.length === mostFires)));
