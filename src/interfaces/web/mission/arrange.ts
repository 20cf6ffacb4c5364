import { Graph, layout } from "@dagrejs/dagre";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Link {
  from: string;
  to: string;
}

export interface Drawing extends Size {
  /** Each box by its top left corner. */
  boxes: (Point & { id: string })[];
  /** `path` is SVG path data. */
  arrows: (Link & { path: string })[];
}

export const MARGIN = 12;

/** Boxes of one size from left to right, with arrows that go around them. Too slow for hundreds of boxes. */
export function arrange(ids: string[], links: Link[], box: Size, gap: Point): Drawing {
  if (ids.length === 0) return { width: 0, height: 0, boxes: [], arrows: [] };
  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", ranksep: gap.x, nodesep: gap.y, edgesep: 14, marginx: MARGIN, marginy: MARGIN });
  for (const id of ids) graph.setNode(id, { ...box });
  for (const { from, to } of links) graph.setEdge(from, to, {});
  layout(graph);
  const bendsOf = ({ from, to }: Link): Point[] => {
    const bends = graph.edge(from, to).points.slice(1, -1);
    // Between neighbouring columns there is nothing to go around.
    return bends.length > 1 ? bends : [];
  };
  // Dagre's own bounds leave out arrows that pass above or below every box.
  const levels = links.flatMap(bendsOf).map(({ y }) => y);
  const drop = MARGIN - Math.min(MARGIN, ...levels);
  const lowered = ({ x, y }: Point) => ({ x, y: y + drop });
  const centreOf = (id: string) => lowered(graph.node(id));
  return {
    width: graph.graph().width,
    height: drop + Math.max(graph.graph().height, ...levels.map((y) => y + MARGIN)),
    boxes: ids.map((id) => ({ id, x: centreOf(id).x - box.width / 2, y: centreOf(id).y - box.height / 2 })),
    arrows: links.map((link) => {
      const [from, to, bends] = [centreOf(link.from), centreOf(link.to), bendsOf(link).map(lowered)];
      const [start, end] = [port(from, bends[0] ?? to, box), port(to, bends.at(-1) ?? from, box)];
      // Keeps the two ways between a pair of boxes apart.
      if (bends.length === 0 && to.x < from.x) for (const point of [...start, ...end]) point.y += box.height / 6;
      return { ...link, path: curve([...start, ...bends, ...end.reverse()]) };
    }),
  };
}

/** Where an arrow meets a box, and a point just outside. Only the sides are used, so no arrow cuts a neighbour. */
function port(centre: Point, towards: Point, box: Size): Point[] {
  const side = Math.sign(towards.x - centre.x);
  const reach = box.height / 3;
  const y = centre.y + reach * Math.tanh((towards.y - centre.y) / box.height);
  return [0, 16].map((out) => ({ x: centre.x + side * (box.width / 2 + out), y }));
}

/** A line from the first point to the last, which bends smoothly at those between. */
export function curve(points: Point[]): string {
  const text = ({ x, y }: Point) => `${Math.round(x)} ${Math.round(y)}`;
  const steps = points.map((point, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${text(point)}`;
    return `Q${text(point)} ${text({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
  });
  return steps.join("");
}
