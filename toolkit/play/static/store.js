// The scene, its history and its latest frame. Every change goes through here.

const MOST_UNDOS = 200;
/** How long the points wait for their frame, before they are drawn without it. */
const PATIENCE_MS = 35;
/** An older position is not sent before the next screen refresh, which brings a newer one. */
const FRESH_MS = 6;
/** What belongs to one set of features, or to one run. */
export const AFRESH = { start: null, step: null, by_hand: null };

export class Store {
  /** @type {Frame} */
  frame = { status: null, headline: "Starting…", advice: "", data: {} };
  /** The scene that `frame` shows. @type {Scene | null} */
  drawn = null;
  /** @type {Scene[]} */
  past = [];
  /** @type {Scene[]} */
  future = [];
  /** The point that is pointed at. @type {number | null} */
  lit = null;
  /** @type {number | null} */
  selected = null;
  /** The class of the next point. */
  side = 1;
  snap = false;
  /** @type {(() => void)[]} */
  #watchers = [];
  #asking = false;
  #scheduled = false;
  #impatience = 0;
  #changed = 0;

  /**
   * @param {import("./python.js").Python} python
   * @param {Menu} menu
   */
  constructor(python, menu) {
    this.python = python;
    this.menu = menu;
    this.scene = menu.scene;
    this.note = menu.note;
  }

  /** Whether the frame's marks are for as many points as there are now. */
  get matches() {
    return this.drawn?.points.length === this.scene.points.length;
  }

  /** @param {() => void} watcher */
  watch(watcher) {
    this.#watchers.push(watcher);
  }

  /** Draws again, and fetches the frame if it is out of date. */
  refresh() {
    // A frame that is on its way will be drawn in a moment. Drawing twice would only delay it.
    if (this.#asking) this.#impatience ||= setTimeout(() => this.#draw(), PATIENCE_MS);
    else this.#draw();
    this.#fetch();
  }

  /** At most once per screen refresh. */
  #draw() {
    clearTimeout(this.#impatience);
    this.#impatience = 0;
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame(() => {
      this.#scheduled = false;
      this.#fetch();
      for (const watcher of this.#watchers) watcher();
    });
  }

  /** One question at a time, so that positions passed in the meantime are never computed. */
  async #fetch() {
    const { scene } = this;
    if (this.#asking || this.drawn === scene || !this.python.up) return;
    this.#asking = true;
    try {
      const reach = this.frame.weights?.extent[1] ?? null;
      const witnesses = this.frame.data.witnesses ?? [];
      this.frame = await this.python.ask("frame", { scene: { ...scene, reach, witnesses } });
      this.drawn = scene;
    } catch (error) {
      if (this.python.up) {
        this.frame = { status: null, headline: "Something went wrong", advice: messageOf(error), data: {} };
        this.drawn = scene;
      }
    }
    this.#asking = false;
    this.#draw();
    if (performance.now() - this.#changed < FRESH_MS) this.#fetch();
  }

  /** A change within a gesture. @param {Partial<Scene>} fields */
  set(fields) {
    this.scene = { ...this.scene, ...fields };
    this.#changed = performance.now();
    if (this.selected !== null && this.selected >= this.scene.points.length) this.selected = null;
    this.refresh();
  }

  /** A change that Undo takes back, with any that `set` adds to it. @param {Partial<Scene>} fields */
  change(fields) {
    this.past = [...this.past.slice(1 - MOST_UNDOS), this.scene];
    this.future = [];
    this.note = "";
    this.set(fields);
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  /**
   * @param {Scene[]} from
   * @param {Scene[]} to
   */
  #travel(from, to) {
    const scene = from.pop();
    if (!scene) return;
    to.push(this.scene);
    this.set(scene);
  }

  /** @param {number | null} index */
  light(index) {
    if (index === this.lit) return;
    this.lit = index;
    this.refresh();
  }

  /** @param {string} note */
  say(note) {
    this.note = note;
    this.refresh();
  }

  /**
   * Replaces the points by those that Python gives.
   * @param {string} ask
   * @param {object} details
   */
  async load(ask, details) {
    try {
      const { fields, note } = await this.python.ask(ask, details);
      this.selected = null;
      this.change({ ...fields, ...AFRESH });
      this.say(note);
    } catch (error) {
      this.say(messageOf(error));
    }
  }

  /** Opens a link's scene, once Python has checked it. @param {string} fragment */
  async follow(fragment) {
    try {
      this.set(await this.python.ask("check", { scene: JSON.parse(decodeURIComponent(fragment)) }));
      this.say("");
    } catch (error) {
      this.say(`That link could not be opened. ${messageOf(error)}`);
    }
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return /** @type {Error} */ (error).message;
}
