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

/* A point without a margin breaks the band. */
function drawBand(group, points, x, y) {
    const stretches = [[]];
    for (const point of points) {
        if (isNaN(point.band)) stretches.push([]);
        else stretches.at(-1).push(point);
    }
    for (const stretch of stretches.filter((s) => s.length > 1)) {
        const edge = (side) => stretch.map((p) => `${x.place(p.step)},${y.place(p.rate + side * p.band)}`);
        addShape(group, "polygon", { class: "band", points: [...edge(1), ...edge(-1).reverse()].join(" ") });
    }
}

function drawRun(svg, { points, best, colour }, x, y) {
    const group = addShape(svg, "g", { class: `run colour-${colour}` });
    drawBand(group, points, x, y);
    addShape(group, "polyline", { points: points.map((p) => `${x.place(p.step)},${y.place(p.rate)}`).join(" ") });
    for (const point of points.length > MAX_DOTS ? points.filter((p) => p === best) : points) {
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

const withRates = (models, panel) =>
    models.map((model) => ({ ...model, rate: panel.rateOf(model) })).filter((model) => isFinite(model.rate));

/* The best is that of the whole run, whatever the filters hide. */
function makeCurve(line, panel) {
    const rated = withRates(line.models, panel);
    const best = rated.reduce((a, b) => (a.measure.sign * (b.rate - a.rate) < 0 ? b : a), rated[0]);
    for (const point of rated) point.band = panel.bandOf(point, best);
    return { colour: line.colour, best, points: rated.filter((point) => !point.row.hidden) };
}

function drawPanel(svg, lines, others, panel) {
    const curves = lines.map((line) => makeCurve(line, panel)).filter((curve) => curve.points.length);
    const levels = withRates(others, panel).sort((a, b) => a.measure.sign * (a.rate - b.rate)).slice(0, MAX_LEVELS);
    const points = curves.flatMap((curve) => curve.points);
    if (!points.length) return;
    const { width, height } = svg.getBoundingClientRect();
    const x = makeAxis(points.map((p) => p.step), 0.5, PLOT_MARGIN.left, width - PLOT_MARGIN.right);
    const rates = [...points, ...levels].flatMap((p) => [p.rate - (p.band || 0), p.rate + (p.band || 0)]);
    const y = makeAxis(rates, 0.002 * rates[0] + 1e-6, height - PLOT_MARGIN.bottom, PLOT_MARGIN.top);
    const steps = linearTicks(Math.max(x.low, 0), x.high, Math.max(3, (x.to - x.from) / 65)).filter(Number.isInteger);
    const rateAxis = { ...y, label: points[0].measure.shortLabel, ticks: linearTicks(y.low, y.high, 6) };
    drawAxes(svg, { ...x, label: "Step", ticks: steps }, rateAxis);
    drawLevels(svg, levels, x, y);
    curves.forEach((curve) => drawRun(svg, curve, x, y));
}

/* runs is from findRuns(), and shown the models that pass the filters. Each panel has a title, a rateOf(model) and a
 * bandOf(model, best). */
function drawCurves(figure, runs, shown, panels) {
    const lines = [...runs]
        .map(([name, models], i) => ({ name, colour: i % N_RUN_COLOURS, models }))
        .filter((line) => line.models.some((model) => !model.row.hidden));
    const others = shown.filter((model) => !model.isBaseline && !(runs.has(model.run) && !isNaN(model.step)));
    figure.hidden = !lines.length || !panels.length;
    if (figure.hidden) return;
    figure.querySelector(".key").replaceChildren(
        ...lines.map(({ name, colour }) =>
            Object.assign(document.createElement("li"), { className: `colour-${colour}`, textContent: name || "Run" })),
    );
    const grid = figure.querySelector(".panels");
    grid.replaceChildren(...panels.map(() => document.getElementById("panel").content.cloneNode(true)));
    panels.forEach((panel, i) => {
        grid.children[i].querySelector("h4").textContent = panel.title;
        drawPanel(grid.children[i].querySelector("svg"), lines, others, panel);
    });
    const isPaired = lines.some((line) => line.models.some((model) => model.isPaired));
    figure.querySelector(".paired").hidden = !isPaired || !figure.querySelector(".band");
    figure.querySelector(".unpaired").hidden = isPaired || !figure.querySelector(".band");
}
