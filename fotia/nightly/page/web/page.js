// Puts the page together. The scripts that hold its data call `start`, `loaded`, `reported` and `latest`.
const Page = {
  CLOCK_SECONDS: 20,
  NEWS_SECONDS: 300,
  MOST_DAYS_KEPT: 20,
  content: JSON.parse(document.getElementById("content").textContent),
  days: new Map(),
  status: null,

  start(geography) {
    this.newest = this.content;
    this.today = regionToday(this.content);
    this.wording = this.wordingIn(new URLSearchParams(location.search).get("language"));
    const host = {
      firstDay: this.currentDay(),
      scene: (day) => this.scene(day),
      changed: (state) => this.changed(state),
    };
    this.viewer = new Fotia.MapViewer(document.getElementById("viewer"), geography, this.wording.words.viewer, host);
    this.showHeader();
    this.viewer.start().then(() => {
      this.showHistory();
      this.keepWatch();
    });
    addEventListener("beforeprint", () => this.prepareBriefing());
    matchMedia("print").addEventListener("change", ({ matches }) => matches && this.prepareBriefing());
  },

  loaded(day) {
    this.days.set(day.day, day);
    if (this.days.size > this.MOST_DAYS_KEPT) this.days.delete(this.days.keys().next().value);
  },

  reported(status) {
    this.status = status;
    showFeeds(status, this.wording);
    showWarnings(this);
  },

  latest(page) {
    // A run that was cut off may have left the word of the run before it.
    if (Date.parse(page.nextRunDue) >= Date.parse(this.content.nextRunDue)) this.newest = page;
    showWarnings(this);
  },

  wordingIn(locale) {
    const { languages } = this.content;
    return new Wording(languages.find((words) => words.locale === locale) ?? languages[0], this.content);
  },

  entryOf(day) {
    return this.content.days.find((entry) => entry.day === day);
  },

  // The first coming day. Once that has passed, today if it has a map from an earlier run.
  currentDay() {
    const { firstComing } = this.content;
    const today = regionToday(this.content);
    return today > firstComing && this.entryOf(today) ? today : firstComing;
  },

  // Resolves whether or not the script was there.
  load(src) {
    return new Promise((resolve) => {
      const done = () => resolve(script.remove());
      const script = element("script", { src, charset: "utf-8", onload: done, onerror: done });
      document.head.append(script);
    });
  },

  async scene(day) {
    const entry = this.entryOf(day);
    if (entry && !this.days.has(day)) await this.load(entry.script);
    return this.days.has(day) ? sceneOf(this.days.get(day), this.wording) : null;
  },

  // A page may stay open for days, or wake from sleep.
  keepWatch() {
    const readClock = () => {
      const today = regionToday(this.content);
      if (today !== this.today) {
        this.today = today;
        this.showDayChoice();
        this.showHistory();
      }
      showWarnings(this);
    };
    const askForNews = () => ["latest", "status"].forEach((name) => this.load(`page/${name}.js?${Date.now()}`));
    setInterval(readClock, 1000 * this.CLOCK_SECONDS);
    setInterval(askForNews, 1000 * this.NEWS_SECONDS);
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) return;
      readClock();
      askForNews();
    });
    askForNews();
  },

  changed(state) {
    if (state.day !== this.shownDay) {
      this.shownDay = state.day;
      this.showDay();
    }
    this.districtTable?.select(state.district);
    this.fireTable?.select(state.fire);
    this.pastTable?.select(state.day);
    showWarnings(this);
  },

  async setLanguage(locale) {
    history.replaceState(null, "", `?language=${locale}${location.hash}`);
    this.wording = this.wordingIn(locale);
    this.shownDay = null;
    this.showHeader();
    this.viewer.setWords(this.wording.words.viewer);
    await this.viewer.reload();
    this.showHistory();
    document.getElementById("language").focus();
  },

  showHeader() {
    const { words } = this.wording;
    const { languages, rehearsal, title } = this.content;
    document.documentElement.lang = words.locale;
    document.title = (rehearsal ? `${words.rehearsal}. ` : "") + (title ?? words.title);
    document.querySelector("h1").textContent = document.title;
    const options = languages.map(({ locale, language_name }) => element("option", { value: locale, lang: locale, selected: locale === words.locale }, language_name));
    Fotia.setChildren(
      document.getElementById("tools"),
      languages.length > 1 && element("select", { id: "language", "aria-label": words.language, onchange: ({ target }) => this.setLanguage(target.value) }, options),
      element("button", { type: "button", onclick: () => print() }, words.print),
    );
  },

  showDayChoice() {
    const { wording, today, shownDay } = this;
    const words = wording.words.days;
    const all = this.content.days.map(({ day }) => day);
    const nicknames = { [today]: words.today, [dayAfter(today)]: words.tomorrow };
    const button = (id, day, attributes, ...children) =>
      element("button", { type: "button", id, disabled: !day, onclick: () => this.viewer.go({ day }), ...attributes }, children);
    const coming = all.filter((day) => day >= today).map((day) =>
      button(`choose-${day}`, day, { "aria-current": day === shownDay && "date" }, nicknames[day] && element("b", {}, `${nicknames[day]} `), wording.shortDay(day)),
    );
    const before = button("previous", all.findLast((day) => day < shownDay), { "aria-label": words.previous }, "‹");
    const after = button("next", all.find((day) => day > shownDay), { "aria-label": words.next }, "›");
    const nav = document.getElementById("days");
    if (!nav.children.length) {
      const list = element("select", { id: "any-day", onchange: ({ target }) => this.viewer.go({ day: target.value }) });
      nav.append(element("div", { class: "coming" }), element("div", { class: "stepper" }, element("span"), list, element("span")));
    }
    this.fillDayList(document.getElementById("any-day"), all);
    const focused = nav.contains(document.activeElement) && document.activeElement.id;
    nav.setAttribute("aria-label", words.label);
    Fotia.setChildren(nav.firstChild, coming);
    nav.lastChild.firstChild.replaceWith(before);
    nav.lastChild.lastChild.replaceWith(after);
    if (focused) document.getElementById(focused)?.focus();
  },

  // Not a date field, which writes 08/12 in the browser's order and not in the page's.
  fillDayList(list, days) {
    const { wording, shownDay } = this;
    if (list.lang !== wording.words.locale) {
      list.lang = wording.words.locale;
      list.setAttribute("aria-label", wording.words.days.other);
      const prompt = element("option", { value: "", disabled: true, hidden: true }, wording.words.days.other);
      Fotia.setChildren(list, prompt, days.toReversed().map((day) => new Option(wording.listedDay(day), day)));
    }
    list.value = days.includes(shownDay) ? shownDay : "";
  },

  showDay() {
    const { wording, viewer, shownDay } = this;
    const day = this.days.get(shownDay);
    const entry = this.entryOf(shownDay);
    const isFwiOnly = day?.rasters.danger && !day.rasters.chance;
    const notes = [...(isFwiOnly ? [{ kind: "fwi_only" }] : []), ...(day?.notes ?? [])];
    const issued = entry && Fotia.fill(wording.words.days.issued, { time: wording.time(entry.issued) });
    this.showDayChoice();
    Fotia.setChildren(
      document.getElementById("about-day"),
      element("h2", {}, wording.longDay(shownDay)),
      day && element("p", {}, element("b", {}, this.summaryOf(day, entry)), " ", element("span", { class: "muted" }, issued)),
      notes.length > 0 && element("p", { class: "note" }, [...new Set(notes.map((note) => wording.note(note)))].join(" ")),
    );
    this.fireTable = showFires(day, Boolean(day?.fires) || shownDay < this.today, wording, viewer);
    this.districtTable = showDistricts(day, wording, viewer);
    showDownloads(day, entry, wording);
  },

  summaryOf({ districts }, { shares }) {
    const { summary, summary_of_land } = this.wording.words.days;
    if (!districts.length) return Fotia.fill(summary_of_land, { share: this.wording.share(shares[3] + shares[4]) });
    return Fotia.fill(summary, { count: districts.filter((row) => row.danger_class >= 4).length, total: districts.length });
  },

  // All that does not depend on the day shown. It waits for the map, so that many past days do not delay that.
  showHistory() {
    showScore(this.wording);
    this.pastTable = showPast(this.today, this.wording, this.viewer);
    this.pastTable?.select(this.shownDay);
    showFeeds(this.status, this.wording);
    showHelp(this.wording, this.viewer.geography.districts.length > 0);
  },

  prepareBriefing() {
    showWarnings(this);
    fillBriefing(this.days.get(this.shownDay), this.wording, this.viewer);
  },
};
