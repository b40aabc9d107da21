// Builds elements. A string always becomes a text node, never markup.
const SVG = new Set(["svg", "g", "line", "circle", "text", "path"]);
const PAGE = 25;

/** `h("p.quiet", { onclick, style: { left }, title }, ...children)` */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const button = (label, onclick, more = {}) => h("button", { type: "button", onclick, ...more }, label);
export const field = (label, control) => h("label", {}, h("span", {}, label), control);
export const chip = (text, tone = "plain") => text && h(`span.chip.${tone}`, {}, text);
export const empty = (text) => h("p.empty", {}, text);
export const heading = (title, ...tools) => h("div.heading", {}, h("h1", {}, title), tools);
export const card = (title, ...parts) => h("section.card", {}, h("h2", {}, title), parts);
export const percent = (share) => `${100 * share}%`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const milliseconds = (count) => `${count.toFixed(count < 10 ? 1 : 0)} ms`;

/** "CONSENT_GIVEN" is "given". */
export const word = (constant) => constant?.replace(/^[A-Z]+_/, "").replaceAll("_", " ").toLowerCase();

export function form(classes, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h(`form${classes}`, { onsubmit }, children);
}

export function table(columns, rows) {
  const head = h("thead", {}, h("tr", {}, columns.map((name) => h("th", { scope: "col" }, name))));
  const body = h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)))));
  return h("div.scroll", {}, h("table", {}, head, body));
}

/** Shows a page of the items at a time, starting with the one that has item number `first`. */
export function paged(items, draw, first = 0) {
  const [content, position] = [h("div"), h("span.quiet")];
  const [back, on] = [button("Previous", () => show(start - PAGE)), button("Next", () => show(start + PAGE))];
  let start;
  function show(at) {
    start = at;
    fill(content, draw(items.slice(start, start + PAGE)));
    fill(position, `${start + 1}–${Math.min(start + PAGE, items.length)} of ${items.length.toLocaleString()}`);
    [back.disabled, on.disabled] = [start === 0, start + PAGE >= items.length];
  }
  show(first - (first % PAGE));
  return h("div", {}, content, items.length > PAGE && h("div.pager", {}, position, back, on));
}

/** Marks one of a container's buttons as the chosen one. */
export function choose(container, chosen) {
  for (const other of container.querySelectorAll("[aria-current]")) other.ariaCurrent = null;
  chosen.ariaCurrent = "true";
}

/** An `img` or `audio` of a blob, which is released once it has been read. */
export function fromBlob(tag, blob, attributes) {
  const src = URL.createObjectURL(blob);
  return h(tag, { src, onload: () => URL.revokeObjectURL(src), ...attributes });
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

let fading;
export function notify(text) {
  const notice = fill(document.querySelector("#notice"), text);
  clearTimeout(fading);
  fading = setTimeout(() => fill(notice), 8000);
}
