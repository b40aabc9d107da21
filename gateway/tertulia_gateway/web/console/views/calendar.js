// One person's week, in this browser's time zone.
import { call, gather } from "../api.js";
import { button, download, empty, field, fill, h, heading } from "../dom.js";

const { timeZone: zone } = Intl.DateTimeFormat().resolvedOptions();
const after = (day, days) => new Date(day.getFullYear(), day.getMonth(), day.getDate() + days);
const monday = (day) => after(day, -((day.getDay() + 6) % 7));
const clock = new Intl.DateTimeFormat([], { timeStyle: "short" });

export async function view() {
  const people = await gather("PeopleService/ListPeople", "people");
  if (!people.length) return h("div", {}, heading("Calendar"), h("section.card", {}, empty("Nobody has a calendar yet.")));
  people.sort((a, b) => Boolean(b.consent) - Boolean(a.consent)); // speakers before contacts
  const person = h("select", { onchange: () => show(start) }, people.map(({ id, name }) => h("option", { value: id }, name)));
  const [week, dates] = [h("div.week"), h("h2", { "aria-live": "polite" })];
  let start, latest;

  async function show(first) {
    start = first;
    const mine = (latest = {});
    const request = { person: person.value, start, end: after(start, 7), zone };
    const { occurrences = [], more } = await call("CalendarService/ListOccurrences", request);
    if (mine !== latest) return;
    fill(dates, new Intl.DateTimeFormat([], { dateStyle: "long" }).formatRange(start, after(start, 6)), more && " (only the first events)");
    fill(week, Array.from({ length: 7 }, (_, n) => day(after(start, n), occurrences)));
  }

  async function save() {
    const parts = await gather("CalendarService/ExportCalendar", "text", { person: person.value });
    download(`${person.selectedOptions[0].text}.ics`, new Blob(parts));
  }

  await show(monday(new Date()));
  return h("div", {},
    heading("Calendar", field("Of", person), button("Previous", () => show(after(start, -7))),
      button("Today", () => show(monday(new Date()))), button("Next", () => show(after(start, 7))), button("Export", save)),
    h("section.card", {}, dates, week));
}

function day(midnight, occurrences) {
  const within = ({ start, end }) => new Date(start) < after(midnight, 1) && (new Date(end) > midnight || new Date(start) >= midnight);
  const today = midnight.toDateString() === new Date().toDateString();
  return h(today ? "section.day.today" : "section.day", {},
    h("h3", {}, midnight.toLocaleDateString([], { weekday: "short", day: "numeric" })),
    occurrences.filter(within).map(({ subject, start, end, allDay, location, attendees }) =>
      h("div.event", {},
        h("small", {}, allDay ? "All day" : clock.formatRange(new Date(start), new Date(end))),
        h("b", {}, subject ?? "Untitled"), location && h("small", {}, location),
        attendees && h("small", {}, `With ${attendees.join(", ")}`))));
}
