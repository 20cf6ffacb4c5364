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
  const { width, height } = graph.graph();
  return {
    width,
    height,
    boxes: ids.map((id) => ({ id, x: graph.node(id).x - box.width / 2, y: graph.node(id).y - box.height / 2 })),
    arrows: links.map((link) => ({ ...link, path: curve(graph.edge(link.from, link.to).points) })),
  };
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
