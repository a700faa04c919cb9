"use strict";
// Lays out a report. The data has a `title`, `notes`, and any of these parts:
//   run, items   one run, with its items
//   history      runs, the latest first
//   comparisons  each as from `evaluation compare --json`, with both items of each flipped pair
//   catalogue    {tasks, sets}
// Every text in it may be a stranger's, so it only ever becomes a text node.

const ROWS_AT_ONCE = 100;
const MOST_BARS = 60;
const MOST_FIGURES = 200;
const SERIES_COLOURS = 5;

// Making elements

function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
	for (const child of children.flat(Infinity)) {
		if (child || child === 0) element.append(child);
	}
	return element;
}

// h("p.note", children...)
function h(selector, ...children) {
	const [tag, ...classes] = selector.split(".");
	const attributes = classes.length ? { class: classes.join(" ") } : {};
	return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const section = (title, ...children) => h("section", h("h2", title), children);
const tile = (label, value, detail, tone) =>
	h("div.tile", label, h(tone ? `b.${tone}` : "b", value), detail);
const facts = (pairs) => h("dl", pairs.map(([label, text]) => [h("dt", label), h("dd", text)]));
const texts = (pairs) =>
	pairs.map(([title, text]) => [h("h4", title), fill(h("pre", text), { dir: "auto" }, [])]);

function table(titles, rows) {
	const line = (tag, cells) => h("tr", cells.map((cell) => h(tag, cell)));
	return h("div.scroll", h("table", line("th", titles), rows.map((row) => line("td", row))));
}

// Wording

// As printf does in the commands: a number halfway, such as 1/32 to four places, goes to the even digit.
function fixed(value, places) {
	const halfway = Math.abs(value * 2 ** (places + 1)) % 2 === 1;
	const even = (2 * Math.round((value * 10 ** places) / 2)) / 10 ** places;
	return (halfway ? even : value).toFixed(places);
}

const known = (value) => typeof value === "number";
const figure = (value) => (known(value) ? fixed(value, 4) : "–");
const signed = (value) => (value > 0 ? "+" : "") + figure(value);
const pValue = (p) => (known(p) ? String(+p.toPrecision(3)) : "–");
const count = (value) => (known(value) ? value.toLocaleString("en") : "–");
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const interval = (ends, format = figure) => (ends ? `${format(ends[0])} to ${format(ends[1])}` : "");
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value ?? null));
const dollars = (cost) => `$${fixed(cost, cost >= 1 ? 2 : cost >= 0.001 || !cost ? 4 : 6)}`;
const better = (corpus) => (corpus.lower_is_better ? "lower" : "higher");
const runName = (run) => `${run.name} on ${run.model}`;
const kindOf = (item) =>
	["passed", "failed", "unscored"].includes(item.status) ? item.status : "error";

// A list to filter and search. Only the rows in view are made, and a row's body once it is opened.

