// Repairs to the theme.
"use strict";

// On a phone, the drawer of a page's contents closes once a section is chosen.
document.addEventListener("click", ({ target }) => {
  target.closest("a[href*='#']")?.closest("dialog")?.close();
});

// A phone shows a table as blocks, with the headings in the cells, if its rows are long.
document.addEventListener("DOMContentLoaded", () => {
  const length = (cell) => cell.textContent.trim().length;
  for (const table of document.querySelectorAll("article table.table:has(thead)")) {
    const [head, ...rows] = [...table.rows].map((row) => [...row.cells]);
    const longest = head.map((_, i) => Math.max(...rows.map((row) => length(row[i]))));
    if (longest.reduce((a, b) => a + b) < 70 && head.length < 4) continue;
    table.classList.add("hg-stacked");
    for (const cell of head.length > 2 ? rows.flatMap((row) => row.slice(1)) : []) {
      const heading = head[cell.cellIndex].textContent.trim();
      if (heading && length(cell)) cell.dataset.heading = heading.replace(/\\[()]/g, "");
      cell.classList.toggle("hg-short", longest[cell.cellIndex] < 20);
    }
  }
});

// A line never starts with the punctuation that follows a formula.
document.addEventListener("DOMContentLoaded", () => {
  for (const maths of document.querySelectorAll("article span.math")) {
    const next = maths.nextSibling;
    const mark = next?.nodeType === Node.TEXT_NODE && next.data.match(/^[.,;:)]+/)?.[0];
    if (!mark) continue;
    next.deleteData(0, mark.length);
    maths.append(mark);
  }
});

// Paper is white, so a page prints in the light theme.
{
  const root = document.documentElement.dataset;
  let onScreen;
  addEventListener("beforeprint", () => ([onScreen, root.theme] = [root.theme, "light"]));
  addEventListener("afterprint", () => (root.theme = onScreen));
}

// A search result quotes the prose, and not the code, the parameters or the page's own contents.
document.addEventListener("DOMContentLoaded", () => {
  if (typeof Search === "undefined") return;
  const textOf = Search.htmlToText;
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    const unquoted = "#jb-print-docs-body, .hg-run, .hg-files, .cell_input, summary, div.math";
    for (const part of page.querySelectorAll(unquoted)) part.remove();
    for (const maths of page.querySelectorAll("span.math")) {
      maths.textContent = maths.textContent.replace(/\\(math\w+|[(),!])|[\\_{}]/g, "");
    }
    const main = page.querySelector("article").outerHTML;
    return textOf(`<main role="main">${main}</main>`, anchor);
  };
});
