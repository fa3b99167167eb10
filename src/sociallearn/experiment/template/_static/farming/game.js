// Draws the state that the server sends (farming/game.py), and sends back looks and choices.

const byId = (id) => document.getElementById(id);
const setup = JSON.parse(byId("game").dataset.setup);
const { words, crops } = setup;

const PING_MS = 3000;
const SILENCE_MS = 15000; // with no reply for this long, the connection is taken to be dead
const PAUSE_MS = 500; // after a choice, so that a double click cannot reach the next round
const REGION_HUES = [112, 205, 40, 275];

let state = { view: "lobby" };
let round = { trial: 0 }; // trial, startedAt, visits, choice: kept across a reload
let zero = 0; // performance.now() at the round's 0 ms
let drawn = null;
let deadline = null;
let pausedUntil = 0;
let unsent = false;
let lastSent = 0;
let unansweredSince = null;

const now = () => Math.min(Math.round(performance.now() - zero), setup.most_ms);
const boxes = new Boxes({ now, limit: setup.most_visits, changed: remember });

// Words and elements

const fill = (text, values) => text.replace(/\{(\w+)\}/g, (all, name) => values[name] ?? all);
const regionName = (index) => words.regions[index] ?? fill(words.other_region, { n: index + 1 });

function amount(unit, value) {
  const n = value.toLocaleString(setup.language, { maximumFractionDigits: 2 });
  return fill(words[`${unit}_${value === 1 ? "one" : "many"}`], { n });
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function crop(index) {
  const picture = make("img", { src: crops[index].picture, alt: "", draggable: false });
  picture.style.filter = `hue-rotate(${crops[index].hue}deg)`;
  return [picture, make("span", {}, crops[index].name)];
}

// The round's screen

function box(name, kind, owner) {
  const value = state.boxes[name];
  const content = () => {
    if (value === null) return [name.startsWith("own") ? words.nothing : words.unknown];
    if (kind === "choice") return crop(value);
    return [amount(kind === "payoff" ? "points" : "rounds", value)];
  };
  const element = make("button", { type: "button", className: "box", id: name });
  element.setAttribute("aria-label", `${owner}: ${words[kind]}`);
  boxes.add(element, name, content);
  return make("div", { className: "labelled" }, make("span", {}, words[kind]), element);
}

function panel(heading, className, children) {
  const body = make("div", { className }, ...children);
  return make("div", { className: `panel ${className}-panel` }, make("h3", {}, heading), body);
}

function information() {
  if (!("own_choice" in state.boxes)) return [make("p", { className: "first" }, words.first_round)];
  const own = ["choice", "payoff", "experience"].map((kind) => box(`own_${kind}`, kind, words.you));
  const others = [];
  for (let place = 1; `choice${place}` in state.boxes; place++) {
    const owner = `${words.farmer} ${place}`;
    const pair = ["choice", "experience"].map((kind) => box(kind + place, kind, owner));
    others.push(make("div", { className: "farmer" }, ...pair));
  }
  const mine = panel(words.you, "own", own);
  return others.length ? [mine, panel(words.others, "others", others)] : [mine];
}

function drawRound() {
  const options = state.options.map((option) => {
    const onclick = (event) => event.detail < 2 && choose(option);
    const properties = { type: "button", className: "option", id: `option${option}`, onclick };
    return make("button", properties, ...crop(option));
  });
  byId("information").replaceChildren(...information());
  byId("options").replaceChildren(...options);
  byId("missed").hidden = !state.missed;
  if (round.startedAt === undefined) {
    round.startedAt = Date.now() - state.resume_ms;
  }
  const soFar = Math.max(Date.now() - round.startedAt, ...round.visits.map((visit) => visit[2]));
  zero = performance.now() - soFar;
  remember();
}

function drawNotices() {
  const notices = state.notices.flatMap((kind) => [
    make("h3", {}, fill(words[`${kind}_title`], { n: regionName(state.region) })),
    make("p", {}, words[kind]),
  ]);
  byId("notices").replaceChildren(...notices);
  byId("total").textContent = fill(words.total, { n: amount("points", state.total) });
}

function drawBanner() {
  byId("banner").hidden = !state.trial;
  if (!state.trial) return;
  const hue = REGION_HUES[state.region] ?? (state.region * 67) % 360;
  document.documentElement.style.setProperty("--hue", hue);
  byId("region").textContent = regionName(state.region);
  byId("round").textContent = fill(words.round, { n: state.trial });
}

function currentView() {
  if (state.view !== "choose") return state.view;
  if (round.choice) return "wait";
  return state.notices.length && !round.read ? "notice" : "choose";
}

function draw() {
  if (performance.now() < pausedUntil) return;
  if (state.view === "choose" && state.trial !== round.trial) begin();
  if (state.ready) byId("ready").textContent = fill(words.ready, state);
  const view = currentView();
  if (drawn === `${view} ${state.trial}`) return;
  drawn = `${view} ${state.trial}`;
  boxes.close();
  drawBanner();
  if (view === "choose") drawRound();
  if (view === "notice") drawNotices();
  for (const section of document.querySelectorAll("[data-view]")) {
    section.hidden = section.dataset.view !== view;
  }
  Object.assign(byId("game").dataset, { showing: view, trial: state.trial ?? "" });
  byId("round").focus({ preventScroll: view === "wait" });
}

// What the participant does

function begin() {
  boxes.close();
  const kept = JSON.parse(sessionStorage.getItem(setup.participant));
  round = kept?.trial === state.trial ? kept : { trial: state.trial, visits: [] };
  boxes.visits = round.visits;
}

function remember() {
  unsent = round.visits.length > 0;
  sessionStorage.setItem(setup.participant, JSON.stringify(round));
}

function choose(option) {
  if (round.choice) return;
  boxes.close();
  round.choice = { option, response_ms: now() };
  remember();
  report();
  draw();
  pausedUntil = performance.now() + PAUSE_MS;
  setTimeout(draw, PAUSE_MS + 5);
}

byId("back").onclick = () => send({ type: "join" });
byId("read").onclick = () => {
  round.read = true;
  draw();
};

// The connection

function send(message) {
  if (liveSocket.readyState !== WebSocket.OPEN) return;
  lastSent = performance.now();
  unansweredSince ??= lastSent;
  liveSend(message);
}

// The server ignores repeats, so a choice is sent until the state shows that it arrived.
function report() {
  const looks = { trial: round.trial, visits: boxes.soFar() };
  const inTurn = state.view === "choose" && state.trial === round.trial;
  if (inTurn && round.choice) send({ type: "choose", ...looks, ...round.choice });
  else if (inTurn && looks.visits.length) send({ type: "look", ...looks });
  else send({ type: "ping" });
  unsent = false;
}

function liveRecv(received) {
  state = received;
  unansweredSince = null;
  deadline = state.seconds_left == null ? null : performance.now() + 1000 * state.seconds_left;
  byId("offline").hidden = true;
  draw();
}

function everyQuarterSecond() {
  const time = performance.now();
  const left = deadline === null || round.choice ? null : Math.ceil((deadline - time) / 1000);
  byId("clock").textContent = left === null ? "" : fill(words.seconds_left, { n: Math.max(left, 0) });
  const isUrgent = unsent || (left !== null && left <= 1);
  if (time - lastSent > (isUrgent ? 700 : PING_MS)) report();
  if (unansweredSince !== null && time - unansweredSince > SILENCE_MS) {
    unansweredSince = null;
    byId("offline").hidden = false;
    liveSocket.reconnect();
  }
}

liveSocket.addEventListener("open", () => send({ type: "join" }));
liveSocket.addEventListener("close", () => {
  unansweredSince = null;
  byId("offline").hidden = false;
});
send({ type: "join" });
setInterval(everyQuarterSecond, 250);
