/* Makes each board's tables sortable and filterable, and ranks anew by the rules of rank.c when datasets are chosen. */
"use strict";
/* global drawChart, makeRateAxis, makeDivergenceAxis, findRuns, drawCurves */

const all = (root, selector) => [...root.querySelectorAll(selector)];
const numberIn = (cell) => Number(cell.dataset.value);
const nameOf = (row) => row.querySelector(".name").textContent;
const fromTemplate = (id) => document.getElementById(id).content.cloneNode(true);
const compareNames = new Intl.Collator("en", { numeric: true }).compare;
const sum = (values) => values.reduce((a, b) => a + b, 0);

/* A figure times its sign is better the lower it is. */
const RATE = { sign: 1, decimals: 3, title: "Compression", label: "Compression rate (%)", shortLabel: "Rate (%)" };
const ACCURACY = { sign: -1, decimals: 2, title: "Accuracy", label: "Accuracy (%)", shortLabel: "Accuracy (%)" };
const measureOf = (table) => (table.matches(".accuracy") ? ACCURACY : RATE);

function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
}

/* Empty cells go last in either direction. */
function sortTable(table) {
    const header = table.querySelector("[aria-sort]");
    if (!header) return;
    const sign = header.getAttribute("aria-sort") === "ascending" ? 1 : -1;
    const byName = (a, b) => sign * compareNames(a.name, b.name);
    const byValue = (a, b) => isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value) || 0;
    const body = table.tBodies[0];
    const column = header.cellIndex;
    const keyed = [...body.rows].map((row) => ({ row, name: nameOf(row), value: numberIn(row.cells[column]) }));
    keyed.sort(header.matches(".model") ? byName : byValue).forEach(({ row }) => body.append(row));
}

function makeSortable(table) {
    const headers = all(table, "thead th");
    for (const header of headers) {
        /* A long name such as danish_news_2025 may wrap after an underscore or a slash. */
        const parts = header.textContent.match(/[^_/]*[_/]?/g).flatMap((part) => [part, element("wbr")]);
        header.replaceChildren(element("button", ...parts.slice(0, -3)));
        header.addEventListener("click", () => {
            const order = header.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
            headers.forEach((other) => other.removeAttribute("aria-sort"));
            header.setAttribute("aria-sort", order);
            sortTable(table);
        });
    }
}

function readModels(table, sizeHeader) {
    return [...table.tBodies[0].rows].map((row, place) => {
        const cells = all(row, ".dataset");
        const averageCell = row.querySelector(".average") || cells[0];
        return {
            row, place, cells, averageCell,
            name: nameOf(row),
            measure: measureOf(table),
            size: sizeHeader ? numberIn(row.cells[sizeHeader.cellIndex]) : NaN,
            average: numberIn(averageCell),
            margin: Number(averageCell.dataset.margin),
            bound: Number(row.dataset.bound),
            pairs: (row.dataset.pairs || "").split(" ").map(parseFloat),
            isPaired: "pairs" in row.dataset,
            step: Number(row.dataset.step),
            run: row.dataset.run,
            isBaseline: "baseline" in row.dataset,
        };
    });
}

/* Datasets with the same text err together, so their margins are first added as they are. */
function marginOfMean(model, chosen, marginOn) {
    const margins = new Map();
    for (const column of chosen) {
        const text = model.cells[column].dataset.text || column;
        margins.set(text, (margins.has(text) ? margins.get(text) : 0) + marginOn(column));
    }
    return Math.hypot(...margins.values()) / chosen.length;
}

function pairedMargin(a, b, chosen) {
    const lower = a.place > b.place ? a : b;
    const start = (Math.abs(a.place - b.place) - 1) * lower.cells.length;
    return marginOfMean(lower, chosen, (column) => lower.pairs[start + column]);
}

const ownMargin = (model) => (isNaN(model.margin) && model.isBaseline ? 0 : model.margin);

