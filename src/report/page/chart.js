/* Draws a figure against size, on a logarithmic axis of size, and has the axes that all charts share. */
"use strict";
/* exported drawChart, makeRateAxis, makeDivergenceAxis */

const PLOT_MARGIN = { left: 62, right: 18, top: 18, bottom: 48 };
const MAX_LABELS = 60;

function addShape(parent, tag, attributes, text = "") {
    const shape = document.createElementNS(parent.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    shape.textContent = text;
    return parent.appendChild(shape);
}

/* The range of the values with some room around it, and a function from there onto from..to. */
function makeAxis(values, leastRoom, from, to) {
    const least = values.reduce((a, b) => Math.min(a, b));
    const most = values.reduce((a, b) => Math.max(a, b));
    const room = Math.max(0.08 * (most - least), leastRoom);
    const low = least - room;
    const high = most + room;
    return { low, high, from, to, place: (value) => from + ((value - low) / (high - low)) * (to - from) };
}

function linearTicks(low, high, wanted) {
    const power = 10 ** Math.floor(Math.log10((high - low) / wanted));
    const step = [1, 2, 5, 10].map((m) => m * power).find((s) => (high - low) / s <= wanted);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/* low and high are logarithms. */
function logTicks(low, high, wanted) {
    if (high - low < 1) return linearTicks(10 ** low, 10 ** high, Math.min(wanted, 8));
    const multiples = 3 * (high - low) <= wanted ? [1, 2, 5] : [1];
    const ticks = [];
    for (let power = Math.floor(low); power <= high; power++) ticks.push(...multiples.map((m) => m * 10 ** power));
    return ticks.filter((tick) => Math.log10(tick) >= low && Math.log10(tick) <= high);
}

/* Each axis also has a label and ticks. */
function drawAxes(svg, x, y) {
    const tidy = (tick) => {
        const [unit, suffix] = tick >= 1e6 ? [1e6, "M"] : tick >= 1e3 ? [1e3, "k"] : [1, ""];
        return Number((tick / unit).toPrecision(6)) + suffix;
    };
    for (const tick of x.ticks) {
        const at = x.place(tick);
        addShape(svg, "line", { class: "grid", x1: at, x2: at, y1: y.from, y2: y.to });
        addShape(svg, "text", { x: at, y: y.from + 17, "text-anchor": "middle" }, tidy(tick));
    }
    for (const tick of y.ticks) {
        const at = y.place(tick);
        addShape(svg, "line", { class: "grid", x1: x.from, x2: x.to, y1: at, y2: at });
        addShape(svg, "text", { x: x.from - 6, y: at + 4, "text-anchor": "end" }, tidy(tick));
    }
    addShape(svg, "text", { x: (x.from + x.to) / 2, y: y.from + 37, "text-anchor": "middle" }, x.label);
    const upright = `translate(14 ${(y.from + y.to) / 2}) rotate(-90)`;
    addShape(svg, "text", { transform: upright, "text-anchor": "middle" }, y.label);
}

/* A value that is not above zero goes to the axis's start. */
function makeLogAxis(values, from, to, label, nTicks) {
    const axis = makeAxis(values.map(Math.log10), 0.1, from, to);
    const place = (value) => axis.place(Math.max(Math.log10(Math.max(value, 0)), axis.low));
    return { ...axis, place, label, ticks: logTicks(axis.low, axis.high, nTicks) };
}

/* The points, smallest first, that have a better figure than every smaller one. */
function findFrontier(points) {
    const frontier = [];
    const badness = (point) => point.measure.sign * point.average;
    for (const point of [...points].sort((a, b) => a.size - b.size || badness(a) - badness(b))) {
        if (!frontier.length || badness(point) < badness(frontier[frontier.length - 1])) frontier.push(point);
    }
    return frontier;
}

const boxesOverlap = (a, b) => a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;

/* Names the point on the first side that is free, or not at all. taken lists the boxes in use. */
function drawLabel(point, taken, x) {
    const label = addShape(point.group, "text", {}, point.name);
    const width = label.getComputedTextLength();
    const [before, middle, after] = [-width - 8, -width / 2, 8];
    const sides = point.isBest /* The frontier runs from upper left to lower right. */
        ? [[before, 2], [after, -16], [middle, 9], [after, 4]]
        : [[after, -6], [before, -6], [middle, -19], [middle, 7]];
    const fits = (side) => side.left >= x.from && side.right <= x.to + PLOT_MARGIN.right - 4;
    const box = sides
        .map(([dx, dy]) => [point.x + dx, point.y + dy])
        .map(([left, top]) => ({ left, top, right: left + width, bottom: top + 12 }))
        .find((side) => fits(side) && !taken.some((other) => boxesOverlap(side, other)));
    if (!box) return label.remove();
    label.setAttribute("x", box.left);
    label.setAttribute("y", box.bottom - 2);
    taken.push(box);
}

function drawPoint(svg, point, y) {
    point.group = addShape(svg, "g", { class: point.isBest ? "point best" : "point" });
    addShape(point.group, "title", {}, `${point.name}: ${Number(point.average.toPrecision(5))} at ${point.size}`);
    if (point.margin) {
        const [y1, y2] = [y.place(point.average - point.margin), y.place(point.average + point.margin)];
        addShape(point.group, "line", { x1: point.x, x2: point.x, y1, y2 });
    }
    addShape(point.group, "circle", { cx: point.x, cy: point.y, r: point.isBest ? 5.5 : 4.5 });
}

function makeRateAxis(models, from, to) {
    const rates = models.flatMap((m) => [m.average - (m.margin || 0), m.average + (m.margin || 0)]);
    const axis = makeAxis(rates, 0.002 * rates[1] + 1e-6, from, to);
    return { ...axis, label: models[0].measure.label, ticks: linearTicks(axis.low, axis.high, 8) };
}

function makeDivergenceAxis(models, from, to) {
    const values = models.flatMap((m) => [m.average, m.average + (m.margin || 0)]);
    return makeLogAxis(values, from, to, "KL divergence (nats per token)", 9);
}

/* Each model has a name, a measure, a size, an average and a margin, which may be NaN. makeY is one of those two. */
function drawChart(svg, models, sizeLabel, makeY) {
    const { width, height } = svg.getBoundingClientRect();
    const [left, right] = [PLOT_MARGIN.left, width - PLOT_MARGIN.right];
    const x = makeLogAxis(models.map((m) => m.size), left, right, sizeLabel, Math.max(4, (right - left) / 70));
    const y = makeY(models, height - PLOT_MARGIN.bottom, PLOT_MARGIN.top);
    const points = models.map((m) => ({ ...m, x: x.place(m.size), y: y.place(m.average) }));
    const frontier = findFrontier(points);
    frontier.forEach((point) => (point.isBest = true));

    svg.replaceChildren();
    drawAxes(svg, x, y);
    addShape(svg, "polyline", { class: "frontier", points: frontier.map((p) => `${p.x},${p.y}`).join(" ") });
    const others = points.filter((point) => !point.isBest);
    [...others, ...frontier].forEach((point) => drawPoint(svg, point, y));
    const taken = points.map((p) => ({ left: p.x - 5, right: p.x + 5, top: p.y - 5, bottom: p.y + 5 }));
    [...frontier, ...others].slice(0, MAX_LABELS).forEach((point) => drawLabel(point, taken, x));
}