function menu(name, valuesOf, entries) {
	const counts = new Map();
	for (const value of entries.flatMap(valuesOf)) counts.set(value, (counts.get(value) ?? 0) + 1);

	const values = [...counts.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
	const options = values.map((value) => h("option", `${value} (${count(counts.get(value))})`));
	const element = fill(h("select", h("option", `any ${name}`), options), { "aria-label": name }, []);
	const admits = (entry) =>
		!element.selectedIndex || valuesOf(entry).includes(values[element.selectedIndex - 1]);
	return { element, admits, useful: values.length > 1 };
}

function browser({ entries, titles, menus = {}, cells, body, words }) {
	const filters = Object.entries(menus)
		.map(([name, valuesOf]) => menu(name, valuesOf, entries))
		.filter((filter) => filter.useful);
	const search = fill(h("input"), { type: "search", placeholder: "Search", "aria-label": "Search" }, []);
	const tally = fill(h("span.soft"), { role: "status" }, []);
	const controls = h("div.controls", search, filters.map((filter) => filter.element), tally);
	const rows = h("div");
	const more = h("button", "Show more");
	const searchable = new Map();
	let matching = [];

	function row(entry) {
		const details = h("details.row", h("summary", cells(entry)));
		const open = () => details.append(h("div.body", body(entry)));
		details.addEventListener("toggle", open, { once: true });
		return details;
	}
	function showMore() {
		const shown = rows.childElementCount;
		fill(rows, {}, matching.slice(shown, shown + Math.max(shown, ROWS_AT_ONCE)).map(row));
		more.hidden = rows.childElementCount === matching.length;
	}
	function holds(entry, wanted) {
		if (!searchable.has(entry)) searchable.set(entry, words(entry).flat().join("\n").toLowerCase());
		return searchable.get(entry).includes(wanted);
	}
	function update() {
		const wanted = search.value.trim().toLowerCase();
		matching = entries.filter(
			(entry) => filters.every((filter) => filter.admits(entry)) && (!wanted || holds(entry, wanted)),
		);
		tally.textContent = `${count(matching.length)} of ${count(entries.length)}`;
		rows.replaceChildren();
		showMore();
	}
	controls.addEventListener("input", update);
	more.addEventListener("click", showMore);
	update();
	return [controls, h("div.heading", titles.map((title) => h("span", title))), rows, more];
}

// One run

function runTiles({ metrics, figure: name }) {
	// A run whose items have no scores is known by a corpus figure, and has no pass rate.
	const corpus = name && metrics.corpus[name];
	const unfinished = (metrics.errors ?? 0) + (metrics.missing ?? 0);
	const { input_tokens: input, output_tokens: output } = metrics.usage ?? {};
	const tokens = known(input) ? `${count(input)} tokens in, ${count(output)} out` : "tokens not reported";
	const judge = known(metrics.judge?.cost) && `; judge ${dollars(metrics.judge.cost)}`;
	const counts = { ...metrics, unscored: metrics.unscored - (metrics.measured ?? 0) };
	const flaws = ["failed", !corpus && "measured", "unscored", "truncated", "unparsed"]
		.filter((key) => counts[key])
		.map((key) => `${count(counts[key])} ${key}`);
	const score = corpus ? figure(corpus.value) : figure(metrics.mean);
	const { ci95 } = corpus || metrics;
	const penalty = corpus ? "the figures leave these out" : `with these as 0, the score is ${figure(metrics.mean_all)}`;

	return h(
		"div.tiles",
		tile(corpus ? `${name}, ${better(corpus)} is better` : "Score", score, ci95 && `95% interval ${interval(ci95)}`),
		tile(
			corpus ? "Measured" : "Passed",
			count(corpus ? metrics.measured : metrics.passed),
			[`of ${counted(metrics.total, "item")}`, ...flaws].join(", "),
		),
		tile(
			metrics.missing ? "Errors and missing items" : "Errors",
			count(unfinished),
			unfinished ? penalty : "every item was answered",
			unfinished && "error",
		),
		tile("Cost", known(metrics.cost) ? dollars(metrics.cost) : "–", [tokens, judge]),
	);
}

function bars(title, groups) {
	const all = Object.entries(groups).filter(([, group]) => group.scored || !group.measured);
	if (!all.length) return null;
	const shown = all.slice(0, MOST_BARS);
	const ends = shown.flatMap(([, group]) => [group.mean, ...(group.ci95 ?? [])]).filter(known);
	const low = Math.min(0, ...ends);
	const width = Math.max(1, ...ends) - low;
	const span = (selector, from, to) => {
		const element = h(selector);
		element.style.left = `${(100 * (Math.min(from, to) - low)) / width}%`;
		element.style.width = `${(100 * Math.abs(to - from)) / width}%`;
		return element;
	};
	const bar = ([name, group]) =>
		h(
			"div.bar",
			h("span", name),
			h("div.track", known(group.mean) && span("div.fill", 0, group.mean), group.ci95 && span("div.whisker", ...group.ci95)),
			h("span", figure(group.mean)),
			h("span.soft.interval", interval(group.ci95)),
			h("span.soft", `${count(group.passed)}/${count(group.scored)}`, group.errors > 0 && `, ${counted(group.errors, "error")}`),
		);
	const rest = all.length - shown.length;
	return [h("h3", title), shown.map(bar), rest > 0 && h("p.soft", `${count(rest)} more are left out.`)];
}

const several = (groups) => Object.keys(groups ?? {}).length > 1;

// The corpus figures of metrics or of a comparison, by task and by group, as [label, figure].
function corpusOf(whole) {
	const of = (prefix, part) => [
		...Object.entries(part.corpus ?? {}).map(([name, each]) => [prefix + name, each]),
		...Object.entries(part.groups ?? {}).flatMap(([field, groups]) =>
			Object.entries(groups).flatMap(([value, group]) => of(`${prefix}${field} ${value}: `, group)),
		),
	];
	return several(whole.tasks) ? Object.entries(whole.tasks).flatMap(([name, task]) => of(`${name}: `, task)) : of("", whole);
}

function corpusTable(whole, titles, cells) {
	const all = corpusOf(whole);
	const rest = all.length - MOST_FIGURES;
	const rows = all.slice(0, MOST_FIGURES).map(([label, each]) => [label, ...cells(each)]);
	return all.length > 0 && [table(["Figure", ...titles], rows), rest > 0 && h("p.soft", `${count(rest)} more are left out.`)];
}

function breakdown(metrics) {
	// A measure, such as a distance, is neither passed nor failed, and has a scale of its own.
	const checks = Object.entries(metrics.checks ?? {});
	const graded = Object.fromEntries(checks.filter(([, check]) => known(check.passed)));
	const measures = checks.filter(([, check]) => !known(check.passed));
	// Two tasks may mean different things by one field, so each has its own charts.
	const grouped = several(metrics.tasks) ? Object.entries(metrics.tasks).filter(([, task]) => task.groups) : [];
	const byField = (title, part) => Object.entries(part.groups ?? {}).map(([field, groups]) => bars(`${title} ${field}`, groups));
	const charts = [
		several(graded) && bars("By check", graded),
		measures.length > 0 &&
			table(["Measure", "Mean", "95% interval"], measures.map(([name, { mean, ci95 }]) => [name, figure(mean), interval(ci95)])),
		corpusTable(metrics, ["Value", "95% interval", "Items", "Better"], (each) => [
			figure(each.value),
			interval(each.ci95),
			count(each.items),
			better(each),
		]),
		several(metrics.tasks) && bars("By task", metrics.tasks),
		...(grouped.length > 0 ? grouped.flatMap(([name, task]) => byField(`${name} by`, task)) : byField("By", metrics)),
	].filter(Boolean);
	return charts.length > 0 && section("Scores, with 95% intervals", charts);
}

function skipped(run) {
	const members = run.skipped_members ?? [];
	const names = members.map((member) => `${member.ref} (${member.reason})`).join(", ");
	return members.length > 0 && h("p.note", `${runName(run)} skipped ${counted(members.length, "member")} of its set: ${names}`);
}

const groupsOf = (item) =>
	Object.entries(item.groups ?? {}).flatMap(([field, values]) =>
		[values].flat().map((value) => `${field}: ${asText(value)}`),
	);
const wordsOf = (item) => [...item.sections, ...item.facts].map(([, text]) => text);

function itemList(items) {
	return browser({
		entries: items,
		titles: ["Index", "Verdict", "Prompt", "Answer", "Target"],
		menus: { verdict: (item) => [item.status], task: (item) => [item.task ?? "none"], group: groupsOf },
		cells: (item) => [
			h("span.soft.index", item.index),
			h(`span.${kindOf(item)}`, item.status),
			[item.prompt, item.answer, item.target].map((text) => h("span", text)),
		],
		body: (item) => [texts(item.sections), facts([...(item.task ? [["task", item.task]] : []), ...item.facts])],
		words: wordsOf,
	});
}

// Scores over time

function groupBy(list, keyOf) {
	const groups = new Map();
	for (const entry of list) {
		if (!groups.has(keyOf(entry))) groups.set(keyOf(entry), []);
		groups.get(keyOf(entry)).push(entry);
	}
	return [...groups];
}

function drawChart(series, width) {
	const [height, left, right, top, bottom] = [220, 48, 10, 10, 26];
	const points = series.flatMap(([, runs]) => runs);
	const time = (run) => Date.parse(run.run_date);
	const ends = (run) => run.ci95 ?? [run.mean, run.mean];
	const first = Math.min(...points.map(time));
	const last = Math.max(...points.map(time));
	const least = Math.min(...points.map((run) => ends(run)[0]));
	const most = Math.max(...points.map((run) => ends(run)[1]), least + 0.001);
	const unit = 10 ** Math.floor(Math.log10((most - least) / 5));
	const step = unit * [1, 2, 5, 10].find((factor) => unit * factor >= (most - least) / 5);
	const [from, to] = [Math.floor(least / step), Math.ceil(most / step)];
	const x = (moment) => left + (width - left - right) * (last > first ? (moment - first) / (last - first) : 0.5);
	const y = (score) => top + ((height - top - bottom) * (to - score / step)) / (to - from);
	const path = (runs, score) => runs.map((run) => `${x(time(run))},${y(score(run))}`).join(" ");
	const date = (moment) => new Date(moment).toISOString().slice(0, last - first < 2 * 864e5 ? 16 : 10).replace("T", " ");

	const rules = Array.from({ length: to - from + 1 }, (_, i) => (from + i) * step).map((score) => [
		svg("line", { class: "rule", x1: left, x2: width - right, y1: y(score), y2: y(score) }),
		svg("text", { x: left - 8, y: y(score) + 4, "text-anchor": "end" }, String(+score.toPrecision(6))),
	]);
	const dates = [[first, "start"], ...(width > 500 ? [[(first + last) / 2, "middle"]] : []), [last, "end"]].map(
		([moment, anchor]) => svg("text", { x: x(moment), y: height - 6, "text-anchor": anchor }, date(moment)),
	);
	const lines = series.map(([model, runs], i) =>
		svg(
			"g",
			{ class: `series-${i % SERIES_COLOURS}` },
			svg("polygon", { points: `${path(runs, (run) => ends(run)[0])} ${path([...runs].reverse(), (run) => ends(run)[1])}` }),
			svg("polyline", { points: path(runs, (run) => run.mean) }),
			runs.map((run) =>
				svg(
					"circle",
					{ cx: x(time(run)), cy: y(run.mean), r: runs.length > 60 ? 2 : 3.5 },
					svg("title", {}, `${model}, ${run.run_date.slice(0, 10)}: ${figure(run.mean)}`),
				),
			),
		),
	);
	return svg("svg", { width, height, role: "img", "aria-label": "The score over time" }, rules, dates, lines);
}

function chart(series) {
	const frame = h("div");
	const legend = series.map(([model], i) => h(`span.series-${i % SERIES_COLOURS}`, `● ${model}`));
	const draw = () => frame.replaceChildren(drawChart(series, frame.clientWidth));

	addEventListener("load", draw);
	addEventListener("resize", draw);
	return [h("p.legend", legend, h("span.soft", "complete runs, with 95% intervals")), frame];
}

function timeline([name, runs]) {
	const charted = runs.filter((run) => run.charted && !Number.isNaN(Date.parse(run.run_date)));
	const rows = runs.map((run) => [
		run.run_id.slice(0, 8),
		String(run.run_date).slice(0, 16).replace("T", " "),
		run.model,
		run.figure ? `${figure(run.mean)} (${run.figure})` : figure(run.mean),
		interval(run.ci95),
		run.figure ? "–" : `${count(run.passed)}/${count(run.total)}`,
		run.status,
		run.commit?.slice(0, 8),
	]);
	const titles = ["Run", "Date (UTC)", "Model", "Score", "95% interval", "Passed", "Status", "Commit"];
	const list = h("details", h("summary", counted(runs.length, "run")), table(titles, rows));

	list.open = charted.length < 2;
	return section(`${name} over time`, !list.open && chart(groupBy(charted, (run) => run.model)), list);
}

// Two runs

function flipList(flips) {
	const turn = (flip) => (flip.score_b > flip.score_a ? "better" : "worse");
	const side = (letter, item) =>
		h("div", h("h3", `${letter}: `, h(`span.${kindOf(item)}`, item.status)), texts(item.sections), facts(item.facts));

	return browser({
		entries: flips,
		titles: ["Index", "B is", "Prompt", "A, then B", "Target"],
		menus: { change: (flip) => [turn(flip)], task: (flip) => [flip.b.task ?? "none"], group: (flip) => groupsOf(flip.b) },
		cells: (flip) => [
			h("span.soft.index", flip.b.index),
			h(`span.${turn(flip)}`, turn(flip)),
			[flip.b.prompt, `${flip.a.answer} → ${flip.b.answer}`, flip.b.target].map((text) => h("span", text)),
		],
		body: (flip) => [
			(flip.score_a !== flip.a.score || flip.score_b !== flip.b.score) &&
				h("p.soft", `Over this row's repeats A has ${figure(flip.score_a)} and B ${figure(flip.score_b)}. One of each is shown.`),
			h("div.sides", side("A", flip.a), side("B", flip.b)),
		],
		words: (flip) => [wordsOf(flip.a), wordsOf(flip.b)],
	});
}

function corpusChange(each) {
	const { p_value: p } = each;
	const tone = each.difference < 0 === each.lower_is_better ? "better" : "worse";
	return [
		figure(each.a),
		figure(each.b),
		signed(each.difference),
		interval(each.ci95, signed),
		pValue(p),
		known(p) && (p < 0.05 ? h(`span.${tone}`, tone) : "within noise"),
	];
}

function comparison(pair) {
	const { a, b, p_value: p } = pair;
	const tone = known(p) && p < 0.05 && (pair.difference > 0 ? "better" : "worse");
	const unpaired = [
		[pair.only_a, "item", "only in A"],
		[pair.only_b, "item", "only in B"],
		[pair.unscored, "item", "without a score in one or both"],
		[pair.errors_a, "error", "in A"],
		[pair.errors_b, "error", "in B"],
	].filter(([number]) => number > 0);
	const differences = pair.differences.map((each) => [
		[each.what, each.items > 0 && ` (${counted(each.items, "item")})`],
		h("span.wrap", asText(each.a)),
		h("span.wrap", asText(each.b)),
	]);
	const about = (letter, run) => h("div", h("h3", `${letter}: ${runName(run)}, ${run.status}`), facts(run.lines));

	return [
		section(
			`A: ${runName(a)} (${a.run_id.slice(0, 8)}) · B: ${runName(b)} (${b.run_id.slice(0, 8)})`,
			differences.length ? table(["What differs", "A", "B"], differences) : h("p", "Model, settings, tasks and data are the same."),
		),
		skipped(a),
		skipped(b),
		unpaired.length > 0 &&
			h("p.note", `Not paired: ${unpaired.map(([number, noun, where]) => `${counted(number, noun)} ${where}`).join(", ")}.`),
		pair.pairs > 0 &&
			h(
				"div.tiles",
				tile("Difference, B − A", signed(pair.difference), pair.ci95 && `95% interval ${interval(pair.ci95, signed)}`, tone),
				tile("Score of B", figure(pair.mean_b), `A has ${figure(pair.mean_a)}, over ${counted(pair.pairs, "pair")}`),
				tile("B's wins and losses", `${count(pair.wins)} : ${count(pair.losses)}`, counted(pair.ties, "tie")),
				tile("p-value", pValue(p), tone ? `B is ${tone}, significant at 5%` : "not significant at 5%"),
			),
		corpusTable(pair, ["A", "B", "B − A", "95% interval", "p-value", "B is"], corpusChange),
		pair.flipped.length > 0 && section("Items that flipped", flipList(pair.flipped)),
		section("The runs", h("div.sides", about("A", a), about("B", b))),
	];
}

// The catalogue

function catalogueList(title, entries, lastTitle, last, body) {
	const visibility = (entry) => (entry.is_public ? "public" : "private");
	const given = (entry) =>
		["ref", "description", "versions", "tags", "author", "license", "source", "repository", "difficulty"]
			.map((key) => [key, [entry[key] ?? []].flat().map((each) => each?.version ?? each).join(", ")])
			.filter(([, text]) => text);
	const list = () =>
		browser({
			entries,
			titles: ["Name", "Visibility", "Description", lastTitle],
			menus: { org: (entry) => [entry.org], visibility: (entry) => [visibility(entry)], tag: (entry) => entry.tags },
			cells: (entry) => [entry.ref, visibility(entry), entry.description, last(entry)].map((text) => h("span", text)),
			body: (entry) => [body(entry), facts(given(entry))],
			words: (entry) => [given(entry).map(([, text]) => text), (entry.members ?? []).map((member) => member.ref)],
		});
	return h("section.catalogue", h("h2", title), entries.length ? list() : h("p.soft", "There are none."));
}

function catalogue({ sets, tasks }) {
	const resolved = (set) => set.members.filter((member) => member.resolution !== "not_found").length;
	const member = (each) => [
		each.ref,
		h(`span.${each.resolution}`, each.resolution),
		each.version,
		each.publicly_runnable ? "yes" : "no",
		each.notes,
	];
	return [
		catalogueList(
			"Task sets",
			sets,
			"Members",
			(set) => `${resolved(set)} of ${set.members.length} found`,
			(set) => table(["Member", "Resolution", "Version", "Other orgs can run it", "Notes"], set.members.map(member)),
		),
		catalogueList(
			"Tasks",
			tasks,
			"Verification",
			(task) => task.method ?? (task.resolution === "resolved" ? "several checks" : "none"),
			(task) => task.instruction && texts([["instruction", task.instruction]]),
		),
	];
}

// The page

function page({ title, notes, run, items, history, comparisons, catalogue: entries }) {
	return h(
		"main",
		h("h1", title),
		run && h("p.soft", `${run.status} · run ${run.run_id.slice(0, 8)} · ${run.commit ? `commit ${run.commit.slice(0, 12)}` : "not recorded"}`),
		notes.map((note) => h("p.note", note)),
		run && [skipped(run), run.metrics && [runTiles(run), breakdown(run.metrics)]],
		history && groupBy(history, (each) => each.name).map(timeline),
		run && [section("Items", itemList(items)), section("The run", facts(run.lines))],
		comparisons?.map(comparison),
		entries && catalogue(entries),
		run?.commit && h("footer", `To check these figures in a clone: assay verify ${run.commit.slice(0, 12)}`),
	);
}

document.querySelector("main").replaceWith(page(JSON.parse(document.getElementById("data").textContent)));
