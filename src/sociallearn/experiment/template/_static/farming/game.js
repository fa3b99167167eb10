// Shows each state that the server sends, and sends back looks and choices (play/messages.py).
//
// Nothing counts that was not aimed at the screen in view: a new screen takes no input until there
// has been time to see it, a press must begin after that, and a hidden tab shows no screen at all.

const SETTLE_MS = 350;
const PAUSE_MS = 300; // after a choice, so that one round can be told from the next
const REPORT_MS = 700;
const TITLE = words.title;

let state = { view: "lobby" };
let round = { trial: 0 }; // trial, startedAt, visits, read, choice: kept across a reload
let zero = 0; // performance.now() at the round's 0 ms
let drawn = null;
let arrived = 0; // how many live choices are on the screen
let deadline = null;
let heldUntil = 0;
let settledAt = 0;
let pressedAt = 0;
let unsent = false;
let lastReport = 0;

const now = () => Math.min(Math.round(performance.now() - zero), setup.most_ms);
const countArrivals = () => state.arrivals?.length ?? 0;
const showing = () => byId("game").dataset.showing;
const isMeant = (click) => (click?.detail ? pressedAt : performance.now()) >= settledAt;
const boxes = new Boxes({ now, isMeant, limit: setup.most_visits, changed: remember });
const connection = new Connection(`/play/${setup.participant}`, {
  received,
  lost: () => (byId("offline").hidden = false),
});

// What is shown

function currentView() {
  if (state.view !== "choose") return state.view;
  if (round.choice) return "wait";
  if (deadline !== null && performance.now() >= deadline) return "late";
  return state.notices.length && !round.read ? "notice" : "choose";
}

function draw() {
  if (performance.now() < heldUntil) return;
  const isOvertaken = state.view === "choose" && state.trial !== round.trial;
  if (isOvertaken && !document.hidden && ["choose", "notice"].includes(showing())) return tooLate();
  if (isOvertaken) begin();
  const view = currentView();
  const needsEyes = ["choose", "notice"].includes(view);
  document.title = document.hidden && needsEyes ? words.your_turn : TITLE;
  if (document.hidden && needsEyes) return void (drawn === `call ${state.trial}` || call());
  if (view === "late" && showing() !== "late") return tooLate();
  if (drawn !== `${view} ${state.trial}`) show(view);
  if (view === "lobby" && state.expected) byId("ready").textContent = fill(words.ready, state);
  if (state.options) drawArrivals(state);
  if (view === "choose" && arrived !== countArrivals()) {
    arrived = countArrivals();
    fit();
    settle();
  }
}

function show(view) {
  drawn = `${view} ${state.trial}`;
  boxes.close();
  if (view !== "late") drawBanner(state);
  if (view === "choose") drawRound(state, boxes, choose);
  if (view === "notice") drawNotices(state);
  for (const section of document.querySelectorAll("[data-view]")) {
    section.hidden = section.dataset.view !== view;
  }
  Object.assign(byId("game").dataset, { showing: view, trial: state.trial ?? "" });
  byId("round").focus({ preventScroll: true });
  fit();
  settle();
  if (view === "choose") startTheClock();
}

function settle() {
  const mark = (isSettling) => {
    for (const button of document.querySelectorAll("#game button")) {
      button.setAttribute("aria-disabled", isSettling);
    }
    byId("game").classList.toggle("settling", isSettling);
  };
  const until = (settledAt = performance.now() + SETTLE_MS);
  boxes.rest();
  mark(true);
  setTimeout(() => until === settledAt && mark(false), SETTLE_MS + 1);
}

function hold(ms) {
  heldUntil = performance.now() + ms;
  setTimeout(draw, ms + 5);
}

function tooLate() {
  show("late");
  hold(setup.too_late_ms);
}

// Someone in another tab is called back by the title, and once by a tone.
function call() {
  const isFirst = !round.called && !round.startedAt && (state.round === 1 || state.missed > 0);
  [drawn, round.called] = [`call ${state.trial}`, true];
  boxes.close();
  byId("game").dataset.showing = "hidden";
  if (!isFirst) return;
  const audio = new AudioContext();
  const tone = new OscillatorNode(audio, { frequency: 660 });
  tone.connect(new GainNode(audio, { gain: 0.1 })).connect(audio.destination);
  tone.onended = () => audio.close();
  tone.start();
  tone.stop(audio.currentTime + 0.3);
}

// What the participant does

function begin() {
  boxes.close();
  const kept = JSON.parse(sessionStorage.getItem(setup.participant));
  round = kept?.trial === state.trial ? kept : { trial: state.trial, visits: [] };
  round.read ||= state.shown_ms > 0;
  boxes.visits = round.visits;
}

// The server knows how long ago this round was first on a screen, whichever device that was.
function startTheClock() {
  round.startedAt ??= Date.now() - (state.shown_ms && state.shown_ms + performance.now() - state.at);
  const soFar = Math.max(Date.now() - round.startedAt, ...round.visits.map((visit) => visit[2]));
  zero = performance.now() - soFar;
  remember();
  report();
}

function remember() {
  unsent = true;
  sessionStorage.setItem(setup.participant, JSON.stringify(round));
}

function choose(option, click) {
  if (currentView() !== "choose" || state.trial !== round.trial) return draw();
  if (!isMeant(click) || click.detail > 1) return;
  boxes.close();
  round.choice = { option, response_ms: now(), arrived };
  remember();
  report();
  draw();
  hold(PAUSE_MS);
}

document.addEventListener("pointerdown", () => (pressedAt = performance.now()), { capture: true });
document.addEventListener("visibilitychange", () => {
  draw();
  settle();
});
window.addEventListener("resize", () => {
  fit();
  boxes.rest();
});
byId("back").onclick = () => connection.send({ type: "join" });
byId("here").onclick = () => location.reload();
byId("finish").onclick = isMeant;
byId("read").onclick = (click) => {
  round.read ||= isMeant(click);
  draw();
};

// The server

// It ignores repeats, so a choice is sent until the state shows that it arrived.
function report() {
  [unsent, lastReport] = [false, performance.now()];
  if (state.view !== "choose" || state.trial !== round.trial || !round.startedAt) return;
  const looks = { trial: round.trial, visits: boxes.soFar() };
  if (round.choice) connection.send({ type: "choose", ...looks, ...round.choice });
  else connection.send({ type: "look", ...looks, shown_ms: now() });
}

function received(news) {
  state = { ...news, at: performance.now() };
  deadline = state.seconds_left == null ? null : state.at + 1000 * state.seconds_left;
  byId("offline").hidden = true;
  if (["elsewhere", "ended"].includes(state.view)) connection.close();
  if (state.view === "ended") return byId("form").submit();
  const hasCrossed = round.choice && round.choice.arrived !== countArrivals();
  if (state.view === "choose" && hasCrossed) round.choice = null;
  draw();
}

function everyTenthOfASecond() {
  const time = performance.now();
  const left = deadline === null ? null : Math.max(Math.ceil((deadline - time) / 1000), 0);
  const isTimed = left !== null && ["choose", "notice"].includes(showing());
  const minutes = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} min`;
  write("clock", isTimed ? fill(words.seconds_left, { n: left }) : "");
  write("longest-wait", state.view === "lobby" && left !== null ? fill(words.longest_wait, { n: minutes }) : "");
  if (isTimed && left === 0) draw();
  if ((unsent || round.choice || boxes.current) && time - lastReport > REPORT_MS) report();
}

function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

connection.open();
setInterval(everyTenthOfASecond, 100);
