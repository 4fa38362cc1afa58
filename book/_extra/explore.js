// Draws the figure of explore.md from HG_GRID, which analysis/publishing/explorer.py computes.
"use strict";
(() => {
  const grid = HG_GRID;
  const figure = document.getElementById("explorer");
  const part = (name) => document.getElementById(`explorer-${name}`);
  const sliders = { length: part("length"), amplitude: part("amplitude") };
  const margin = { left: 52, right: 10, top: 8, bottom: 42 };
  const NOWHERE = { i: 0, j: 0, fit: { lnL: -Infinity } };
  const shades = [0.5, 2, 4.5, 12.5];

  function add(parent, tag, attributes, text = "") {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    return parent.appendChild(node);
  }

  // Empties the picture and sizes it in screen pixels, so that text stays legible on a phone.
  function axes(svg, height, across, up) {
    const width = svg.getBoundingClientRect().width;
    const w = width - margin.left - margin.right;
    const h = height - margin.top - margin.bottom;
    svg.replaceChildren();
    svg.setAttribute("height", height);
    const x = (value) => (w * value) / across.end;
    const y = (value) => h - (h * value) / up.end;
    const frame = add(svg, "g", { transform: `translate(${margin.left} ${margin.top})` });
    const area = add(frame, "svg", { width: w, height: h });
    add(frame, "rect", { class: "frame", width: w, height: h });
    for (const [value, label] of across.ticks) {
      add(frame, "path", { class: "frame", d: `M${x(value)} ${h}v4` });
      add(frame, "text", { x: x(value), y: h + 18 }, label);
    }
    for (const [value, label] of up.ticks) {
      add(frame, "path", { class: "frame", d: `M0 ${y(value)}h-4` });
      add(frame, "text", { class: "left", x: -7, y: y(value) + 4 }, label);
    }
    add(frame, "text", { x: w / 2, y: h + 36 }, across.label);
    add(frame, "text", { transform: `translate(-40 ${h / 2}) rotate(-90)` }, up.label);
    return { area, x, y };
  }

  function linear(label, end) {
    const decade = 10 ** Math.floor(Math.log10(end / 6));
    const step = decade * [1, 2, 5, 10].find((factor) => end / (factor * decade) <= 6);
    const values = Array.from({ length: Math.floor(end / step) + 1 }, (_, i) => i * step);
    return { label, end, ticks: values.map((value) => [value, +value.toPrecision(3)]) };
  }

  function cells(label, values) {
    const every = values.length > 8 ? 3 : 1;
    const ticks = values.map((value, i) => [i + 0.5, +value.toPrecision(2)]).filter((_, i) => i % every === 0);
    return { label, end: values.length, ticks };
  }

  const withUnit = (label) => (grid.unit ? `${label} [${grid.unit}]` : label);

  function drawBand(fit) {
    const height = Math.min(320, 0.72 * part("band").getBoundingClientRect().width);
    const scales = [linear("z", grid.z.at(-1)), linear(withUnit("H(z)"), grid.top)];
    const { area, x, y } = axes(part("band"), height, ...scales);
    const edge = (sigmas) =>
      grid.z.map((z, i) => `${x(z)},${y(grid.step * (fit.mean[i] + sigmas * fit.std[i]))}`);
    for (const [z, value, error] of grid.data) {
      add(area, "path", { class: "datum", d: `M${x(z)} ${y(value - error)}V${y(value + error)}` });
      add(area, "circle", { class: "datum", cx: x(z), cy: y(value), r: 2 });
    }
    if (!fit) return;
    for (const sigmas of [2, 1]) {
      const points = [...edge(sigmas), ...edge(-sigmas).reverse()].join(" ");
      add(area, "polygon", { class: "band", points });
    }
    add(area, "polyline", { class: "mean", points: edge(0).join(" ") });
  }

  function drawMap(points, chosen) {
    const scales = [cells("length l", kernel().lengths), cells("amplitude A", kernel().amplitudes)];
    const { area, x, y } = axes(part("map"), 190, ...scales);
    const box = ({ i, j }) => ({ x: x(i), y: y(j + 1), width: x(1), height: y(0) - y(1) });
    const peak = highest(points).fit.lnL;
    for (const point of points) {
      const depth = shades.filter((drop) => peak - point.fit.lnL <= drop).length;
      const opacity = 0.9 * (depth / shades.length) ** 1.5;
      const cell = add(area, "rect", { class: "shade", "fill-opacity": opacity, ...box(point) });
      cell.addEventListener("click", () => moveTo(point));
    }
    add(area, "rect", { class: "chosen", ...box(chosen) });
  }

  const kernel = () => grid.kernels[part("kernels").querySelector(":checked").value];
  const kernelPoints = () =>
    kernel().fits.flatMap((row, i) => row.flatMap((fit, j) => (fit ? { i, j, fit } : [])));

  const highest = (points) =>
    points.reduce((a, b) => (b.fit.lnL > a.fit.lnL ? b : a), NOWHERE);

  function moveTo({ i, j }) {
    sliders.length.value = i;
    sliders.amplitude.value = j;
    update();
  }

  function update() {
    const [i, j] = [sliders.length.valueAsNumber, sliders.amplitude.valueAsNumber];
    const { fits, lengths, amplitudes, alpha, colour } = kernel();
    const fit = fits[i][j];
    part("h0").value = fit ? `${fit.H0} ${grid.unit}` : "–";
    part("lnl").value = fit ? fit.lnL.toFixed(3).replace("-", "−") : "beyond double precision";
    part("alpha").textContent = alpha ? `α = ${+alpha.toPrecision(3)}` : "";
    for (const [name, exact] of [["length", lengths[i]], ["amplitude", amplitudes[j]]]) {
      const value = +exact.toPrecision(4);
      part(`${name}-value`).value = value;
      sliders[name].setAttribute("aria-valuetext", value);
    }
    figure.style.setProperty("--curve", colour);
    drawBand(fit);
    drawMap(kernelPoints(), { i, j });
  }

  for (const value of Object.keys(grid.kernels)) {
    const checked = value === "m52" || !part("kernels").querySelector(":checked");
    const choice = { type: "radio", name: "kernel", value, checked };
    const label = part("kernels").appendChild(document.createElement("label"));
    label.append(Object.assign(document.createElement("input"), choice), value.toUpperCase());
  }
  part("name").textContent = grid.name;
  sliders.length.max = kernel().lengths.length - 1;
  sliders.amplitude.max = kernel().amplitudes.length - 1;
  const toHighest = () => moveTo(highest(kernelPoints()));
  part("best").addEventListener("click", toHighest);
  figure.addEventListener("input", update);
  // After Back, a browser puts the controls as they were, with no event from them.
  addEventListener("pageshow", () => setTimeout(update));
  new ResizeObserver(update).observe(part("kernels").parentElement);
  toHighest();
})();
