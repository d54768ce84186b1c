// The menu above the rows narrows them to one check. The address keeps the choice.
addEventListener("DOMContentLoaded", () => {
  const menu = document.getElementById("only");
  if (!menu) return;
  const table = document.querySelector(".records");
  const [header, ...rows] = [...table.rows].map((element) => ({ element, cells: [...element.cells] }));

  function markRow({ element, cells }, check) {
    for (const cell of cells.filter((each) => each.dataset.fails)) {
      cell.classList.toggle("violation", !check || JSON.parse(cell.dataset.fails).includes(check));
    }
    const reasons = [...element.querySelectorAll("[data-check]")];
    for (const reason of reasons) reason.hidden = Boolean(check) && reason.dataset.check !== check;
    element.hidden = reasons.every((reason) => reason.hidden);
  }

  // The key, the columns with a marked cell, the others that these rows hold, and the reasons.
  function arrangeColumns() {
    const shown = rows.filter(({ element }) => !element.hidden);
    const anyCell = (index, selector) => shown.some(({ cells }) => cells[index].matches(selector));
    const columns = header.cells.map((cell, index) => {
      if (cell.matches(".why")) return { index, rank: 3 };
      if (!cell.matches("[data-movable]")) return { index, rank: 0 };
      return { index, rank: anyCell(index, ".violation") ? 1 : 2, isEmpty: !anyCell(index, ":not(.unread)") };
    });
    const kept = columns.filter(({ isEmpty }) => !isEmpty).sort((one, other) => one.rank - other.rank);
    for (const { element, cells } of [header, ...rows]) {
      element.replaceChildren(...kept.map(({ index }) => cells[index]));
    }
  }

  function narrow() {
    for (const row of rows) markRow(row, menu.value);
    arrangeColumns();
    table.parentElement.scrollTo(0, 0);
    document.getElementById("row-count").textContent = menu.selectedOptions[0].dataset.count;
  }

  menu.addEventListener("change", () => {
    const address = new URL(location);
    address.searchParams.set("check", menu.value);
    history.replaceState(null, "", address);
    narrow();
  });

  const chosen = new URL(location).searchParams.get("check");
  if (chosen && [...menu.options].some(({ value }) => value === chosen)) {
    menu.value = chosen;
    narrow();
  }
});
