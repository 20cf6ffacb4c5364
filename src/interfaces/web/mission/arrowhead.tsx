import type { ReactNode } from "react";

/** For `markerEnd="url(#<id>)"`. */
export function Arrowhead({ id, color }: { id: string; color: string }): ReactNode {
  return (
    <marker id={id} markerUnits="userSpaceOnUse" markerWidth={8} markerHeight={8} refX={8} refY={4} orient="auto">
      <path d="M0 0.5L8 4L0 7.5z" fill={color} />
    </marker>
  );
}
