// Claims, mentions and media, as several views show them.
import { readMedia } from "../api.js";
import { chip, empty, fill, fromBlob, h, percent, word } from "../dom.js";

export function claimLine({ subject, predicate, object, polarity, certainty, sentiment }) {
  return h("span.claim", {},
    h("b", {}, subject?.label), h("i", {}, predicate), object && h("b", {}, object.label),
    polarity === "POLARITY_NEGATIVE" && chip("denied", "bad"),
    certainty !== "CERTAINTY_CERTAIN" && chip(word(certainty), "warm"),
    chip(word(sentiment)));
}

export function describe({ identity, face, object, entity, emotion, custom }) {
  if (identity) return identity.name ?? "stranger";
  return face ? "face" : (object ?? entity)?.label ?? word(emotion) ?? custom?.["@type"]?.split("/").at(-1);
}

export function boxes(mentions, { width, height }) {
  return mentions.filter((mention) => mention.segments?.[0].multiIndex).map(({ segments, annotations = [{}] }) => {
    const { x0 = 0, y0 = 0, x1 = 0, y1 = 0 } = segments[0].multiIndex;
    const [left, top] = [percent(x0 / width), percent(y0 / height)];
    const style = { left, top, width: percent((x1 - x0) / width), height: percent((y1 - y0) / height) };
    return h(annotations[0].face ? "div.box.face" : "div.box", { style }, h("span", {}, describe(annotations.at(-1))));
  });
}

/** The mentions of a signal: its own, and those that later events added. */
export function mentionsOf(signal, events) {
  const ofIt = (mention) => mention.segments?.some((ruler) => Object.values(ruler)[0]?.containerId === signal.id);
  return [...(signal.mentions ?? []), ...events.flatMap((event) => event.mentions?.mentions ?? []).filter(ofIt)];
}

export function player(signalId, autoplay = false) {
  return withMedia(signalId, (blob) => fromBlob("audio", blob, { controls: true, autoplay, "aria-label": "What was said" }));
}

export function photo(signal, events) {
  const found = boxes(mentionsOf(signal, events), signal.image);
  return withMedia(signal.id, (blob) => h("div.picture", {}, fromBlob("img", blob, { alt: "What the camera saw" }), found));
}

function withMedia(signalId, draw) {
  const place = h("div");
  readMedia(signalId).then(draw, (error) => empty(error.message)).then((shown) => fill(place, shown));
  return place;
}
