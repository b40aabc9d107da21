// A box for SPARQL queries.
import { post } from "../api.js";
import { card, empty, fill, form, h, paged, table } from "../dom.js";

const TABLE = "application/sparql-results+json";
const EXAMPLE = `SELECT ?who ?said WHERE {
  ?mention grasp:wasAttributedTo/rdfs:label ?who ; rdf:value ?said .
} LIMIT 50`;

export function sparqlBox() {
  const query = h("textarea", { rows: 4, spellcheck: "false", "aria-label": "SPARQL query" }, EXAMPLE);
  const results = h("div.results");

  async function run() {
    fill(results, empty("Running…"));
    const headers = { "content-type": "application/sparql-query", accept: `${TABLE}, application/n-triples` };
    const response = post("sparql", query.value, headers);
    fill(results, await response.then(draw, (error) => h("pre.error", { role: "alert" }, error.message)));
  }

  return card("SPARQL", form(".query", run, query, h("button.primary", {}, "Run")), results);
}

async function draw(response) {
  if (!response.headers.get("content-type").startsWith(TABLE)) {
    return paged((await response.text()).trim().split("\n"), (lines) => h("pre", {}, lines.join("\n")));
  }
  const { boolean, head, results } = await response.json();
  if (!results) return h("p", {}, boolean ? "Yes" : "No");
  if (!results.bindings.length) return empty("No results.");
  return paged(results.bindings, (rows) => table(head.vars, rows.map((row) => head.vars.map((name) => row[name]?.value))));
}
