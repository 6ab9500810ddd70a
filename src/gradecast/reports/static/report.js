"use strict";
(async () => {
  // A list shorter than this needs no search box. Printing takes in up to PRINT_ROWS of the rows in view.
  const FEW_ROWS = 12, PRINT_ROWS = 500;

  async function unpack(id) {
    const packed = atob(document.getElementById(id).textContent);
    const bytes = new Uint8Array(packed.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = packed.charCodeAt(i);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  }

  function make(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  const {listings, charts, words, tones} = JSON.parse(await unpack("report-data"));
  const searches = {};

  function enliven({name, rows, page_rows: pageRows, columns}) {
    const root = document.getElementById("listing-" + name);
    const shown = columns.filter(column => column.shown);
    const cell = (column, row) => column.texts[column.codes[row]];
    const search = make("input", {type: "search", placeholder: words.search, ariaLabel: words.search, oninput: () => refilter()});
    const count = make("span", {role: "status"});
    const back = make("button", {onclick: () => turn(-1)}, words.previous);
    const forth = make("button", {onclick: () => turn(1)}, words.next);
    const menus = columns.filter(column => column.menu).map(column => ({
      column,
      select: make("select", {ariaLabel: column.heading, onchange: () => refilter()},
        make("option", {value: ""}, words.all.replace("#", () => column.heading)),
        ...column.texts.flatMap((text, code) => text ? [make("option", {value: code}, text)] : [])),
    }));
    let order = Array.from({length: rows}, (_, row) => row), visible = order, page = 0, exact = null;

    function refilter(only = null) {
      exact = only;
      visible = order;
      for (const {column, select} of menus) {
        if (select.value !== "") visible = visible.filter(row => column.codes[row] === +select.value);
      }
      if (exact) visible = visible.filter(row => cell(exact, row) === search.value);
      else for (const word of search.value.toLowerCase().split(/\s+/).filter(Boolean)) {
        const hits = shown.map(column => column.texts.map(text => text.toLowerCase().includes(word)));
        visible = visible.filter(row => shown.some((column, i) => hits[i][column.codes[row]]));
      }
      page = 0;
      draw();
    }

    function turn(step) {
      page += step;
      draw();
    }

    function drawCell(column, row) {
      const text = cell(column, row), follow = searches[column.link];
      const className = `c-${column.name} ${column.numeric ? "number" : ""} ${column.tones ? tones[column.tones[row]] : ""}`;
      const td = make("td", {className}, follow ? make("button", {onclick: () => follow(column.name, text)}, text) : text);
      td.dataset.heading = column.heading;
      return td;
    }

    function draw(first = page * pageRows, size = pageRows) {
      const some = visible.slice(first, first + size);
      root.querySelector("tbody").replaceChildren(...some.map(row => make("tr", {}, ...shown.map(column => drawCell(column, row)))));
      const figures = [first + 1, first + some.length, visible.length].map(number => number.toLocaleString("en"));
      count.textContent = some.length ? words.showing.replace(/#/g, () => figures.shift()) : words.no_match;
      back.disabled = page === 0;
      forth.disabled = first + size >= visible.length;
    }

    function download() {
      const safe = text => /^\s*[=+\-@＝＋－＠]/.test(text) && isNaN(text) ? "'" + text : text;
      const line = texts => texts.map(text => `"${safe(text).replace(/"/g, '""')}"`).join(",") + "\r\n";
      const lines = [line(shown.map(column => column.heading))].concat(visible.map(row => line(shown.map(column => cell(column, row)))));
      make("a", {href: URL.createObjectURL(new Blob(["\ufeff", lines.join("")], {type: "text/csv"})), download: name + ".csv"}).click();
    }

    const headers = [...root.querySelectorAll("th")];
    headers.forEach((header, i) => header.replaceChildren(make("button", {onclick() {
      const {codes, numeric} = shown[i];
      const falling = header.getAttribute("aria-sort") ? header.getAttribute("aria-sort") === "ascending" : numeric;
      headers.forEach(other => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", falling ? "descending" : "ascending");
      order.sort((a, b) => (falling ? codes[b] - codes[a] : codes[a] - codes[b]) || a - b);
      refilter(exact);
    }}, header.textContent)));

    if (rows > FEW_ROWS) {
      root.prepend(make("div", {className: "tools"}, search, ...menus.map(menu => menu.select), make("button", {onclick: download}, words.export)));
      root.append(make("div", {className: "pager"}, count, back, forth));
      searches[name] = (columnName, text) => {
        menus.forEach(menu => { menu.select.value = ""; });
        search.value = text;
        refilter(columns.find(column => column.name === columnName));
        root.closest("section").scrollIntoView();
      };
    }
    addEventListener("beforeprint", () => draw(0, visible.length <= PRINT_ROWS ? PRINT_ROWS : Math.max(pageRows, PRINT_ROWS / 10)));
    addEventListener("afterprint", () => draw());
    return draw;
  }

  listings.map(enliven).forEach(draw => draw());
  document.body.dataset.lists = "ready";

  // Starting Plotly holds the page up for a moment, so it waits until a chart is near or the page is printed.
  const plotly = charts.length ? await unpack("report-plotly") : "";
  const watcher = new IntersectionObserver(seen => seen.some(entry => entry.isIntersecting) && drawCharts(), {rootMargin: "400px"});
  async function drawCharts() {
    watcher.disconnect();
    removeEventListener("beforeprint", drawCharts);
    document.head.append(make("script", {textContent: plotly}));
    await Promise.all(charts.map((chart, number) => Plotly.newPlot("chart-" + number, chart)));
    document.body.dataset.charts = "ready";
  }
  document.querySelectorAll(".chart").forEach(chart => watcher.observe(chart));
  if (charts.length) addEventListener("beforeprint", drawCharts);
  else document.body.dataset.charts = "ready";
})();
