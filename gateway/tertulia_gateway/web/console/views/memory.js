// What the agent has been told, a page at a time, and the moment at which each thing was said.
import { call, readEvents } from "../api.js";
import { button, card, chip, choose, empty, fill, form, h, heading, when } from "../dom.js";
import { claimLine, photo, player } from "../parts/annotations.js";
import { sparqlBox } from "../parts/sparql.js";
import { web } from "../parts/web.js";

const PAGE = 24;

export async function view() {
  const search = h("input", { type: "search", placeholder: "A person, place or thing", "aria-label": "Find in memory" });
  const [drawing, list, moment] = [h("div"), h("div"), h("div.moment")];
  const title = h("span", { tabindex: -1 });
  let latest;

  /** `pages` leads up to the one to show. Each has a request for each side of a claim that has more. */
  async function show(focus, label, pages = [focus ? [{ subject: focus }, { object: focus }] : [{}]]) {
    const [mine, requests] = [(latest = {}), pages.at(-1)];
    const find = (request) => call("KnowledgeService/FindClaims", { ...request, pageSize: PAGE / requests.length }, 1);
    const found = (await Promise.all(requests.map(find))).flat();
    if (mine !== latest) return;
    const stored = found.flatMap((page) => page.claims ?? []).filter(({ assertion }) => assertion.claim?.subject);
    const next = requests.map((request, n) => ({ ...request, pageToken: found[n].nextPageToken })).filter((each) => each.pageToken);
    const go = async (...where) => {
      await show(...where);
      title.focus({ preventScroll: true });
    };
    const claims = stored.map(({ assertion }) => assertion.claim);
    fill(title, focus ? `Around ${label}` : "The latest claims");
    fill(drawing, stored.length ? web(claims, focus, (entity) => go(entity.iri, entity.label)) : empty("Nothing is remembered here."));
    fill(moment, stored.length > 0 && h("p.quiet", {}, "Choose a claim to see who said it, and to hear it."));
    fill(list, h("div.claims", {}, stored.map(row)), h("div.pager", {},
      focus && button("All claims", () => go("")),
      button("Newer", () => go(focus, label, pages.slice(0, -1)), { disabled: pages.length === 1 }),
      button("Older", () => go(focus, label, [...pages, next]), { disabled: !next.length })));
  }

  function row(stored) {
    const { claim, source, confidential } = stored.assertion;
    const onclick = ({ currentTarget }) => {
      choose(list, currentTarget);
      fill(moment, provenance(stored));
    };
    return h("button.item", { onclick }, claimLine(claim), !stored.current && chip("no longer"),
      confidential && chip("private", "warm"), h("small", {}, source?.name));
  }

  await show("");
  const find = () => show(search.value.trim().toLowerCase(), search.value.trim());
  return h("div", {},
    heading("Memory", form(".row", find, search, h("button", {}, "Find"))),
    h("div.split.memory", {}, card(title, drawing), card("Claims", moment, list)),
    sparqlBox());
}

function provenance({ assertion, time, trust = 0, conversationId, turnId }) {
  const signalId = Object.values(assertion.segment ?? {})[0]?.containerId;
  const media = h("div");
  if (conversationId && !assertion.imported) {
    readEvents(conversationId).then((events) => {
      const { turn, signal } = events.find((event) => event.id === signalId) ?? {};
      const href = `#recordings/${encodeURIComponent(conversationId)}/${encodeURIComponent(turnId ?? signalId)}`;
      fill(media, turn?.audioSignalId && player(turn.audioSignalId, true), signal?.image && photo(signal, events),
        (turn || signal) && h("a", { href }, "Open the recording"));
    });
  }
  const source = `${assertion.source?.name ?? "Someone"} · ${when(time)} · trust ${trust.toFixed(2)}`;
  return [assertion.utterance && h("p.said", {}, assertion.utterance), h("p.quiet", {}, source), media];
}
