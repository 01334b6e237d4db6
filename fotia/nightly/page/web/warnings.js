// What a reader must know before trusting the map, by the region's clock and not by the reader's.

function regionToday({ timeZone, nextRunDue }) {
  // Without a named zone, the offset of the machine that made the page stands in for one.
  const offset = Date.parse(`${nextRunDue.slice(0, 19)}Z`) - Date.parse(nextRunDue);
  const now = new Date(Date.now() + (timeZone ? 0 : offset));
  const style = { timeZone: timeZone ?? "UTC", year: "numeric", month: "2-digit", day: "2-digit" };
  const parts = new Intl.DateTimeFormat("en", style).formatToParts(now);
  const { year, month, day } = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  return `${year}-${month}-${day}`;
}

function dayAfter(day) {
  return new Date(Date.parse(day) + 86_400_000).toISOString().slice(0, 10);
}

// Each is a sentence, perhaps with a button's label and action, or with a cause.
function warningsFor(page) {
  const { content, newest, wording, status, viewer } = page;
  const words = wording.words.warnings;
  const { day } = viewer.state;
  const today = regionToday(content);
  const reload = [words.reload, () => location.reload()];
  const current = page.currentDay();
  const toCurrent = current >= today && current !== day ? [words.go_to_newest, () => viewer.go({ day: current })] : null;
  const aboutDay = (sentence) => Fotia.fill(sentence, { day: wording.longDay(day) });
  const warnings = [];
  if (day && !page.entryOf(day)) warnings.push({ text: aboutDay(words.no_such_day), action: toCurrent });
  else if (day && !page.days.has(day)) warnings.push({ text: aboutDay(words.not_loaded), action: reload });
  else if (day < today) warnings.push({ text: aboutDay(words.past_day), action: toCurrent });
  if (newest.version !== content.version) warnings.push({ text: words.newer, action: reload });
  if (Date.now() >= Date.parse(newest.nextRunDue)) {
    warnings.push({ text: Fotia.fill(words.overdue, { time: wording.time(newest.nextRunDue.slice(0, 16)) }) });
  }
  if (status && status.outcome !== "ok") {
    const text = Fotia.fill(words[status.outcome], { time: wording.time(status.time.slice(0, 16)) });
    warnings.push({ text, cause: status.causes.join(" ") });
  }
  return warnings;
}

function showWarnings(page) {
  const box = document.getElementById("stale");
  const warnings = warningsFor(page);
  // Written again unchanged, an alert would be read out again.
  const said = JSON.stringify(warnings);
  if (box.dataset.said === said) return;
  box.dataset.said = said;
  box.hidden = !warnings.length;
  const lines = warnings.map(({ text, action, cause }) =>
    element(
      "div",
      {},
      element("span", {}, text),
      action && element("button", { type: "button", onclick: action[1] }, action[0]),
      cause && element("details", {}, element("summary", {}, page.wording.words.warnings.cause), element("span", { lang: "en" }, cause)),
    ),
  );
  Fotia.setChildren(box, lines);
  document.documentElement.style.scrollPaddingTop = `${box.offsetHeight}px`;
}
