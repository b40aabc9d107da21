// The microphone and the loudspeaker.
import { fromBase64, toBase64 } from "../api.js";

const LEAD_SECONDS = 0.03;

/** Once it is muted it sends silence, so that the conversation's sound has no gap. */
export class Microphone {
  #context;
  #capture;
  #source;

  constructor(send) {
    this.send = send;
  }

  get on() {
    return Boolean(this.#source);
  }

  get format() {
    return { sampleRate: this.#context.sampleRate };
  }

  async start() {
    const audio = { echoCancellation: true, noiseSuppression: false, autoGainControl: false };
    const stream = await navigator.mediaDevices.getUserMedia({ audio });
    if (!this.#context) {
      this.#context = new AudioContext();
      await this.#context.audioWorklet.addModule("talk/capture.js");
      const mono = { channelCount: 1, channelCountMode: "explicit" };
      this.#capture = new AudioWorkletNode(this.#context, "capture", mono);
      this.#capture.port.onmessage = ({ data }) => this.send(toBase64(data));
      this.#capture.connect(this.#context.destination); // it makes no sound, but this keeps it running
    }
    this.#source = this.#context.createMediaStreamSource(stream);
    this.#source.connect(this.#capture);
  }

  mute() {
    this.#source?.mediaStream.getTracks().forEach((track) => track.stop());
    this.#source?.disconnect();
    this.#source = null;
  }

  stop() {
    this.mute();
    this.#context?.close();
    this.#context = null;
  }
}

export class Loudspeaker {
  #context;
  #playing = new Set();
  #until = 0;

  play({ pcm = "", sampleRate = 16000 }) {
    const samples = new Int16Array(fromBase64(pcm).buffer);
    if (!samples.length) return;
    // At the speech's own rate: blocks that were resampled one by one would click at the seams.
    const context = (this.#context ??= new AudioContext({ sampleRate }));
    const buffer = context.createBuffer(1, samples.length, sampleRate);
    buffer.copyToChannel(Float32Array.from(samples, (sample) => sample / 32768), 0);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.onended = () => this.#playing.delete(source);
    if (this.#until < context.currentTime) this.#until = context.currentTime + LEAD_SECONDS;
    source.start(this.#until);
    this.#until += buffer.duration;
    this.#playing.add(source);
  }

  stop() {
    for (const source of this.#playing) source.stop();
    this.#until = 0;
  }
}
