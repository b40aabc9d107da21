// The camera's picture, its frames for the mesh, and the boxes that come back.
import { toBase64 } from "../api.js";
import { fill, h } from "../dom.js";
import { boxes } from "../parts/annotations.js";

const FRAME_MS = 250;
const WIDTH = 640;
const SHOWN_MS = { face: 1200, object: 5000 }; // things are looked for only when the scene changes

export class Camera {
  #video = h("video", { playsinline: true, "aria-label": "Camera" });
  #canvas = h("canvas");
  #layers = { face: h("div"), object: h("div") };
  #timers = {};
  element = h("div.picture", { hidden: true }, this.#video, Object.values(this.#layers));

  constructor(send) {
    this.send = send;
  }

  get on() {
    return Boolean(this.#video.srcObject);
  }

  async start() {
    this.#video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: WIDTH } });
    this.element.hidden = false;
    await this.#video.play();
    this.#timers.frames = setInterval(() => this.#frame(), FRAME_MS);
  }

  stop() {
    clearInterval(this.#timers.frames);
    this.#video.srcObject?.getTracks().forEach((track) => track.stop());
    this.#video.srcObject = null;
    this.element.hidden = true;
  }

  annotate(mentions) {
    for (const [kind, layer] of Object.entries(this.#layers)) {
      const own = mentions.filter((mention) => mention.annotations?.[0][kind]);
      if (!own.length) continue;
      fill(layer, boxes(own, this.#canvas));
      clearTimeout(this.#timers[kind]);
      this.#timers[kind] = setTimeout(() => fill(layer), SHOWN_MS[kind]);
    }
  }

  #frame() {
    const [canvas, video] = [this.#canvas, this.#video];
    canvas.width = Math.min(WIDTH, video.videoWidth);
    canvas.height = (canvas.width * video.videoHeight) / video.videoWidth;
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    canvas.toBlob(async (jpeg) => jpeg && this.send(toBase64(await jpeg.arrayBuffer())), "image/jpeg", 0.85);
  }
}
