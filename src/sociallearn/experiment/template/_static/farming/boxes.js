// Boxes that hold their content only while open, one at a time, and a log of every visit.
// The mouse opens a box by being on it. A finger or the keyboard opens it by pressing it: a finger
// that had to stay would cover it, and Tab passes boxes that nobody meant to look at.

class Boxes {
  // `now` gives ms; a visit is [box, opened, closed, device].
  constructor({ now = () => 0, changed = () => {}, limit = Infinity } = {}) {
    Object.assign(this, { now, changed, limit, visits: [], current: null });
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

  add(element, name, content) {
    const isOpen = () => this.current?.element === element;
    const closeFor = (device) => isOpen() && this.current.visit[3] === device && this.close();
    const hover = (event) => {
      if (event.pointerType === "mouse" && !isOpen()) this.open(element, name, content, "mouse");
    };
    element.setAttribute("aria-expanded", "false");
    element.setAttribute("aria-live", "polite");
    element.addEventListener("pointerenter", hover);
    element.addEventListener("pointermove", hover);
    element.addEventListener("pointerleave", () => closeFor("mouse"));
    element.addEventListener("blur", () => closeFor("keyboard"));
    element.addEventListener("click", () => {
      if (this.pointer === "mouse") return;
      if (isOpen()) this.close();
      else this.open(element, name, content, this.pointer ? "touch" : "keyboard");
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
