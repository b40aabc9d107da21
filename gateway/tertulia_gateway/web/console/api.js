// Calls to the mesh. Messages are in protobuf's JSON form, which leaves out what is empty.
export const session = { token: "", name: "", role: "" };

export async function post(path, body = "{}", headers = {}) {
  const options = { method: "POST", body, headers: { authorization: `Bearer ${session.token}`, ...headers } };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response;
}

/** `method` is such as "PeopleService/ListPeople". A stream comes as a list of up to `limit`. */
export async function call(method, request = {}, limit = 0) {
  const path = `api/${method}${limit ? `?limit=${limit}` : ""}`;
  return (await post(path, JSON.stringify(request))).json();
}

/** One field of every message of a stream, as one list. */
export async function gather(method, name, request) {
  return (await call(method, request)).flatMap((message) => message[name] ?? []);
}

export async function readMedia(signalId) {
  const parts = await gather("RecordingService/ReadMedia", "data", { signalId });
  return new Blob(parts.map(fromBase64));
}

export const readEvents = (conversationId) => gather("RecordingService/ReadEvents", "events", { conversationId });

export const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

export function toBase64(buffer) {
  let text = "";
  for (let at = 0; at < buffer.byteLength; at += 8192) {
    text += String.fromCharCode(...new Uint8Array(buffer.slice(at, at + 8192)));
  }
  return btoa(text);
}
