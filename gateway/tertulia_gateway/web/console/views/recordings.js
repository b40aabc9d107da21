// The recorded conversations, and one of them on a timeline.
import { gather, readEvents } from "../api.js";
import { card, choose, empty, fill, h, heading, paged, percent, table, when } from "../dom.js";
import { describe, mentionsOf, photo, player } from "../parts/annotations.js";
import { explain } from "../parts/turn.js";

const LANES = ["person", "agent", "sound", "camera"];
const signalOf = (event) => event.signal ?? (event.turn ?? event.utterance)?.signal;
const began = (event) => Date.parse(signalOf(event).time?.start ?? event.time);
const ended = (event) => Date.parse(signalOf(event).time?.end) || began(event);
const laneOf = ({ turn, utterance, signal }) => (turn || signal?.text ? "person" : utterance ? "agent" : signal.image ? "camera" : "sound");
const minutes = (ms) => `${Math.floor(ms / 60_000)}:${String(Math.floor(ms / 1000) % 60).padStart(2, "0")}`;

export const view = (id, turnId) => (id ? recording(id, turnId) : listing());

async function listing() {
  const scenarios = (await gather("RecordingService/ListScenarios", "scenario")).reverse();
  const row = ({ id, ruler: { start, end } = {}, context = {} }) => [
    h("a", { href: `#recordings/${encodeURIComponent(id)}` }, start ? when(start) : "Undated"),
    end ? minutes(Date.parse(end) - Date.parse(start)) : "not closed", context.device, context.place, h("small", {}, id),
  ];
  const draw = (some) => table(["Began", "Length", "Device", "Place", "Conversation"], some.map(row));
  const none = empty("Nothing is recorded until someone agrees to be remembered.");
  return h("div", {}, heading("Recordings"), h("section.card", {}, scenarios.length ? paged(scenarios, draw) : none));
}

async function recording(id, turnId) {
  const events = await readEvents(id);
  const clips = new Set(events.map((event) => event.turn?.audioSignalId)); // these play with their turns
  const moments = events.filter((event) => signalOf(event) && !clips.has(event.id)).sort((a, b) => began(a) - began(b));
  const back = h("a", { href: "#recordings" }, "All recordings");
  if (!moments.length) return h("div", {}, heading("Recording", back), empty("Nothing is stored of this conversation."));
  const wanted = Math.max(0, moments.findIndex((event) => event.id === turnId));
  const offset = (time) => minutes(time - began(moments[0]));

  function page(some) {
    const details = h("div");
    const [start, end] = [began(some[0]), Math.max(...some.map(ended))];
    const select = (event) => {
      choose(log, lines.get(event));
      choose(timeline, marks.get(event));
      fill(details, inspect(event, events));
    };
    const [lines, marks] = [new Map(), new Map()];
    for (const event of some) {
      const [lane, signal, onclick] = [laneOf(event), signalOf(event), () => select(event)];
      const who = event.turn?.speaker?.name ?? (event.utterance ? "Tertulia" : lane);
      const notes = mentionsOf(signal, events).map((mention) => describe(mention.annotations?.at(-1) ?? {})).join(", ");
      const style = { left: percent((began(event) - start) / (end - start || 1)), width: percent((ended(event) - began(event)) / (end - start || 1)) };
      marks.set(event, h(`button.mark.${lane}`, { onclick, style, tabindex: -1, title: signal.text ?? notes, "aria-label": who }));
      lines.set(event, h(`button.line.${lane}`, { onclick }, h("small", {}, `${who} · ${offset(began(event))}`),
        signal.text, notes && h("small", {}, notes), event.utterance?.interrupted && h("small", {}, "interrupted")));
    }
    const lanes = LANES.map((lane) => [lane, some.filter((event) => laneOf(event) === lane)]).filter(([, own]) => own.length);
    const timeline = h("div.timeline", {},
      lanes.map(([lane, own]) => [h("small", {}, lane), h("div.lane", {}, own.map((event) => marks.get(event)))]),
      h("span"), h("div.axis", {}, [0, 1, 2, 3, 4].map((n) => h("small", {}, offset(start + (n * (end - start)) / 4)))));
    const log = h("div.log", {}, [...lines.values()]);
    select(some.includes(moments[wanted]) ? moments[wanted] : some[0]);
    return [card("Timeline", timeline), h("div.split", {}, h("section.card", {}, log), h("section.card", {}, details))];
  }

  return h("div", {}, heading(when(began(moments[0])), back), paged(moments, page, wanted));
}

function inspect(event, events) {
  if (event.signal) return event.signal.image ? photo(event.signal, events) : event.signal.audio && player(event.id);
  const own = event.turnId ? events.filter((each) => each.turnId === event.turnId) : [event];
  const { utterance, traceparent } = own.find((each) => each.utterance) ?? event;
  const claims = own.map((each) => each.assertion?.claim).filter((claim) => claim?.predicate);
  const turn = event.turn ?? own.find((each) => each.turn)?.turn;
  const answer = { turn, reply: { ...utterance, claims: claims.length ? claims : undefined }, traceId: traceparent?.split("-")[1] };
  return explain(answer, events, { playable: true });
}
