// The entry for anywidget. It loads only this module, so Python sends the text of the others.

/**
 * An address for a module, whose imports lead to such addresses too.
 * @param {string} name
 * @param {Record<string, string>} sources
 * @param {Record<string, string>} made
 * @returns {string}
 */
function address(name, sources, made = {}) {
  const linked = () =>
    sources[name].replace(/from "\.\/(.+?)"/g, (_, other) => `from "${address(other, sources, made)}"`);
  made[name] ??= URL.createObjectURL(new Blob([linked()], { type: "text/javascript" }));
  return made[name];
}

export default {
  /** @param {{model: Model, el: HTMLElement}} context */
  async render({ model, el }) {
    /** @type {typeof import("./app.js")} */
    const { mount } = await import(address("app.js", model.get("_modules")));
    el.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take the keys
    mount(el, {
      send: (question) => model.send(question),
      listen(onReply, onConnection) {
        model.on("msg:custom", onReply);
        onConnection(true);
      },
    });
  },
};
