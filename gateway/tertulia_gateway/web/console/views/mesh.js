// The services and components, their health, and how long their latest calls took.
import { post } from "../api.js";
import { card, chip, empty, fill, h, heading, milliseconds, table } from "../dom.js";

const REFRESH_MS = 5000;
const STATES = { SERVING: ["serving", "good"], NOT_SERVING: ["off", "warm"] };

export async function view() {
  const content = h("div.split.even");

  async function refresh() {
    const { services, components, latency } = await (await post("api/mesh")).json();
    const service = ({ name, part, at, status }) => [h("b", {}, name), part, at, chip(...(STATES[status] ?? ["not here", "bad"]))];
    const component = ({ name, priority }) => [h("b", {}, name), priority ?? chip("not on at the start")];
    const timing = ({ name, count, p50, p95 }) => [name, count, milliseconds(p50), milliseconds(p95)];
    fill(content,
      card("Services", table(["Service", "Part", "Address", "Health"], services.map(service))),
      h("div", {},
        card("Latency", latency.length ? table(["Span", "Calls", "Median", "95%"], latency.map(timing)) : empty("No calls yet.")),
        card("Components", table(["Component", "Priority"], components.map(component)))));
  }

  await refresh();
  const timer = setInterval(() => (content.isConnected ? document.hidden || refresh() : clearInterval(timer)), REFRESH_MS);
  return h("div", {}, heading("Mesh"), content);
}