function judge(above, below, chosen, hasIntervals) {
    const gap = Math.abs(below.average - above.average);
    const margin = pairedMargin(above, below, chosen);
    if (gap <= Math.max(above.bound, below.bound, 1e-12) * below.average || gap <= margin) return "=";
    return !isNaN(margin) || !hasIntervals || gap > ownMargin(above) + ownMargin(below) ? "" : "?";
}

function showAverage(model, chosen, best, worst) {
    const cell = model.averageCell;
    const scale = model.measure === RATE ? Math.log : (value) => value;
    const shade = (scale(worst) - scale(model.average)) / (scale(worst) - scale(best));
    const { decimals } = model.measure;
    const within = chosen.some((column) => "within" in model.cells[column].dataset) ? "†" : "";
    cell.dataset.value = model.average;
    cell.style.setProperty("--shade", isFinite(shade) && !model.isBaseline ? shade : 0);
    cell.textContent = isNaN(model.average) ? "–" : model.average.toFixed(decimals);
    if (!isNaN(model.margin)) cell.append(" ", element("small", `±${model.margin.toFixed(decimals)}${within}`));
}

function showRank(model, rank, mark) {
    const cell = model.row.querySelector(".rank");
    cell.dataset.value = rank;
    cell.replaceChildren(...(rank ? [rank, element("b", mark)] : ["–"]));
}

/* chosen lists the numbers of the datasets in the average. */
function rankModels(table, models, chosen) {
    for (const model of models) {
        model.average = sum(chosen.map((column) => numberIn(model.cells[column]))) / chosen.length;
        model.margin = marginOfMean(model, chosen, (column) => Number(model.cells[column].dataset.margin));
        showRank(model, NaN);
    }
    const ranked = models.filter((model) => !isNaN(model.average));
    ranked.sort((a, b) => a.measure.sign * (a.average - b.average) || compareNames(a.name, b.name));
    const hasIntervals = table.querySelector(".dataset[data-margin]");
    ranked.forEach((model, i) => showRank(model, i + 1, i ? judge(ranked[i - 1], model, chosen, hasIntervals) : ""));
    const averages = ranked.filter((model) => !model.isBaseline).map((model) => model.average);
    models.forEach((model) => showAverage(model, chosen, averages[0], averages[averages.length - 1]));
    for (const row of table.rows) {
        all(row, ".dataset").forEach((cell, column) => cell.classList.toggle("unchosen", !chosen.includes(column)));
    }
    all(table, ".moved").forEach((cell) => (cell.hidden = chosen.length < models[0].cells.length));
    sortTable(table);
}

/* NaN sets no limit. A decimal comma will do, as a phone's keypad may have no point. */
function readLimit(input) {
    const text = input.value.trim().replace(",", ".");
    input.setAttribute("aria-invalid", isNaN(Number(text)));
    return text ? Number(text) : NaN;
}

/* Hides rows in all of the board's tables, and returns the models that are left. */
function filterModels(board, models) {
    const words = board.querySelector(".name-filter").value.toLowerCase().split(/\s+/);
    const [least, most] = all(board, ".size-filter input").map(readLimit);
    const fits = (size) => (isNaN(least) || size >= least) && (isNaN(most) || size <= most);
    const shown = models.filter((m) => fits(m.size) && words.every((word) => m.name.toLowerCase().includes(word)));
    const names = new Set(shown.map((model) => model.name));
    all(board, "tbody tr").forEach((row) => (row.hidden = !names.has(nameOf(row))));
    return shown;
}

/* Returns a checkbox for each dataset. */
function addControls(board, table, sizeHeader) {
    table.parentElement.before(fromTemplate("controls"));
    all(board, ".size-filter").forEach((label, i) => {
        label.hidden = !sizeHeader;
        if (sizeHeader) label.firstChild.textContent = `${sizeHeader.textContent} ${i ? "up to" : "from"}`;
    });
    const fieldset = board.querySelector("fieldset");
    fieldset.hidden = !table.querySelector(".average");
    return all(table, "thead .dataset").map((header) => {
        const box = Object.assign(element("input"), { type: "checkbox", checked: true, autocomplete: "off" });
        fieldset.append(element("label", box, header.textContent));
        return box;
    });
}

