// Draws claims as a web of the people and things that they connect.
import { h } from "../dom.js";

const [WIDTH, HEIGHT, MARGIN] = [720, 440, 50];
const short = (text = "") => (text.length > 20 ? `${text.slice(0, 19)}…` : text);

export function web(claims, focus, visit) {
  const nodes = new Map();
  const links = new Map();
  const node = (entity) => nodes.get(entity.iri) ?? nodes.set(entity.iri, { entity }).get(entity.iri);
  for (const { subject, predicate, object, polarity } of claims) {
    const [from, to] = [node(subject), object && node(object)];
    const pair = `${subject.iri} ${object?.iri}`; // the newest claim of a pair names its link
    if (to && !links.has(pair)) links.set(pair, { from, to, predicate, denied: polarity === "POLARITY_NEGATIVE" });
  }
  layOut([...nodes.values()], [...links.values()]);
  return h("svg.web", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": "The claims as a graph" },
    [...links.values()].map(({ from, to, predicate, denied }) => {
      const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
      const angle = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
      return h(denied ? "g.link.denied" : "g.link", {},
        h("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }),
        h("path", { d: "M-12 0l-9-4v8z", transform: `translate(${to.x} ${to.y}) rotate(${angle})` }),
        h("text", { x, y }, short(denied ? `not ${predicate}` : predicate)));
    }),
    [...nodes.values()].map(({ entity, x, y }) => {
      const onkeydown = (event) => ["Enter", " "].includes(event.key) && visit(entity);
      const attributes = { role: "button", tabindex: 0, "aria-label": entity.label, onclick: () => visit(entity), onkeydown };
      const r = [entity.iri, entity.label].includes(focus) ? 13 : 9;
      return h(entity.types?.includes("person") ? "g.node.person" : "g.node", attributes,
        h("circle", { cx: x, cy: y, r }), h("text", { x, y: y + r + 15 }, short(entity.label)));
    }));
}

/** Nodes push each other away, while links and the centre pull. The result is stretched to fit. */
function layOut(nodes, links) {
  nodes.forEach((node, n) => Object.assign(node, { x: Math.sqrt(n) * Math.cos(2.4 * n), y: Math.sqrt(n) * Math.sin(2.4 * n) }));
  for (let step = 0.2; step > 0.002; step *= 0.98) {
    for (const node of nodes) {
      let [dx, dy] = [-0.4 * node.x, -0.4 * node.y];
      const neighbours = links.flatMap(({ from, to }) => (from === node ? to : to === node ? from : []));
      for (const other of nodes) {
        const [x, y] = [node.x - other.x, node.y - other.y];
        const force = 1 / (x * x + y * y + 0.05) - (neighbours.includes(other) ? 0.7 : 0);
        [dx, dy] = [dx + force * x, dy + force * y];
      }
      const scale = step / Math.max(1, Math.hypot(dx, dy));
      [node.x, node.y] = [node.x + scale * dx, node.y + scale * dy];
    }
  }
  for (const [axis, size] of [["x", WIDTH], ["y", HEIGHT]]) {
    const [low, high] = [Math.min, Math.max].map((end) => end(...nodes.map((node) => node[axis])));
    const stretch = Math.min(130, (size - 2 * MARGIN) / (high - low || 1));
    for (const node of nodes) node[axis] = size / 2 + (node[axis] - (low + high) / 2) * stretch;
  }
}
