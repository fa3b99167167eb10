// Boxes that hold their content only while open, one at a time, and a log of every visit.
// The mouse opens a box by moving on it: a box that appears under a resting hand stays shut. A
// finger or the keyboard opens it by pressing it: a finger that had to stay would cover it, and Tab
// passes boxes that nobody meant to look at.

const TREMOR_PX = 6;

class Boxes {
  // `now` gives ms; a visit is [box, opened, closed, device].
  // `isMeant` says whether a movement or press can be an answer to what is now on the screen.
  constructor({ now = () => 0, changed = () => {}, isMeant = () => true, limit = Infinity } = {}) {
    Object.assign(this, { now, changed, isMeant, limit, visits: [], current: null });
    for (const type of ["pointerover", "pointermove"]) {
      document.addEventListener(type, (event) => this.follow(event), { capture: true });
    }
    document.addEventListener("scroll", () => this.rest(), { capture: true });
    document.addEventListener("pointerdown", (event) => {
      this.pointer = event.pointerType;
      if (!this.current?.element.contains(event.target)) this.close();
    });
    document.addEventListener("keydown", (event) => {
      this.pointer = null;
      if (event.key === "Escape") this.close();
    });
    document.addEventListener("visibilitychange", () => this.close());
    window.addEventListener("pagehide", () => this.close());
  }

  // A browser also sends "pointerover" when the page has changed under the mouse.
  follow({ type, timeStamp, screenX: x, screenY: y }) {
    this.firstSeen ??= timeStamp;
    const isArriving = type === "pointermove" && timeStamp === this.firstSeen;
    if (type === "pointermove" || !this.position) this.position = { x, y };
    if (this.restsAt === undefined || !this.isMeant()) this.restsAt = { x, y };
    else if (isArriving || Math.hypot(x - this.restsAt?.x, y - this.restsAt?.y) > TREMOR_PX) {
      this.restsAt = null;
    }
  }

  // The screen has changed under the mouse, which opens nothing until it has moved.
  rest() {
    this.restsAt = this.position;
  }

  add(element, name, content) {
    const isOpen = () => this.current?.element === element;
    const closeFor = (device) => isOpen() && this.current.visit[3] === device && this.close();
    const hover = (event) => {
      const hasMoved = event.pointerType === "mouse" && this.restsAt === null;
      if (hasMoved && !isOpen()) this.open(element, name, content, "mouse");
    };
    element.setAttribute("aria-expanded", "false");
    element.setAttribute("aria-live", "polite");
    element.addEventListener("pointermove", hover);
    element.addEventListener("pointerleave", () => closeFor("mouse"));
    element.addEventListener("blur", () => closeFor("keyboard"));
    element.addEventListener("click", (event) => {
      const device = { mouse: "mouse", touch: "touch", pen: "touch" }[this.pointer] ?? "keyboard";
      if (!isOpen() && this.isMeant(event)) this.open(element, name, content, device);
      else if (device !== "mouse") this.close();
    });
  }

  open(element, name, content, device) {
    this.close();
    if (this.visits.length >= this.limit) return;
    const time = this.now();
    this.current = { element, visit: [name, time, time, device] };
    this.visits.push(this.current.visit);
    element.replaceChildren(...content());
    element.setAttribute("aria-expanded", "true");
    for (let size = 1; size > 0.45; size -= 0.1) {
      element.style.setProperty("--lettering", `${size}em`); // until a long name fits
      if (element.scrollHeight <= element.clientHeight) break;
    }
    this.changed();
  }

  close() {
    if (!this.current) return;
    this.soFar();
    this.current.element.replaceChildren();
    this.current.element.setAttribute("aria-expanded", "false");
    this.current = null;
    this.changed();
  }

  // All visits, with the open one counted up to now.
  soFar() {
    if (this.current) this.current.visit[2] = this.now();
    return this.visits;
  }
}