function drawDivergences(table, figure) {
    const files = [...table.tBodies[0].rows].filter((row) => !row.hidden).map((row) => {
        const [size, mean] = all(row, ".figure");
        const margin = Number(mean.dataset.margin);
        return { name: nameOf(row), size: numberIn(size), average: numberIn(mean), margin, measure: RATE };
    });
    const drawn = files.filter((file) => file.size > 0 && file.average > 0);
    figure.hidden = drawn.length < 2;
    if (!figure.hidden) drawChart(figure.querySelector("svg"), drawn, "Size (GB)", makeDivergenceAxis);
}

/* A band is the margin of the gap to the run's best checkpoint or, without documents to pair, the figure's own. */
function listPanels(table, chosen) {
    const headers = all(table, "thead .dataset");
    const panels = chosen.map((i) => ({
        title: headers[i].textContent,
        rateOf: (model) => numberIn(model.cells[i]),
        bandOf: (model) => Number(model.cells[i].dataset[model.isPaired ? "band" : "margin"]),
    }));
    function bandOfAverage(model, best) {
        if (!model.isPaired) return model.margin;
        if (chosen.length === headers.length) return Number(model.averageCell.dataset.band);
        return model === best ? 0 : pairedMargin(model, best, chosen);
    }
    const average = { title: "Average", rateOf: (model) => model.average, bandOf: bandOfAverage };
    return chosen.length > 1 ? [average, ...panels] : panels;
}

/* On a phone the datasets' columns start beyond the screen. */
function addScrollHint(scroller) {
    const hint = Object.assign(element("p", "Swipe the table sideways for more columns →"), { className: "hint" });
    scroller.before(hint);
    new ResizeObserver(() => (hint.hidden = scroller.scrollWidth <= scroller.clientWidth)).observe(scroller);
}

function setUpBoard(table) {
    const board = table.closest(".board");
    const sizeHeader = table.querySelector("thead .size");
    const models = readModels(table, sizeHeader);
    const boxes = addControls(board, table, sizeHeader);
    board.querySelector(".notes").after(fromTemplate("curves"), fromTemplate("chart"));
    const figure = board.querySelector(".sizes");
    figure.querySelector("h3").textContent = `${measureOf(table).title} against size`;
    const runs = findRuns(models);
    const divergences = all(board, "table.divergence");
    divergences.forEach((t) => t.parentElement.nextElementSibling.after(fromTemplate("divergence-chart")));
    const chosen = () => boxes.flatMap((box, column) => (box.checked ? [column] : []));

    function refresh() {
        const shown = filterModels(board, models);
        const datasets = boxes.length > 1 ? `, ranked by ${chosen().length} of ${boxes.length} datasets` : "";
        board.querySelector(".status").textContent = `${shown.length} of ${models.length} models${datasets}`;
        const drawn = shown.filter((model) => model.size > 0 && isFinite(model.average));
        figure.hidden = new Set(drawn.map((model) => model.size)).size < (runs.size ? 2 : 1);
        if (!figure.hidden) drawChart(figure.querySelector("svg"), drawn, sizeHeader.textContent, makeRateAxis);
        drawCurves(board.querySelector(".curves"), runs, shown, listPanels(table, chosen()));
        all(board, ".divergences").forEach((chart, i) => drawDivergences(divergences[i], chart));
    }

    board.querySelector(".controls").addEventListener("input", (event) => {
        if (boxes.includes(event.target)) rankModels(table, models, chosen());
        refresh();
    });
    window.addEventListener("resize", refresh);
    refresh();
}

all(document, "table").forEach(makeSortable);
all(document, "table.ranking").forEach(setUpBoard);
all(document, ".scroll").forEach(addScrollHint);
