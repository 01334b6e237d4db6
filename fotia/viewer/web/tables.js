// Makes a table sort and filter. A long one shows its first rows, and says how many there are.
// A cell sorts by its `data-value` if its column's heading has the class "number", and else by its text.
Fotia.Table = class {
  static FIRST_ROWS = 15;
  static FEWEST_TO_FILTER = 8;

  constructor(table, words) {
    const { element } = Fotia;
    this.words = words;
    this.body = table.tBodies[0];
    this.rows = [...this.body.rows];
    this.headings = [...table.tHead.rows[0].cells];
    this.showsAll = false;
    const label = table.getAttribute("aria-label");
    this.filter = element("input", { type: "search", placeholder: words.filter, "aria-label": `${words.filter}: ${label}`, oninput: () => this.show() });
    this.count = element("span", { role: "status" });
    this.more = element("button", { type: "button", onclick: () => this.toggleAll() });
    this.foot = element("div", { class: "table-foot" }, this.count, this.more);
    this.headings.forEach((heading, column) => {
      if (heading.classList.contains("unsorted")) return;
      heading.replaceChildren(element("button", { type: "button", onclick: () => this.sort(column) }, [...heading.childNodes]));
    });
    const box = table.parentElement;
    if (this.rows.length >= Fotia.Table.FEWEST_TO_FILTER) box.before(element("div", { class: "table-head" }, this.filter));
    box.after(this.foot);
    this.show();
  }

  sort(column) {
    const heading = this.headings[column];
    const isNumber = heading.classList.contains("number");
    const before = heading.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : isNumber;
    for (const other of this.headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
    const sign = descending ? -1 : 1;
    const byText = (a, b) => sign * collator.compare(a.textContent, b.textContent);
    const byValue = (a, b) => {
      const [first, second] = [a, b].map((cell) => parseFloat(cell.dataset.value));
      // Cells without a value come last either way.
      if (isNaN(first) || isNaN(second)) return Number(isNaN(first)) - Number(isNaN(second));
      return sign * (first - second);
    };
    const compare = isNumber ? byValue : byText;
    this.rows.sort((a, b) => compare(a.cells[column], b.cells[column]));
    this.body.append(...this.rows);
    this.show();
  }

  toggleAll() {
    this.showsAll = !this.showsAll;
    this.show();
  }

  // The row with this `data-key` is marked, and shown wherever it stands.
  select(key) {
    for (const row of this.rows) row.classList.toggle("selected", row.dataset.key === key);
    this.show();
  }

  show() {
    const wanted = Fotia.fold(this.filter.value.trim());
    const matches = (row) => !wanted || [...row.cells].some((cell) => Fotia.fold(cell.textContent).includes(wanted));
    let matching = 0;
    let shown = 0;
    for (const row of this.rows) {
      row.hidden = !matches(row);
      if (row.hidden) continue;
      matching++;
      const isFolded = !this.showsAll && matching > Fotia.Table.FIRST_ROWS && !row.classList.contains("selected");
      // A class, because a printed page shows folded rows too.
      row.classList.toggle("folded", isFolded);
      if (!isFolded) shown++;
    }
    const total = this.rows.length;
    this.count.textContent = shown < total ? Fotia.fill(this.words.rows_shown, { shown, total }) : "";
    this.more.hidden = matching <= Fotia.Table.FIRST_ROWS;
    this.more.textContent = this.showsAll ? this.words.show_fewer : Fotia.fill(this.words.show_all, { total: matching });
  }
};
