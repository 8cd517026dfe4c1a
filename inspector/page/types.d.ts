// The server's answers, for the type checker. The Rust side of each is in src/views/ and src/values/.

interface Status {
  files: string[];
  revision: number;
  problem: string | null;
  game_version: number;
  tick: string;
  entities: number;
  filters: string[];
  can_edit: boolean;
  can_pause: boolean;
  is_paused: boolean;
  has_schedule: boolean;
  /** Each frame of the ring, with the id of its capture. */
  frames: [number, number][];
}

/** Every number from a world arrives as text, since a JavaScript number could not hold all of them. */
interface Token {
  kind: "bool" | "integer" | "f32" | "f64" | "text" | "variant" | "entity" | "dead" | "handle" | "name" | "plain";
  text: string;
}

interface Row {
  path: Token[];
  sides: (Token[] | null)[];
  differs: boolean;
}

interface Section {
  role: "component" | "sparse" | "relation" | "state" | "resource";
  name: string;
  rows: Row[];
  error?: string;
  left_out?: number;
  can_show_more?: boolean;
  is_editable?: boolean;
  json?: string | null;
}

interface Detail {
  titles: string[];
  exists: boolean[];
  sections: Section[];
}

interface Paged<T> {
  page: number;
  size: number;
  total: number;
  rows: T[];
}

interface EntityRow {
  id: string;
  name: string | null;
  types: string[];
  is_enabled: boolean;
  differs: boolean;
  has_children: boolean;
  children: Paged<EntityRow> | null;
  /** Whether it is open, but the list has no room for its children. */
  is_cut_off: boolean;
}

interface Change {
  entity: string | null;
  resource: string | null;
  owner: string;
  only_in: number | null;
  text: string;
  left_out: number;
  fields: { name: string; row: Row }[];
}

interface MemoryLine {
  kind: string;
  name: string;
  len: number;
  peak: number;
  capacity: number;
  bytes: number;
  growths: number;
}

interface Memory {
  title: string;
  bytes: number;
  groups: { title: string; left_out: number; lines: MemoryLine[] }[];
}

interface SavedSizes {
  bytes: number;
  left_out: number;
  lines: { name: string; count: number; bytes: number }[];
}

interface SystemTime {
  name: string;
  phase: string | null;
  stage: number;
  seconds: number | null;
  peak: number | null;
}

// The page's own types.

/** What the page is looking at. */
interface Place {
  view: string;
  with: string[];
  without: string[];
  page: number;
  /** Each entity whose children are listed, with its page of them. */
  open: Record<string, number>;
  entity: string | null;
  resource: string | null;
  changesPage: number;
  changesFilter: string;
  /** It is 1 while the tree has yet to be moved to the entity. */
  reveal: number | null;
  /** How many fields of each value are shown. */
  rows: number;
  /** `null` is the present. */
  frame: number | "step" | null;
}

/** What an editor changes. With no path, it is the whole value. */
interface EditTarget {
  entity: string | null;
  name: string;
  path: string[] | null;
}

type Child = Node | string | null | undefined | false | Child[];

/** Draws what has been fetched. It is called again when only the page's own state has changed. */
type Draw = () => Child;
