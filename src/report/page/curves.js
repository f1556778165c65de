/* Draws the rate against the training step: a panel for each dataset, and a line for each run. */
"use strict";
/* global addShape, makeAxis, linearTicks, drawAxes, PLOT_MARGIN */
/* exported findRuns, drawCurves */

const N_RUN_COLOURS = 6;
const MAX_LEVELS = 6;
const MAX_DOTS = 40;

/* A Map from each run that has two checkpoints or more to those, in the order of their steps. */
function findRuns(models) {
    const runs = new Map();
    for (const model of models.filter((m) => !isNaN(m.step)).sort((a, b) => a.step - b.step)) {
        if (!runs.has(model.run)) runs.set(model.run, []);
        runs.get(model.run).push(model);
    }
    return new Map([...runs].filter(([, checkpoints]) => checkpoints.length > 1));
}

function drawRun(svg, points, colour, x, y) {
    const group = addShape(svg, "g", { class: `run colour-${colour}` });
    addShape(group, "polyline", { points: points.map((p) => `${x.place(p.step)},${y.place(p.rate)}`).join(" ") });
    const best = points.reduce((a, b) => (a.measure.sign * (b.rate - a.rate) < 0 ? b : a));
    for (const point of points.length > MAX_DOTS ? [best] : points) {
        const at = { cx: x.place(point.step), cy: y.place(point.rate) };
        const dot = addShape(group, "circle", point === best ? { ...at, r: 5, class: "lowest" } : { ...at, r: 2.5 });
        addShape(dot, "title", {}, `${point.name}: ${point.rate.toFixed(3)}% at step ${point.step}`);
    }
}

/* A level that would run into the one before it goes unnamed, but for its tooltip. */
function drawLevels(svg, levels, x, y) {
    let lastNamed = Infinity;
    for (const level of levels) {
        const at = y.place(level.rate);
        const group = addShape(svg, "g", { class: "level" });
        addShape(group, "title", {}, `${level.name}: ${level.rate.toFixed(3)}%`);
        addShape(group, "line", { x1: x.from, x2: x.to, y1: at, y2: at });
        if (Math.abs(lastNamed - at) < 12) continue;
        const isLow = at > (y.from + y.to) / 2; /* Curves fall, and leave the lower left and the upper right free. */
        const side = isLow ? { x: x.from } : { x: x.to, "text-anchor": "end" };
        addShape(group, "text", { ...side, y: at - 4 }, level.name);
        lastNamed = at;
    }
}

function drawPanel(svg, lines, others, rateOf) {
    const rated = (models) => models.map((m) => ({ ...m, rate: rateOf(m) })).filter((m) => isFinite(m.rate));
    const curves = lines.map((line) => ({ ...line, points: rated(line.models) })).filter((c) => c.points.length);
    const levels = rated(others).sort((a, b) => a.measure.sign * (a.rate - b.rate)).slice(0, MAX_LEVELS);
    const points = curves.flatMap((curve) => curve.points);
    if (!points.length) return;
    const { width, height } = svg.getBoundingClientRect();
    const x = makeAxis(points.map((p) => p.step), 0.5, PLOT_MARGIN.left, width - PLOT_MARGIN.right);
    const rates = [...points, ...levels].map((p) => p.rate);
    const y = makeAxis(rates, 0.002 * rates[0] + 1e-6, height - PLOT_MARGIN.bottom, PLOT_MARGIN.top);
    const steps = linearTicks(Math.max(x.low, 0), x.high, Math.max(3, (x.to - x.from) / 65)).filter(Number.isInteger);
    const rateAxis = { ...y, label: points[0].measure.shortLabel, ticks: linearTicks(y.low, y.high, 6) };
    drawAxes(svg, { ...x, label: "Step", ticks: steps }, rateAxis);
    drawLevels(svg, levels, x, y);
    curves.forEach((curve) => drawRun(svg, curve.points, curve.colour, x, y));
}

/* runs is from findRuns(), and shown the models that pass the filters. Each panel has a title and a rateOf(model). */
function drawCurves(figure, runs, shown, panels) {
    const isShown = new Set(shown);
    const lines = [...runs]
        .map(([name, models], i) => ({ name, colour: i % N_RUN_COLOURS, models: models.filter((m) => isShown.has(m)) }))
        .filter((line) => line.models.length);
    const others = shown.filter((model) => !model.isBaseline && !(runs.has(model.run) && !isNaN(model.step)));
    figure.hidden = !lines.length || !panels.length;
    if (figure.hidden) return;
    figure.querySelector(".key").replaceChildren(
        ...lines.map(({ name, colour }) =>
            Object.assign(document.createElement("li"), { className: `colour-${colour}`, textContent: name || "Run" })),
    );
    const grid = figure.querySelector(".panels");
    grid.replaceChildren(...panels.map(() => document.getElementById("panel").content.cloneNode(true)));
    panels.forEach(({ title, rateOf }, i) => {
        grid.children[i].querySelector("h4").textContent = title;
        drawPanel(grid.children[i].querySelector("svg"), lines, others, rateOf);
    });
}
