// Why the agent said what it said: one turn's program, claims, thoughts, graph and trace.
import { call, post, session } from "../api.js";
import { button, chip, empty, fill, fromBlob, h, milliseconds, percent, word } from "../dom.js";
import { claimLine, describe, mentionsOf, player } from "./annotations.js";

const LINE = 84;

/** `answer` is a tertulia.v1.Answer, and `events` are those of its conversation. */
export function explain({ turn, reply = {}, traceId }, events, { playable = false } = {}) {
  // A turn that waited for consent is run in the trace of the yes.
  const own = (event) => (turn && event.turnId === turn.signal.id) || (traceId && event.traceparent?.includes(traceId));
  const graphs = events.filter((event) => event.graph?.nodes);
  const extensions = graphs.filter(own).map((event) => event.graph);
  const latency = events.find((event) => event.utterance && own(event))?.utterance.latencyMs;
  const annotations = turn ? mentionsOf(turn.signal, events).flatMap((mention) => mention.annotations ?? []) : [];
  return h("div.turn", {},
    h("p.said", {}, turn?.signal.text ?? "The agent spoke first."),
    h("p.chips", {},
      turn && chip(`${turn.speaker?.name ?? "A stranger"} · ${word(turn.speaker?.assurance) ?? "not identified"}`),
      chip(word(turn?.emotion)), annotations.map((each) => chip(describe(each))),
      turn?.confidence && chip(`parser ${Math.round(100 * turn.confidence)}% sure`),
      chip(word(reply.outcome), { OUTCOME_DONE: "good", OUTCOME_QUESTION: "warm" }[reply.outcome] ?? "bad"),
      reply.source && chip(`answered by ${reply.source}`), latency && chip(milliseconds(latency))),
    playable && turn?.audioSignalId && player(turn.audioSignalId),
    turn?.program && part("Program", h("pre", {}, indented(turn.program))),
    (reply.claims?.length || reply.thoughts) && part("Claims and thoughts",
      reply.claims?.map((claim) => h("p", {}, claimLine(claim))),
      h("p.chips", {}, reply.thoughts?.map((thought) => chip(thought, "warm")))),
    extensions.length > 0 && later("Dataflow graph (click to enlarge)", () => picture(extensions, graphs.map((event) => event.graph))),
    traceId && session.role === "ROLE_ADMIN" && later("Trace", () => waterfall(traceId)));
}

const part = (title, ...content) => h("section", {}, h("h3", {}, title), content);

function later(title, draw) {
  const place = h("div");
  draw().catch((error) => empty(error.message)).then((shown) => fill(place, shown));
  return part(title, place);
}

/** Breaks each call that is too long for a line before its arguments. */
function indented(program) {
  const stack = [[]];
  for (const [token] of program.matchAll(/"(?:\\.|[^"\\])*"|[\^#]?\(|\)|[^\s()]+/g)) {
    if (token.endsWith("(")) stack.push([token]);
    else if (token === ")" && stack.length > 1) stack.at(-2).push(stack.pop());
    else stack.at(-1).push(token);
  }
  const flat = (node) => (Array.isArray(node) ? `${node[0]}${node.slice(1).map(flat).join(" ")})` : node);
  const lines = (node, margin) => {
    if (!Array.isArray(node) || margin.length + flat(node).length <= LINE) return flat(node);
    return `${node[0]}${node.slice(1).map((each) => lines(each, `${margin}  `)).join(`\n${margin}  `)})`;
  };
  return stack.length > 1 ? program : stack[0].map((node) => lines(node, "")).join("\n");
}

/** With the earlier turns that it refers to or revises. */
async function picture(own, all) {
  const linked = new Set(own.flatMap(({ nodes }) => nodes).flatMap((node) => [node.result, ...(node.arguments ?? []).map((edge) => edge.node)]));
  const extensions = all.filter((each) => own.includes(each) || each.nodes.some((node) => linked.has(node.id)));
  const svg = await (await post("api/picture", JSON.stringify({ extensions }))).blob();
  const image = fromBlob("img", svg, { alt: "The dataflow graph. Dashed edges lead to earlier turns." });
  const zoom = button(image, () => (zoom.ariaPressed = zoom.ariaPressed !== "true"), { "aria-pressed": "false", title: "Enlarge" });
  return h("div.dataflow", {}, zoom);
}

async function waterfall(traceId) {
  const { spans = [] } = await call("TracingService/ReadTrace", { traceId });
  if (!spans.length) return empty("This trace is no longer in the gateway's memory.");
  const start = Math.min(...spans.map((span) => span.start));
  const length = Math.max(...spans.map((span) => span.end)) - start || 1;
  const byId = new Map(spans.map((span) => [span.id, span]));
  const depth = (span) => (byId.has(span.parentId) ? 1 + depth(byId.get(span.parentId)) : 0);
  return h("div.waterfall", {}, spans.sort((a, b) => a.start - b.start).map((span) => {
    const style = { marginLeft: percent((span.start - start) / length), width: percent((span.end - span.start) / length) };
    return [
      h("span", { style: { paddingLeft: `${depth(span) * 0.8}em` } }, span.name, span.abandoned && " (abandoned)"),
      h("div", {}, h(span.abandoned ? "div.span.abandoned" : "div.span", { style })),
      h("span.number", {}, milliseconds((span.end - span.start) / 1e6)),
    ];
  }));
}
