// What passes between Python and the page. Places and paths are in a square of side 1000, with y downwards.

type Label = string | number | boolean;
type Path = string;
type Place = [x: number, y: number];
type Extent = [left: number, right: number, bottom: number, top: number];
/** The side is an index into the scene's classes. */
type Point = [x: number, y: number, side: number];
/** A place on a line, and the direction of its good side, in degrees. */
type Line = [x: number, y: number, angle: number];

/** See scene.py. */
interface Scene {
  points: Point[];
  classes: Label[];
  names: string[];
  view: Extent;
  method: string;
  rate: number | null;
  b: number;
  batch: boolean;
  max_epochs: number;
  penalty: number;
  C: number | null;
  kernel: string;
  gamma: number | null;
  degree: number;
  quadratic: boolean;
  offset: boolean;
  start: number[] | null;
  step: number | null;
  by_hand: number[] | null;
  reach: number | null;
  witnesses: number[];
}

/** What there is to choose from. */
interface Menu {
  scene: Scene;
  note: string;
  methods: Record<string, { title: string; b: number; options: string[] }>;
  kernels: Record<string, string[]>;
  degrees: number[];
  examples: string[];
  own: { names: string[]; classes: Label[]; chosen: number[] } | null;
  mostPoints: number;
  port: number;
}

/** See frame.py. */
interface Frame {
  /** Null when what is shown is not a result. */
  status: string | null;
  headline: string;
  advice: string;
  equation?: string;
  /** The (offset, weights) that are shown. */
  a?: number[];
  /** A few words on each point. */
  readouts?: string[];
  working?: string[];
  data: {
    regions?: Path[];
    boundary?: Path;
    margins?: Path;
    arrow?: Line | null;
    /** The boundary before this step, and the point that moved it. */
    before?: Path;
    corrected?: number | null;
    wrong?: number[];
    /** As shares of the largest. */
    alpha?: number[];
    hulls?: Path[];
    spokes?: Path;
    witness?: Place;
    witnesses?: number[];
  };
  weights?: {
    extent: Extent;
    shades: Path[];
    region: Path;
    lines: (Line | null)[];
    /** The latest steps, and a sketch of those before. */
    trail: Place[];
    earlier: Path;
    start: Place | null;
    at: Place;
    loss: string;
    slice: string;
    target: string;
    /** Whether w is the shortest vector in the region. */
    shortest: boolean;
    /** Whether the points are so far from 0 that their lines bunch up. */
    far: boolean;
  };
  multipliers?: { extent: Extent; places: Place[]; guides: Path };
  run?: {
    last: number;
    rule: string;
    bound: number | null;
    curve: Path;
    at: Place;
    value: string;
  };
}

/** See session.py. */
interface Reply {
  id: string;
  value?: unknown;
  error?: string;
  /** How many scenes are still to be compiled ahead. */
  compiling: number;
}

interface Transport {
  send(question: object): void;
  listen(onReply: (reply: Reply) => void, onConnection: (up: boolean) => void): void;
}

/** The part of anywidget's model that is used. */
interface Model {
  get(name: "_modules"): Record<string, string>;
  send(question: object): void;
  on(event: "msg:custom", listener: (reply: Reply) => void): void;
}

type Attributes = Record<string, string | number | boolean>;
type Store = import("./store.js").Store;

/** A piece of the page. It is drawn again after every change. */
interface Part {
  element: Element;
  render(): void;
}
