// A box that finds districts and places by any part of their names, whatever the accents.
Fotia.Search = class {
  static MOST_RESULTS = 8;

  // `entries` have a name, a `detail()` that tells namesakes apart, and a `choose()`.
  constructor(entries, words) {
    const { element } = Fotia;
    this.entries = entries;
    this.words = words;
    this.input = element("input", {
      type: "search",
      placeholder: words.search,
      "aria-label": words.search,
      autocomplete: "off",
      oninput: () => this.find(),
    });
    this.results = element("div", { class: "viewer-results", hidden: true });
    this.root = element("div", { class: "viewer-search", role: "search", onkeydown: (event) => this.onKey(event) }, this.input, this.results);
    document.addEventListener("pointerdown", (event) => {
      if (!this.root.contains(event.target)) this.results.hidden = true;
    });
  }

  find() {
    const { element, fold } = Fotia;
    const wanted = fold(this.input.value.trim());
    this.results.hidden = !wanted;
    this.folded ??= this.entries.map((entry) => fold(entry.name));
    const having = (test) => this.entries.filter((_, place) => test(this.folded[place]));
    const found = new Set([
      ...having((name) => name === wanted),
      ...having((name) => name.startsWith(wanted)),
      ...having((name) => name.includes(wanted)),
    ]);
    const buttons = [...found].slice(0, Fotia.Search.MOST_RESULTS).map((entry) =>
      element("button", { type: "button", onclick: () => this.choose(entry) }, entry.name, element("small", {}, entry.detail())),
    );
    Fotia.setChildren(this.results, buttons.length ? buttons : element("p", { role: "status" }, this.words.nothing_found));
  }

  choose(entry) {
    this.results.hidden = true;
    this.input.value = entry.name;
    entry.choose();
  }

  onKey(event) {
    const buttons = this.results.hidden ? [] : [...this.results.querySelectorAll("button")];
    const stops = [this.input, ...buttons];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(document.activeElement) + step]?.focus();
    } else if (event.key === "Enter" && event.target === this.input) {
      buttons[0]?.click();
    } else if (event.key === "Escape") {
      this.results.hidden = true;
      this.input.focus();
    }
  }
};
