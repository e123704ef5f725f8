// Questions to Python, as promises, and what is known of its state.

const SLOW_MS = 400;
const PROGRESS_MS = 1000;

export class Python {
  up = false;
  /** Whether an answer is overdue. */
  slow = false;
  compiling = 0;
  onChange = () => {};
  /** @type {Map<string, (reply: Reply) => void>} */
  #waiting = new Map();
  #poll = 0;

  /** @param {Transport} transport */
  constructor(transport) {
    this.transport = transport;
    /** @type {Promise<void>} */
    this.ready = new Promise((resolve) => {
      transport.listen(
        (reply) => this.#waiting.get(reply.id)?.(reply),
        (up) => {
          this.up = up;
          if (up) resolve();
          for (const [id, settle] of this.#waiting)
            settle({ id, error: "The server has stopped.", compiling: 0 });
          this.onChange();
        },
      );
    });
  }

  /**
   * @param {string} ask
   * @param {object} details
   * @returns {Promise<any>}
   */
  ask(ask, details = {}) {
    if (!this.up) return Promise.reject(new Error("The server has stopped."));
    const id = Math.random().toString(36); // every view of a widget hears every reply
    const overdue = setTimeout(() => {
      this.slow ||= ask !== "progress";
      this.onChange();
    }, SLOW_MS);
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, (reply) => {
        this.#waiting.delete(id);
        clearTimeout(overdue);
        this.#heard(reply);
        if (reply.error === undefined) resolve(reply.value);
        else reject(new Error(reply.error));
      });
      this.transport.send({ id, ask, ...details });
    });
  }

  /** @param {Reply} reply */
  #heard(reply) {
    this.slow = false;
    this.compiling = reply.compiling;
    clearTimeout(this.#poll);
    if (this.compiling) this.#poll = setTimeout(() => this.ask("progress").catch(() => {}), PROGRESS_MS);
    this.onChange();
  }
}
