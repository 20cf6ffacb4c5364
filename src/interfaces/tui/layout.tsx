import { Writable } from "node:stream";
import { Box, render as renderInk, Text } from "ink";
import { memo, type ReactNode } from "react";
import { type Line, render } from "../cli/lines.js";
import { usesColor } from "../cli/output.js";
import type { Size } from "../cli/run/screen.js";
import type { Terminal } from "./terminal.js";
import { fitted } from "./text.js";
import type { Pane } from "./view.js";

export interface Frame {
  size: Size;
  header: Line[];
  panes: Pane[];
  footer: Line[];
}

export interface Mounted {
  show(frame: Frame): void;
  /** Rejects if a component throws. */
  failure: Promise<unknown>;
  unmount(): void;
}

/**
 * Ink lays frames out, and `terminal` paints them. In its debug mode Ink hands over each frame whole. Its own painter
 * erases the scrollback when a frame fills the window, and paints nothing while CI is set.
 */
export function mount(terminal: Terminal): Mounted {
  const frames = new Writable({
    decodeStrings: false,
    write(frame: string, _encoding, done) {
      if (frame !== "") terminal.paint(frame.split("\n"));
      done();
    },
  });
  const stdout = Object.defineProperty(frames, "columns", { get: () => terminal.size.columns }) as NodeJS.WriteStream;
  const ink = renderInk(null, { stdout, debug: true, patchConsole: false, isScreenReaderEnabled: false });
  let shown = "";
  return {
    show(frame) {
      const next = JSON.stringify(frame);
      if (next !== shown) ink.rerender(<Screen {...frame} />);
      shown = next;
    },
    failure: ink.waitUntilExit(),
    unmount: () => ink.unmount(),
  };
}

function Screen({ size: { columns, rows }, header, panes, footer }: Frame): ReactNode {
  const height = Math.max(0, rows - header.length - footer.length);
  return (
    <Box flexDirection="column" width={columns}>
      <Rows lines={header} columns={columns} />
      <Box height={height} justifyContent="space-between">
        {panes.map((pane, at) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a pane is its place on the screen
          <Rows key={at} lines={pane.lines.slice(0, height)} columns={pane.columns} />
        ))}
      </Box>
      <Rows lines={footer} columns={columns} />
    </Box>
  );
}

function Rows({ lines, columns }: Pane): ReactNode {
  const color = usesColor(process.stdout);
  return (
    <Box flexDirection="column" width={columns} flexShrink={0}>
      {lines.map((line, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row is its place on the screen
        <Row key={at} text={render(fitted(line, columns), color)} />
      ))}
    </Box>
  );
}

const Row = memo(({ text }: { text: string }) => <Text wrap="truncate">{text || " "}</Text>);
