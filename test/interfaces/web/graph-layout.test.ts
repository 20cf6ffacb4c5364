import { expect, test } from "vitest";
import { BOX, layOut } from "../../../src/interfaces/web/mission/graph-layout.js";

const SHAPES: Record<string, (index: number) => number[]> = {
  independent: () => [],
  chain: (index) => [index - 1],
  layered: (index) => [index - 5, index - 7],
  star: (index) => (index > 0 ? [0] : []),
};
const cases = Object.entries(SHAPES).flatMap(([shape, needs]) => [1, 20, 1000].map((size) => ({ shape, needs, size })));

test.each(cases)(
  "$size tasks, $shape: each has a place of its own, and each dependency an arrow",
  ({ needs, size }) => {
    const tasks = Array.from({ length: size }, (_, index) => ({
      id: `t${index}`,
      dependsOn: needs(index).map((other) => `t${other}`),
    }));
    const { width, height, boxes, arrows } = layOut(tasks);

    expect(boxes.map(({ id }) => id).sort()).toEqual(tasks.map(({ id }) => id).sort());
    expect(arrows).toHaveLength(tasks.flatMap((_, index) => needs(index).filter((other) => other >= 0)).length);
    expect(arrows.filter(({ path }) => path.includes("NaN"))).toEqual([]);
    expect(boxes.filter(({ x, y }) => x < 0 || y < 0 || x + BOX.width > width || y + BOX.height > height)).toEqual([]);
    const overlapping = boxes.filter((a) =>
      boxes.some((b) => a !== b && Math.abs(a.x - b.x) < BOX.width && Math.abs(a.y - b.y) < BOX.height),
    );
    expect(overlapping).toEqual([]);
  },
);
