// Runs once for each table that is drawn. A header sorts up, then down, then back to the page's order.
{
  const table = document.currentScript.parentElement.querySelector("table");
  const headers = [...table.tHead.rows[0].cells];
  const rows = [...table.tBodies[0].rows];
  const words = new Intl.Collator([], { numeric: true });
  // A live page draws its tables anew, so the order is kept outside them.
  const orders = (window.tableOrders ??= new Map());
  const name = location.pathname + table.tHead.textContent;

  const sort = () => {
    const { column = 0, sign = 0 } = orders.get(name) ?? {};
    const compare = (...pair) => {
      const [a, b] = pair.map((row) => row.cells[column]);
      const [x, y] = [a.dataset.figure, b.dataset.figure];
      if (x && y) return sign * (x - y);
      // Cells without a figure come last in both directions.
      return !x - !y || sign * words.compare(a.textContent, b.textContent);
    };
    table.tBodies[0].append(...(sign ? [...rows].sort(compare) : rows));
    for (const header of headers) header.removeAttribute("aria-sort");
    if (sign) headers[column].setAttribute("aria-sort", sign === 1 ? "ascending" : "descending");
  };

  headers.forEach((header, column) => {
    header.onclick = () => {
      const next = { ascending: -1, descending: 0 }[header.getAttribute("aria-sort")] ?? 1;
      orders.set(name, { column, sign: next });
      sort();
    };
  });
  sort();
}
