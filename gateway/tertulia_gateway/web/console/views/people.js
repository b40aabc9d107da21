// Everyone whom the site knows, and their rights.
import { call, gather, post } from "../api.js";
import { button, chip, download, empty, field, fill, form, h, heading, notify, paged, table } from "../dom.js";

const ANSWERS = { CONSENT_UNSPECIFIED: "Not asked", CONSENT_GIVEN: "Yes", CONSENT_REFUSED: "No" };
const MATCHES = 100;

export async function view() {
  const search = h("input", { type: "search", placeholder: "Find a name", "aria-label": "Find a name", oninput: () => draw() });
  const list = h("section.card.people");
  // Those who were only talked about may be thousands, and take a search of all memory to find.
  const group = h("select", { onchange: () => load() }, h("option", {}, "Speakers and contacts"), h("option", {}, "Only talked about"));
  let listed;

  async function load() {
    const mentioned = group.selectedIndex === 1;
    const people = await gather(mentioned ? "KnowledgeService/ListAcquaintances" : "PeopleService/ListPeople", "people");
    if (mentioned !== (group.selectedIndex === 1)) return;
    listed = people.map((person) => ({ ...person, mentioned }));
    draw();
  }

  function draw() {
    const found = listed.filter((person) => matches(person, search.value));
    const columns = ["Name", "May be remembered", "May be in research", "Actions"];
    fill(list, found.length ? paged(found, (some) => table(columns, some.map(row))) : empty("Nobody here."));
  }

  function row(person) {
    const action = (label, run, more) => button(label, () => run(person), { "aria-label": `${label} ${person.name}`, ...more });
    return [
      [h("b", {}, person.name), h("small.id", {}, shortId(person))],
      person.mentioned ? chip("only talked about") : consent(person, "consent", "Remember"),
      !person.mentioned && consent(person, "researchConsent", "Research with"),
      h("div.row", {}, !person.mentioned && [action("Rename", rename), action("Merge", merge)],
        action("Export", exportPerson), action("Forget", forget, { class: "danger" })),
    ];
  }

  function ask(title, verb, content, act) {
    const [problem, confirm] = [h("p.error", { role: "alert" }), h("button.primary", {}, verb)];
    const submit = () => {
      confirm.disabled = true;
      act().then(() => load().finally(() => dialog.close()), (error) => {
        fill(problem, error.message);
        confirm.disabled = false;
      });
    };
    const buttons = h("div.pager", {}, button("Cancel", () => dialog.close()), confirm);
    const dialog = h("dialog.card", { "aria-label": title, onclose: () => dialog.remove() },
      form("", submit, h("h2", {}, title), content, problem, buttons));
    document.body.append(dialog);
    dialog.showModal();
  }

  function rename({ id, name }) {
    const input = h("input", { value: name, required: true });
    ask(`Rename ${name}`, "Rename", field("New name", input), () => call("IdentityService/RenamePerson", { name: id, newName: input.value }));
  }

  function merge({ id, name }) {
    const choice = h("select", { required: true, size: 5 });
    const offer = () => {
      const others = listed.filter((other) => other.id !== id && matches(other, filter.value)).slice(0, MATCHES);
      fill(choice, others.map((other) => h("option", { value: other.id }, `${other.name} (${shortId(other)})`)));
    };
    const filter = h("input", { type: "search", oninput: offer });
    offer();
    const warning = h("p", {}, `All that is held on the duplicate goes to ${name}. This cannot be undone.`);
    const content = [warning, field("Find", filter), field("Duplicate", choice)];
    ask(`Merge into ${name}`, "Merge", content, () => call("IdentityService/MergePeople", { name: id, duplicate: choice.value }));
  }

  function forget({ id, name }) {
    const warning = h("p", {}, "This erases their turns, media, calendar and claims, and the turns of others that mention them. It cannot be undone.");
    ask(`Forget ${name}?`, "Erase for good", warning, async () => {
      const { events = 0, mediaFiles = 0 } = await call("PrivacyService/Forget", { name: id });
      notify(`Erased ${events} events and ${mediaFiles} media files.`);
    });
  }

  await load();
  return h("div", {}, heading("People", field("Show", group), search), list);
}

const matches = ({ name = "" }, text) => name.toLowerCase().includes(text.trim().toLowerCase());
const shortId = ({ id }) => id.slice(-8); // which tells namesakes apart

function consent(person, question, label) {
  const saved = () => person[question] ?? "CONSENT_UNSPECIFIED";
  const onchange = async () => {
    const request = { person: { id: person.id, name: person.name, [question]: select.value } };
    await call("PeopleService/SetConsent", request)
      .then((response) => Object.assign(person, response.person))
      .finally(() => (select.value = saved()));
  };
  const options = Object.entries(ANSWERS).map(([value, text], n) => h("option", { value, disabled: n === 0, selected: value === saved() }, text));
  const select = h("select", { "aria-label": `${label} ${person.name}`, onchange }, options);
  return select;
}

async function exportPerson({ id, name }) {
  download(`${name}.jsonl`, await (await post("api/export", JSON.stringify({ name: id }))).blob());
}
