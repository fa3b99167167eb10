// A websocket that comes back promptly. The server repeats its state every few seconds, and every
// state is answered, which shows that we are here even when the tab's timers are stopped.

const RETRY_MS = 700;
const SILENCE_MS = 8000; // with no word for this long, the connection is taken to be dead

class Connection {
  constructor(path, { received, lost }) {
    const url = `${location.protocol.replace("http", "ws")}//${location.host}${path}`;
    Object.assign(this, { url, received, lost });
    window.addEventListener("online", () => this.socket && this.open());
  }

  open() {
    this.close();
    const socket = (this.socket = new WebSocket(this.url));
    socket.onopen = () => this.send({ type: "join" });
    socket.onclose = () => this.retryIn(RETRY_MS, true);
    socket.onmessage = ({ data }) => {
      this.retryIn(SILENCE_MS);
      this.send({ type: "ping" });
      this.received(JSON.parse(data));
    };
    this.retryIn(SILENCE_MS);
  }

  close() {
    clearTimeout(this.timer);
    if (!this.socket) return;
    this.socket.onclose = this.socket.onmessage = this.socket.onopen = null;
    this.socket.close();
    this.socket = null;
  }

  send(message) {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  retryIn(ms, isLost = false) {
    if (isLost) this.lost();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.lost();
      this.open();
    }, ms);
  }
}
