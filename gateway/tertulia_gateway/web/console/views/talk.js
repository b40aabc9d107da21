// A conversation, as an ordinary edge client holds it.
import { button, choose, empty, field, fill, form, h, heading, notify } from "../dom.js";
import { explain } from "../parts/turn.js";
import { Camera } from "../talk/camera.js";
import { Conversation } from "../talk/conversation.js";
import { Loudspeaker, Microphone } from "../talk/sound.js";

const KEPT_LINES = 400;
const SETTLED_MS = 300; // after a reply, by when its last spans have ended

export function view() {
  let conversation, explained, speaker = "";
  const microphone = new Microphone((audio) => conversation?.spoken && conversation.stream({ audio, speaker }));
  const camera = new Camera((data) => conversation?.stream({ image: { data } }));
  const loudspeaker = new Loudspeaker();

  const log = h("div.log", { role: "log", "aria-label": "Conversation" }, empty("Type below, or switch on the microphone."));
  const caption = h("p.caption");
  const details = h("div", {}, empty("Each turn's program, graph, claims and trace appear here."));
  const status = h("span.status", { role: "status" });
  const name = h("input", { placeholder: "by face and voice", maxlength: 100, onchange: () => (speaker = name.value.trim()) });
  const text = h("input", { placeholder: "Say something", "aria-label": "Message", maxlength: 2000, autocomplete: "off" });
  const listen = toggle("Microphone", async () => {
    if (microphone.on) return microphone.mute();
    await microphone.start();
    if (!conversation?.spoken) begin({ microphone: microphone.format, output: "OUTPUT_SPEECH" });
  });
  const look = toggle("Camera", async () => {
    if (camera.on) return camera.stop();
    await camera.start();
    if (!conversation) begin();
  });
  const hangUp = button("End", () => {
    loudspeaker.stop();
    end();
  });

  function toggle(label, change) {
    let busy = false; // while the browser asks for permission
    return button(label, async () => {
      if (busy) return;
      busy = true;
      await change().finally(() => {
        busy = false;
        refresh();
      });
    });
  }

  function refresh(speaking = false) {
    [listen.ariaPressed, look.ariaPressed, hangUp.disabled] = [microphone.on, camera.on, !conversation];
    const doing = speaking ? "Speaking" : microphone.on ? "Listening" : "Connected";
    const now = !conversation ? "Not connected" : conversation.opened ? doing : "Connecting";
    if (status.textContent !== now) fill(status, now);
    document.body.classList.toggle("live", Boolean(conversation));
  }

  function begin(options = { output: "OUTPUT_TEXT" }) {
    conversation?.end();
    log.querySelector(".empty")?.remove();
    if (log.firstChild) add(h("p.divider", {}, "New conversation"));
    const events = [];
    conversation = new Conversation(options, (response) => receive(response, events));
    refresh();
  }

  function end() {
    conversation?.end();
    conversation = null;
    microphone.stop();
    camera.stop();
    fill(caption);
    refresh();
  }

  function receive({ opened, partial, answer, speech, playback, event, closed }, events) {
    if (partial !== undefined) fill(caption, partial);
    if (answer) show(answer, events);
    if (speech) loudspeaker.play(speech);
    if (playback && playback !== "PLAYBACK_FINISH") loudspeaker.stop(); // someone has cut in
    if (opened || speech || playback) refresh(Boolean(speech));
    if (event) note(event, events);
    if (closed?.reason) notify(closed.reason);
    if (closed) end();
  }

  function note(event, events) {
    const mentions = event.mentions?.mentions ?? [];
    if (mentions[0]?.segments?.[0].multiIndex) return camera.annotate(mentions);
    events.push(event);
    if (event.utterance?.interrupted) {
      const replies = [...log.querySelectorAll(".agent")];
      replies.findLast((line) => line.dataset.turn === event.turnId)?.append(h("small", {}, "interrupted"));
    }
    if (event.turnId && event.turnId === explained?.turnId) {
      clearTimeout(explained.timer);
      explained.timer = setTimeout(explained.draw, SETTLED_MS);
    }
  }

  function show(answer, events) {
    const { turn, reply } = answer;
    const draw = () => fill(details, explain(answer, events));
    const select = (line) => {
      clearTimeout(explained?.timer);
      explained = { turnId: turn?.signal.id, draw };
      choose(log, line);
      draw();
    };
    const line = (side, who, words) => {
      const attributes = { "data-turn": turn?.signal.id, onclick: (click) => select(click.currentTarget) };
      return add(h(`button.line.${side}`, attributes, h("small", {}, who), words));
    };
    fill(caption);
    if (turn) line("person", turn.speaker?.name ?? "A stranger", turn.signal.text || turn.program);
    select(line("agent", "Tertulia", reply?.text ?? "…"));
  }

  function add(line) {
    log.append(line);
    if (log.children.length > KEPT_LINES) log.firstChild.remove();
    log.scrollTop = log.scrollHeight;
    return line;
  }

  function say() {
    if (!text.value.trim()) return;
    if (!conversation) begin();
    conversation.send({ text: text.value, speaker });
    fill(caption, text.value);
    text.value = "";
  }

  refresh();
  return h("div", {},
    heading("Talk", status, field("Speaking as", name), listen, look, hangUp),
    h("div.split.talk", {},
      h("section.card.chat", {}, camera.element, log, caption, form(".row", say, text, h("button.primary", {}, "Send"))),
      h("section.card.details", { "aria-label": "The chosen turn", tabindex: 0 }, details)));
}
