// The entry for `toolkit play`: a web socket, and the scene in the address.

import { mount } from "./app.js";
import { fragment } from "./export.js";

const RETRY_MS = 1000;
const SETTLE_MS = 300;

/** @type {WebSocket} */
let socket;

/** @type {Transport} */
const transport = {
  send: (question) => socket.send(JSON.stringify(question)),
  listen(onReply, onConnection) {
    socket = new WebSocket(`ws://${location.host}/socket`);
    socket.onopen = () => onConnection(true);
    socket.onmessage = (event) => onReply(JSON.parse(event.data));
    socket.onclose = () => {
      onConnection(false);
      setTimeout(() => transport.listen(onReply, onConnection), RETRY_MS);
    };
  },
};

const store = await mount(document.body, transport, location.origin, location.hash.slice(1));
addEventListener("hashchange", () => store.follow(location.hash.slice(1)));

// The address keeps up with the scene, so a reload loses nothing.
let seen = store.scene;
let timer = 0;
store.watch(() => {
  if (store.scene === seen) return;
  seen = store.scene;
  clearTimeout(timer);
  timer = setTimeout(() => history.replaceState(null, "", `#${fragment(seen)}`), SETTLE_MS);
});
