// Signs in, and shows the view that the address names. Each view is loaded when it is first opened.
import { post, session } from "./api.js";
import { button, field, form, h, notify } from "./dom.js";

const VIEWS = ["talk", "memory", "people", "calendar", "recordings", "mesh"];
const [main, nav] = [document.querySelector("main"), document.querySelector("nav")];
const title = (name) => name[0].toUpperCase() + name.slice(1);
const talkPage = h("div"); // it stays, so that a conversation goes on while other views are open
const otherPage = h("div");
let latest;

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  notify(event.reason.message);
});

async function route() {
  const [wanted, ...path] = location.hash.slice(1).split("/");
  const name = session.role === "ROLE_ADMIN" && VIEWS.includes(wanted) ? wanted : "talk";
  const mine = (latest = {});
  document.title = `${title(name)} · Tertulia`;
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  talkPage.hidden = name !== "talk";
  otherPage.replaceChildren();
  const { view } = await import(`./views/${name}.js`);
  if (name === "talk") return talkPage.firstChild || talkPage.append(view());
  const page = await view(...path.map(decodeURIComponent));
  if (mine === latest) otherPage.replaceChildren(page);
}

async function enter(token) {
  session.token = token;
  Object.assign(session, await (await post("api/caller")).json());
  sessionStorage.setItem("token", token);
  const views = session.role === "ROLE_ADMIN" ? VIEWS : ["talk"];
  nav.replaceChildren(...views.map((name) => h("a", { href: `#${name}` }, title(name))));
  document.querySelector("#caller").replaceChildren(session.name, button("Sign out", signOut));
  main.replaceChildren(talkPage, otherPage);
  route();
}

function signOut() {
  sessionStorage.clear();
  location.reload();
}

function askForToken() {
  const token = h("input", { type: "password", required: true, autocomplete: "off" });
  const hint = "Paste the file “token” from the site's data folder, or a paired device's token.";
  const submit = h("button.primary", {}, "Sign in");
  const parts = [h("h1", {}, "Sign in"), h("p.quiet", {}, hint), field("Token", token), submit];
  main.replaceChildren(form(".card.sign-in", () => enter(token.value.trim()), parts));
  token.focus();
}

async function start() {
  // A browser sends the part after # to no server.
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked) history.replaceState(null, "", location.pathname);
  if (session.role) return route();
  const token = linked ?? sessionStorage.getItem("token");
  if (!token) return askForToken();
  await enter(token).catch((error) => {
    notify(error.message);
    askForToken();
  });
}

addEventListener("hashchange", start);
start();
