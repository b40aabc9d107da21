// One GatewayService.Converse stream.
import { session } from "../api.js";

const BACKED_UP_BYTES = 256 * 1024;
const TOPICS = ["graph", "mentions", "utterance"];

export class Conversation {
  opened = false;
  #socket = new WebSocket(new URL("api/converse", location.href.replace("http", "ws")));
  #waiting = [];
  #sequence = 0;

  /** `receive` gets each response. The last one is always `closed`. */
  constructor(options, receive) {
    this.spoken = Boolean(options.microphone);
    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const topics = session.role === "ROLE_DEVICE" ? [] : TOPICS;
    const open = { conversationId: crypto.randomUUID(), zone, topics, ...options };
    let closed = { reason: "The connection was lost." };
    this.#socket.onopen = () => {
      for (const text of [session.token, JSON.stringify({ open }), ...this.#waiting]) this.#socket.send(text);
      this.#waiting = null;
    };
    this.#socket.onmessage = ({ data }) => {
      const response = JSON.parse(data);
      this.opened ||= Boolean(response.opened);
      if (response.closed) closed = response.closed;
      else receive(response);
    };
    this.#socket.onclose = () => receive({ closed });
  }

  send(request) {
    const text = JSON.stringify({ sequence: ++this.#sequence, ...request });
    if (this.#waiting) this.#waiting.push(text);
    else this.#socket.send(text);
  }

  /** For sound and pictures, which are better dropped than late. */
  stream(request) {
    if (this.opened && this.#socket.bufferedAmount < BACKED_UP_BYTES) this.send(request);
  }

  end() {
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }
}
