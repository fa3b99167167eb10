// The elements of a screen, from the state that the server sends (play/screens.py).

const byId = (id) => document.getElementById(id);
const setup = JSON.parse(byId("game").dataset.setup);
const { words, crops } = setup;

const REGION_HUES = [112, 205, 40, 275];
const SMALLEST_ZOOM = 0.6;

const fill = (text, values) => text.replace(/\{(\w+)\}/g, (all, name) => values[name] ?? all);
const joined = (entry) => (Array.isArray(entry) ? entry.map(({ text }) => text).join(" ") : entry);
const number = (value) => value.toLocaleString(setup.language, { maximumFractionDigits: 9 });
const regionName = (index) => words.regions[index] ?? fill(words.other_region, { n: index + 1 });
const farmerName = ({ who }) => fill(who < 0 ? words.computer : words.farmer, { n: Math.abs(who) });

function amount(unit, value) {
  return fill(words[`${unit}_${Math.abs(value) === 1 ? "one" : "many"}`], { n: number(value) });
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function crop(state, index) {
  const { picture, hue, name } = crops[index];
  const image = make("img", { src: picture, alt: "", draggable: false });
  image.style.filter = `hue-rotate(${hue + 67 * (state.varieties - 1)}deg)`;
  return [image, make("span", {}, setup.has_varieties ? `${name} ${state.varieties}` : name)];
}

// What comes with another farmer's choice.
function details({ payoff, experience, attributes = {} }) {
  const named = ([name, value]) => `${words.attributes[name] ?? name} ${number(value)}`;
  return [
    payoff !== undefined && amount("points", payoff),
    experience !== undefined && `${words.experience} ${number(experience)}`,
    ...Object.entries(attributes).map(named),
  ].filter(Boolean);
}

function panel(heading, className, children) {
  const body = make("div", { className }, ...children);
  return make("div", { className: `panel ${className}-panel` }, make("h3", {}, heading), body);
}

// A crop with some lines of text under it, in plain view.
function tile(state, option, lines) {
  const texts = lines.map((line) => make("b", {}, line));
  return make("div", { className: "tile" }, ...crop(state, option), ...texts);
}

// Those of the farmers who planted an option, each by name if there is anything to tell them apart.
function occupants(farmers, option) {
  const here = farmers.filter(({ choice }) => choice === option);
  const told = here.map((each) => [...(each.who ? [farmerName(each)] : []), ...details(each)].join(": "));
  return [amount("others", here.length), told.filter(Boolean).join(", ")];
}

function box(state, boxes, name, kind, farmer) {
  const value = state.boxes[name];
  const content = () => {
    if (value === null) return [farmer ? words.unknown : words.nothing];
    if (kind === "experience") return [amount("rounds", value)];
    if (kind === "payoff") return [amount("points", value)];
    return [...crop(state, value), ...details(farmer ?? {}).map((line) => make("small", {}, line))];
  };
  const label = words[farmer?.who < 0 ? "demonstration" : kind];
  const owner = farmer ? farmerName({ who: farmer.place, ...farmer }) : words.you;
  const element = make("button", { type: "button", className: "box", id: name });
  element.setAttribute("aria-label", `${owner}: ${label}`);
  boxes.add(element, name, content);
  return make("div", { className: "labelled" }, make("span", {}, label), element);
}

function information(state, boxes) {
  const boxed = (kinds, name, farmer) =>
    kinds.filter((kind) => name(kind) in state.boxes).map((kind) => box(state, boxes, name(kind), kind, farmer));
  const own = boxed(["choice", "payoff", "experience"], (kind) => `own_${kind}`);
  const others = (state.arrivals ? [] : (state.farmers ?? [])).map((farmer) => {
    const name = farmer.who ? [make("b", {}, farmerName(farmer))] : [];
    const pair = boxed(["choice", "experience"], (kind) => kind + farmer.place, farmer);
    return make("div", { className: "farmer" }, ...name, ...pair);
  });
  const tiles = (heading, children) => panel(heading, "tiles", children);
  const byCrop = (has, lines) => crops.flatMap((_, k) => (has(k) ? [tile(state, k, lines(k))] : []));
  const isShown = (k) => state.options.includes(k);
  const { harvests, counts, ended } = state;
  return [
    own.length ? panel(words.you, "own", own) : make("p", { className: "first" }, words.first_round),
    harvests && tiles(words.harvests, harvests.map(([k, n]) => tile(state, k, [amount("points", n)]))),
    others.length && panel(words.others, "others", others),
    counts && tiles(words.counts, byCrop((k) => counts[k] || isShown(k), (k) => [amount("others", counts[k])])),
    ended?.length && tiles(words.ended, byCrop((k) => ended.some((each) => each.choice === k), (k) => occupants(ended, k))),
  ].filter(Boolean);
}

function drawRound(state, boxes, choose) {
  const options = state.options.map((option) => {
    const properties = { type: "button", className: "option", id: `option${option}` };
    const arrivals = state.farmers?.length && state.arrivals ? [make("div", { className: "arrivals" })] : [];
    const onclick = (event) => choose(option, event);
    return make("button", { ...properties, onclick }, ...crop(state, option), ...arrivals);
  });
  const farmers = state.farmers ?? [];
  const lines = Math.max(0, ...farmers.map((farmer) => details(farmer).length));
  byId("game").style.setProperty("--details", lines);
  byId("game").style.setProperty("--names", farmers.some(({ who }) => who) ? Math.ceil(farmers.length / 2) : 0);
  byId("game").classList.toggle("crowded", farmers.length > 4);
  byId("information").replaceChildren(...information(state, boxes));
  byId("options").replaceChildren(...options);
  byId("missed").hidden = !state.missed;
  byId("missed").textContent = amount("missed", state.missed);
}

function drawArrivals(state) {
  const isLive = state.arrivals && state.farmers.length;
  const lines = (option) => occupants(state.arrivals, option);
  for (const option of isLive ? state.options : []) {
    const [count, names] = lines(option);
    const place = document.querySelector(`#option${option} .arrivals`);
    place?.replaceChildren(make("b", {}, count), make("small", {}, names));
  }
  byId("fields").replaceChildren(...(isLive ? state.options.map((k) => tile(state, k, lines(k))) : []));
}

function drawNotices(state) {
  const paragraph = ({ heading, text }) => [make("h3", {}, heading), make("p", {}, text)];
  const notices = state.notices.flatMap((kind) => {
    if (kind === "start") return state.briefing;
    const heading = fill(words[`${kind}_title`], { n: regionName(state.region) });
    return [{ heading, text: joined(words[kind]) }];
  });
  byId("notices").replaceChildren(...notices.flatMap(paragraph));
  byId("total").hidden = state.total === null || state.round === 1;
  byId("total").textContent = fill(words.total, { n: amount("points", state.total ?? 0) });
}

function drawBanner(state) {
  byId("banner").hidden = !state.trial;
  if (!state.trial) return;
  const hue = REGION_HUES[state.region] ?? (state.region * 67) % 360;
  document.documentElement.style.setProperty("--hue", hue);
  byId("region").textContent = regionName(state.region);
  byId("round").textContent = fill(joined(words.round), { n: state.round });
}

// Shrink the task until all of it is in the window.
function fit() {
  const game = byId("game");
  const overflows = () => game.getBoundingClientRect().bottom + scrollY > innerHeight - 6;
  game.style.zoom = 1;
  for (let zoom = 0.95; overflows() && zoom > SMALLEST_ZOOM - 0.01; zoom -= 0.05) game.style.zoom = zoom;
  scrollTo({ top: 0, behavior: "instant" });
}
